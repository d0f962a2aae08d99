"""Runs a `!command` in the thread's directory, and shows it in the thread.

It is the user's own command, so as in Codex no sandbox or approval applies.
"""

import asyncio
import codecs
import os
import shlex
from asyncio.subprocess import DEVNULL
from functools import partial
from typing import BinaryIO

import anyio

from claude_codex.core.api import (
    INVALID_PARAMS,
    Json,
    Methods,
    Request,
    RpcError,
    Tasks,
    Turn,
    TurnFailed,
    TurnKind,
    copy_item,
    hookimpl,
    load_environment_policy,
    uuid7,
    wire,
)

methods = Methods()

DEFAULT_TIMEOUT_MS = 3_600_000
DRAIN_TIMEOUT_SECONDS = 2
"""How long to wait for output from a command's background processes after it exits."""
MAX_STREAMED_BYTES = 1 << 20
TIMEOUT_EXIT_CODE, SPAWN_FAILED_EXIT_CODE = 124, 127


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("thread/shellCommand", ordered=True)
async def start_shell_command(request: Request, params: wire.ThreadShellCommandParams) -> Json:
    app, command, timeout_ms = request.app, params["command"].strip(), params.get("timeoutMs")
    thread = app.threads.get_loaded(params["threadId"])
    if not command or "\0" in command:
        raise RpcError("command must not be empty, or contain a NUL character")
    if timeout_ms is not None and timeout_ms < 0:
        raise RpcError(f"timeoutMs must be non-negative, got {timeout_ms}", INVALID_PARAMS)
    timeout_seconds = (DEFAULT_TIMEOUT_MS if timeout_ms is None else timeout_ms) / 1000
    work = partial(_run_command_item, command=command, timeout_seconds=timeout_seconds)
    while turn := thread.turn:
        if turn.is_active:
            request.respond_first()
            turn.tasks.spawn(work(turn))
            return {}
        await turn.done.wait()
    await app.turns.start(thread, work=work, kind=TurnKind.SHELL, request=request)
    return {}


async def _run_command_item(turn: Turn, command: str, timeout_seconds: float) -> None:
    await turn.announced.wait()
    argv = [turn.app.env.variables.get("SHELL") or "/bin/sh", "-lc", command]
    item: wire.CommandExecutionThreadItem = {
        "type": "commandExecution",
        "id": uuid7(),
        "command": shlex.join(argv),
        "cwd": turn.thread.cwd,
        "processId": None,
        "source": "userShell",
        "status": "inProgress",
        "commandActions": [{"type": "unknown", "command": command}],
    }
    turn.start_item(item)
    started_ms = turn.read_clock_ms()
    exit_code = await _run_process(turn, item["id"], argv, timeout_seconds)
    outcome = {"status": "failed" if exit_code else "completed", "exitCode": exit_code}
    await turn.complete_item(
        copy_item(
            turn.get_item(item["id"]) or item,
            durationMs=turn.read_clock_ms() - started_ms,
            **outcome,
        )
    )


async def _run_process(turn: Turn, item_id: str, argv: list[str], timeout_seconds: float) -> int:
    # With asyncio's pipes, `wait` would also wait for the shell's background processes.
    app, (read_fd, write_fd) = turn.app, os.pipe()
    with os.fdopen(read_fd, "rb") as output:
        try:
            streams = {"stdin": DEVNULL, "stdout": write_fd, "stderr": write_fd}
            policy = await load_environment_policy(app, turn.thread)
            env = policy.build_environment(app.env.variables)
            child = await app.children.spawn(argv, env, cwd=turn.thread.cwd, **streams)
        except (OSError, ValueError, TurnFailed) as error:
            turn.delta(item_id, f"The command could not start: {error}\n")
            return SPAWN_FAILED_EXIT_CODE
        finally:
            os.close(write_fd)
        readers = Tasks()
        readers.spawn(_stream_output(turn, item_id, output))
        try:
            with anyio.fail_after(timeout_seconds):
                exit_code = await child.wait()
            await readers.drain(DRAIN_TIMEOUT_SECONDS)
            return exit_code
        except TimeoutError:
            turn.delta(item_id, f"\nThe command was stopped after {timeout_seconds:g} seconds.\n")
            return TIMEOUT_EXIT_CODE
        finally:
            await readers.close()
            if child.returncode is None:
                await app.children.end(child)


async def _stream_output(turn: Turn, item_id: str, output: BinaryIO) -> None:
    """Stream `output` up to `MAX_STREAMED_BYTES`. Of the rest, send only the tail."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    pipe, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), output)
    decoder, streamed_bytes, tail = codecs.getincrementaldecoder("utf-8")("replace"), 0, b""
    try:
        while data := await reader.read(1 << 16):
            if streamed_bytes < MAX_STREAMED_BYTES:
                streamed_bytes += len(data)
                turn.delta(item_id, decoder.decode(data))
            else:
                tail = (tail + data)[-(1 << 14) :]
    finally:
        pipe.close()
        if tail:
            turn.delta(item_id, "\n[output skipped]\n" + tail.decode(errors="replace"))
