"""All connected clients: broadcasts, persistent warnings and server-to-client requests."""

import itertools
from collections.abc import Sequence

from claude_codex.core.errors import INTERNAL_ERROR, RpcError
from claude_codex.core.rpc.connection import Connection
from claude_codex.core.rpc.subscribers import SubscriberSet
from claude_codex.core.util.jsonio import Json
from claude_codex.core.util.pending_requests import PendingRequests


class ClientRegistry:
    def __init__(self) -> None:
        self.connections: set[Connection] = set()
        self._warnings: dict[str, Json] = {}
        self._last_file_reads: dict[str, int] = {}
        self._ids = itertools.count()
        self._pending_requests = PendingRequests()

    def broadcast(self, method: str, params: Json) -> None:
        for connection in self.connections:
            if connection.initialized:
                connection.notify(method, params)

    def warn(self, summary: str, details: str | None = None, path: str | None = None) -> None:
        """Show a `configWarning` once to each client, those that connect later included."""
        if summary not in self._warnings:
            self._warnings[summary] = {"summary": summary, "details": details, "path": path}
            self.broadcast("configWarning", self._warnings[summary])

    @property
    def warnings(self) -> list[str]:
        """The summaries of the active warnings."""
        return list(self._warnings)

    def update_file_warnings(
        self, path: str, problems: Sequence[str], read_started_ns: int
    ) -> None:
        """Warn of each of `problems`, or clear the warnings for `path` if there are none.

        `read_started_ns` is a `time.monotonic_ns` value, used to discard the result of an older
        read.
        """
        if read_started_ns < self._last_file_reads.get(path, 0):
            return
        if problems or path in self._last_file_reads:
            self._last_file_reads[path] = read_started_ns
        for problem in problems:
            self.warn(problem, path=path)
        if not problems:
            self._warnings = {k: w for k, w in self._warnings.items() if w["path"] != path}

    def mark_initialized(self, connection: Connection) -> None:
        connection.initialized = True
        for warning in self._warnings.values():
            connection.notify("configWarning", warning)

    async def send_request(self, subscribers: SubscriberSet, method: str, params: Json) -> Json:
        """Send a request to current and future `subscribers`, and return the first response.

        An error response raises `RpcError`. Cancellation withdraws the request.
        """
        request_id = next(self._ids)
        with self._pending_requests.track(request_id) as future:
            subscribers.open_request({"id": request_id, "method": method, "params": params})
            try:
                response = await future
            finally:
                subscribers.close_request(request_id)
                resolved = {"threadId": params["threadId"], "requestId": request_id}
                subscribers.notify("serverRequest/resolved", resolved)
        if not isinstance(result := response.get("result"), dict):
            raise RpcError("the client answered with an error", INTERNAL_ERROR)
        return result

    def handle_response(self, response: Json) -> None:
        self._pending_requests.resolve(response["id"], response)
