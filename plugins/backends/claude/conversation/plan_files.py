"""Gives a transcript prefix private plan files, with the text that they had at its end.

Claude Code tells the model about changes to files that the conversation wrote. A shared plan file
would therefore leak the plan of a dropped turn, or of a fork's source. These functions block.
"""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from claude_codex.core.api import loads

_SLUG_FIELD = re.compile(rb'"slug":"([\w-]+)"')
_PLAN_PATH = re.compile(rb"/plans/([\w-]+)\.md")
_PRIVATE_NAME = re.compile(rb"[0-9a-f-]{36}-[0-9a-f]{8}")


class PlanFiles:
    def __init__(self, claude_home: Path, thread_id: str) -> None:
        self._directory = claude_home / "plans"
        self._thread_id = thread_id

    def copy_plans(self, lines: Iterable[bytes]) -> dict[bytes, bytes]:
        """Write the plans of ``lines`` under new names. Return the replacements for its text."""
        slugs, texts = set[bytes](), dict[bytes, str | None]()
        for line in lines:
            slugs.update(_SLUG_FIELD.findall(line))
            for name in set(_PLAN_PATH.findall(line)):
                texts[name] = _apply_entry(texts.get(name), name, line)
        replacements = {}
        for name, text in texts.items():
            if name in slugs or _PRIVATE_NAME.fullmatch(name):
                new_name = f"{self._thread_id}-{secrets.token_hex(4)}"
                replacements[b"/plans/%s.md" % name] = f"/plans/{new_name}.md".encode()
                replacements[b'"slug":"%s"' % name] = f'"slug":"{new_name}"'.encode()
                if text is not None:
                    self._directory.mkdir(0o700, parents=True, exist_ok=True)
                    (self._directory / f"{new_name}.md").write_text(text)
        return replacements

    def remove_session_plans(self, lines: Iterable[bytes]) -> None:
        """Remove the plans that Claude Code named for the session whose transcript is ``lines``."""
        for slug in {slug.decode() for line in lines for slug in _SLUG_FIELD.findall(line)}:
            for pattern in (f"{slug}.md", f"{slug}-agent-*.md"):
                for path in self._directory.glob(pattern):
                    path.unlink(missing_ok=True)

    def remove_unreferenced_copies(self, lines: Iterable[bytes]) -> None:
        """Remove this thread's plans from `copy_plans` that ``lines`` do not name."""
        if paths := list(self._directory.glob(f"{self._thread_id}-*.md")):
            names = {name.decode() for line in lines for name in _PLAN_PATH.findall(line)}
            for path in paths:
                if path.stem not in names:
                    path.unlink(missing_ok=True)


def _apply_entry(text: str | None, name: bytes, line: bytes) -> str | None:
    """The text of the plan ``name`` after the transcript entry ``line``."""
    suffix = f"/plans/{name.decode()}.md"
    with suppress(ValueError):
        entry = loads(line)
        match entry.get("toolUseResult") or entry.get("attachment"):
            case {"filePath": str(path), "content": str(content)} if path.endswith(suffix):
                return content
            case {"planFilePath": str(path), "planContent": str(content)} if path.endswith(suffix):
                return content
            case {"filePath": str(path), "oldString": str(old), "newString": str(new)} as edit if (
                path.endswith(suffix)
            ):
                before: str = edit.get("originalFile") or text or ""
                return before.replace(old, new, -1 if edit.get("replaceAll") else 1)
    return text
