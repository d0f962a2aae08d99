"""Appends a line to `runs.jsonl` as threads, turns and subagents begin and end.

A line holds ids, model names and statuses, never message text.
"""

import os
from datetime import UTC, datetime

from pydantic import Field

from claude_codex.core.api import App, BaseSettings, LogFile, Thread, Turn, hookimpl

MAX_BYTES = 20 << 20


class Settings(BaseSettings):
    run_log: str = Field(
        "", description="The file, or `0` for none. Default: `runs.jsonl` in the state directory."
    )


def _create_log_file(app: App) -> LogFile:
    return LogFile(
        app.clients, app.env.get_switch_path("CLAUDE_CODEX_RUN_LOG", "runs.jsonl"), MAX_BYTES, 1
    )


def _log_event(app: App, event: str, thread: Thread, **fields: object) -> None:
    line = {
        "ts": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "pid": os.getpid(),
        "event": event,
        "threadId": thread.id,
        "parentThreadId": thread.parent_id,
        "backend": thread.backend,
        "model": thread.options.model,
        **fields,
    }
    app.service(_create_log_file).write(
        {name: value for name, value in line.items() if value is not None}
    )


@hookimpl
def thread_started(app: App, thread: Thread) -> None:
    event = "thread.forked" if thread.forked_from_id else "thread.started"
    event = "subagent.spawned" if thread.parent_id else event
    _log_event(app, event, thread, forkedFromId=thread.forked_from_id)


@hookimpl
def thread_resumed(app: App, thread: Thread) -> None:
    _log_event(app, "thread.resumed", thread)


@hookimpl
def turn_started(app: App, turn: Turn) -> None:
    if not turn.thread.parent_id:
        _log_event(app, "turn.started", turn.thread, turnId=turn.id, kind=turn.kind)


@hookimpl
def turn_completed(app: App, turn: Turn) -> None:
    thread = turn.thread
    event = "turn.failed" if turn.status == "failed" else "turn.completed"
    _log_event(
        app,
        "subagent.completed" if thread.parent_id else event,
        thread,
        turnId=turn.id,
        status=turn.status,
        durationMs=turn.to_header()["durationMs"],
    )
    for child in app.threads.loaded.values():
        if child.parent_id == thread.id and child.turn and child.turn.started_at >= turn.started_at:
            _log_event(app, "subagent.backgrounded", child, turnId=child.turn.id)


@hookimpl
async def shutdown(app: App) -> None:
    await app.service(_create_log_file).close()
