"""The installed product on a scratch home: shim, daemon and proxy as real processes."""

import asyncio
import socket
import subprocess
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

from websockets.asyncio.client import ClientConnection, connect, unix_connect
from websockets.exceptions import ConnectionClosed

from claude_codex.core.installation import PYTHON_COMMAND
from claude_codex.core.settings import PREFIX
from claude_codex.core.shim.script import Shim
from claude_codex.core.testing.client import TIMEOUT_SECONDS, Client, MessageValidator
from claude_codex.core.testing.scratch import Scratch
from claude_codex.core.transport.address import get_control_socket_path
from claude_codex.core.transport.daemon import Daemon
from claude_codex.core.util.tasks import Tasks

DAEMON_ARGS = ("-c", "features.code_mode_host=true", "app-server", "--listen", "unix://")
"""The arguments with which the App starts the daemon."""
WEBSOCKET_OPTIONS: dict[str, Any] = {
    "max_size": None,
    "compression": None,
    "ping_interval": None,
    "open_timeout": TIMEOUT_SECONDS,
    "close_timeout": 1,
}


class Host:
    """Installs the shim in a scratch home. Exiting the ``with`` terminates its processes::

    with Host(scratch) as host:
        host.configure(MOCK=1)
        host.start_daemon()
        async with host.proxy() as client:
            await client.initialize()

    ``codex`` is another executable to run instead of the shim.
    """

    def __init__(
        self, scratch: Scratch, check: MessageValidator | None = None, codex: Path | None = None
    ) -> None:
        self.scratch = scratch
        self.env = scratch.env
        self.log = scratch.root / "daemon.log"
        self.clients: list[Client] = []
        self._check = check
        self._children: list[subprocess.Popen[bytes]] = []
        if codex is None:
            shim = Shim(self.env)
            shim.install()
            codex = shim.path
            self.env["PATH"] = f"{shim.directory}:{self.env['PATH']}"
        else:  # Real Codex listens on its own socket.
            self.configure(SOCKET_PATH=get_control_socket_path(self.env))
        self.shim = codex

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            if self.daemon.read_record():
                self.daemon.stop(timeout=0)
        for child in self._children:
            child.terminate()
        for child in self._children:
            with child, suppress(subprocess.TimeoutExpired):
                try:
                    child.wait(10)
                finally:
                    child.kill()
        # A killed daemon leaves its socket files outside the scratch directory.
        with suppress(OSError):
            socket = self.daemon.socket
            if socket != self.daemon.path and not self.daemon.is_listening():
                for path in socket.parent.glob(f"{socket.name}*"):
                    path.unlink()

    @property
    def daemon(self) -> Daemon:
        return Daemon(self.env)

    def configure(self, **settings: object) -> None:
        """``configure(MOCK=1)`` sets ``CLAUDE_CODEX_MOCK=1`` for processes started later."""
        self.env |= {PREFIX + name: str(value) for name, value in settings.items()}

    # Processes

    def run(self, *argv: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
        """Run a program to completion, in the project and with the scratch environment."""
        options = {"env": self.env, "cwd": self.scratch.project, "input": "", **options}
        return subprocess.run(
            argv, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, **options
        )

    def codex(self, *args: str, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.run(self.shim, *args, **options)

    def claude_codex(self, *args: str, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.run(*PYTHON_COMMAND, *args, **options)

    def spawn(self, *argv: str | Path, **options: Any) -> subprocess.Popen[bytes]:
        """Start a program in the background. By default its output goes to `log`."""
        with self.log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            options = {"env": self.env, "cwd": self.scratch.project, **streams, **options}
            self._children.append(subprocess.Popen(argv, **options))
        return self._children[-1]

    def start_daemon(self, *flags: str, wait: bool = True) -> subprocess.Popen[bytes]:
        """Start it as the App does. With ``wait``, return once its socket accepts connections."""
        child = self.spawn(self.shim, *flags, *DAEMON_ARGS)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while wait and not self.daemon.is_listening():
            if child.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the daemon did not start: {self.log.read_text()}")
            time.sleep(0.002)
        return child

    # Clients, not yet initialized

    @asynccontextmanager
    async def stdio(self, *args: str) -> AsyncIterator[Client]:
        """Start a stdio server and connect a client. `args` defaults to ``app-server``."""
        argv = [str(self.shim), *(args or ["app-server"])]
        async with Client.stdio(argv, self.env, self._check, self.scratch.project) as client:
            self.clients.append(client)
            yield client

    @asynccontextmanager
    async def socket(self) -> AsyncIterator[Client]:
        """A client on the daemon's socket."""
        async with self.connect_socket() as websocket, self.client(websocket) as client:
            yield client

    @asynccontextmanager
    async def proxy(self, *argv: str | Path, **options: Any) -> AsyncIterator[Client]:
        """A client through ``codex app-server proxy``, or through a command that runs that."""
        async with (
            self.connect_proxy(argv, **options) as websocket,
            self.client(websocket) as client,
        ):
            yield client

    def connect_socket(self, **options: Any) -> connect:
        return unix_connect(str(self.daemon.path.resolve()), **WEBSOCKET_OPTIONS | options)

    def connect_proxy(self, argv: Sequence[str | Path] = (), **options: Any) -> connect:
        client_socket, proxy_socket = socket.socketpair()
        with proxy_socket:
            argv = argv or (self.shim, "app-server", "proxy")
            self.spawn(*argv, stdin=proxy_socket, stdout=proxy_socket, **options)
        return unix_connect(
            uri="ws://codex-app-server/rpc", sock=client_socket, **WEBSOCKET_OPTIONS
        )

    @asynccontextmanager
    async def client(self, websocket: ClientConnection) -> AsyncIterator[Client]:
        """A client on any open WebSocket."""

        async def send() -> None:
            with suppress(ConnectionClosed):
                while True:
                    await websocket.send(await outbox.get(), text=True)

        async def receive() -> None:
            with suppress(ConnectionClosed):
                while True:
                    client.receive(await websocket.recv(decode=False))

        outbox: asyncio.Queue[bytes] = asyncio.Queue()
        client, tasks = Client(outbox.put_nowait, self._check), Tasks()
        self.clients.append(client)
        tasks.spawn(send())
        tasks.spawn(receive())
        try:
            yield client
        finally:
            await tasks.close()
