"""Parses ``KEY=value`` lines without a shell. Errors never quote a line."""

import re
from typing import NamedTuple

from claude_codex.core.api import ParseError

NAME_PATTERN = r"[A-Za-z_][A-Za-z0-9_]*"
_ASSIGNMENT = re.compile(rf"(?:export[ \t]++)?({NAME_PATTERN})[ \t]*+=(.*)", re.DOTALL)
_QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)')[ \t]*+(?:#.*)?""", re.DOTALL)


class Assignment(NamedTuple):
    name: str
    value: str
    expands: bool = True
    """False inside single quotes, where ``${NAME}`` is literal."""


def parse_env_file(text: str) -> list[Assignment]:
    lines = enumerate((line.strip(" \t\r") for line in text.split("\n")), 1)
    return [
        _parse_assignment(line, line_number)
        for line_number, line in lines
        if line and line[0] != "#"
    ]


def _parse_assignment(line: str, line_number: int) -> Assignment:
    match = _ASSIGNMENT.fullmatch(line)
    if not match or "\0" in line:
        raise ParseError("expected KEY=value", line_number)
    name, raw_value = match.groups()
    if not raw_value.lstrip(" \t").startswith(("'", '"')):
        return Assignment(name, re.split(r"[ \t]#", raw_value, maxsplit=1)[0].strip(" \t"))
    quoted = _QUOTED.fullmatch(raw_value.lstrip(" \t"))
    if not quoted:
        raise ParseError("a quote is not closed, or more than a comment follows it", line_number)
    if quoted[1] is None:
        return Assignment(name, quoted[2], expands=False)
    return Assignment(name, re.sub(r'\\(["\\])', r"\1", quoted[1]))
