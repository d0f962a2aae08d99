"""Checks that bubblewrap can start."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping

from claude_codex.core.api import is_inside

PROBE_ARGUMENTS = (
    "--ro-bind",
    "/",
    "/",
    "--unshare-net",
    "--unshare-pid",
    "--",
    "/bin/sh",
    "-c",
    ":",
)


def is_sandbox_usable(env: Mapping[str, str], cwd: str) -> bool:
    """Return whether bubblewrap starts and its network relay is installed. Blocking."""
    has_relay = sys.platform != "linux" or shutil.which("socat", path=env.get("PATH"))
    return bool(has_relay) and is_bubblewrap_usable(env, cwd)


def is_bubblewrap_usable(env: Mapping[str, str], cwd: str) -> bool:
    """Run a probe, since Claude Code only checks that the program exists. Blocking."""
    if sys.platform != "linux":
        return True
    # Exclude directories in which the thread could have placed an executable.
    directories = [path for path in os.get_exec_path(env) if os.path.isabs(path)]
    directories = [path for path in directories if cwd == "/" or not is_inside(path, [cwd])]
    if (program := shutil.which("bwrap", path=os.pathsep.join(directories))) is None:
        return False
    try:
        return not subprocess.run(
            [program, *PROBE_ARGUMENTS], capture_output=True, timeout=10
        ).returncode
    except OSError, subprocess.TimeoutExpired:
        return False
