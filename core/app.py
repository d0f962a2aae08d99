"""Composes the core services. Hooks receive the `App` as ``app``."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from claude_codex.core import hookspecs
from claude_codex.core.config import Config
from claude_codex.core.config.file_reader import FileReader
from claude_codex.core.errors import RpcError
from claude_codex.core.hooks.loader import PluginLoader
from claude_codex.core.hooks.runner import HookRunner
from claude_codex.core.permissions.approvals import ApprovalService
from claude_codex.core.permissions.trust import Trust
from claude_codex.core.processes.manager import ProcessManager
from claude_codex.core.rpc import handshake
from claude_codex.core.rpc.clients import ClientRegistry
from claude_codex.core.rpc.dispatch import Dispatcher
from claude_codex.core.rpc.request import Request
from claude_codex.core.sessions.pool import SessionPool
from claude_codex.core.sessions.routing import BackendRegistry
from claude_codex.core.settings import Environment
from claude_codex.core.threads import listing
from claude_codex.core.threads import methods as thread_methods
from claude_codex.core.threads.data_validation import validate_thread_data
from claude_codex.core.threads.database import Database
from claude_codex.core.threads.deletion import finish_pending_deletions
from claude_codex.core.threads.history import History
from claude_codex.core.threads.service import ThreadService
from claude_codex.core.threads.sqlite_version import require_minimum_sqlite
from claude_codex.core.threads.store import MIGRATIONS, ThreadStore
from claude_codex.core.turns import methods as turn_methods
from claude_codex.core.turns.screening import Screening
from claude_codex.core.turns.service import TurnService
from claude_codex.core.util.tasks import Tasks

log = logging.getLogger(__name__)

CLAUDE_CONFIG_SWITCH = "CLAUDE_CODEX_CLAUDE_CONFIG_DIR"
"""Read by the core, so that the directory's restrictions apply even if its plugin fails to load."""


class App:
    """The constructor loads the plugins and validates the settings. It writes nothing to disk."""

    def __init__(self, variables: Mapping[str, str], overrides: Sequence[str] = ()) -> None:
        self.env = Environment(variables)
        self.tasks = Tasks()
        self.children = ProcessManager(self.env.variables)
        self.clients = ClientRegistry()
        self.files = FileReader(self.clients)
        # Each lambda refers to a service that is constructed later.
        self.hooks = HookRunner(
            hookspecs,
            shared_arguments={"app": self},
            timeout_seconds=self.env.core.hook_timeout_ms / 1000,
            on_failure=lambda name, problem: self.plugins.report_failure(name, problem),
            validate_mutations=validate_thread_data,
        )
        self.config: Config = Config(
            self.env,
            overrides,
            self.files,
            self.clients,
            self.hooks,
            find_project=lambda cwd: self.trust.project(cwd),
        )
        self.trust: Trust = Trust(
            self.env, self.config, self.files, self.clients, CLAUDE_CONFIG_SWITCH
        )
        self.plugins: PluginLoader = PluginLoader(self.env, self.hooks, self.clients, self.tasks)
        self.rpc = Dispatcher(
            self.clients,
            self.hooks,
            self.tasks,
            create_request=partial(Request, self),
            on_disconnect=lambda connection: self.threads.remove_subscriber(connection),
        )
        self.db = Database(
            self.env.home / "threads.sqlite3", self.env.core.state_db_timeout_ms / 1000
        )
        self.store = ThreadStore(self.db)
        self.history = History(self.db, self.store.server_locks)
        self.threads: ThreadService = ThreadService(self)
        self.turns = TurnService(self)
        self.screening = Screening(self)
        self.approvals = ApprovalService(self)
        self.backends = BackendRegistry(self)
        self.sessions = SessionPool(self)
        self.draining = False
        """Set during shutdown: running turns finish, and new turns are refused."""
        self.keep_alive_checks: list[Callable[[], bool]] = []
        """The daemon does not exit on its idle timeout while any of these returns True."""
        self._services: dict[object, Any] = {}
        self.plugins.load_enabled()

    def service[T](self, factory: Callable[[App], T]) -> T:
        """Return this server's singleton of a plugin's class, created as ``factory(app)``."""
        if factory not in self._services:
            self._services[factory] = factory(self)
        service: T = self._services[factory]
        return service

    @property
    def is_busy(self) -> bool:
        """Whether a turn or a background job is running, which prevents an idle shutdown."""
        has_running_turn = any(thread.turn for thread in self.threads.loaded.values())
        return has_running_turn or self.sessions.is_busy

    def refuse_if_draining(self) -> None:
        if self.draining:
            reason = {"reason": "serverShuttingDown"}
            raise RpcError("Server is draining; retry after reconnecting", data=reason)

    @asynccontextmanager
    async def open_storage(self) -> AsyncIterator[None]:
        """Open and migrate the store. CLI commands need no other service."""
        require_minimum_sqlite()
        try:
            plugins = await self.hooks.collect_by_plugin(hookspecs.migrations)
            if damaged_path := await self.db.open({"core": MIGRATIONS, **plugins}):
                summary = f"The thread store was damaged. It was moved to {damaged_path}"
                log.error(summary)
                self.clients.warn(summary, "`sqlite3 FILE .recover` can often salvage its threads.")
            yield
        finally:
            await self.db.close()

    async def install_methods(self) -> None:
        """Populate ``rpc.methods``. A CLI command may call this to list a server's methods."""
        core = [*handshake.methods, *thread_methods.methods, *listing.methods]
        plugins = await self.hooks.collect_by_plugin(hookspecs.request_methods)
        self.rpc.install_methods({"the core": [*core, *turn_methods.methods], **plugins})

    @asynccontextmanager
    async def run_services(self) -> AsyncIterator[None]:
        """Start the services. On exit, stop every turn, child process and task."""
        await self.backends.load_selected()
        await self.install_methods()
        await self.hooks.fire(hookspecs.check_settings)
        async with self.open_storage(), self.store.hold_server_lock() as lock:
            self.children.reaper_descriptors = [lock]
            try:
                await self.plugins.save_problems()
                await self.plugins.record_guards()
                await self.hooks.fire(hookspecs.startup)
                self.tasks.spawn(finish_pending_deletions(self))
                yield
            finally:
                self.draining = True
                await self.turns.close()
                await self.sessions.close_all()
                await self.hooks.fire(hookspecs.shutdown)
                await self.tasks.close()
                await self.children.close()
                for thread in self.threads.loaded.values():
                    thread.flush()
