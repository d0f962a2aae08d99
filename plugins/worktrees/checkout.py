"""Creates a worktree without running any program that the repository configures."""

import os
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import anyio

from claude_codex.core.api import App, disable_git_filters, run_git


class CheckoutError(Exception):
    """Its message completes the sentence "There is no worktree, because ..."."""


async def create_worktree(app: App, cwd: str, worktree: Path) -> tuple[str, str]:
    """Check out ``HEAD`` on a new branch. Return the repository root and `cwd` relative to it."""
    env, branch = app.env.variables, f"claude-codex/{worktree.name}"
    # Leave the calling hook time to report a failure before its own timeout.
    deadline = time.monotonic() + 0.8 * app.env.core.hook_timeout_ms / 1000
    rev_parse_output = await run_git(
        env, cwd, "rev-parse", "--show-toplevel", "--show-prefix", "HEAD", "--"
    )
    if rev_parse_output is None:
        raise CheckoutError("its directory is not in a git repository that has a commit")
    repo_root, relative_cwd, *_ = os.fsdecode(rev_parse_output).split("\n")
    if not await anyio.to_thread.run_sync((worktree / ".git").exists):
        add_args = ("worktree", "add", "--no-checkout", "-b", branch, str(worktree), "HEAD")
        if await run_git(env, repo_root, *add_args) is None:
            await run_git(env, repo_root, "branch", "--delete", branch)
            raise CheckoutError(f"git could not create {worktree}")
        if not await _check_out_files(env, str(worktree), deadline):
            app.tasks.spawn(_remove_worktree(env, repo_root, worktree, branch))
            detail = (
                "in time (see CLAUDE_CODEX_HOOK_TIMEOUT_MS)"
                if time.monotonic() > deadline
                else "there"
            )
            raise CheckoutError(f"git could not check the files out {detail}")
    # Git may not track it.
    await anyio.to_thread.run_sync(partial(os.makedirs, worktree / relative_cwd, exist_ok=True))
    return repo_root, relative_cwd


async def _check_out_files(env: Mapping[str, str], worktree: str, deadline: float) -> bool:
    """List filters from inside `worktree`, since git config can depend on the branch."""
    if (safe_env := await disable_git_filters(env, worktree)) is None:
        return False
    reset_args = (
        "-c",
        "checkout.workers=0",
        "reset",
        "--hard",
        "--quiet",
        "--no-recurse-submodules",
    )
    return (
        await run_git(safe_env, worktree, *reset_args, timeout=deadline - time.monotonic())
        is not None
    )


async def _remove_worktree(
    env: Mapping[str, str], repo_root: str, worktree: Path, branch: str
) -> None:
    await run_git(env, repo_root, "worktree", "remove", "--force", str(worktree), timeout=600)
    await run_git(env, repo_root, "branch", "--delete", branch)
