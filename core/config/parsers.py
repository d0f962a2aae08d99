"""Parses JSON, TOML, and Markdown with front matter. Errors give a line number, never the text."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tomli
from pydantic import BaseModel, ValidationError

from claude_codex.core.util.jsonio import Json, loads

_FRONT_MATTER = re.compile(r"\s*?^---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_BEFORE_ITEM = re.compile(r"\s*[\[,]\s*")
_DECODER = json.JSONDecoder()
_PROSE_VALUE = re.compile(r"^([\w-]+):[ \t]+([^\s\"'|>].*?)[ \t]*$", re.MULTILINE)


class ParseError(ValueError):
    """Raised by a parser. `reason` must not quote the input, which may hold a secret."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


@dataclass(frozen=True)
class MarkdownDocument:
    """A Markdown file. ``meta`` is its front matter."""

    meta: Json
    body: str


def parse_json(text: str) -> Json:
    """Parse a JSON object. Blank text is an empty object."""
    try:
        value = loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise ParseError(f"not valid JSON ({error.msg})", error.lineno) from None
    if not isinstance(value, dict):
        raise ParseError("expected a JSON object", 1)
    return value


def parse_toml(text: str) -> Json:
    """Parse TOML 1.1, as Codex does. `tomllib` supports it only from Python 3.15."""
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        position = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        reason = re.split(r" [('\"]", str(error))[0]  # The rest of the message can quote the file.
        line = int(position[1]) if position else text.rstrip().count("\n") + 1
        raise ParseError(f"not valid TOML ({reason})", line) from None


def parse_markdown(text: str) -> MarkdownDocument:
    match = _FRONT_MATTER.match(text)
    if not match:
        return MarkdownDocument({}, text)
    first_line = text.count("\n", 0, match.start(1)) + 1
    meta = _parse_yaml(match[1], first_line) or {}
    if not isinstance(meta, dict):
        raise ParseError("the front matter must be `name: value` lines", first_line)
    return MarkdownDocument(meta, text[match.end() :])


def parse_imports(text: str) -> list[str]:
    """Return the ``@path`` imports of a CLAUDE.md, excluding code spans and code blocks."""
    return [
        name.replace("\\ ", " ") for name in dict.fromkeys(_IMPORT.findall(_CODE.sub("", text)))
    ]


def checked[M: BaseModel](model: type[M], value: object, text: str = "", *within: str) -> M:
    """Validate `value` as `model`, or raise `ParseError` with the field and its line in `text`.

    `text` is JSON or front matter, and `within` is the key path of `value` in it.
    """
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
    key_path = [*within, *problem["loc"]]
    # An invalid key may be a pasted secret.
    reported_path = key_path[:-2] if "[key]" in key_path else key_path
    field, reason = (
        ".".join(map(str, reported_path))[:80],
        problem["msg"].removeprefix("Value error, "),
    )
    line = (
        _find_line_number(text, key_path[:-1] if problem["type"] == "missing" else key_path)
        if text
        else None
    )
    raise ParseError(f"`{field}`: {reason}" if field else reason, line)


def _find_line_number(text: str, key_path: Sequence[int | str]) -> int:
    offset = 0
    for part in key_path:
        if isinstance(part, str):
            key = re.compile(rf'(?:"{re.escape(part)}"|^{re.escape(part)})\s*:', re.MULTILINE)
            offset = match.end() if (match := key.search(text, offset)) else offset
            continue
        with suppress(ValueError):  # In a YAML list, fall back to the line of its key.
            for index in range(part + 1):
                if not (gap := _BEFORE_ITEM.match(text, offset)):
                    break
                offset = gap.end() if index == part else _DECODER.raw_decode(text, gap.end())[1]
    return text.count("\n", 0, offset) + 1


def _parse_yaml(text: str, first_line: int) -> Any:
    import yaml

    def quote_if_prose(line: re.Match[str]) -> str:
        """Quote values like ``Use when: ...``, which Claude Code accepts but YAML rejects."""
        try:
            yaml.safe_load(line[0])
        except yaml.YAMLError, ValueError:
            return f"{line[1]}: {json.dumps(line[2], ensure_ascii=False)}"
        return line[0]

    try:
        try:
            return yaml.safe_load(text)
        except yaml.YAMLError, ValueError:
            return yaml.safe_load(_PROSE_VALUE.sub(quote_if_prose, text))
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line + (mark.line if mark else 0)
        raise ParseError("the front matter is not valid YAML", line) from None


PROSE_PARSERS: tuple[object, ...] = (str, parse_markdown, parse_imports)
"""In instruction text an invalid byte becomes U+FFFD. In settings it is an error."""
