"""Serves `codex exec`: runs a turn non-interactively, in the caller's environment."""

from dataclasses import replace
from typing import Literal, TypedDict

from claude_codex.core.api import (
    App,
    Connection,
    Json,
    Methods,
    Request,
    RpcError,
    SessionSpec,
    Thread,
    Turn,
    TurnFailed,
    hookimpl,
)
from claude_codex.plugins.exec import environment, thread_params
from claude_codex.plugins.exec.invocation import Invocation, find_invocation
from claude_codex.plugins.exec.thread_params import ConfigureParams

TURN_METHODS = ("turn/start", "review/start")
INPUT_METHODS = (*TURN_METHODS, "turn/steer", "thread/shellCommand", "thread/queue/start")
FOLLOW_UP_KINDS = ("goal", "background")
"""The kinds of turn that continue the caller's prompt."""

methods = Methods()


class NextTurnParams(TypedDict):
    turnId: str


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("exec/configure", ConfigureParams)
async def configure_invocation(request: Request, params: ConfigureParams) -> Json:
    """Record the caller's environment and options, or decline if it needs a server of its own."""
    app, variables = request.app, environment.decode_variables(params["environment"])
    if params["isSharedServer"] and not environment.can_share_server(app, variables):
        return {"accepted": False}
    config = thread_params.build_config(params)
    if params["isSharedServer"] and await environment.has_route_conflict(
        app, variables, params["cwd"], config
    ):
        return {"accepted": False}
    if params["trust"]:
        await thread_params.trust_project(app, params["cwd"])
    invocation = request.connection.stash[Invocation]
    invocation.variables, invocation.config = variables, config
    invocation.additional_directories = params["additionalDirectories"]
    values = (await app.config.load_snapshot(params["cwd"], config)).values
    return {"accepted": True, "hideReasoning": bool(values.get("hide_agent_reasoning"))}


@methods.add("exec/turn/next", NextTurnParams)
async def get_next_turn(request: Request, params: NextTurnParams) -> Json:
    """Wait for the turn that continues the completed turn `turnId`. Null if there is none."""
    invocation = request.connection.stash[Invocation]
    return {"turnId": await invocation.wait_for_next_turn(request.app, params["turnId"])}


@methods.add("exec/finish")
async def finish_invocation(request: Request, params: Json) -> Json:
    await request.connection.stash[Invocation].release_thread(request.app)
    return {}


@hookimpl
async def client_disconnected(app: App, connection: Connection) -> None:
    if Invocation in connection.stash:
        await connection.stash[Invocation].release_thread(app)


@hookimpl(tryfirst=True)
async def request_received(app: App, request: Request) -> None:
    params, stash = request.params, request.connection.stash
    if Invocation not in stash:
        thread = request.method in INPUT_METHODS and app.threads.loaded.get(params["threadId"])
        if thread and find_invocation(app, thread):
            raise RpcError(f"`codex exec` is using thread {thread.id}: retry when it has exited")
        return
    invocation = stash[Invocation]
    if request.method in TURN_METHODS:
        invocation.is_turn_requested = True
        if model := invocation.config.get("model"):  # `thread/resume` ignores a refused model.
            params["model"] = model
    elif request.method in ("thread/start", "thread/resume", "thread/fork"):
        source = await app.threads.find(params["threadId"]) if "threadId" in params else None
        await thread_params.complete_params(app, invocation, params, source)
        invocation.open_params = params
        if source and request.method == "thread/resume":
            invocation.acquire_thread(app, source)


@hookimpl(tryfirst=True)
def thread_starting(app: App, thread: Thread, params: Json) -> None:
    for connection in app.clients.connections:
        if Invocation in connection.stash and connection.stash[Invocation].open_params is params:
            thread.source, config = "exec", thread.config
            thread.config = {}
            connection.stash[Invocation].acquire_thread(app, thread)
            thread.config = config


@hookimpl
def thread_resumed(app: App, thread: Thread, request: Request) -> None:
    if (invocation := find_invocation(app, thread)) and Invocation not in request.connection.stash:
        invocation.defer_config(request.params.get("config") or {})


@hookimpl
def result_ready(request: Request, result: Json) -> None:
    if Invocation in request.connection.stash and "approvalPolicy" in result:
        reviewer = result["approvalsReviewer"]
        result["approvalPolicy"] = get_effective_approval(result["approvalPolicy"], reviewer)


@hookimpl
def session_warming(app: App, thread: Thread) -> None:
    if find_invocation(app, thread):
        raise TurnFailed("The session depends on the options of the turn, which follows at once.")


@hookimpl(tryfirst=True)
def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if invocation := find_invocation(app, thread):
        spec.env = dict(invocation.variables)


@hookimpl(tryfirst=True)
async def turn_started(app: App, turn: Turn) -> None:
    if (invocation := find_invocation(app, turn.thread)) is None:
        return
    if not turn.thread.parent_id:
        if turn.kind not in FOLLOW_UP_KINDS and not invocation.is_turn_requested:
            await invocation.release_thread(app)  # Another client had queued this message.
            return
        invocation.add_turn(turn)
    # Only the turn changes, so the thread still asks for approval in an interactive client.
    policy = turn.options.policy
    approval = get_effective_approval(policy.approval, policy.reviewer)
    turn.options = replace(turn.options, policy=replace(policy, approval=approval))


@hookimpl(trylast=True)
def next_turn(app: App, thread: Thread) -> None:
    if (invocation := find_invocation(app, thread)) and not thread.parent_id:
        invocation.mark_idle()


def get_effective_approval[T](approval: T, reviewer: str) -> T | Literal["never"]:
    """Return `never` for `on-request`: sandboxed work runs, and all that would ask is refused."""
    return "never" if reviewer == "user" and approval in ("on-request", "on-failure") else approval
