"""Lets a thread change between Claude and Codex models, carrying its conversation over."""

from claude_codex.core.api import App, Request, RpcError, Session, Thread, ThreadKey, Turn, hookimpl

HANDOFF_KEY = ThreadKey[bool]("handoff")


@hookimpl
def backend_changing(app: App, thread: Thread) -> bool:
    if thread.turn:
        raise RpcError("cannot change model family during a turn: wait for it to end, or stop it")
    if app.sessions.has_work(thread):
        raise RpcError("cannot change model family while background work runs: wait, or stop it")
    HANDOFF_KEY.set(thread, True)
    return True


@hookimpl
async def request_received(app: App, request: Request) -> None:
    """Drop another backend's model from `thread/resume`: clients send their picker's value."""
    params = request.params
    if request.method != "thread/resume" or not (
        thread := await app.threads.find(params["threadId"])
    ):
        return
    if thread.last_turn_id:
        backend = app.backends.get(thread.backend)
        for overrides in (params, params.get("config") or {}):
            if overrides.get("model") and not backend.supports_model(overrides["model"]):
                del overrides["model"]


@hookimpl
def turn_input(app: App, turn: Turn, session: Session) -> None:
    thread = turn.thread
    if HANDOFF_KEY.pop(thread) and not session.has_context:
        label = app.backends.get(thread.backend).label
        turn.notice(
            f"This thread now runs on {label.title()}, which received a recap of it. "
            "It may lack details, such as what earlier tools returned."
        )
