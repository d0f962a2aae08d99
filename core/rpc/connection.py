"""One client connection, independent of its transport. Sending never blocks."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable

from claude_codex.core.errors import RpcError
from claude_codex.core.hooks.stash import Stash
from claude_codex.core.protocol import types as wire
from claude_codex.core.util.ids import now_ms
from claude_codex.core.util.jsonio import Json, dumps

DESKTOP_APP_NAME = "codex_desktop"  # App rule: client-info
MAX_BACKLOG_BYTES = 64 << 20
MAX_COUNTED_BYTES = 8 << 20
"""The most that one message adds to the backlog: its size does not show that a client is slow."""
LOW_WATER_MARK_BYTES = 1 << 20

Notification = tuple[str, Json]


class Connection:
    """A transport calls `Dispatcher.receive` and writes what `iter_outgoing_batches` yields."""

    def __init__(self) -> None:
        self.client: wire.ClientInfo = {"name": "", "version": ""}
        self.capabilities: Json = {}
        self.initialized = False
        self.opted_out: frozenset[str] = frozenset()
        self.filters: list[Callable[[str, Json], Iterable[Notification]]] = []
        """Each maps a notification to the notifications to send instead.

        Other clients share the same params, so a filter must not mutate them.
        """
        self.stash = Stash()
        self.in_flight = 0
        self.max_response_bytes: int | None = None
        self.closed = asyncio.Event()
        """Once set, the transport must disconnect the client, even during a write."""
        self._outbox: list[bytes] = []
        self._backlog = 0
        self._data_available = asyncio.Event()
        self._batch_taken = asyncio.Event()
        self._deferred: list[bytes] = []
        self._hold_count = 0

    @property
    def is_desktop_app(self) -> bool:
        """Whether the client identified itself as the Codex desktop App."""
        return self.client["name"] == DESKTOP_APP_NAME

    def send_response(self, message: Json) -> None:
        """Send a response, or raise `RpcError` if it exceeds ``max_response_bytes``."""
        data = dumps(message)
        if self.max_response_bytes and len(data) > self.max_response_bytes:
            raise RpcError(
                f"the response has {len(data)} bytes, and clients on this transport accept at most "
                f"{self.max_response_bytes}. Read a long history in pages: pass `excludeTurns` or "
                "omit `includeTurns`, then call thread/turns/list or thread/items/list"
            )
        self._enqueue_message(data)

    def send(self, message: Json) -> None:
        """Send a server-initiated request or notification."""
        if self._hold_count:
            self._deferred.append(dumps(message))
        else:
            self._enqueue_message(dumps(message))

    def notify(self, method: str, params: Json) -> None:
        notifications = [(method, params)]
        for apply_filter in self.filters:
            notifications = [
                filtered
                for notification in notifications
                for filtered in apply_filter(*notification)
            ]
        for name, fields in notifications:
            if name not in self.opted_out:
                self.send({"method": name, "params": fields, "emittedAtMs": now_ms()})

    def hold_messages(self) -> None:
        """Defer every message except responses until `release_messages`."""
        self._hold_count += 1

    def release_messages(self) -> None:
        self._hold_count -= 1
        if not self._hold_count:
            deferred, self._deferred = self._deferred, []
            for data in deferred:
                self._enqueue_message(data)

    def close(self) -> None:
        self.closed.set()
        self._data_available.set()
        self._batch_taken.set()

    async def wait_until_drained(self) -> None:
        """Wait until the backlog is below `LOW_WATER_MARK_BYTES`, to apply backpressure."""
        while self._backlog > LOW_WATER_MARK_BYTES and not self.closed.is_set():
            self._batch_taken.clear()
            await self._batch_taken.wait()

    async def iter_outgoing_batches(self) -> AsyncIterator[list[bytes]]:
        """Yield batches of encoded messages until the connection is closed and flushed."""
        while self._outbox or not self.closed.is_set():
            if self._outbox:
                batch, self._outbox, self._backlog = self._outbox, [], 0
                self._batch_taken.set()
                yield batch
            else:
                self._data_available.clear()
                await self._data_available.wait()

    def _enqueue_message(self, data: bytes) -> None:
        if self._backlog > MAX_BACKLOG_BYTES:
            # The client stopped reading. It loses no data: it can reconnect and resume.
            self._outbox.clear()
            self.close()
        if not self.closed.is_set():
            self._outbox.append(data)
            self._backlog += min(len(data), MAX_COUNTED_BYTES)
            self._data_available.set()
