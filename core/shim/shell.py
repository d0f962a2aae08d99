"""Calls the shim's shell functions, so that Python and the shim cannot disagree."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from claude_codex.core.errors import SetupError


def read_script(name: str) -> str:
    return Path(__file__).with_name(name).read_text()


def run_script(variables: Mapping[str, str], script: str, *args: str) -> bytes | None:
    """Run `script` with `library.sh` and return its stdout, or None if it fails silently."""
    result = subprocess.run(
        ["/bin/sh", "-c", f"{read_script('library.sh')}\n{script}", "sh", *args],
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if result.returncode and (lines := os.fsdecode(result.stderr).splitlines()):
        raise SetupError(lines[-1].removeprefix("claude-codex: "))
    return None if result.returncode else result.stdout
