"""Lets sandboxed commands commit in a submodule, and keeps its git config read-only."""

import os
from contextlib import suppress
from pathlib import Path

import anyio

from claude_codex.core.api import App, Thread, git_pointer, is_inside, run_git

PROTECTED_FILES = ("config", "config.lock", "config.worktree", "objects/info/alternates")
PROTECTED_DIRECTORIES = ("hooks", "modules", "worktrees", "remotes", "branches")
"""With `PROTECTED_FILES`, the entries that make git run a program or use another repository."""


class WritableGitDirectories(set[Path]):
    """The submodule git directories that a thread's commands were allowed to write."""


async def find_git_directories(app: App, roots: tuple[str, ...]) -> list[Path]:
    """The git directory of each writable root that is a submodule's checkout.

    The checkout's ``.git`` file is untrusted input, so the git directory must belong to an
    enclosing repository, and name the checkout as its ``core.worktree``.
    """
    candidates = await anyio.to_thread.run_sync(_list_candidates, roots)
    directories = []
    for root, directory in candidates:
        arguments = ("config", "--null", "--file", str(directory / "config"), "core.worktree")
        worktree = os.fsdecode(await run_git(app.env.variables, "/", *arguments) or b"").rstrip(
            "\0"
        )
        if worktree and str(await anyio.Path(directory, worktree).resolve()) == root:
            directories.append(directory)
    return directories


def _list_candidates(roots: tuple[str, ...]) -> list[tuple[str, Path]]:
    candidates = []
    for root in roots:
        directory = git_pointer(Path(root, ".git"), "gitdir:")
        if directory is None or is_inside(str(directory), roots):
            continue
        links = [parent / ".git" for parent in Path(root).parents]
        enclosing = [git_pointer(link, "gitdir:") or link for link in links]
        if any(path / "modules" in directory.parents for path in enclosing):
            candidates.append((root, directory))
    return candidates


def prepare_protected_paths(git_directory: Path) -> list[str]:
    """Blocks. The sandbox would put a device at a missing path, and git fails to read one."""
    with suppress(OSError):
        for name in PROTECTED_DIRECTORIES:
            (git_directory / name).mkdir(exist_ok=True)
        for name in set(PROTECTED_FILES) - {"config.lock"}:
            if not (git_directory / name).exists():
                (git_directory / name).touch()
    return [str(git_directory / name) for name in (*PROTECTED_FILES, *PROTECTED_DIRECTORIES)]


def list_submodule_config_paths(roots: tuple[str, ...]) -> list[str]:
    """Blocks. The config and hooks of the submodules of ``roots``, which git uses there too."""
    paths: list[Path] = []
    for root in roots:
        for directory, subdirectories, files in Path(root, ".git", "modules").walk():
            if "HEAD" in files:
                names = {"config", "config.worktree", "hooks"} & {*subdirectories, *files}
                paths += [directory / name for name in names]
                subdirectories[:] = {"modules"} & {*subdirectories}
    return sorted(path for path in map(os.path.realpath, paths) if is_inside(path, roots))


async def remove_redirects(thread: Thread) -> None:
    """Delete a ``commondir`` file, which would give git another config.

    A submodule has none, and no mount can prevent one: git fails if it is empty.
    """
    for directory in [*thread.stash[WritableGitDirectories]]:
        with suppress(OSError):
            await anyio.Path(directory, "commondir").unlink()
