"""Recognizes a helper turn that has no ``threadSource``, by its params and its connection."""

from claude_codex.core.api import App, Json, Request, Thread, hookspecs, is_codex_model

THREAD_CREATION_METHODS = ("thread/start", "thread/fork")
THREAD_ACCESS_METHODS = (*THREAD_CREATION_METHODS, "thread/resume", "thread/read", "turn/start")


class ClaudeThreadIds(set[str]):
    """The Claude threads that a connection has accessed, and so may quote in a helper turn."""


class RequestedModel:
    """The model that the client last named for a thread, which may run on a substitute."""

    name = ""


async def record_thread_access(request: Request, result: Json) -> None:
    """Update the connection's `ClaudeThreadIds` after ``request`` succeeded with ``result``."""
    if request.method not in THREAD_ACCESS_METHODS:
        return
    app, is_turn = request.app, request.method == "turn/start"
    thread = await app.threads.find(
        request.params["threadId"] if is_turn else result["thread"]["id"]
    )
    if thread is None or thread.internal:
        return
    requested_model = thread.stash[RequestedModel]
    requested_model.name = _get_model_param(request.params) or requested_model.name
    # An ephemeral thread counts only after a turn with a Claude model, so that a series of
    # one-shot requests with a Codex model is not classified as helper turns of each other.
    if thread.ephemeral and (not is_turn or is_codex_model(requested_model.name)):
        return
    thread_ids = request.connection.stash[ClaudeThreadIds]
    if app.backends.get_capabilities(thread).applies_codex_config:
        thread_ids.discard(thread.id)
    else:
        thread_ids.add(thread.id)


async def is_about_claude_thread(request: Request, thread: Thread) -> bool:
    """Whether a structured `turn/start` on the ephemeral ``thread`` may quote a Claude thread.

    That is so if it is the first turn, its model is Codex's, and its connection has accessed a
    Claude thread or ``thread`` is a fork of one.
    """
    app = request.app
    if thread.last_turn or thread.turn:
        return False
    if thread.forked_from_id:
        source = await app.threads.find(thread.forked_from_id)
        if source is None or app.backends.get_capabilities(source).applies_codex_config:
            return False
    elif not request.connection.stash[ClaudeThreadIds]:
        return False
    model = _get_model_param(request.params) or thread.stash[RequestedModel].name
    return await _is_codex_backend_model(app, thread, model or thread.options.model)


async def _is_codex_backend_model(app: App, thread: Thread, model: str) -> bool:
    if is_codex_model(model):
        return True
    backend = await app.hooks.first(hookspecs.choose_backend, thread=thread, model=model)
    return backend is not None and app.backends.get(backend).capabilities.applies_codex_config


def _get_model_param(params: Json) -> str:
    mode_settings = (params.get("collaborationMode") or {}).get("settings", {})
    config = params.get("config") or {}
    return str(mode_settings.get("model") or params.get("model") or config.get("model") or "")
