"""The installed code: the version that it reports, how to run it, and whether it has changed."""

import hashlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path

COMPAT_VERSION = "0.163.0-alpha.10.2"
CORE_DIRECTORY = Path(__file__).parent
# -P and -E: never import from the working directory, which may be an untrusted repository. -Xutf8:
# clients and Claude Code encode file names as UTF-8 in every locale.
PYTHON_COMMAND = (sys.executable, "-P", "-E", "-Xutf8", "-m", "claude_codex.core")


def get_reported_version(variables: Mapping[str, str]) -> str:
    """Read the version directly: building the settings would triple a client probe's latency."""
    return variables.get("CLAUDE_CODEX_COMPAT_VERSION", "").strip() or COMPAT_VERSION


def compute_build_id() -> str:
    """Return an id that changes with every upgrade, including `git pull` in a checkout."""
    latest_mtime = max(
        _get_latest_mtime(CORE_DIRECTORY), _get_latest_mtime(CORE_DIRECTORY.with_name("plugins"))
    )
    return hashlib.sha256(bytes(CORE_DIRECTORY) + b"%d" % latest_mtime).hexdigest()[:16]


def _get_latest_mtime(directory: os.PathLike[str]) -> int:
    """Uses `os.scandir`: `Path.rglob` is several times slower, and startup waits for this."""
    entries = [entry for entry in os.scandir(directory) if entry.name != "__pycache__"]
    times = (_get_latest_mtime(e) if e.is_dir() else e.stat().st_mtime_ns for e in entries)
    return max(times, default=0)
