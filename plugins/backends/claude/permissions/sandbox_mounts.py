"""Hides the sandbox's mount points from git.

On Linux the sandbox protects a nonexistent file by mounting a device at its path. Git would list
each as untracked, and ``git add -A`` would fail on the first.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.api import build_git_config_variables, replace_file, run_git

if TYPE_CHECKING:
    from claude_codex.plugins.backends.claude.context import SessionContext

PROTECTED_NAMES = (
    *(".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc", ".ripgreprc"),
    *(".gitconfig", ".gitmodules", ".idea", ".vscode"),
)
"""The names that Claude Code protects in the cwd, in addition to the denied paths."""


class SandboxMounts:
    def __init__(self, context: SessionContext) -> None:
        self._context = context
        self._user_ignore_file: Path | None = None
        self._written_text: str | None = None

    async def hide_from_git(self, denied: Sequence[str]) -> dict[str, str]:
        """Write an ignore file for the mount points, and return the variables that select it."""
        app, spec = self._context.app, self._context.spec
        project = await app.trust.project(spec.cwd)
        user_file = self._user_ignore_file = (
            self._user_ignore_file or await self._find_user_ignore_file()
        )
        assert self._context.config_directory
        file = self._context.config_directory / "gitignore"
        paths = [*(project.directories[-1] / name for name in PROTECTED_NAMES), *map(Path, denied)]

        def write_ignore_file() -> None:
            user_patterns = os.fsdecode(user_file.read_bytes()) if user_file.is_file() else ""
            if (
                text := "\n".join([user_patterns, *_generate_ignore_patterns(paths, project.root)])
            ) != self._written_text:
                replace_file(file, text, 0o600)
                self._written_text = text

        with suppress(OSError):  # Git then lists them, but the command can still run.
            await anyio.to_thread.run_sync(write_ignore_file)
            return build_git_config_variables(spec.env, {"core.excludesFile": str(file)})
        return {}

    async def _find_user_ignore_file(self) -> Path:
        """Return the user's global ignore file. Git reads only one, so its content is copied."""
        env, cwd = self._context.spec.env, self._context.spec.cwd
        if configured := await run_git(env, cwd, "config", "--path", "--null", "core.excludesFile"):
            return Path(cwd, os.fsdecode(configured.rstrip(b"\0")))
        config = env.get("XDG_CONFIG_HOME") or Path(env.get("HOME", "/"), ".config")
        return Path(config, "git", "ignore")


def _generate_ignore_patterns(paths: list[Path], root: Path) -> Iterator[str]:
    """Yield a pattern for each path that is not a real file of the user's."""
    for path in paths:
        # While a command runs, other processes see its mount points as empty files.
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            name = path.relative_to(root) if path.is_relative_to(root) else path.name
            yield "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", str(name))
