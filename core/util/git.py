"""Runs git safely in directories that may be untrusted repositories."""

import os
import re
import subprocess
from collections.abc import Mapping

import anyio

from claude_codex.core.protocol import types as wire

# A repository's own config can name programs for git to run.
_SAFETY_FLAGS = (
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.hooksPath=/dev/null",
    "--no-optional-locks",
)


async def run_git(
    env: Mapping[str, str], cwd: str, *args: str, input: bytes = b"", timeout: float = 10
) -> bytes | None:
    """Run git and return its stdout, or None if it fails, is missing or exceeds `timeout`.

    Commands that read file contents (``diff``, ``status``, ``checkout``) can still run a
    repository's filters and diff drivers: callers must use `disable_git_filters` and flags.
    """

    def run_process() -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            ["git", *_SAFETY_FLAGS, *args],
            cwd=cwd,
            env={**env, "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"},
            input=input,
            capture_output=True,
            timeout=timeout,
        )

    try:
        # An interrupt must not wait for `timeout`.
        result = await anyio.to_thread.run_sync(run_process, abandon_on_cancel=True)
    except OSError, subprocess.TimeoutExpired:
        return None
    return None if result.returncode else result.stdout


async def disable_git_filters(env: Mapping[str, str], cwd: str) -> dict[str, str] | None:
    """Return `env` with the clean and smudge filters of `cwd` disabled, or None if git fails."""
    if (listing := await run_git(env, cwd, "config", "--list", "--name-only", "-z")) is None:
        return None
    keys = os.fsdecode(listing).split("\0")
    drivers = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    parts = ("clean", "smudge", "process", "required")
    # `-c` cannot name a driver that has `=` in its name.
    return {
        **env,
        **build_git_config_variables(env, {f"{d}.{part}": "" for d in drivers for part in parts}),
    }


def build_git_config_variables(env: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that append `values` to the ``GIT_CONFIG_*`` entries in `env`."""
    count = int(env.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(count + len(values))}
    for index, (key, value) in enumerate(values.items(), count):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


async def read_git_info(env: Mapping[str, str], cwd: str) -> wire.GitInfo | None:
    """Return a checkout's commit, branch and origin URL, with credentials removed."""

    async def query_git(*args: str) -> str | None:
        return (await run_git(env, cwd, *args) or b"").decode(errors="replace").strip() or None

    sha = await query_git("rev-parse", "--verify", "--quiet", "HEAD")
    branch = await query_git("symbolic-ref", "--short", "--quiet", "HEAD")
    if not sha and not branch:
        return None
    origin = await query_git("config", "--get", "remote.origin.url")
    return {
        "sha": sha,
        "branch": branch,
        "originUrl": origin and strip_url_credentials(origin),
    }


def strip_url_credentials(remote: str) -> str:
    """Return `remote` without its user information."""
    return re.sub(r"^(\w[\w+.-]*://)(?!git@)[^/]*@", r"\1", remote)
