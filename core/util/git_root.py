"""Finds the repository around a directory by git's rules, normally without starting git."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

GIT_TIMEOUT_SECONDS = 10


class Checkout(NamedTuple):
    root: Path
    accepted: bool
    """False if git refuses it: another user owns it, or its `.git` file is dangling."""


def find_checkout(directory: Path, env: Mapping[str, str]) -> Checkout | None:
    """Return the checkout at which git ends its upward search from ``directory``. Blocking."""
    for root in (directory, *directory.parents):
        entry = root / ".git"
        if not os.path.lexists(entry):
            continue
        is_file = os.path.isfile(entry)
        git_directory = git_pointer(entry, "gitdir:") if is_file else entry
        if git_directory and _is_git_directory(git_directory):
            owned = all(map(_is_owned_by_user, (root, entry, git_directory)))
            return Checkout(root, owned or _is_safe_directory(root, env))
        if is_file:
            return Checkout(root, False)
    return None


def git_pointer(file: Path, prefix: str = "") -> Path | None:
    """Return the path after `prefix` in a one-line git file, such as `.git`. Blocking."""
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open("rb") as stream:
                text = os.fsdecode(stream.readline(8192))
            if text.startswith(prefix):
                return Path(os.path.realpath(file.parent / text.removeprefix(prefix).strip()))
    return None


def _is_git_directory(path: Path) -> bool:
    common = git_pointer(path / "commondir") or path
    has_storage = os.path.isdir(common / "objects") and os.path.isdir(common / "refs")
    return has_storage and os.path.lexists(path / "HEAD")


def _is_owned_by_user(path: Path) -> bool:
    try:
        return os.lstat(path).st_uid == os.geteuid()
    except OSError:
        return False


def _is_safe_directory(root: Path, env: Mapping[str, str]) -> bool:
    """Whether git accepts another user's checkout, as it does with ``safe.directory``."""
    home = Path(env.get("HOME", "/"))
    config_files = (
        env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        env.get("GIT_CONFIG_GLOBAL", home / ".gitconfig"),
        Path(env.get("XDG_CONFIG_HOME") or home / ".config", "git", "config"),
    )
    config_version = tuple(os.path.exists(f) and os.stat(f).st_ctime_ns for f in config_files)
    try:
        return _query_git(root, frozenset(env.items()), config_version)
    except OSError, subprocess.TimeoutExpired:
        return False


@lru_cache(64)
def _query_git(root: Path, env: frozenset[tuple[str, str]], config_version: object) -> bool:
    """``config_version`` is only part of the cache key: a project is examined for every turn."""
    command = ["git", "rev-parse", "--git-dir"]
    result = subprocess.run(
        command, cwd=root, env=dict(env), capture_output=True, timeout=GIT_TIMEOUT_SECONDS
    )
    return result.returncode == 0
