"""A blocking JSON-RPC client that refuses every request of the server."""

import itertools
import json
import threading
from collections import deque
from typing import Any

from claude_codex.plugins.exec_client.errors import RequestError
from claude_codex.plugins.exec_client.transport import Transport

type Json = dict[str, Any]

METHOD_NOT_FOUND = -32601
SERVER_ERROR = -32000


class RpcClient:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._request_ids = itertools.count()
        self._send_lock = threading.Lock()
        self._notifications: deque[Json] = deque()

    def send_request(self, method: str, params: Json) -> int:
        """Send a request without waiting, and return its id. Any thread may call this."""
        request_id = next(self._request_ids)
        self._send_message({"id": request_id, "method": method, "params": params})
        return request_id

    def call_method(self, method: str, params: Json) -> Json:
        """Return the result, or raise `RequestError`. Notifications are queued meanwhile."""
        request_id = self.send_request(method, params)
        while (message := self._receive_message()).get("id", "") not in (request_id, None):
            if "method" in message:
                self._notifications.append(message)
        if error := message.get("error"):  # Its id is null if the server could not parse it.
            raise RequestError(error["message"], error["code"])
        result: Json = message["result"]
        return result

    def receive_notification(self) -> tuple[str, Json]:
        message = self._notifications.popleft() if self._notifications else {}
        while "method" not in message:
            message = self._receive_message()
        return message["method"], message["params"]

    def _receive_message(self) -> Json:
        while True:
            message: Json = json.loads(self._transport.receive())
            if "id" not in message or "method" not in message:
                return message
            if message["method"] == "mcpServer/elicitation/request":
                response: Json = {"result": {"action": "cancel"}}
            else:
                text = f"{message['method']} is not supported in exec mode"
                response = {"error": {"code": SERVER_ERROR, "message": text}}
            self._send_message({"id": message["id"], **response})

    def _send_message(self, message: Json) -> None:
        with self._send_lock:
            self._transport.send(json.dumps(message).encode())
