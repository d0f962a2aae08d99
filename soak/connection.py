"""A client that connects through the proxy, reconnects, and answers approval requests."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from websockets.exceptions import WebSocketException

from claude_codex.core.api import Json, RpcError
from claude_codex.core.testing import Client
from claude_codex.core.transport.shutdown import run_until_first_done
from soak.faults import FaultLog
from soak.processes import DaemonSupervisor
from soak.tags import COMMAND_PATTERN

APPROVAL_METHOD = "item/commandExecution/requestApproval"
INITIALIZE_PARAMS = {
    "clientInfo": {"name": "soak", "version": "1"},
    "capabilities": {"experimentalApi": True},
}

type Listener = Callable[[Json], None]


class DisconnectedError(Exception):
    """The connection closed before the response, so the request's outcome is unknown."""


class Connection:
    def __init__(self, supervisor: DaemonSupervisor, rng: random.Random, faults: FaultLog) -> None:
        self.approved_commands: set[str] = set()
        self._supervisor, self._rng, self._faults = supervisor, rng, faults
        self._listeners: dict[str, Listener | None] = {}
        """By the id of each subscribed thread."""
        self._connected = asyncio.Event()

    async def maintain_connection(self) -> None:
        supervisor = self._supervisor
        while True:
            connecting, self._proxy = supervisor.connect_proxy(), supervisor.last_spawned
            with suppress(OSError, EOFError, WebSocketException, DisconnectedError):
                async with connecting as self._socket, supervisor.client(self._socket) as client:
                    self._client = client
                    client.watchers.append(self._dispatch_message)
                    await self._send_request("initialize", **INITIALIZE_PARAMS)
                    await asyncio.gather(*map(self._resume_thread, self._listeners))
                    self._connected.set()
                    await self._socket.wait_closed()
            self._connected.clear()
            supervisor.clients.clear()
            await anyio.sleep(self._rng.uniform(0.05, 0.5))

    async def request(self, method: str, /, **params: Any) -> Any:
        await self._connected.wait()
        return await self._send_request(method, **params)

    async def subscribe(self, thread_id: str, listener: Listener | None = None) -> None:
        """Resume a thread now and after each reconnection, unless it is already subscribed."""
        if thread_id not in self._listeners:
            await self._connected.wait()
            self._listeners[thread_id] = listener
            with suppress(DisconnectedError):
                await self._resume_thread(thread_id)

    def remove_listener(self, thread_id: str) -> None:
        self._listeners.pop(thread_id, None)

    def disconnect(self) -> bool:
        """Kill the proxy, or abort the socket like a lost SSH link. False if not connected."""
        if not self._connected.is_set():
            return False
        self._connected.clear()
        self._rng.choice([self._proxy.kill, self._socket.transport.abort])()
        return True

    async def _send_request(self, method: str, /, **params: Any) -> Any:
        response = asyncio.create_task(self._client.request(method, **params))
        try:
            await run_until_first_done(asyncio.wait([response]), self._socket.wait_closed())
            if not response.done():
                self._connected.clear()
                raise DisconnectedError
            return response.result()
        finally:
            response.cancel()

    async def _resume_thread(self, thread_id: str) -> None:
        try:
            await self._send_request("thread/resume", threadId=thread_id, excludeTurns=True)
        except RpcError as error:
            self._faults.add("error", f"thread/resume of {thread_id} failed: {error}")

    def _dispatch_message(self, message: Json) -> None:
        self._client.messages.clear()  # Retaining every history would exhaust the memory.
        if listener := self._listeners.get(message.get("params", {}).get("threadId")):
            listener(message)
        if message.get("method") == APPROVAL_METHOD:
            delay = self._rng.uniform(0, 0.2)
            asyncio.get_running_loop().call_later(
                delay, self._answer_approval, self._client, message
            )

    def _answer_approval(self, client: Client, request: Json) -> None:
        """All connections decline the same tenth of the commands, so any may answer first."""
        (tag,) = COMMAND_PATTERN.findall(request["params"]["command"])
        if is_approved := not tag.endswith("0."):
            self.approved_commands.add(tag)
        client.answer(request, {"decision": "accept" if is_approved else "decline"})
