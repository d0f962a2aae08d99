"""Finds the SKILL.md files below a skills directory, within Codex's limits."""

import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from claude_codex.plugins.skills.commands import SKILL_FILENAME

MAX_DEPTH = 6
MAX_DIRECTORIES = 2000
# A directory that changed this recently can change again and keep its timestamp.
TIMESTAMP_RESOLUTION_NS = 2_000_000_000

DirectoryVersion = tuple[int, int] | None


@dataclass
class DirectoryScan:
    files: list[Path] = field(default_factory=list)
    truncated: bool = False
    versions: dict[str, DirectoryVersion] = field(default_factory=dict)
    """The version of each directory outside a skill. Adding a skill changes one of them."""
    started_ns: int = field(default_factory=time.time_ns)

    def is_current(self) -> bool:
        """Check the directories that group skills. The skills' own trees would cost too much."""
        reliable_before_ns = self.started_ns - TIMESTAMP_RESOLUTION_NS
        return all(
            _get_version(path) == version and (version is None or version[1] < reliable_before_ns)
            for path, version in self.versions.items()
        )


def scan_directory(root: Path, max_depth: int) -> DirectoryScan:
    """Search breadth first, following symbolic links and skipping hidden directories. Blocks."""
    scan = DirectoryScan()
    visited: set[str] = set()
    queue = deque([(str(root), 0, False)])
    while queue and len(visited) < MAX_DIRECTORIES:
        directory, depth, inside_skill = queue.popleft()
        version, entries = _get_version(directory), _list_entries(directory)
        if (real_path := os.path.realpath(directory)) in visited:
            continue
        visited.add(real_path)
        # Claude Code, whose directories have depth 1, ignores a file in the root.
        if SKILL_FILENAME in entries and (depth or max_depth > 1):
            scan.files.append(Path(directory, SKILL_FILENAME))
            inside_skill = depth > 0
        if not inside_skill:
            scan.versions[directory] = version
        if depth < max_depth:
            for name, entry in sorted(entries.items()):
                with suppress(OSError):  # A symbolic link may point to itself.
                    if not name.startswith(".") and entry.is_dir():
                        queue.append((entry.path, depth + 1, inside_skill))
    scan.truncated = bool(queue)
    return scan


def _list_entries(directory: str) -> dict[str, os.DirEntry[str]]:
    with suppress(OSError), os.scandir(directory) as entries:
        return {entry.name: entry for entry in entries}
    return {}


def _get_version(directory: str) -> DirectoryVersion:
    with suppress(OSError):
        status = os.stat(directory)
        return status.st_ino, status.st_ctime_ns
    return None
