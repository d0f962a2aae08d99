"""The request handlers that start, resume, read, archive and delete threads."""

import asyncio
import sqlite3
from dataclasses import replace

from claude_codex.core import hookspecs
from claude_codex.core.errors import RpcError
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.request import Methods, Request
from claude_codex.core.threads.disk_space import is_disk_full
from claude_codex.core.threads.options import build_collaboration_mode, build_open_response
from claude_codex.core.threads.service import NO_ROLLOUT_MESSAGE
from claude_codex.core.threads.thread import Thread
from claude_codex.core.util.ids import now_ms
from claude_codex.core.util.jsonio import Json

methods = Methods()

NOT_LOADED_MESSAGE = "thread not loaded: {}"
MAX_HOLD_SECONDS = 1


@methods.add("thread/start")
async def start_thread(request: Request, params: Json) -> Json:
    threads = request.app.threads
    thread = await threads.build_thread(params)
    thread.originator = request.connection.client["name"]
    await threads.add_thread(thread, params)
    return {"thread": await threads.announce_thread(thread, request), **build_open_response(thread)}


@methods.add("thread/resume", ordered=True)
async def resume_thread(request: Request, params: Json) -> Json:
    app = request.app
    if params.get("history") is not None:
        raise RpcError("thread/resume cannot take `history`: resume by `threadId` alone")
    thread = await app.threads.get(params["threadId"], NO_ROLLOUT_MESSAGE)
    await app.threads.reload_from_store(thread)
    if thread.archived:
        raise RpcError(
            f"session {thread.id} is archived. "
            f"Run `codex unarchive {thread.id}` to unarchive it first."
        )
    if not thread.turn:
        try:
            await _apply_resume_params(request, thread)
        except sqlite3.OperationalError as error:
            if not is_disk_full(error):  # The options apply in memory; the next save stores them.
                raise
    was_loaded = thread.id in app.threads.loaded
    app.threads.load(thread)
    if not was_loaded:
        app.threads.publish_status(thread)

    # There is no await between subscribing and queueing the reads, so each change to the thread is
    # either in the response or sent after it, never both.
    request.respond_first()
    thread.subscribers.subscribe(request.connection)
    first_page = params.get("initialTurnsPage")
    page = None if first_page is None else app.history.read_turns_page(thread, first_page)
    turns = None if params.get("excludeTurns") else app.history.read_all_turns(thread)
    cursors = app.history.read_end_cursors(thread)

    app.sessions.prewarm(thread)
    app.threads.refresh_git_info(thread)
    if thread.usage and thread.last_turn_id:
        usage = {"threadId": thread.id, "turnId": thread.last_turn_id, "tokenUsage": thread.usage}
        request.connection.notify("thread/tokenUsage/updated", usage)
    await app.hooks.fire(hookspecs.thread_resumed, thread=thread, request=request)
    return {
        "thread": {**await app.threads.describe(thread), "turns": await turns if turns else []},
        "initialTurnsPage": await page if page else None,
        "collaborationMode": build_collaboration_mode(thread.options),
        **await cursors,
        **build_open_response(thread),
    }


async def _apply_resume_params(request: Request, thread: Thread) -> None:
    threads = request.app.threads
    cwd, options = await threads.resolve_options(thread, request.params, fall_back=True)
    threads.apply_instructions(thread, request.params)
    try:
        await threads.update_options(thread, options, cwd)
    except RpcError:
        # Clients resume with their picker's current model. The thread must open even if it is
        # refused.
        await threads.update_options(thread, replace(options, model=thread.options.model), cwd)
    await threads.save(thread)


@methods.add("thread/read")
async def read_thread(request: Request, params: wire.ThreadReadParams) -> wire.ThreadReadResponse:
    app = request.app
    thread = await app.threads.get(params["threadId"], NOT_LOADED_MESSAGE)
    description = await app.threads.describe(thread)
    if params.get("includeTurns"):
        description["turns"] = await app.history.read_all_turns(thread)
    return {"thread": description}


async def get_persistent_thread(request: Request) -> Thread:
    """Return the thread that `request` names, or raise `RpcError` if it is ephemeral."""
    thread = await request.app.threads.get(request.params["threadId"], NOT_LOADED_MESSAGE)
    if thread.ephemeral:
        raise RpcError(f"ephemeral threads do not support {request.method}")
    return thread


