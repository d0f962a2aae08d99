"""Decides when a server exits: on a signal, after an upgrade, or on its idle timeout."""

import asyncio
import signal
import time
from collections.abc import Coroutine
from typing import Any

import anyio

from claude_codex.core.app import App
from claude_codex.core.rpc.connection import Connection
from claude_codex.core.transport.daemon import IDLE_SHUTDOWN_SIGNAL, PROBE_CLIENT_NAME
from claude_codex.core.util.allocator import release_memory
from claude_codex.core.util.tasks import Tasks

POLL_INTERVAL_SECONDS = 0.05
GC_INTERVAL_SECONDS = 2


async def run_until_first_done(*coroutines: Coroutine[Any, Any, object]) -> None:
    """Run `coroutines` until one finishes, then cancel the others."""
    tasks = Tasks()
    try:
        await asyncio.wait([*map(tasks.spawn, coroutines)], return_when=asyncio.FIRST_COMPLETED)
    finally:
        await tasks.close()


async def _collect_garbage() -> None:
    while True:
        await anyio.sleep(GC_INTERVAL_SECONDS)
        release_memory()


class ShutdownMonitor:
    """SIGTERM drains the server: running turns finish, and new ones are refused.

    A second SIGTERM, or SIGINT, interrupts them. `IDLE_SHUTDOWN_SIGNAL` refuses nothing, and ends
    the server as soon as it is idle.
    """

    def __init__(self, app: App, idle_exit_ms: int = 0) -> None:
        self._app = app
        self._idle_timeout = idle_exit_ms / 1000
        self._last_used: float | None = None
        self._exit_when_idle = self._exit_now = False
        self._changed = asyncio.Event()
        loop = asyncio.get_running_loop()
        for signal_number in (signal.SIGTERM, signal.SIGINT, IDLE_SHUTDOWN_SIGNAL):
            loop.add_signal_handler(signal_number, self._handle_signal, signal_number)
        # The App starts the daemon with `nohup ... &`. Use a no-op handler instead of SIG_IGN,
        # which children would inherit.
        for signal_number in (signal.SIGHUP, signal.SIGQUIT):
            if signal.getsignal(signal_number) == signal.SIG_IGN:
                loop.add_signal_handler(signal_number, lambda: None)

    def record_disconnect(self, connection: Connection) -> None:
        if connection.client["name"] != PROBE_CLIENT_NAME:
            self._last_used = time.monotonic()
            self._changed.set()

    async def wait(self) -> None:
        await run_until_first_done(self._wait_for_exit_condition(), _collect_garbage())

    async def _wait_for_exit_condition(self) -> None:
        while not self._should_exit():
            self._changed.clear()
            with anyio.move_on_after(self._get_poll_interval()):
                await self._changed.wait()
        self._app.draining = True

    def _get_poll_interval(self) -> float | None:
        """Return the time until the next check. There is no event for the end of all work."""
        if self._app.draining or self._exit_when_idle:
            return POLL_INTERVAL_SECONDS
        if self._idle_timeout and self._last_used and not self._has_clients():
            return max(POLL_INTERVAL_SECONDS, self._idle_timeout / 15)
        return None

    def _handle_signal(self, signal_number: int) -> None:
        if signal_number == IDLE_SHUTDOWN_SIGNAL:
            self._exit_when_idle = True
        else:
            self._exit_now = self._app.draining or signal_number == signal.SIGINT
            self._app.draining = True
        self._changed.set()

    def _has_clients(self) -> bool:
        return any(c.client["name"] != PROBE_CLIENT_NAME for c in self._app.clients.connections)

    def _should_exit(self) -> bool:
        app, now = self._app, time.monotonic()
        if app.draining:  # Background work, such as a dev server, might never finish.
            return self._exit_now or not any(thread.turn for thread in app.threads.loaded.values())
        # Work that is scheduled for later is stored, so the next daemon resumes it.
        if app.is_busy or (
            not self._exit_when_idle and any(keep_alive() for keep_alive in app.keep_alive_checks)
        ):
            self._last_used = self._last_used and now
            return False
        if self._exit_when_idle:
            return not any(connection.in_flight for connection in app.clients.connections)
        if not self._idle_timeout or self._last_used is None or self._has_clients():
            return False
        return now - self._last_used >= self._idle_timeout
