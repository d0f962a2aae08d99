"""Queues messages until a thread's running turn ends, and sends them in order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from claude_codex.core.api import (
    App,
    Json,
    Message,
    Methods,
    Request,
    RpcError,
    Thread,
    Turn,
    TurnKind,
    clamp_page_size,
    hookimpl,
    hookspecs,
    uuid7,
    wire,
)
from claude_codex.plugins.message_queue.store import MIGRATIONS, Queue, delete_sent_entries

methods = Methods()


class _QueueLock(asyncio.Lock):
    """A per-thread lock that prevents changes to an entry while it is being sent."""


@hookimpl
def migrations() -> list[str]:
    return MIGRATIONS


@hookimpl
def request_methods() -> Methods:
    return methods


@hookimpl
async def startup(app: App) -> None:
    await delete_sent_entries(app)


@hookimpl
async def next_turn(app: App, thread: Thread) -> Turn | None:
    async with thread.stash[_QueueLock]:
        return await _start_next_entry(Queue(app, thread))


@hookimpl
async def thread_resumed(app: App, thread: Thread, request: Request) -> None:
    async with thread.stash[_QueueLock]:
        await _start_next_entry(Queue(app, thread), request)


@methods.add("thread/queue/add", ordered=True)
async def add_entry(request: Request, params: wire.ThreadQueueAddParams) -> Json:
    entry: wire.QueuedSubmission = {
        "id": uuid7(),
        "input": _validate_input(request),
        "clientUserMessageId": params["clientUserMessageId"],
    }
    async with _lock_queue(request) as queue:
        await queue.add(entry)
        queue.notify_changed()
        await _start_next_entry(queue, request)
    return {"queuedSubmission": entry}


@methods.add("thread/queue/list", ordered=True)
async def list_entries(request: Request, params: wire.ThreadQueueListParams) -> Json:
    async with _lock_queue(request) as queue:
        entries, cursor = await queue.list_page(
            params.get("cursor"), clamp_page_size(params.get("limit"), 25, 100)
        )
    return {"data": entries, "nextCursor": cursor}


@methods.add("thread/queue/update", ordered=True)
async def update_entry(request: Request, params: wire.ThreadQueueUpdateParams) -> Json:
    async with _lock_queue(request) as queue:
        entry = await queue.get(params["queuedSubmissionId"])
        entry["input"] = _validate_input(request)
        await queue.replace(entry)
        queue.notify_changed()
    return {"queuedSubmission": entry}


@methods.add("thread/queue/delete", ordered=True)
async def delete_entry(request: Request, params: wire.ThreadQueueDeleteParams) -> Json:
    async with _lock_queue(request) as queue:
        if deleted := await queue.remove(params["queuedSubmissionId"]):
            queue.notify_changed()
    return {"deleted": deleted}


@methods.add("thread/queue/reorder", ordered=True)
async def reorder_entries(request: Request, params: wire.ThreadQueueReorderParams) -> Json:
    async with _lock_queue(request) as queue:
        await queue.reorder(params["queuedSubmissionIds"])
        queue.notify_changed()
    return {}


@methods.add("thread/queue/start", ordered=True)
async def start_entry(request: Request, params: wire.ThreadQueueStartParams) -> Json:
    async with _lock_queue(request) as queue:
        if queue.thread.id not in request.app.threads.loaded:
            raise RpcError("resume the thread before starting a queued message")
        entry_id = params.get("queuedSubmissionId")
        entry = await queue.find_first_unsent() if entry_id is None else await queue.get(entry_id)
        if entry is None:
            raise RpcError("queue is empty")
        return {"turn": (await _start_entry_turn(queue, entry, request)).to_header()}


@asynccontextmanager
async def _lock_queue(request: Request) -> AsyncIterator[Queue]:
    thread = await request.app.threads.get(request.params["threadId"])
    if thread.ephemeral:
        raise RpcError(f"ephemeral thread does not support queued submissions: {thread.id}")
    if thread.parent_id:
        raise RpcError("a subagent accepts no direct input: queue the message there")
    async with thread.stash[_QueueLock]:
        request.respond_first()
        yield Queue(request.app, thread)


def _validate_input(request: Request) -> list[wire.UserInput]:
    if not (user_input := Message.from_params(request.params).input):
        raise RpcError("only user input can be added to the user-message queue")
    return user_input


async def _start_next_entry(queue: Queue, request: Request | None = None) -> Turn | None:
    """Start the first entry if the thread is idle and its last turn was not interrupted."""
    thread = queue.thread
    if thread.turn or thread.ephemeral or (entry := await queue.find_first_unsent()) is None:
        return None
    if not await queue.app.history.was_interrupted(thread):
        with suppress(RpcError):  # The thread is busy or closed, so the entry stays queued.
            return await _start_entry_turn(queue, entry, request)
    return None


async def _start_entry_turn(
    queue: Queue, entry: wire.QueuedSubmission, request: Request | None
) -> Turn:
    """Start the turn of `entry`, and remove the entry only after the turn is stored."""
    app, thread = queue.app, queue.thread
    message = Message.from_params(dict(entry), id=entry["id"])
    work = await app.hooks.first(hookspecs.turn_work, thread=thread, message=message)
    if not thread.turn and thread.id in app.threads.loaded:
        # Notify before the turn, as Codex does. A list request waits for the lock.
        queue.notify_changed()
    turn = await app.turns.start(thread, message, work=work, kind=TurnKind.QUEUE, request=request)
    await queue.remove(entry["id"])
    return turn
