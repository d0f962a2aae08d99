"""The client connections that are subscribed to one thread."""

import asyncio

from claude_codex.core.rpc.connection import Connection
from claude_codex.core.util.jsonio import Json


class SubscriberSet:
    def __init__(self) -> None:
        self.connections: set[Connection] = set()
        self._pending_requests: dict[int, Json] = {}
        self._pending_deltas: tuple[str, Json, list[str]] | None = None

    def subscribe(self, connection: Connection) -> None:
        """Add `connection`, and replay the server requests that are still unanswered."""
        self.flush()
        if not connection.closed.is_set():
            self.connections.add(connection)
            for request in self._pending_requests.values():
                connection.send(request)

    def notify(self, method: str, params: Json) -> None:
        self.flush()
        for connection in self.connections:
            connection.notify(method, params)

    def send_delta(self, method: str, params: Json, text: str) -> None:
        """Send a delta, coalesced with those that arrive in the same event loop iteration.

        Deltas are coalesced only if they share the identical `params` object.
        """
        if self._pending_deltas and self._pending_deltas[1] is params:
            self._pending_deltas[2].append(text)
            return
        self.flush()
        self._pending_deltas = method, params, [text]
        asyncio.get_running_loop().call_soon(self.flush)

    def flush(self) -> None:
        if self._pending_deltas:
            (method, params, texts), self._pending_deltas = self._pending_deltas, None
            self.notify(method, {**params, "delta": "".join(texts)})

    def open_request(self, request: Json) -> None:
        self.flush()
        self._pending_requests[request["id"]] = request
        for connection in self.connections:
            connection.send(request)

    def close_request(self, request_id: int) -> None:
        del self._pending_requests[request_id]
