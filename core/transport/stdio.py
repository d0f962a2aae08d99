"""Serves one client on stdin and stdout, one message per line.

Threads do the I/O, since the event loop cannot poll regular files and would leave a terminal
non-blocking for the parent. They are daemon threads, so a stalled peer cannot prevent exit.
"""

import asyncio
import os
import threading
import time
from codecs import BOM_UTF8
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

import anyio

from claude_codex.core.app import App
from claude_codex.core.errors import RpcError
from claude_codex.core.rpc.connection import Connection
from claude_codex.core.rpc.dispatch import MAX_MESSAGE_BYTES
from claude_codex.core.transport.shutdown import ShutdownMonitor, run_until_first_done

CHUNK_BYTES = 1 << 16
DRAIN_TIMEOUT_SECONDS = 30
"""How long requests in flight may take once the input has ended."""
STALL_TIMEOUT_SECONDS = 5
"""How long the final messages wait for a client that has stopped reading."""


class StandardStreams:
    """Takes over stdin and stdout, so that no plugin or child process can use them."""

    def __init__(self) -> None:
        self.input = open(os.dup(0), "rb", CHUNK_BYTES)  # noqa: SIM115
        self._output = os.dup(1)
        self.bytes_written = 0
        for descriptor in (0, 1):  # A parent with an event loop may have left them non-blocking.
            os.set_blocking(descriptor, True)
        with open(os.devnull) as null_device:
            os.dup2(null_device.fileno(), 0)
        os.dup2(2, 1)

    def skip_line(self) -> None:
        while (rest := self.input.readline(CHUNK_BYTES)) and not rest.endswith(b"\n"):
            pass

    def write(self, batch: list[bytes]) -> None:
        data = memoryview(b"\n".join([*batch, b""]))
        while data:
            count = os.write(self._output, data[:CHUNK_BYTES])
            self.bytes_written += count
            data = data[count:]


class _DaemonThread(Executor):
    """`ThreadPoolExecutor` joins its threads at exit, even one that is blocked on a pipe."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        threading.Thread(target=self._run_jobs, daemon=True).start()

    def submit[T](self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        def run_job() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(fn(*args, **kwargs))
                except Exception as error:
                    future.set_exception(error)

        future: Future[T] = Future()
        self._jobs.put(run_job)
        return future

    def _run_jobs(self) -> None:
        while True:
            self._jobs.get()()


async def serve_stdio(app: App, streams: StandardStreams) -> None:
    """Serve until stdin ends, the client disconnects, or a signal requests shutdown."""
    shutdown_monitor = ShutdownMonitor(app)
    async with app.run_services(), app.rpc.connect() as connection:
        writer_task = app.tasks.spawn(_write_messages(connection, streams))
        await run_until_first_done(
            _read_messages(app, connection, streams),
            connection.closed.wait(),
            shutdown_monitor.wait(),
        )
        connection.close()
        written = None
        while not writer_task.done() and written != streams.bytes_written:
            written = streams.bytes_written
            await asyncio.wait([writer_task], timeout=STALL_TIMEOUT_SECONDS)


async def _read_messages(app: App, connection: Connection, streams: StandardStreams) -> None:
    in_thread = partial(asyncio.get_running_loop().run_in_executor, _DaemonThread())
    with suppress(OSError):
        while line := await in_thread(streams.input.readline, MAX_MESSAGE_BYTES + 1):
            if len(line) > MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
                limit = f"a message may have at most {MAX_MESSAGE_BYTES >> 20} MiB"
                app.rpc.send_error(connection, RpcError(f"Invalid request: {limit}"))
                await in_thread(streams.skip_line)
            elif not line.isspace():
                app.rpc.receive(connection, line.removeprefix(BOM_UTF8))
            del line  # Free a large message now: the next one may not arrive for a long time.
    deadline = time.monotonic() + DRAIN_TIMEOUT_SECONDS
    while connection.in_flight and time.monotonic() < deadline:  # noqa: ASYNC110
        await anyio.sleep(0.005)


async def _write_messages(connection: Connection, streams: StandardStreams) -> None:
    in_thread = partial(asyncio.get_running_loop().run_in_executor, _DaemonThread())
    try:
        async for batch in connection.iter_outgoing_batches():
            await in_thread(streams.write, batch)
    except OSError:
        connection.close()
