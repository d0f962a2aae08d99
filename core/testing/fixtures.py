"""Pytest fixtures. Load them with ``-p claude_codex.core.testing.fixtures``.

Tests are async, marked ``pytest.mark.anyio``. Every message that a client receives is checked
against Codex's schema, and a violation fails the test.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from typing import Any

import pytest

from claude_codex.core.app import App
from claude_codex.core.settings import PREFIX
from claude_codex.core.testing.client import Client
from claude_codex.core.testing.host import Host
from claude_codex.core.testing.model import ScriptedModel
from claude_codex.core.testing.responses import ScriptedResponses
from claude_codex.core.testing.schema import find_schema_violation
from claude_codex.core.testing.scratch import Scratch
from claude_codex.core.threads.thread import Thread


def _create_app(
    scratch: Scratch, settings: Mapping[str, object], overrides: Sequence[str] = ()
) -> App:
    variables = {PREFIX + name: str(value) for name, value in settings.items()}
    return App(scratch.env | variables, overrides)


class Server:
    """An in-process server on a scratch home. Calling `start` again restarts it."""

    app: App

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.clients: list[Client] = []
        self._running = AsyncExitStack()
        self._connections: dict[Client, AsyncExitStack] = {}

    async def start(
        self, *plugins: object, overrides: Sequence[str] = (), **settings: object
    ) -> Client:
        """Start it and connect a client. ``start(MOCK=1)`` sets ``CLAUDE_CODEX_MOCK=1``.

        ``plugins`` are objects with hook implementations, to add to the installed ones.
        """
        await self.stop()
        self.app = _create_app(self.scratch, settings, overrides)
        for index, plugin in enumerate(plugins):
            self.app.hooks.register(plugin, f"test_plugin_{index}")
        await self._running.enter_async_context(self.app.run_services())
        return await self.connect()

    async def connect(
        self, name: str | None = "test", version: str = "1", **capabilities: Any
    ) -> Client:
        """Connect another client, and initialize it unless `name` is None."""
        connection_stack = await self._running.enter_async_context(AsyncExitStack())
        client = await connection_stack.enter_async_context(
            Client.in_memory(self.app, find_schema_violation)
        )
        self._connections[client] = connection_stack
        self.clients.append(client)
        if name is not None:
            await client.initialize(name, version, **capabilities)
        return client

    async def disconnect(self, client: Client) -> None:
        await self._connections.pop(client).aclose()

    async def stop(self) -> None:
        await self._running.aclose()


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    """The scripted model server for the real Claude Code."""
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def scratch(
    tmp_path_factory: pytest.TempPathFactory, model: ScriptedModel, monkeypatch: pytest.MonkeyPatch
) -> Scratch:
    """A scratch home and project. The project is the working directory, and so that of new
    threads.
    """
    # `tmp_path` can be too long for the sockets that Claude Code's sandbox creates under it.
    scratch = Scratch(tmp_path_factory.mktemp("s"), model.url)
    monkeypatch.chdir(scratch.project)
    return scratch


@pytest.fixture
def codex_model(scratch: Scratch) -> Iterator[ScriptedResponses]:
    """The scripted model server for real Codex, set in the scratch home's ``config.toml``."""
    with ScriptedResponses() as scripted:
        scripted.configure(scratch)
        yield scripted


@pytest.fixture
def app_settings() -> dict[str, object]:
    """The settings of `app`, without ``CLAUDE_CODEX_``. Override or parametrize this fixture."""
    return {}


@pytest.fixture
async def app(scratch: Scratch, app_settings: dict[str, object]) -> AsyncIterator[App]:
    """An `App` for unit tests: its plugins are loaded and its store is open.

    It has no client, calls no `startup` hook and starts no agent. The hook runner contains a
    plugin's exception, so the fixture fails the test if a plugin has reported a problem.
    """
    app = _create_app(scratch, app_settings)
    await app.backends.load_selected()
    async with app.open_storage():
        try:
            yield app
        finally:
            await app.tasks.close()
            await app.children.close()
    if problems := [f"{p.name}: {p.problem}" for p in app.plugins.installed if p.problem]:
        pytest.fail("Plugins failed:\n" + "\n".join(problems))


@pytest.fixture
def add_thread(app: App) -> Callable[..., Awaitable[Thread]]:
    """A function that adds to `app` the thread that `thread/start` with ``params`` requests."""

    async def add(**params: Any) -> Thread:
        thread = await app.threads.build_thread(params)
        await app.threads.add_thread(thread, params)
        return thread

    return add


@pytest.fixture
async def server(scratch: Scratch) -> AsyncIterator[Server]:
    """A server to start with the settings that the test needs."""
    server = Server(scratch)
    yield server
    await server.stop()
    _fail_on_violations(server.clients)


@pytest.fixture
def host(scratch: Scratch) -> Iterator[Host]:
    """The shim installed in the scratch home, to run the product as real processes."""
    with Host(scratch, find_schema_violation) as host:
        yield host
    _fail_on_violations(host.clients)


def _fail_on_violations(clients: list[Client]) -> None:
    if violations := [message for client in clients for message in client.violations]:
        pytest.fail("Messages broke Codex's schema:\n" + "\n".join(violations))


@pytest.fixture
async def client(server: Server) -> Client:
    """A client of a server on the mock backend."""
    return await server.start(MOCK=1)


@pytest.fixture
async def claude(server: Server) -> Client:
    """A client of a server on the real Claude Code."""
    return await server.start()
