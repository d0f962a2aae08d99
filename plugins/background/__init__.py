"""Lists and stops background commands, and mutes a thread's notifications while agents run."""

import re

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Connection,
    Job,
    Json,
    Message,
    Methods,
    Notification,
    Request,
    RpcError,
    Thread,
    Turn,
    hookimpl,
    wire,
)

HEARTBEAT = (
    "<heartbeat><decision>DONT_NOTIFY</decision>"
    "<message>Background work is still running.</message></heartbeat>"
)
_QUOTED_HEARTBEAT = re.compile(
    r"(?:\n\n)?" + re.escape(HEARTBEAT).replace("<", "(?:<|&lt;)").replace(">", "(?:>|&gt;)")
)
methods = Methods()


class Settings(BaseSettings):
    quiet_background_turns: bool = Field(
        True, description="A turn that leaves agents working does not notify you in the App."
    )


# Background terminals


def _list_command_jobs(app: App, thread: Thread) -> list[Job]:
    session = app.sessions.get(thread)
    return [job for job in session.jobs if job.kind == "command"] if session else []


async def _stop_job(app: App, thread: Thread, job: Job) -> bool:
    session = app.sessions.get(thread)
    return session is not None and await session.stop_job(job)


@methods.add("thread/backgroundTerminals/list")
async def list_terminals(
    request: Request, params: Json
) -> wire.ThreadBackgroundTerminalsListResponse:
    thread = request.app.threads.get_loaded(params["threadId"])
    cursor = params.get("cursor") or "0"
    if not re.fullmatch(r"[0-9]{1,9}", cursor):
        raise RpcError(f"invalid cursor: {cursor}")
    jobs, start = _list_command_jobs(request.app, thread), int(cursor)
    end = start + (params.get("limit") or len(jobs))
    return {
        "data": [
            {
                "itemId": job.item_id,
                "processId": job.id,
                "command": job.title,
                "cwd": thread.cwd,
                "osPid": None,
                "cpuPercent": None,
                "rssKb": None,
            }
            for job in jobs[start:end]
        ],
        "nextCursor": str(end) if end < len(jobs) else None,
    }


@methods.add("thread/backgroundTerminals/terminate")
async def terminate_terminal(
    request: Request, params: wire.ThreadBackgroundTerminalsTerminateParams
) -> wire.ThreadBackgroundTerminalsTerminateResponse:
    thread = request.app.threads.get_loaded(params["threadId"])
    for job in _list_command_jobs(request.app, thread):
        if job.id == params["processId"]:
            return {"terminated": await _stop_job(request.app, thread, job)}
    return {"terminated": False}


@methods.add("thread/backgroundTerminals/clean")
async def clean_terminals(
    request: Request, params: wire.ThreadBackgroundTerminalsCleanParams
) -> Json:
    app = request.app
    thread = app.threads.get_loaded(params["threadId"])
    failed_jobs = [
        job for job in _list_command_jobs(app, thread) if not await _stop_job(app, thread, job)
    ]
    if still_running := [
        job.title for job in failed_jobs if job in _list_command_jobs(app, thread)
    ]:
        raise RpcError(f"could not stop {', '.join(still_running)}")
    return {}


@hookimpl
def request_methods() -> Methods:
    return methods


@hookimpl
def client_connected(connection: Connection) -> None:
    if connection.client["name"] == "codex-tui":
        connection.filters.append(_drop_early_completion)


def _drop_early_completion(method: str, params: Json) -> list[Notification]:
    """Withhold completion until the command exits, so that the TUI's `/ps` lists it."""
    item = params["item"] if method == "item/completed" else {}
    may_be_running = item.get("source") == "unifiedExecStartup" and item["status"] == "completed"
    return [] if may_be_running and item.get("exitCode") is None else [(method, params)]


# App rule: quiet-turn-heartbeat


def _needs_heartbeat(app: App, turn: Turn, item: wire.ThreadItem) -> bool:
    if item["type"] != "agentMessage" or turn.status != "completed" or turn.output_schema:
        return False
    session, subscribers = app.sessions.get(turn.thread), turn.thread.subscribers.connections
    return (
        session is not None
        and any(job.kind != "command" for job in session.jobs)
        and app.env.of(Settings).quiet_background_turns
        # Only the App hides the block. Other clients would display it as part of the response.
        and any(subscriber.is_desktop_app for subscriber in subscribers)
        and bool(item["text"].strip())
        and "<heartbeat>" not in item["text"]
    )


@hookimpl
def item_completing(app: App, turn: Turn, item: wire.ThreadItem) -> None:
    if item["type"] == "agentMessage" and _needs_heartbeat(app, turn, item):
        item["text"] += f"\n\n{HEARTBEAT}"


@hookimpl
async def turn_completing(app: App, turn: Turn) -> None:
    """Add the heartbeat if the last message completed before the turn's status was known."""
    answer = turn.last_agent_message if app.sessions.has_work(turn.thread) else None
    if answer and _needs_heartbeat(app, turn, answer):
        await turn.complete_item(answer.copy())


@hookimpl(trylast=True)
def turn_input(message: Message) -> None:
    """Strip heartbeats from a handoff or a recap, since Claude would imitate them."""
    for parts in (message.prompt, message.context):
        for index, part in enumerate(parts):
            if isinstance(part, str) and "DONT_NOTIFY" in part:
                parts[index] = _QUOTED_HEARTBEAT.sub("", part)
