"""Forks, reverts and rolls back threads, together with the agent's context."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

import anyio

from claude_codex.core.api import (
    NO_ROLLOUT_MESSAGE,
    App,
    Json,
    Methods,
    Request,
    RpcError,
    Thread,
    build_open_response,
    copy_data_to_fork,
    hookimpl,
    hookspecs,
    wire,
)
from claude_codex.plugins.branching import branch_points
from claude_codex.plugins.branching.branch_points import CutPoint

methods = Methods()


class RollbackParams(TypedDict):
    threadId: str
    numTurns: int


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("thread/fork", ordered=True)
async def fork_thread(request: Request, params: Json) -> Json:
    app = request.app
    if params.get("path"):
        raise RpcError("thread/fork cannot take `path`: fork by `threadId` alone")
    if params.get("beforeTurnId") is not None and params.get("lastTurnId") is not None:
        raise RpcError("`beforeTurnId` cannot be combined with `lastTurnId`")
    if params.get("ephemeral") and not params.get("excludeTurns"):
        raise RpcError("ephemeral paginated thread/fork requires `excludeTurns: true`")
    source = await _get_branchable_thread(app, params["threadId"])
    if (turn_id := params.get("beforeTurnId")) is not None:
        cut = await branch_points.find_cut_before(app, source, turn_id)
    elif (turn_id := params.get("lastTurnId")) is not None:
        cut = await branch_points.find_cut_after(app, source, turn_id)
    else:
        cut = await branch_points.find_cut_from_end(app, source, 0)

    thread = _create_fork(source, request.connection.client["name"])
    cut.apply(thread)
    await app.threads.apply_start_params(thread, params)
    await app.threads.add_thread(thread, params)
    await _copy_history(app, source, thread, cut)
    copy_data_to_fork(source, thread)
    await app.hooks.fire(hookspecs.thread_forked, thread=thread, source=source)
    await app.threads.save(thread)

    request.respond_first()
    turns = [] if params.get("excludeTurns") else await app.history.read_all_turns(thread)
    if turns:
        thread.subscribers.subscribe(request.connection)
        _report_usage(thread)
    description = await app.threads.announce_thread(thread, request)
    return {"thread": {**description, "turns": turns}, **build_open_response(thread)}


@methods.add("thread/revert", ordered=True)
async def revert_thread(request: Request, params: wire.ThreadRevertParams) -> Json:
    app = request.app
    thread = await _get_branchable_thread(app, params["threadId"])
    await _truncate_history(
        request, thread, await branch_points.find_cut_before(app, thread, params["beforeTurnId"])
    )
    thread.notify("thread/reverted")
    return {
        "thread": await app.threads.describe(thread),
        **await app.history.read_end_cursors(thread),
    }


@methods.add("thread/rollback", RollbackParams, ordered=True)
async def rollback_thread(request: Request, params: RollbackParams) -> Json:
    app = request.app
    if params["numTurns"] < 1:
        raise RpcError("numTurns must be >= 1")
    thread = await _get_branchable_thread(app, params["threadId"])
    if thread.turn:  # `numTurns` would be ambiguous during a turn.
        raise RpcError("cannot roll back while a turn is in progress")
    await _truncate_history(
        request, thread, await branch_points.find_cut_from_end(app, thread, params["numTurns"])
    )
    _report_usage(thread)
    turns = await app.history.read_all_turns(thread)
    return {"thread": {**await app.threads.describe(thread), "turns": turns}}


async def _get_branchable_thread(app: App, thread_id: str) -> Thread:
    thread = await app.threads.get(thread_id, NO_ROLLOUT_MESSAGE)
    if thread.ephemeral:
        raise RpcError(NO_ROLLOUT_MESSAGE.format(thread_id))
    await app.threads.reload_from_store(thread)
    return thread


def _create_fork(source: Thread, originator: str) -> Thread:
    options = source.options
    return Thread(
        cwd=source.cwd,
        name=source.name,
        preview=source.preview,
        forked_from_id=source.id,
        originator=originator,
        git_info=source.git_info,
        backend=source.backend,
        # App rule: collaboration-modes
        options=replace(
            options, mode_instructions=None, policy=replace(options.policy, plan=False)
        ),
        base_instructions=source.base_instructions,
        developer_instructions=source.developer_instructions,
        config=source.config,
    )


async def _copy_history(app: App, source: Thread, thread: Thread, cut: CutPoint) -> None:
    try:
        if not thread.ephemeral:
            await app.store.copy_turns(source, thread, cut.position)
        if not thread.internal:  # An internal thread gets a recap instead.
            retained, _ = await _split_checkpoints(app, source, cut)
            await anyio.to_thread.run_sync(
                _link_backend_files,
                app.threads.get_directory(source),
                app.threads.get_directory(thread),
            )
            await app.threads.prune_backends(thread, retained, [])
    except Exception:  # A fork without its history must not appear in the thread list.
        await app.threads.delete(thread)
        raise


async def _split_checkpoints(
    app: App, thread: Thread, cut: CutPoint
) -> tuple[list[Json], list[Json]]:
    """Return the checkpoints that `cut` retains and those it drops, each newest first."""
    turns = await app.history.list_checkpoints(thread)
    checkpoints = [turn.checkpoint for turn in turns]
    if cut.checkpoint is None:
        return [], checkpoints
    if cut.checkpoint not in checkpoints:  # A running turn has since replaced it.
        return [cut.checkpoint, *checkpoints[1:]], []
    index = checkpoints.index(cut.checkpoint)
    return checkpoints[index:], checkpoints[:index]


def _link_backend_files(source: Path, target: Path) -> None:
    """Hard-link the files in `source`, so that a fork survives deletion of its source."""

    def link_or_copy(source_path: str, target_path: str) -> None:
        try:
            os.link(source_path, target_path)
        except OSError:  # Some file systems have no hard links.
            with suppress(FileNotFoundError):  # The backend renamed a temporary file.
                shutil.copy(source_path, target_path)

    with suppress(FileNotFoundError):
        shutil.copytree(source, target, copy_function=link_or_copy, dirs_exist_ok=True)


async def _truncate_history(request: Request, thread: Thread, cut: CutPoint) -> None:
    """Drop the turns after `cut`. `thread` is unloaded meanwhile, so no turn can start."""
    app = request.app
    if thread.parent_id:
        raise RpcError("a subagent's history cannot be changed: revert its parent")
    await app.threads.peers.require_no_running_turn(thread)
    was_loaded, subscribers = thread.id in app.threads.loaded, set(thread.subscribers.connections)
    if (session := app.sessions.get(thread)) and session.jobs:
        titles = "; ".join(job.title for job in session.jobs)
        thread.notify("warning", message=f"Going back stopped this background work: {titles}")
    await app.threads.unload(thread)
    original_end = CutPoint.at_end_of(thread)
    try:
        retained, dropped = await _split_checkpoints(app, thread, cut)
        cut.apply(thread)
        await app.store.drop_turns(thread, cut.position)
    except Exception:
        original_end.apply(thread)
        raise
    else:
        await app.threads.prune_backends(thread, retained, dropped)
    finally:
        if was_loaded:
            app.threads.load(thread)
            for subscriber in subscribers:
                thread.subscribers.subscribe(subscriber)
            app.threads.publish_status(thread)
            app.sessions.prewarm(thread)
    request.respond_first()


def _report_usage(thread: Thread) -> None:
    if thread.usage:
        usage = {"turnId": thread.last_turn_id, "tokenUsage": thread.usage}
        thread.notify("thread/tokenUsage/updated", **usage)
