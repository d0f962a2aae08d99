"""A thread's execution environment: either this host or none."""

import os
from pathlib import Path

from claude_codex.core.api import (
    App,
    Json,
    Methods,
    Request,
    RpcError,
    SessionSpec,
    Thread,
    ThreadKey,
    ToolCall,
    Turn,
    TurnFailed,
    Verdict,
    get_nested_value,
    hookimpl,
    wire,
)

methods = Methods(fallback=True)

LOCAL_ENVIRONMENT_ID = "local"
UNKNOWN_ID_TEMPLATE = "unknown environment id `{}`"
NO_ENVIRONMENT_KEY = ThreadKey[bool]("no_environment")
"""The client sent an empty list of environments."""
METHODS_WITH_ENVIRONMENTS = (
    "thread/start",
    "turn/start",
    "thread/settings/update",
    "turn/settings/update",
)


@methods.add("environment/status")
async def get_status(request: Request, params: wire.EnvironmentStatusParams) -> Json:
    if params["environmentId"] == LOCAL_ENVIRONMENT_ID:
        return {"status": "ready"}
    return {"status": "unknown", "error": UNKNOWN_ID_TEMPLATE.format(params["environmentId"])}


@methods.add("environment/info")
async def get_info(request: Request, params: wire.EnvironmentInfoParams) -> Json:
    if params["environmentId"] != LOCAL_ENVIRONMENT_ID:
        raise RpcError(UNKNOWN_ID_TEMPLATE.format(params["environmentId"]))
    shell = Path(request.app.env.variables.get("SHELL") or "/bin/sh")
    cwd = Path(request.app.env.cwd)
    return {"shell": {"name": shell.name, "path": str(shell)}, "cwd": cwd.as_uri()}


async def apply_environments(app: App, request: Request) -> None:
    """Validate and apply the ``environments`` field of `request`."""
    params = request.params
    if request.method not in METHODS_WITH_ENVIRONMENTS or not isinstance(
        environments := params.get("environments"), list
    ):
        return
    if request.method == "turn/settings/update":
        raise RpcError("a turn's environment cannot change while it runs")
    for environment in environments:
        if (id := get_nested_value(environment, ["environmentId"])) != LOCAL_ENVIRONMENT_ID:
            raise RpcError(f"unknown turn environment id `{id}`")
        if not os.path.isabs(str(environment.get("cwd"))):
            raise RpcError(
                f"invalid cwd for environment `{LOCAL_ENVIRONMENT_ID}`: it must be an absolute path"
            )
    if environments:
        params["cwd"] = environments[0]["cwd"]
        params["runtimeWorkspaceRoots"] = environments[0].get("runtimeWorkspaceRoots")
    if request.method != "thread/start":
        thread = app.threads.get_loaded(params["threadId"])
        NO_ENVIRONMENT_KEY.set(thread, not environments)
        await app.threads.save(thread)


@hookimpl
def thread_starting(thread: Thread, params: Json) -> None:
    if params.get("environments") == []:
        NO_ENVIRONMENT_KEY.set(thread, True)


@hookimpl
def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    backend = app.backends.get(thread.backend)
    if (
        NO_ENVIRONMENT_KEY.get(thread)
        and not spec.bare
        and not backend.capabilities.checks_every_tool_call
    ):
        raise TurnFailed(f"The {backend.label} backend cannot run a thread without an environment.")


@hookimpl
def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    if call.kind in ("read", "edit", "command") and NO_ENVIRONMENT_KEY.get(
        app.threads.get_root(turn.thread)
    ):
        return Verdict("refuse", "This thread has no access to files or commands.")
    return None
