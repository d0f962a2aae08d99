"""The supported range of Claude Code versions, and the check that enforces its minimum."""

import re
import subprocess
from contextlib import suppress

import anyio

from claude_codex.core.api import App, Json, SessionSpec, TurnFailed
from claude_codex.plugins.backends.claude.process import launch

type Version = tuple[int, ...]

MINIMUM_VERSION: Version = (2, 1, 332)
"""Earlier ones lack the `PreSkillShellCommand` hook, so a skill's inline command bypasses the
thread's policy. They still report the hook as applied, so only the version identifies them."""
LATEST_TESTED_VERSION: Version = (2, 1, 361)
COMMAND_TIMEOUT_SECONDS = 8
UPDATE_INSTRUCTION = (
    "Update it, or unset CLAUDE_CODEX_CLI or the profile's `executable` to use the bundled one."
)


def parse_version(text: object) -> Version | None:
    match = re.search(r"^(\d+)\.(\d+)\.(\d+)", str(text), re.MULTILINE)
    return tuple(map(int, match.groups())) if match else None


def format_version(version: Version) -> str:
    return ".".join(map(str, version))


def describe_unsupported(executable: str, version: Version | None) -> str:
    found = f"is version {format_version(version)}" if version else "reports no version"
    return f"Claude Code at {executable} {found}; the minimum is {format_version(MINIMUM_VERSION)}"


def run_command(executable: str, spec: SessionSpec, *arguments: str) -> str:
    """Run Claude Code to completion and return its standard output. This blocks."""
    return subprocess.run(
        [executable, *arguments],
        env=launch.build_environment(spec),
        cwd=spec.cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=COMMAND_TIMEOUT_SECONDS,
    ).stdout.decode(errors="replace")


async def require_minimum_version(app: App, spec: SessionSpec, report: Json | None) -> None:
    """Raise `TurnFailed` if the Claude Code of ``spec`` is older than `MINIMUM_VERSION`.

    ``report`` is its response to `initialize`, or None if it exited first; an unknown version is
    then left to the caller's error. `--version` runs only if ``report`` has no version.
    """
    reported = parse_version((report or {}).get("claude_code_version"))
    if reported and reported >= MINIMUM_VERSION:
        return

    def find_problem() -> str | None:
        executable, version = launch.find_executable(app, spec), reported
        with suppress(OSError, subprocess.TimeoutExpired):
            version = version or parse_version(run_command(executable, spec, "--version"))
        is_refused = version < MINIMUM_VERSION if version else report is not None
        return describe_unsupported(executable, version) if is_refused else None

    if problem := await anyio.to_thread.run_sync(find_problem, abandon_on_cancel=True):
        raise TurnFailed(f"{problem}. {UPDATE_INSTRUCTION}")
