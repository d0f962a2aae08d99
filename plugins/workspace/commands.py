"""`command/exec` and `process/*`: two method families that run a program for a client."""

import math
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
from typing import NamedTuple

import anyio

from claude_codex.core.api import (
    INVALID_PARAMS,
    App,
    Json,
    Methods,
    PathRules,
    Request,
    RpcError,
    list_config_directories,
    load_environment_policy,
    resolve_command_sandbox,
    wire,
)
from claude_codex.plugins.workspace import sandbox
from claude_codex.plugins.workspace.params import (
    convert_os_error,
    decode_base64,
    encode_base64,
    require_absolute_path,
)
from claude_codex.plugins.workspace.process import MAX_BUFFERED_BYTES, ClientProcess, OutputStream

DEFAULT_TIMEOUT_MS = 60_000
DEFAULT_CAP_BYTES = 1 << 20

methods = Methods()


class MethodFamily(NamedTuple):
    """The names and the error texts of one family of methods."""

    prefix: str
    start_method: str
    subject: str
    id_param: str
    duplicate_message: str
    not_found_message: str


COMMAND_FAMILY = MethodFamily(
    "command/exec",
    "command/exec",
    "command",
    "processId",
    'duplicate active command/exec process id: "{}"',
    'no active command/exec for process id "{}"',
)
PROCESS_FAMILY = MethodFamily(
    "process",
    "process/spawn",
    "process",
    "processHandle",
    'duplicate active process handle: "{}"',
    'no active process for process handle "{}"',
)


class ClientProcesses(dict[tuple[MethodFamily, object], ClientProcess]):
    """A client's processes, by method family and client-supplied id."""


@methods.add("command/exec")
async def execute_command(request: Request, params: Json) -> Json:
    _validate_start_params(COMMAND_FAMILY, params)
    options = {name: value for name, value in params.items() if value is not None}
    if "sandboxPolicy" in options and "permissionProfile" in options:
        raise RpcError("`permissionProfile` cannot be combined with `sandboxPolicy`")
    for limit, disable_param in (
        ("timeoutMs", "disableTimeout"),
        ("outputBytesCap", "disableOutputCap"),
    ):
        if options.get(disable_param):
            if limit in options:
                raise RpcError(
                    f"command/exec cannot set both {limit} and {disable_param}", INVALID_PARAMS
                )
            options[limit] = None  # `process/spawn` disables a limit with null.
    interactive = any(map(options.get, ("tty", "streamStdin", "streamStdoutStderr")))
    if interactive and "processId" not in options:
        raise RpcError("command/exec tty or streaming requires a client-supplied processId")
    async with _register_process(COMMAND_FAMILY, request, options) as process:
        environment_policy = await load_environment_policy(request.app)
        env = environment_policy.build_environment(request.app.env.variables)
        options["cwd"] = os.path.join(request.app.env.cwd, options.get("cwd", ""))
        policy, path_rules = await resolve_command_sandbox(request.app, options)
        async with sandbox.hold_mount_points(request.app, policy, path_rules):
            await _start_process(
                COMMAND_FAMILY, request.app, process, options, env, policy, path_rules
            )
            exit_code = await process.wait(_get_timeout_seconds(options))
    stdout, stderr = process.outputs
    if MAX_BUFFERED_BYTES in (len(stdout.buffer), len(stderr.buffer)):
        raise RpcError(
            f"the command exited with code {exit_code}, but its output exceeded the "
            f"{MAX_BUFFERED_BYTES >> 20} MiB that a response can hold: use streamStdoutStderr"
        )
    return {"exitCode": exit_code, "stdout": stdout.text, "stderr": stderr.text}


@methods.add("process/spawn")
async def spawn_process(request: Request, params: Json) -> Json:
    _validate_start_params(PROCESS_FAMILY, params)
    if not params["processHandle"]:
        raise RpcError("processHandle must not be empty")
    params["cwd"] = require_absolute_path(params["cwd"])

    async def wait_and_notify_exit(exit_stack: AsyncExitStack) -> None:
        async with exit_stack:
            await request.answered.wait()
            exit_params: Json = {"exitCode": await process.wait(_get_timeout_seconds(params))}
        for name, output in zip(("stdout", "stderr"), process.outputs, strict=True):
            exit_params |= {name: output.text, f"{name}CapReached": output.is_capped}
        handle = params["processHandle"]
        request.connection.notify("process/exited", {"processHandle": handle, **exit_params})

    async with AsyncExitStack() as exit_stack:
        process = await exit_stack.enter_async_context(
            _register_process(PROCESS_FAMILY, request, params)
        )
        env = request.app.env.variables
        await _start_process(
            PROCESS_FAMILY,
            request.app,
            process,
            params,
            env,
            {"type": "dangerFullAccess"},
            PathRules(),
        )
        request.app.tasks.spawn(wait_and_notify_exit(exit_stack.pop_all()))
    return {}


async def write_stdin(family: MethodFamily, request: Request, params: Json) -> Json:
    if params.get("deltaBase64") is None and not params.get("closeStdin"):
        raise RpcError(f"{request.method} requires deltaBase64 or closeStdin", INVALID_PARAMS)
    try:
        data = decode_base64(params.get("deltaBase64") or "")
    except ValueError as error:
        raise RpcError(f"invalid deltaBase64: {error}", INVALID_PARAMS) from None
    process = _get_process(family, request)
    if not process.accepts_stdin:
        raise RpcError(f"stdin streaming is not enabled for this {family.prefix}")
    await process.write(data, bool(params.get("closeStdin")))
    return {}


