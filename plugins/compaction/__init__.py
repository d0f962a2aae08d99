"""Compacts a thread's context on request, by having the agent summarise it."""

from claude_codex.core.api import (
    Json,
    Message,
    Methods,
    Request,
    RpcError,
    Turn,
    TurnFailed,
    TurnKind,
    hookimpl,
    wire,
)

methods = Methods()


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("thread/compact/start", ordered=True)
async def start_compaction(request: Request, params: wire.ThreadCompactStartParams) -> Json:
    app = request.app
    thread = app.threads.get_loaded(params["threadId"])
    if thread.parent_id:
        raise RpcError("a subagent compacts its own context")
    if app.backends.lacks_capability(thread, "commands"):
        raise RpcError(
            f"the {app.backends.get(thread.backend).label} backend cannot compact a thread"
        )
    await app.turns.start(
        thread, work=_run_compaction, kind=TurnKind.COMPACT, steerable=False, request=request
    )
    return {}


async def _run_compaction(turn: Turn) -> None:
    await turn.app.turns.send_to_agent(turn, Message(prompt=["/compact"]))
    # App rule: compaction-marker
    markers = [item for item in turn.items if item["type"] == "contextCompaction"]
    if all(turn.is_item_open(marker["id"]) for marker in markers):
        raise TurnFailed("The thread was not compacted, so its context is unchanged.")
