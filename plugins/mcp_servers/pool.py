"""Keeps connections open between requests, so that only the first waits for a server to start."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from claude_codex.core.api import App, dumps, import_in_thread
from claude_codex.plugins.mcp_servers.servers import Server, SessionLostError

if TYPE_CHECKING:
    from claude_codex.plugins.mcp_servers.connection import McpConnection


IDLE_TIMEOUT_SECONDS = 120
RETRY_DELAY_SECONDS = 10


@dataclass
class _PoolEntry:
    connection: McpConnection
    user_count: int = 0
    retry_at: float = 0
    idle_timer: asyncio.TimerHandle | None = None


class McpConnectionPool:
    """Threads share a connection if their server entries are identical."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._entries: dict[bytes, _PoolEntry] = {}

    async def run_with_connection[T](
        self, server: Server, operation: Callable[[McpConnection], Awaitable[T]], retry: bool = True
    ) -> T:
        """Run `operation`. Unless `retry` is set, do not restart a server that just failed to
        start.
        """
        with suppress(SessionLostError):
            async with self._acquire_connection(server, retry) as connection:
                return await operation(connection)
        async with self._acquire_connection(server, retry) as connection:
            return await operation(connection)

    @asynccontextmanager
    async def _acquire_connection(
        self, server: Server, retry: bool
    ) -> AsyncIterator[McpConnection]:
        await import_in_thread("claude_codex.plugins.mcp_servers.connection")
        from claude_codex.plugins.mcp_servers.connection import McpConnection

        key = dumps(server.name if server.is_persistent else [server.name, server.entry])
        entry = self._entries.get(key)
        if entry and entry.connection.server != server:
            self._evict_entry(key, entry)
            entry = None
        if not entry or (
            entry.connection.closed.is_set() and (retry or time.monotonic() > entry.retry_at)
        ):
            entry = self._entries[key] = _PoolEntry(McpConnection(self._app, server))
        if entry.idle_timer:
            entry.idle_timer.cancel()
        entry.user_count += 1
        try:
            yield entry.connection
        finally:
            entry.user_count -= 1
            if entry.connection.startup_error and not entry.retry_at:
                entry.retry_at = time.monotonic() + RETRY_DELAY_SECONDS
            if self._entries.get(key) is not entry:
                self._evict_entry(key, entry)
            elif not entry.user_count and not server.is_persistent:
                loop = asyncio.get_running_loop()
                entry.idle_timer = loop.call_later(
                    IDLE_TIMEOUT_SECONDS, self._evict_entry, key, entry
                )

    def reset(self) -> None:
        """Make later requests reconnect. Calls in progress finish on their old connections."""
        for key, entry in list(self._entries.items()):
            self._evict_entry(key, entry)

    def _evict_entry(self, key: bytes, entry: _PoolEntry) -> None:
        if self._entries.get(key) is entry:
            del self._entries[key]
        if not entry.user_count:
            entry.connection.closed.set()
