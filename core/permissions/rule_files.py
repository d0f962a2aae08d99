"""Locates Codex's ``rules/*.rules`` files, which a plugin enforces and the sandbox protects."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from claude_codex.core.config.file_reader import FileError
from claude_codex.core.config.service import SYSTEM_FILE

if TYPE_CHECKING:
    from claude_codex.core.app import App

RULES_DIRECTORY_NAME = "rules"


async def list_config_directories(app: App, cwd: str) -> list[Path]:
    """The directories whose Codex config and rules apply in ``cwd``, lowest priority first."""
    project = await app.trust.project(cwd)
    project_directories = [path / ".codex" for path in project.directories if project.trusted]
    return list(dict.fromkeys([SYSTEM_FILE.parent, app.env.codex_home, *project_directories]))


def list_rule_files(config_directories: Iterable[Path]) -> Iterator[Path]:
    """Blocks. Raises `FileError` for a rules directory that exists but cannot be listed."""
    for config_directory in config_directories:
        directory = os.path.join(config_directory, RULES_DIRECTORY_NAME)
        try:
            names = os.listdir(directory)
        except FileNotFoundError, NotADirectoryError:
            continue
        except OSError as error:
            raise FileError(Path(directory), error.strerror or "cannot be listed") from None
        for name in sorted(names):
            if name.endswith(".rules") and name != ".rules":
                yield Path(directory, name)


def list_rule_paths(config_directories: list[Path]) -> list[Path]:
    """Blocks. Every path that can add or remove a rule when it is modified."""
    paths = [*config_directories, *(path / RULES_DIRECTORY_NAME for path in config_directories)]
    for directory in config_directories:
        with suppress(FileError):  # The rules plugin reports it.
            paths += list_rule_files([directory])
    return paths