@methods.add("thread/turns/list")
async def list_turns(request: Request, params: Json) -> Json:
    return await request.app.history.read_turns_page(await get_persistent_thread(request), params)


@methods.add("thread/items/list")
async def list_items(request: Request, params: Json) -> Json:
    return await request.app.history.read_items_page(await get_persistent_thread(request), params)


@methods.add("thread/name/set", ordered=True)
async def set_thread_name(request: Request, params: wire.ThreadSetNameParams) -> Json:
    app, name = request.app, params["name"].strip()
    if not name:
        raise RpcError("thread name must not be empty")
    thread = await app.threads.get(params["threadId"], NO_ROLLOUT_MESSAGE)
    thread.name = name
    await app.threads.save(thread)
    request.respond_first()
    app.clients.broadcast("thread/name/updated", {"threadId": thread.id, "threadName": name})
    return {}


@methods.add("thread/settings/update", ordered=True)
async def update_thread_settings(request: Request, params: Json) -> Json:
    threads = request.app.threads
    thread = threads.get_loaded(params["threadId"])
    cwd, options = await threads.resolve_options(thread, params)
    request.respond_first()
    # A running turn's agent may not answer, and that must not block this client's notifications.
    asyncio.get_running_loop().call_later(MAX_HOLD_SECONDS, request.release_notifications)
    await threads.update_options(thread, options, cwd)
    request.app.sessions.prewarm(thread)
    return {}


@methods.add("thread/unsubscribe", ordered=True)
async def unsubscribe_thread(request: Request, params: wire.ThreadUnsubscribeParams) -> Json:
    app = request.app
    if (thread := app.threads.loaded.get(params["threadId"])) is None:
        return {"status": "notLoaded"}
    if request.connection not in thread.subscribers.connections:
        return {"status": "notSubscribed"}
    thread.subscribers.connections.remove(request.connection)
    if thread.internal and not thread.subscribers.connections:
        app.tasks.spawn(app.threads.unload(thread))
    else:
        app.threads.schedule_unload(thread)
    return {"status": "unsubscribed"}


@methods.add("thread/archive", ordered=True)
async def archive_thread(request: Request, params: wire.ThreadArchiveParams) -> Json:
    app = request.app
    thread = await app.threads.get(params["threadId"], NO_ROLLOUT_MESSAGE)
    if thread.archived or thread.ephemeral:
        raise RpcError(NO_ROLLOUT_MESSAGE.format(thread.id))
    thread_tree = await request.app.threads.unload_tree(thread)
    for member in thread_tree:
        member.archived = True
        await app.threads.save(member)
        await app.hooks.fire(hookspecs.thread_archived, thread=member)
    _broadcast_for_threads(request, "thread/archived", thread_tree)
    return {}


@methods.add("thread/unarchive", ordered=True)
async def unarchive_thread(request: Request, params: wire.ThreadUnarchiveParams) -> Json:
    threads = request.app.threads
    thread = await threads.find(params["threadId"])
    if thread is None or not thread.archived:
        raise RpcError(f"no archived rollout found for thread id {params['threadId']}")
    thread_tree = await threads.list_thread_tree(thread)
    for member in thread_tree:
        member.archived, member.updated_at = False, now_ms()
        await threads.save(member)
    _broadcast_for_threads(request, "thread/unarchived", thread_tree)
    return {"thread": await threads.describe(thread)}


@methods.add("thread/delete", ordered=True)
async def delete_thread(request: Request, params: Json) -> Json:
    app = request.app
    if params.get("missingRolloutRecovery") and not await app.threads.find(params["threadId"]):
        return {}
    thread_tree = await app.threads.delete(
        await app.threads.get(params["threadId"], NO_ROLLOUT_MESSAGE)
    )
    _broadcast_for_threads(request, "thread/deleted", thread_tree)
    return {}


def _broadcast_for_threads(request: Request, method: str, thread_tree: list[Thread]) -> None:
    request.respond_first()
    for member in thread_tree:
        request.app.clients.broadcast(method, {"threadId": member.id})
