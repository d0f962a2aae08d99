"""Lists Claude Code's own sessions as threads, and continues any thread in the terminal.

It is part of the Claude backend because it shares that backend's conversion of frames to items.
"""

import asyncio

from pydantic import Field

from claude_codex.core.api import (
    MANAGED_SESSION_SUFFIX,
    App,
    BaseSettings,
    Command,
    Json,
    Methods,
    Request,
    RpcError,
    Thread,
    Turn,
    format_error_location,
    hookimpl,
)
from claude_codex.plugins.backends.claude.terminal import importing, index, resume
from claude_codex.plugins.backends.claude.terminal.sync import TranscriptSync

HISTORY_METHODS = frozenset(
    {"thread/resume", "thread/fork", "thread/turns/list", "thread/items/list", "turn/start"}
    | {"thread/timeline/list", "thread/searchOccurrences", "thread/read"}
)


class Settings(BaseSettings):
    terminal_sessions_poll_ms: int = Field(
        2000, gt=0, description="How often to look for new and changed terminal sessions."
    )


@hookimpl
def migrations() -> list[str]:
    return index.MIGRATIONS


@hookimpl
async def thread_deleted(app: App, thread: Thread) -> None:
    query = "UPDATE terminal_sessions SET title = NULL WHERE thread_id = ?"
    await app.db.write_with_reserve(lambda db: db.execute(query, (thread.id,)).rowcount)


@hookimpl
def request_methods() -> Methods:
    return importing.methods


@hookimpl
def commands() -> list[Command]:
    return [resume.COMMAND]


@hookimpl
def startup(app: App) -> None:
    poll_interval = app.env.of(Settings).terminal_sessions_poll_ms / 1000
    app.tasks.spawn(app.service(TranscriptSync).poll_sessions(poll_interval))


@hookimpl
def client_connected(app: App) -> None:
    app.service(TranscriptSync).client_connected.set()


@hookimpl
async def request_received(app: App, request: Request) -> None:
    """Import a session's history on the first request that needs it."""
    if request.method == "thread/list":  # A transcript can grow without a change to its directory.
        app.service(TranscriptSync).request_scan()
    is_metadata_read = request.method == "thread/read" and not request.params.get("includeTurns")
    if request.method in HISTORY_METHODS and not is_metadata_read:
        sync_task = app.tasks.spawn(
            app.service(TranscriptSync).sync_thread(request.params["threadId"])
        )
        # Respond before the hook timeout: a skipped hook would open the thread with partial
        # history.
        await asyncio.wait([sync_task], timeout=app.env.core.hook_timeout_ms / 1000 * 0.8)
        if not sync_task.done():
            raise RpcError("this terminal session is still being read: try again in a moment")
        if error := sync_task.exception():
            cause = (
                error if isinstance(error, OSError | ValueError) else format_error_location(error)
            )
            raise RpcError(f"this terminal session could not be read: {cause}")


@hookimpl
async def session_warming(app: App, thread: Thread) -> None:
    """Claude Code can write to a transcript as soon as it resumes it."""
    if await app.service(TranscriptSync).has_writer(thread):
        raise RpcError("this session is in use by another Claude Code")


@hookimpl(tryfirst=True)
async def turn_started(app: App, turn: Turn) -> None:
    await app.service(TranscriptSync).fork_on_conflict(turn)


@hookimpl(optionalhook=True)
async def claude_frame(app: App, frame: Json) -> None:
    """After /clear, Claude Code picks the session's id."""
    if frame["type"] == "result" and not frame["session_id"].endswith(MANAGED_SESSION_SUFFIX):
        await index.mark_session_managed(app, frame["session_id"])
