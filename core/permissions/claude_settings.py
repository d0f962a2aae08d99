"""Locates and reads Claude Code's settings files, for the plugins that interpret them."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING

from claude_codex.core.config import merge_tables
from claude_codex.core.config.file_reader import ReadFunction
from claude_codex.core.config.parsers import parse_json
from claude_codex.core.config.read_scope import cache_in_read_scope
from claude_codex.core.permissions.trust import Project, is_same_file
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App

MANAGED_DIRECTORY = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


@dataclass
class ClaudeSettingsFile:
    """``values`` is shared with the file cache: never modify it."""

    source: str
    """``user``, ``project``, ``local`` or ``managed``."""
    path: Path
    values: Json
    trusted: bool = True
    in_reach: bool = True
    """Claude Code looks here. It skips the directories between the project root and the cwd."""
    worktree: Path | None = None
    """For the main checkout's file, the worktree that the thread is in."""


@dataclass(frozen=True)
class ClaudeSettings:
    """The files on disk. Managed settings from MDM, a policy helper or a server are not here."""

    files: list[ClaudeSettingsFile]
    """The files that set something, in ascending precedence."""
    unread_paths: list[Path]
    """The files that are missing or cannot be parsed."""
    managed_mcp_path: Path | None
    """The administrator's ``managed-mcp.json``, if it exists."""

    @cached_property
    def managed_values(self) -> Json:
        return _merge_values(file for file in self.files if file.source == "managed")

    @cached_property
    def trusted_values(self) -> Json:
        """The merged values of the files that may set a preference."""
        return _merge_values(file for file in self.files if file.trusted and file.in_reach)


async def load_claude_settings(
    app: App, cwd: str | None = None, claude_home: Path | None = None
) -> ClaudeSettings:
    """Read the user's and the managed files, and those of the project around ``cwd``.

    ``claude_home`` is a session's configuration directory; a bridged directory overrides it.
    All `session_configure` hooks of one session share one reading.
    """
    if claude_home is None or app.trust.bridged:
        claude_home = app.trust.claude_home
    return await _load_files(app, cwd, claude_home)


@cache_in_read_scope
async def _load_files(app: App, cwd: str | None, claude_home: Path) -> ClaudeSettings:
    project = await app.trust.project(cwd) if cwd else None

    def read_files(read: ReadFunction) -> ClaudeSettings:
        candidates = [ClaudeSettingsFile("user", claude_home / "settings.json", {})]
        if project:
            candidates += _locate_project_files(claude_home, project)
        mcp_path = None
        if os.path.isdir(MANAGED_DIRECTORY):
            candidates += _locate_managed_files()
            mcp_path = next(MANAGED_DIRECTORY.glob("managed-mcp.json"), None)
        unread_paths = []
        for file in candidates:
            if (values := read(file.path, parse_json)) is None:
                unread_paths.append(file.path)
            else:
                file.values = values
        return ClaudeSettings([file for file in candidates if file.values], unread_paths, mcp_path)

    return await app.files.batch(read_files)


def _locate_project_files(claude_home: Path, project: Project) -> Iterator[ClaudeSettingsFile]:
    cwd = project.directories[-1]
    for directory in project.directories:
        if not is_same_file(directory / ".claude", claude_home):
            path = directory / ".claude" / "settings.json"
            yield ClaudeSettingsFile("project", path, {}, project.trusted, directory == cwd)
    for path in project.local_settings:
        directory, trusted = (
            path.parent.parent,
            project.trusted and path not in project.repository_settings,
        )
        in_reach = directory in (project.main, project.root, cwd)
        worktree = None if directory in project.directories else project.root
        yield ClaudeSettingsFile("local", path, {}, trusted, in_reach, worktree)


def _locate_managed_files() -> Iterator[ClaudeSettingsFile]:
    drop_in_paths = sorted((MANAGED_DIRECTORY / "managed-settings.d").glob("[!.]*.json"))
    for path in (MANAGED_DIRECTORY / "managed-settings.json", *drop_in_paths):
        yield ClaudeSettingsFile("managed", path, {})


def _merge_values(files: Iterable[ClaudeSettingsFile]) -> Json:
    return reduce(merge_tables, (file.values for file in files), {})
