"""Computes the file diffs that Codex clients display. Every function here is blocking."""

import difflib
import io
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from claude_codex.core.protocol import types as wire

MAX_FILE_BYTES = 64 << 20
MAX_DIFFLIB_PAIRS = 10_000


def read_file_snapshot(path: str) -> bytes | None:
    """Return the content of `path`, or None if it does not exist.

    Raises `OSError` if it is not a regular file or exceeds `MAX_FILE_BYTES`.
    """
    try:
        status = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
        raise OSError(f"{path} is not a regular file of at most {MAX_FILE_BYTES >> 20} MiB")
    with open(path, "rb") as file:
        return file.read()


@dataclass(frozen=True)
class FileDiff:
    """A file's content before and after a change. None means that the file did not exist."""

    path: str
    before: bytes | None
    after: bytes | None

    @staticmethod
    def detect_encoding(content: bytes | None) -> str:
        """Return UTF-16 if `content` starts with its BOM, which is kept in the text; else UTF-8."""
        return "utf-16-le" if content and content.startswith(b"\xff\xfe") else "utf-8"

    @classmethod
    def decode_text(cls, content: bytes | None) -> str:
        return (content or b"").decode(cls.detect_encoding(content), "replace")

    @classmethod
    def _split_lines(cls, content: bytes | None) -> list[str]:
        """Split incrementally: one `splitlines` call on a large file would hold the GIL
        throughout.
        """
        utf8 = (
            content
            if cls.detect_encoding(content) == "utf-8"
            else cls.decode_text(content).encode()
        )
        return [line.decode(errors="replace") for line in io.BytesIO(utf8 or b"")]

    @cached_property
    def hunks(self) -> str:
        return "".join(
            _generate_unified_diff(self._split_lines(self.before), self._split_lines(self.after))
        )

    def to_file_change(self) -> wire.FileUpdateChange:
        """Convert to an entry of a ``fileChange`` item."""
        if self.before is None:
            return {
                "path": self.path,
                "kind": {"type": "add"},
                "diff": self.decode_text(self.after),
            }
        if self.after is None:
            return {
                "path": self.path,
                "kind": {"type": "delete"},
                "diff": self.decode_text(self.before),
            }
        kind: wire.PatchChangeKind = {"type": "update", "move_path": None}
        return {"path": self.path, "kind": kind, "diff": self.hunks}

    def to_git_patch(self, root: str) -> str:
        """Format as a git patch. The path is relative to `root` if the file is inside it."""
        if self.before == self.after:
            return ""
        name = self.path.removeprefix(os.path.join(root, ""))
        old, new = _quote_git_path(f"a/{name}"), _quote_git_path(f"b/{name}")
        head = f"diff --git {old} {new}\n"
        if self.before is None:
            head, old = f"{head}new file mode 100644\n", "/dev/null"
        elif self.after is None:
            head, new = f"{head}deleted file mode 100644\n", "/dev/null"
        old, new = (side + "\t" * (" " in side) for side in (old, new))
        return f"{head}--- {old}\n+++ {new}\n{self.hunks}" if self.hunks else head


def _quote_git_path(name: str) -> str:
    def escape_as_octal(match: re.Match[str]) -> str:
        return "".join(f"\\{byte:03o}" for byte in os.fsencode(match[0]))

    escaped = re.sub(r'[\x00-\x1f"\\\udc80-\udcff]', escape_as_octal, name)
    return name if escaped == name else f'"{escaped}"'


def _generate_unified_diff(old: list[str], new: list[str]) -> Iterator[str]:
    for group in _Matcher(old, new).get_grouped_opcodes():
        spans = _format_range(group[0][1], group[-1][2]), _format_range(group[0][3], group[-1][4])
        yield "@@ -{} +{} @@\n".format(*spans)
        for tag, i1, i2, j1, j2 in group:
            sides = [("-", old[i1:i2]), ("+", new[j1:j2])]
            for prefix, lines in [(" ", old[i1:i2])] if tag == "equal" else sides:
                if lines:
                    yield prefix + prefix.join(lines)
                    if not lines[-1].endswith("\n"):
                        yield "\n\\ No newline at end of file\n"


def _format_range(start: int, stop: int) -> str:
    return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"


class _Matcher(difflib.SequenceMatcher[str]):
    """Uses a linear scan, and passes only the short gaps to `difflib`, which is quadratic."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self.a, self.b = self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        old, new, blocks = self._old, self._new, [difflib.Match(0, 0, 0)]
        for i, j, size in _find_matching_blocks(old, new, 0, 0, 3):
            last = blocks[-1]
            if (last.a + last.size, last.b + last.size) == (i, j):
                blocks[-1] = last._replace(size=last.size + size)
            elif size:
                blocks.append(difflib.Match(i, j, size))
        return [*blocks, difflib.Match(len(old), len(new), 0)]


def _find_matching_blocks(
    old: list[str], new: list[str], old_offset: int, new_offset: int, width: int
) -> Iterator[tuple[int, int, int]]:
    """Yield runs of equal lines as ``(old index, new index, length)``, including the offsets.

    After a difference, the scan resumes at the nearest `width` lines common to both sides.
    """
    head = _count_equal_lines(old, new, 0, 0)
    tail = _count_equal_lines(old[head:][::-1], new[head:][::-1], 0, 0)
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    i = j = 0
    while i < len(old) and j < len(new):
        if size := _count_equal_lines(old, new, i, j):
            yield old_offset + i, new_offset + j, size
            i, j = i + size, j + size
            continue
        stop_i, stop_j = _find_next_match(old, new, i, j, width)
        removed, added = old[i:stop_i], new[j:stop_j]
        if 1 < len(removed) * len(added) <= MAX_DIFFLIB_PAIRS and width > 1:
            blocks = difflib.SequenceMatcher(None, removed, added).get_matching_blocks()
            yield from ((old_offset + i + a, new_offset + j + b, size) for a, b, size in blocks)
        elif width > 1:
            yield from _find_matching_blocks(removed, added, old_offset + i, new_offset + j, 1)
        i, j = stop_i, stop_j
    yield old_offset + len(old), new_offset + len(new), tail


def _count_equal_lines(old: list[str], new: list[str], i: int, j: int) -> int:
    size, max_size = 0, min(len(old) - i, len(new) - j)
    while size < max_size and old[i + size] == new[j + size]:
        size += 1
    return size


def _find_next_match(old: list[str], new: list[str], i: int, j: int, width: int) -> tuple[int, int]:
    seen_old: dict[tuple[str, ...], int] = {}
    seen_new: dict[tuple[str, ...], int] = {}
    for step in range(max(len(old) - i, len(new) - j)):
        old_window, new_window = (
            tuple(old[i + step : i + step + width]),
            tuple(new[j + step : j + step + width]),
        )
        seen_old.setdefault(old_window, i + step)
        seen_new.setdefault(new_window, j + step)
        if old_window and old_window in seen_new:
            return i + step, seen_new[old_window]
        if new_window and new_window in seen_old:
            return seen_old[new_window], j + step
    return len(old), len(new)
