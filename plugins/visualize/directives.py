"""Parses the two line formats that reference a visualization in a reply."""

import re
from collections.abc import Iterator

from claude_codex.core.api import loads

_FENCE_PATTERN = re.compile(r" {0,3}(`{3,}|~{3,})(.*)", re.DOTALL)
_UNMARKED_PATTERN = re.compile(r"( {0,3})visualize(\{.*\})[ \t]*(\r?)")
_MARKED_PATTERN = re.compile(r" {0,3}\ue200visualize\ue202(\{.*\})\ue201\s*")
_DIRECTIVE_PATTERN = re.compile(r" {0,3}::codex-inline-vis\{(.*)\}\s*")
_PATH_PATTERN = re.compile(r'\bpath="([^"]*)"')


def _iter_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is outside code fences."""
    opening_fence = ""
    for line in text.split("\n"):
        fence = _FENCE_PATTERN.match(line)
        yield line, not opening_fence and not fence
        if fence and not opening_fence:
            opening_fence = "" if fence[1][0] == "`" and "`" in fence[2] else fence[1]
        elif fence and fence[1].startswith(opening_fence) and not fence[2].strip():
            opening_fence = ""


def _parse_path(payload: str) -> str | None:
    try:
        path = loads(payload).get("path")
    except ValueError:
        return None
    return path if path and isinstance(path, str) else None


def add_markers(text: str) -> str:
    """Wrap ``visualize{...}`` lines in the markers that the App needs and Claude omits."""
    if "visualize{" not in text:
        return text
    return "\n".join(
        f"{match[1]}\ue200visualize\ue202{match[2]}\ue201{match[3]}"
        if is_prose and (match := _UNMARKED_PATTERN.fullmatch(line)) and _parse_path(match[2])
        else line
        for line, is_prose in _iter_lines(text)
    )


def iter_visualization_paths(text: str) -> Iterator[str]:
    for line, is_prose in _iter_lines(text) if "vis" in text else ():
        if (
            is_prose
            and (match := _MARKED_PATTERN.fullmatch(line))
            and (path := _parse_path(match[1]))
        ):
            yield path
        elif is_prose and (match := _DIRECTIVE_PATTERN.fullmatch(line)):
            yield path_match[1] if (path_match := _PATH_PATTERN.search(match[1])) else ""
