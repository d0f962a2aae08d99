"""Releases that the tests and the generators need and that only npm provides."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

NEWEST_CODEX_VERSION = "0.182.0"
OLDEST_CODEX_VERSION = "0.163.0"
"""The protocol of the App's baseline."""


def install_package(name: str, version: str, *npm_flags: str) -> Path:
    """Install a package once, in the user's cache. Return the parent of its ``node_modules``."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "claude-codex-tests")
    directory = cache / f"{name.rpartition('/')[2]}@{version}"
    if not directory.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as prefix:
            flags = ["--prefix", prefix, "--no-save", "--no-package-lock", "--ignore-scripts"]
            subprocess.run(["npm", "install", *flags, *npm_flags, f"{name}@{version}"], check=True)
            with suppress(OSError):  # A concurrent run has installed it.
                Path(prefix).rename(directory)
    return directory


def install_codex(version: str) -> Path:
    """Return the native executable of a Codex release."""
    directory = install_package("@openai/codex", version)
    (executable,) = directory.glob("node_modules/@openai/codex-*/vendor/*/bin/codex")
    return executable
