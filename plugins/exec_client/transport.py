"""The two ways to reach a server: the running daemon, or a private child process."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Protocol

from claude_codex.core.client_api import PYTHON_COMMAND, Daemon
from claude_codex.plugins.exec_client.errors import ExecError
from claude_codex.plugins.exec_client.websocket import WebSocketTransport

if TYPE_CHECKING:
    import subprocess


class Transport(Protocol):
    """Each method raises `ExecError` if the server has disconnected."""

    def send(self, message: bytes) -> None: ...

    def receive(self) -> bytes: ...


@contextmanager
def connect_to_daemon() -> Iterator[Transport | None]:
    """Yield a connection to the daemon, or None if none is reachable.

    The daemon is never started here: its later clients would inherit the caller's environment.
    """
    transport = None
    with suppress(OSError):
        daemon = Daemon(os.environ)
        if daemon.read_record():
            transport = WebSocketTransport(str(daemon.socket))
    try:
        yield transport
    finally:
        if transport:
            transport.close()


@contextmanager
def start_private_server(flags: Sequence[str]) -> Iterator[Transport]:
    """Yield a connection to a new server on the daemon's store. It exits when its stdin ends."""
    import subprocess

    process = subprocess.Popen(
        [*PYTHON_COMMAND, "codex", "app-server", *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C must interrupt the turn, and not end the server.
    )
    with process:
        yield _PipeTransport(process)


class _PipeTransport:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._input, self._output = process, process.stdin, process.stdout

    def send(self, message: bytes) -> None:
        data = memoryview(message + b"\n")
        try:
            while data:
                data = data[os.write(self._input.fileno(), data) :]
        except BrokenPipeError:
            raise self._create_exit_error() from None

    def receive(self) -> bytes:
        if not (line := self._output.readline()).endswith(b"\n"):
            raise self._create_exit_error()
        return line

    def _create_exit_error(self) -> ExecError:
        return ExecError(f"the server exited with code {self._process.wait()}")
