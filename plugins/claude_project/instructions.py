"""Reads the CLAUDE.md files and rules that Claude Code is not loading itself."""

import os
import re
from pathlib import Path, PurePath

from claude_codex.core.api import (
    App,
    Project,
    ReadFunction,
    dumps,
    is_inside,
    is_same_file,
    parse_imports,
    parse_markdown,
)

MAX_IMPORT_DEPTH = 4
MAX_CHARS = 400_000
PREAMBLE = (
    "Follow these instruction files of the user and the project. Where they conflict, the later "
    "one wins. Before working in a subdirectory, read its CLAUDE.md if it has one."
)


def collect_instructions(
    read: ReadFunction, app: App, project: Project, native_sources: list[str], excludes: list[str]
) -> str:
    """Return the text to add to the system prompt, which may be empty. Blocking."""
    reader, home = _InstructionReader(read, app, excludes), str(app.trust.claude_home)
    if "user" not in native_sources:
        reader.add_directory(home, None)
    ancestors = [(str(directory), str(directory)) for directory in reversed(project.root.parents)]
    # A repository must not expose the user's other files through an import or a symlink.
    for directory, allowed_root in (
        *ancestors,
        *((str(directory), str(project.root)) for directory in project.directories),
    ):
        if "project" not in native_sources:
            reader.add_file(os.path.join(directory, "CLAUDE.md"), allowed_root)
            if not is_same_file(claude_directory := os.path.join(directory, ".claude"), home):
                reader.add_directory(claude_directory, allowed_root)
        if "local" not in native_sources:
            reader.add_file(os.path.join(directory, "CLAUDE.local.md"), allowed_root)
    return "\n\n".join([PREAMBLE, *reader.parts]) if reader.parts else ""


class _InstructionReader:
    """Uses string paths for speed: this runs before every turn, and most do not exist."""

    def __init__(self, read: ReadFunction, app: App, excludes: list[str]) -> None:
        self._read, self._app = read, app
        # `full_match` has no alternation, so `{a,b}` becomes `*`, which excludes more.
        self._excludes = [re.sub(r"\{[^/{}]*\}", "*", pattern) for pattern in excludes]
        self._seen: set[str] = set()
        self._remaining_chars = MAX_CHARS
        self.parts: list[str] = []

    def add_directory(self, directory: str, allowed_root: str | None) -> None:
        self.add_file(os.path.join(directory, "CLAUDE.md"), allowed_root)
        rules = os.path.join(directory, "rules")
        walk = os.walk(rules, followlinks=True) if self._visit_path(rules, allowed_root) else ()
        for parent, subdirectories, names in walk:
            subdirectories[:] = [
                s for s in sorted(subdirectories) if self._visit_path(f"{parent}/{s}", allowed_root)
            ]
            for name in sorted(name for name in names if name.endswith(".md")):
                self._add_rule(os.path.join(parent, name), allowed_root)

    def add_file(self, path: str, allowed_root: str | None, depth: int = 0) -> None:
        if os.path.isfile(path) and self._visit_path(path, allowed_root):
            self._include_text(path, self._read(Path(path), str) or "", allowed_root, depth)

    def _add_rule(self, path: str, allowed_root: str | None) -> None:
        if not self._visit_path(path, allowed_root) or not (
            rule := self._read(Path(path), parse_markdown)
        ):
            return
        if scope := rule.meta.get("paths"):
            patterns = ", ".join(map(str, scope)) if isinstance(scope, list) else scope
            self.parts.append(
                f"Read {_quote_path(path)} before working on files that match: {patterns}"
            )
        else:
            self._include_text(path, rule.body, allowed_root, 0)

    def _visit_path(self, path: str, allowed_root: str | None) -> bool:
        """Mark and accept `path` if it exists in `allowed_root`, and is not excluded or seen."""
        if not os.path.exists(path) or (real_path := os.path.realpath(path)) in self._seen:
            return False
        if allowed_root and not is_inside(real_path, [allowed_root]):
            return False
        if any(PurePath(p).full_match(glob) for glob in self._excludes for p in (path, real_path)):
            return False
        self._seen.add(real_path)
        return True

    def _include_text(self, path: str, text: str, allowed_root: str | None, depth: int) -> None:
        if len(text) > self._remaining_chars:
            self.parts.append(f"Read {_quote_path(path)} now: it is too long to show here.")
        elif body := text.strip().replace("</instruction_file", "<\\/instruction_file"):
            self._remaining_chars -= len(text)
            self.parts.append(
                f"<instruction_file path={_quote_path(path)}>\n{body}\n</instruction_file>"
            )
            for name in (
                (self._read(Path(path), parse_imports) or ()) if depth < MAX_IMPORT_DEPTH else ()
            ):
                target = os.path.join(os.path.dirname(path), self._app.env.expand_user(name))
                self.add_file(target, allowed_root, depth + 1)


def _quote_path(path: str) -> str:
    return dumps(path).decode()
