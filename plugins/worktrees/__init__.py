"""Gives each new thread a git worktree and a branch of its own."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio
from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    Request,
    Thread,
    ThreadKey,
    Turn,
    hookimpl,
    list_path_aliases,
)
from claude_codex.plugins.worktrees.checkout import CheckoutError, create_worktree

PATH_MAP_KEY = ThreadKey[dict[str, str]]("worktree_moves", copy_on_fork=True)
"""The map from original checkout paths to worktree paths.

A fork without a worktree, such as a side thread, shares the source's.
"""
FAILURE_KEY = ThreadKey[str]("worktree_failure")
METHODS_WITH_PATHS = ("turn/start", "thread/resume", "thread/fork", "thread/settings/update")


class Settings(BaseSettings):
    auto_worktree: bool = Field(True, description="`0` makes no worktrees, even with a root set.")
    worktree_root: Path | None = Field(
        None, description="Where worktrees go. Default: `worktrees` in the state directory."
    )


def build_worktree_name(thread_id: str) -> str:
    """Return a unique name for `thread_id` that is valid for a directory and a branch."""
    readable = re.sub(r"[^A-Za-z0-9-]+", "-", thread_id)[:48] or "thread"
    return f"{readable}-{hashlib.sha256(thread_id.encode()).hexdigest()[:16]}"


@hookimpl(tryfirst=True)  # Other plugins must see the thread's final `cwd`.
async def thread_starting(app: App, thread: Thread) -> None:
    settings = app.env.of(Settings)
    if thread.ephemeral or thread.internal or thread.parent_id or not settings.auto_worktree:
        return
    worktree = (
        settings.worktree_root or app.env.home / "worktrees"
    ).absolute() / build_worktree_name(thread.id)
    try:
        checkout, relative_cwd = await create_worktree(app, thread.cwd, worktree)
    except CheckoutError as error:
        FAILURE_KEY.set(
            thread,
            f"This thread has no worktree of its own, because {error}. "
            f"It runs in the original directory, {thread.cwd}.",
        )
        return
    source = await app.threads.find(thread.forked_from_id) if thread.forked_from_id else None
    checkout_paths = await anyio.to_thread.run_sync(list_path_aliases, checkout, thread.cwd)
    path_map = dict.fromkeys(
        [*checkout_paths, *(PATH_MAP_KEY.get(source, {}) if source else ())], str(worktree)
    )
    path_map[thread.cwd] = str(worktree / relative_cwd)
    PATH_MAP_KEY.set(thread, path_map)
    thread.cwd = path_map[thread.cwd]
    policy = thread.options.policy
    policy = replace(
        policy,
        roots=_remap_paths(policy.roots, path_map),
        sandbox=_remap_paths(policy.sandbox, path_map),
    )
    thread.options = replace(thread.options, policy=policy)


@hookimpl
async def request_received(app: App, request: Request) -> None:
    """Remap paths: clients resend the original `cwd`, which would leave the worktree."""
    params = request.params
    if request.method in METHODS_WITH_PATHS and (
        thread := await app.threads.find(params["threadId"])
    ):
        path_map = PATH_MAP_KEY.get(thread, {})
        if path_map and await _has_existing_directory(path_map.values()):
            for name in {"cwd", "runtimeWorkspaceRoots", "sandboxPolicy"} & params.keys():
                params[name] = _remap_paths(params[name], path_map)


@hookimpl
def turn_started(turn: Turn) -> None:
    thread = turn.thread
    if failure := FAILURE_KEY.pop(thread):
        turn.notice(failure)
    if _remap_paths(thread.cwd, PATH_MAP_KEY.get(thread, {})) != thread.cwd:
        PATH_MAP_KEY.pop(thread)
        turn.notice(
            f"This thread left its worktree. It runs in the original directory, {thread.cwd}."
        )


def _remap_paths(value: Any, path_map: Json) -> Any:
    """Return ``value`` with each path in an original checkout mapped to the worktree."""
    if isinstance(value, dict):
        return {name: _remap_paths(child, path_map) for name, child in value.items()}
    if isinstance(value, list):
        return [_remap_paths(child, path_map) for child in value]
    if isinstance(value, str) and os.path.isabs(value):
        path = Path(value)
        if not any(map(path.is_relative_to, path_map.values())):  # The root may be in the checkout.
            for checkout_path in filter(path.is_relative_to, path_map):
                return str(path_map[checkout_path] / path.relative_to(checkout_path))
    return value


async def _has_existing_directory(paths: Iterable[str]) -> bool:
    return await anyio.to_thread.run_sync(any, map(os.path.isdir, paths))
