"""The requests that start, steer and stop turns."""

from claude_codex.core import hookspecs
from claude_codex.core.errors import RpcError
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.request import Methods, Request
from claude_codex.core.threads.options import merge_options
from claude_codex.core.turns.message import Message
from claude_codex.core.turns.service import TURN_ACTIVE_MESSAGE
from claude_codex.core.util.jsonio import Json

methods = Methods()


@methods.add("turn/start", ordered=True)
async def start_turn(request: Request, params: Json) -> wire.TurnStartResponse:
    app = request.app
    thread = app.threads.get_loaded(params["threadId"])
    if thread.parent_id:
        raise RpcError("a subagent takes its work from its parent: send the message there")
    message = Message.from_params(params, request.connection)
    await app.threads.reload_from_store(thread)
    cwd, options = await app.threads.resolve_options(thread, params)
    await app.threads.update_options(thread, options, cwd)
    if request.connection not in thread.subscribers.connections:
        thread.subscribers.subscribe(request.connection)
    if (turn := thread.turn) and not message.input and not params.get("toolOutput"):
        # The user pressed Continue, but a turn is already running.
        return {"turn": turn.to_header()}
    return {"turn": (await app.turns.submit(thread, message, request)).to_header()}


@methods.add("turn/steer", ordered=True)
async def steer_turn(request: Request, params: wire.TurnSteerParams) -> wire.TurnSteerResponse:
    turn = request.app.threads.get_loaded(params["threadId"]).turn
    expected = params["expectedTurnId"]
    if not expected:
        raise RpcError("expectedTurnId must not be empty")
    message = Message.from_params(request.params, request.connection)
    if turn is None:  # App rule: steer-errors
        raise RpcError("no active turn to steer")
    if turn.id != expected:
        raise RpcError(f"expected active turn id `{expected}` but found `{turn.id}`")
    if not message.input:
        raise RpcError("input must not be empty")
    if await request.app.hooks.first(hookspecs.turn_work, thread=turn.thread, message=message):
        raise RpcError(TURN_ACTIVE_MESSAGE)
    request.respond_first()
    await request.app.turns.steer(turn, message)
    return {"turnId": turn.id}


@methods.add("turn/interrupt")
async def interrupt_turn(request: Request, params: wire.TurnInterruptParams) -> Json:
    """Runs before the thread's ordered requests, and also stops any turn that they start."""
    thread = request.app.threads.get_loaded(params["threadId"])

    def stop_turn() -> None:
        if thread.turn:
            thread.turn.stop()

    if turn_id := params["turnId"]:  # An empty id means the current turn, if there is one.
        if thread.turn is None:
            raise RpcError("no active turn to interrupt")
        if turn_id != thread.turn.id:
            raise RpcError(f"expected active turn id {turn_id} but found {thread.turn.id}")
    request.respond_first()
    stop_turn()
    request.app.rpc.call_after_pending_requests(thread.id, stop_turn)
    return {}


@methods.add("turn/settings/update", ordered=True)
async def update_turn_settings(request: Request, params: Json) -> wire.TurnSettingsUpdateResponse:
    app = request.app
    thread = app.threads.get_loaded(params["threadId"])
    turn = thread.turn
    if turn is None or turn.id != params["turnId"]:
        return {"status": "targetUnavailable"}
    await app.threads.resolve_options(thread, params)  # Raises if the requirements forbid it.
    if model := params.get("model"):
        await app.backends.route_thread(thread, model)
    # Only the reviewer persists beyond the turn.
    thread_params = {"approvalsReviewer": params.get("approvalsReviewer")}
    await app.threads.update_options(thread, merge_options(thread.options, thread_params, {}))
    await app.turns.update_turn_options(turn, merge_options(turn.options, params, {}))
    return {"status": "applied"}
