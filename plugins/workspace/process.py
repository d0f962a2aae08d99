"""A client's process: its pipes or terminal, output caps and timeout."""

import asyncio
import fcntl
import os
import signal
import termios
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

import anyio

from claude_codex.core.api import App, Connection, Json, RpcError, Tasks

TIMEOUT_EXIT_CODE = 124
DRAIN_TIMEOUT_SECONDS = 2
"""How long to wait for output after the exit: a background process may hold the pipe."""
MAX_PIPE_BUFFER_BYTES = 1 << 20
MAX_BUFFERED_BYTES = 24 << 20
"""Per stream, for output that has to fit in one message."""


def _set_controlling_terminal() -> None:
    """Run in the child. Only a controlling terminal turns Ctrl-C and resizes into signals."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


@dataclass
class OutputStream:
    """Buffers a stream's bytes up to a cap, or passes them to ``send`` as they arrive."""

    remaining_bytes: float
    send: Callable[[bytes, bool], None] | None
    buffer: bytearray = field(default_factory=bytearray)
    is_capped: bool = False

    @property
    def text(self) -> str:
        return self.buffer.decode(errors="replace")

    def append(self, data: bytes) -> None:
        if not self.is_capped:
            data = data[: int(min(self.remaining_bytes, len(data)))]
            self.remaining_bytes -= len(data)
            self.is_capped = self.remaining_bytes <= 0
            if self.send:
                self.send(data, self.is_capped)
            else:
                self.buffer += data


class ClientProcess:
    """A child process. `write` and `kill` may be called before `start`, and wait for it."""

    def __init__(
        self, app: App, connection: Connection, outputs: Sequence[OutputStream], stdin: bool
    ) -> None:
        self.outputs = outputs
        self.accepts_stdin = stdin
        self.started = asyncio.Event()
        self._app = app
        self._connection = connection
        self._child: asyncio.subprocess.Process | None = None
        self._resources = ExitStack()
        self._terminal_fd: int | None = None
        self._stdin_fd: int | None = None
        self._output_fds: list[int] = []
        self._write_lock = asyncio.Lock()
        self._readers = Tasks()
        self._exited = asyncio.Event()

    async def start(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        size: tuple[int, int] | None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        """Spawn `argv`, in a terminal of ``size`` if one is given. Raises `OSError`."""
        with ExitStack() as child_fds:
            streams = self._open_terminal(size, child_fds) if size else self._open_pipes(child_fds)
            self._child = await self._app.children.spawn(
                argv, env, cwd=cwd, pass_fds=pass_fds, **streams
            )
        self._app.children.terminate_on_event(self._child, self._connection.closed)
        self.started.set()

    async def wait(self, timeout: float | None) -> int:
        """Read all output, and return the exit code as Codex reports it."""
        assert self._child
        for fd, output in zip(self._output_fds, self.outputs, strict=False):
            self._readers.spawn(self._read_output(fd, output))
        try:
            with anyio.fail_after(timeout):
                exit_code = await self._child.wait()
        except TimeoutError:
            await self._app.children.end(self._child, grace=1)
            exit_code = TIMEOUT_EXIT_CODE
        finally:
            self._exited.set()
        await self._connection.wait_until_drained()  # A reader may be waiting for this too.
        await self._readers.drain(DRAIN_TIMEOUT_SECONDS)
        if exit_code >= 0:
            return exit_code
        return 1 if self._terminal_fd is not None else 128 - exit_code

    async def close(self) -> None:
        self._exited.set()
        self.started.set()
        await self._readers.close()
        async with self._write_lock:
            self._resources.close()
            self._close_stdin()
            self._terminal_fd = None

    async def write(self, data: bytes, close: bool) -> None:
        async with self._write_lock:  # The lock keeps writes in request order.
            await self.started.wait()
            if self._stdin_fd is None:
                raise RpcError("stdin is already closed")
            if close and self._terminal_fd is not None:
                # A terminal cannot be half-closed. The first Ctrl-D may only end a line.
                data += b"\x04" if data.endswith(b"\n") else b"\x04\x04"
            remaining = memoryview(data)
            while remaining and not self._exited.is_set():
                try:
                    remaining = remaining[os.write(self._stdin_fd, remaining) :]
                except BlockingIOError:
                    await self._wait_until_writable(self._stdin_fd)
                except OSError:
                    break
            if close or remaining:
                self._close_stdin()
            if remaining:
                raise RpcError("stdin is already closed")

    async def resize(self, size: tuple[int, int]) -> None:
        await self.started.wait()
        if self._terminal_fd is None:
            raise RpcError("failed to resize PTY: process is not attached to a PTY")
        termios.tcsetwinsize(self._terminal_fd, size)

    async def kill(self) -> None:
        await self.started.wait()
        if self._child and self._child.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)

    def _open_terminal(self, size: tuple[int, int], child_fds: ExitStack) -> Json:
        self._terminal_fd, child_fd = os.openpty()
        child_fds.callback(os.close, child_fd)
        self._register_output_fd(self._terminal_fd)
        self._stdin_fd = os.dup(self._terminal_fd)
        termios.tcsetwinsize(self._terminal_fd, size)
        return {
            "stdin": child_fd,
            "stdout": child_fd,
            "stderr": child_fd,
            "preexec_fn": _set_controlling_terminal,
        }

    def _open_pipes(self, child_fds: ExitStack) -> Json:
        """Use raw pipes: asyncio's delay the exit code until all of them are closed."""
        streams = {"stdin": asyncio.subprocess.DEVNULL}
        for name in ("stdout", "stderr"):
            read_fd, streams[name] = os.pipe()
            child_fds.callback(os.close, streams[name])
            self._register_output_fd(read_fd)
        if self.accepts_stdin:
            streams["stdin"], self._stdin_fd = os.pipe()
            child_fds.callback(os.close, streams["stdin"])
            os.set_blocking(self._stdin_fd, False)
        return streams

    def _register_output_fd(self, fd: int) -> None:
        self._resources.callback(os.close, fd)
        self._output_fds.append(fd)
        os.set_blocking(fd, False)

    def _close_stdin(self) -> None:
        if self._stdin_fd is not None:
            os.close(self._stdin_fd)
            self._stdin_fd = None

    async def _read_output(self, fd: int, output: OutputStream) -> None:
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        # Read without backpressure after the exit, or it would be lost.
        drain_bytes = MAX_PIPE_BUFFER_BYTES
        while True:
            if output.send and not (self._exited.is_set() and drain_bytes > 0):
                await self._connection.wait_until_drained()  # Backpressure from a slow client.
            readable.clear()
            loop.add_reader(fd, readable.set)
            try:
                await readable.wait()
            finally:
                loop.remove_reader(fd)
            try:
                data = os.read(fd, 1 << 16)
            except BlockingIOError:
                continue
            except OSError:  # Linux signals a terminal's EOF with an error.
                return
            if not data:
                return
            output.append(data)
            drain_bytes -= len(data) if self._exited.is_set() else 0

    async def _wait_until_writable(self, fd: int) -> None:
        """Wait until `fd` is writable or the process has exited."""
        loop = asyncio.get_running_loop()
        exit_waiter = self._app.tasks.spawn(self._exited.wait())
        loop.add_writer(fd, exit_waiter.cancel)
        try:
            await asyncio.wait([exit_waiter])
        finally:
            loop.remove_writer(fd)
