"""Finds the AGENTS.md files that Codex would load for a directory."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from claude_codex.core.api import (
    App,
    Json,
    Project,
    ReadFunction,
    Thread,
    merge_tables,
    parse_imports,
)

FILE_NAMES = ("AGENTS.override.md", "AGENTS.md")
DEFAULT_MAX_BYTES = 32 << 10
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
MAX_IMPORT_DEPTH = 4


class Source(NamedTuple):
    path: Path
    text: str
    """Empty if Claude already loads the file through a CLAUDE.md."""


async def load_sources(app: App, thread: Thread, claude_home: Path | None = None) -> list[Source]:
    """Return the user's file, then one per directory from the project root down."""
    project = await app.trust.project(thread.cwd)
    config = merge_tables(await app.config.values(thread.cwd), thread.config)
    home = claude_home or app.trust.claude_home
    return await app.files.batch(partial(_read_sources, app, project, config, home))


async def load_missing_sources(app: App, thread: Thread, claude_home: Path) -> list[Source]:
    """Return the sources that the user's CLAUDE.md imports, but that of `claude_home` does not."""
    skipped_paths = {source.path for source in await load_sources(app, thread) if not source.text}
    sources = await load_sources(app, thread, claude_home) if skipped_paths else []
    return [source for source in sources if source.path in skipped_paths]


def format_prompt(sources: list[Source], cwd: str) -> str | None:
    texts = [f"--- {source.path} ---\n\n{source.text}" for source in sources if source.text]
    if not texts:
        return None
    return "\n\n".join(
        [
            f"# AGENTS.md instructions for {cwd}",
            "Follow these files. Where they conflict, a later one wins, and the user's own "
            "messages win over all. Before you work in a directory below this one, look for an "
            "AGENTS.md there too.",
            "<INSTRUCTIONS>",
            *texts,
            "</INSTRUCTIONS>",
        ]
    )


def _read_sources(
    app: App, project: Project, config: Json, home: Path, read: ReadFunction
) -> list[Source]:
    max_bytes = config.get("project_doc_max_bytes")
    remaining_bytes = max_bytes if isinstance(max_bytes, int) else DEFAULT_MAX_BYTES
    names = [*FILE_NAMES, *map(str, config.get("project_doc_fallback_filenames") or ())]
    user_source = _read_first_nonempty(read, (app.env.codex_home / name for name in FILE_NAMES))
    sources = [user_source] if user_source else []
    for directory in () if project.marked_untrusted else project.directories:
        paths = filter(os.path.lexists, (directory / name for name in names))
        if remaining_bytes > 0 and (
            source := _read_first_nonempty(read, filter(project.allows_instruction_file, paths))
        ):
            sources.append(_truncate_source(source, remaining_bytes))
            remaining_bytes -= len(source.text.encode())
    loaded_paths = _find_claude_md_paths(app, project, home, read) if sources else set()
    return [Source(s.path, "") if os.path.realpath(s.path) in loaded_paths else s for s in sources]


def _read_first_nonempty(read: ReadFunction, paths: Iterable[Path]) -> Source | None:
    sources = (Source(path, (read(path, str) or "").strip()) for path in paths)
    return next((source for source in sources if source.text), None)


def _truncate_source(source: Source, remaining_bytes: int) -> Source:
    data = source.text.encode()
    if len(data) <= remaining_bytes:
        return source
    truncated_text = data[:remaining_bytes].decode(errors="ignore")
    return Source(source.path, f"{truncated_text}\n\n[Cut short by project_doc_max_bytes.]")


def _find_claude_md_paths(app: App, project: Project, home: Path, read: ReadFunction) -> set[str]:
    """Return the real paths of the CLAUDE.md files and of their imports."""
    loaded_paths: set[str] = set()

    def visit(path: Path, depth: int, in_project: bool) -> None:
        real_path = Path(os.path.realpath(path))
        if str(real_path) in loaded_paths or not real_path.is_file():
            return
        # Claude does not load a project's imports from outside the project.
        if in_project and not real_path.is_relative_to(project.root):
            return
        loaded_paths.add(str(real_path))
        for name in (
            (read(real_path, parse_imports) or ()) if depth and real_path.suffix == ".md" else ()
        ):
            visit(path.parent / app.env.expand_user(name), depth - 1, in_project)

    visit(home / "CLAUDE.md", MAX_IMPORT_DEPTH, False)
    for directory in project.directories:
        for name in CLAUDE_FILES:
            visit(directory / name, MAX_IMPORT_DEPTH, True)
    return loaded_paths