async def resize_terminal(family: MethodFamily, request: Request, params: Json) -> Json:
    size = _parse_size(family, params["size"])
    await _get_process(family, request).resize(size)
    return {}


async def kill_process(family: MethodFamily, request: Request, params: Json) -> Json:
    await _get_process(family, request).kill()
    return {}


methods.add("command/exec/write")(partial(write_stdin, COMMAND_FAMILY))
methods.add("command/exec/resize")(partial(resize_terminal, COMMAND_FAMILY))
methods.add("command/exec/terminate")(partial(kill_process, COMMAND_FAMILY))
methods.add("process/writeStdin")(partial(write_stdin, PROCESS_FAMILY))
methods.add("process/resizePty")(partial(resize_terminal, PROCESS_FAMILY))
methods.add("process/kill")(partial(kill_process, PROCESS_FAMILY))


def _validate_start_params(family: MethodFamily, params: Json) -> None:
    if not params["command"]:
        raise RpcError("command must not be empty")
    if params.get("size") and not params.get("tty"):
        raise RpcError(f"{family.start_method} size requires tty: true", INVALID_PARAMS)
    for name in ("timeoutMs", "outputBytesCap"):
        if (value := params.get(name) or 0) < 0:
            problem = f"{family.start_method} {name} must be non-negative, got {value}"
            raise RpcError(problem, INVALID_PARAMS)
    for name, value in (params.get("env") or {}).items():
        if not isinstance(value, str | None):
            raise RpcError(f"Invalid request: `env.{name}` must be a string or null")


def _parse_size(family: MethodFamily, size: Json) -> tuple[int, int]:
    if min(size["rows"], size["cols"]) <= 0:
        problem = f"{family.prefix} size rows and cols must be greater than 0"
        raise RpcError(problem, INVALID_PARAMS)
    if max(size["rows"], size["cols"]) > 0xFFFF:
        raise RpcError("Invalid request: size rows and cols must be at most 65535")
    return size["rows"], size["cols"]


def _get_timeout_seconds(params: Json) -> float | None:
    milliseconds = params.get("timeoutMs", DEFAULT_TIMEOUT_MS)
    return None if milliseconds is None else milliseconds / 1000


def _get_process(family: MethodFamily, request: Request) -> ClientProcess:
    name = request.params[family.id_param]
    if process := request.connection.stash[ClientProcesses].get((family, name)):
        return process
    raise RpcError(family.not_found_message.format(name))


@asynccontextmanager
async def _register_process(
    family: MethodFamily, request: Request, params: Json
) -> AsyncIterator[ClientProcess]:
    """Register a process by its id without suspending, so that the next request finds it."""
    running, name = request.connection.stash[ClientProcesses], params.get(family.id_param, object())
    if (family, name) in running:
        raise RpcError(family.duplicate_message.format(name))

    def send_output_delta(stream: str, data: bytes, capped: bool) -> None:
        delta = {"stream": stream, "deltaBase64": encode_base64(data), "capReached": capped}
        request.connection.notify(f"{family.prefix}/outputDelta", {family.id_param: name, **delta})

    cap = params.get("outputBytesCap", DEFAULT_CAP_BYTES)
    max_bytes = math.inf if cap is None else cap
    if params.get("tty") or params.get("streamStdoutStderr"):
        outputs = [
            OutputStream(max_bytes, partial(send_output_delta, stream))
            for stream in ("stdout", "stderr")
        ]
    else:
        outputs = [OutputStream(min(max_bytes, MAX_BUFFERED_BYTES), None) for _ in range(2)]
    stdin = bool(params.get("tty") or params.get("streamStdin"))
    process = running[family, name] = ClientProcess(request.app, request.connection, outputs, stdin)
    try:
        yield process
    finally:
        del running[family, name]
        await process.close()


async def _start_process(
    family: MethodFamily,
    app: App,
    process: ClientProcess,
    params: Json,
    inherited: Mapping[str, str],
    policy: wire.SandboxPolicy,
    path_rules: PathRules,
) -> None:
    merged_env = {**inherited, **(params.get("env") or {})}
    env = {name: value for name, value in merged_env.items() if value is not None}
    size = _parse_size(family, params.get("size") or {"rows": 24, "cols": 80})
    argv, cwd, pass_fds = params["command"], params["cwd"], []
    try:
        with ExitStack() as exit_stack:
            if sandbox.is_confined(policy):
                pass_fds.append(sandbox.open_seccomp_filter())
                exit_stack.callback(os.close, pass_fds[0])
                config_directories = await list_config_directories(app, app.env.cwd)
                build_prefix = partial(
                    sandbox.build_command_prefix,
                    app,
                    policy,
                    path_rules,
                    cwd,
                    config_directories,
                    pass_fds[0],
                )
                argv = await anyio.to_thread.run_sync(build_prefix) + argv
            await process.start(argv, cwd, env, size if params.get("tty") else None, pass_fds)
    except OSError as error:
        raise convert_os_error(error, f"failed to spawn {family.subject}") from None
    except ValueError as error:  # A NUL byte, or `=` in a variable's name.
        raise RpcError(f"failed to spawn {family.subject}: {error}") from None
