"""Dispatches incoming messages to methods, and sends their results or errors."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from claude_codex.core import errors, hookspecs
from claude_codex.core.errors import RpcError, SetupError, TurnFailed
from claude_codex.core.hooks.runner import HookRunner
from claude_codex.core.protocol.validation import validate_params
from claude_codex.core.rpc.clients import ClientRegistry
from claude_codex.core.rpc.connection import Connection
from claude_codex.core.rpc.request import Method, Request
from claude_codex.core.rpc.value_limit import MAX_VALUES, has_too_many_values, parse_envelope
from claude_codex.core.util.jsonio import Json, loads
from claude_codex.core.util.tasks import Tasks

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 64 << 20
MAX_IN_FLIGHT = 1024
MAX_NESTING = 128
"""Well below the depth at which this server or Codex fails to parse a stored message."""


@dataclass
class _OrderedQueue:
    """One thread's ordered requests that have not been answered, each with its callbacks."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    callbacks: dict[Request, list[Callable[[], None]]] = field(default_factory=dict)


class Dispatcher:
    def __init__(
        self,
        clients: ClientRegistry,
        hooks: HookRunner,
        tasks: Tasks,
        create_request: Callable[[Connection, int | str, str, Json], Request],
        on_disconnect: Callable[[Connection], None],
    ) -> None:
        self._clients = clients
        self._hooks = hooks
        self._tasks = tasks
        self._create_request = create_request
        self._on_disconnect = on_disconnect
        self.methods: dict[str, Method] = {}
        self._ordered_queues: WeakValueDictionary[str, _OrderedQueue] = WeakValueDictionary()

    def install_methods(self, providers: Mapping[str, Iterable[Method]]) -> None:
        owners: dict[str, str] = {}
        for provider, methods in providers.items():
            for method in methods:
                if method.fallback:
                    self.methods.setdefault(method.name, method)
                    continue
                if (owner := owners.setdefault(method.name, provider)) != provider:
                    raise SetupError(
                        f"{owner} and {provider} both answer {method.name}: switch one off"
                    )
                self.methods[method.name] = method

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        """Register a connection for the duration of the block. Its turns outlive it."""
        connection = Connection()
        self._clients.connections.add(connection)
        try:
            yield connection
        finally:
            connection.close()
            self._clients.connections.discard(connection)
            self._on_disconnect(connection)
            if connection.initialized:
                await self._hooks.fire(hookspecs.client_disconnected, connection=connection)

    def receive(self, connection: Connection, data: bytes | bytearray | str) -> None:
        """Handle one message. Invalid input gets an error and never closes the connection."""
        data = data.encode(errors="replace") if isinstance(data, str) else data
        if has_too_many_values(data):
            return self._refuse_too_many_values(connection, parse_envelope(data))
        try:
            message = loads(data)
        except ValueError as error:
            return self.send_error(
                connection, RpcError(f"Parse error: {error}", errors.PARSE_ERROR)
            )
        if not isinstance(message, dict):
            return self.send_error(connection, RpcError("Invalid request: expected an object"))
        if "id" not in message:
            return None  # Client notifications have no effect here.
        if type(message["id"]) not in (int, str):
            return self.send_error(connection, RpcError("Invalid request: invalid `id`"))
        too_deep = _exceeds_depth(message, MAX_NESTING)
        if "method" not in message and ("result" in message or "error" in message):
            return self._clients.handle_response({"id": message["id"]} if too_deep else message)
        if too_deep:
            nested = RpcError(f"Invalid request: nested too deeply (over {MAX_NESTING} levels)")
            return self.send_error(connection, nested, message["id"])
        if connection.in_flight >= MAX_IN_FLIGHT and message.get("method") != "turn/interrupt":
            overloaded = RpcError("Server overloaded; retry later.", errors.OVERLOADED)
            return self.send_error(connection, overloaded, message["id"])
        connection.in_flight += 1
        self._tasks.spawn(self._handle_request(connection, message))
        return None

    def send_error(self, connection: Connection, error: RpcError, request_id: Any = None) -> None:
        connection.send_response({"id": request_id, "error": error.to_wire()})

    def call_after_pending_requests(self, thread_id: str, callback: Callable[[], None]) -> None:
        """Call ``callback`` as each ordered request that is now pending for ``thread_id`` ends."""
        if queue := self._ordered_queues.get(thread_id):
            for callbacks in queue.callbacks.values():
                callbacks.append(callback)

    def _refuse_too_many_values(self, connection: Connection, envelope: Json) -> None:
        request_id = envelope["id"] if type(envelope.get("id")) in (int, str) else None
        if "method" not in envelope and ("result" in envelope or "error" in envelope):
            self._clients.handle_response({"id": request_id})
        else:
            reason = f"a message may have at most {MAX_VALUES} array elements and object members"
            self.send_error(connection, RpcError(f"Invalid request: {reason}"), request_id)

    async def _handle_request(self, connection: Connection, message: Json) -> None:
        request = self._create_request(connection, message["id"], message.get("method", ""), {})
        try:
            result = await self._call_method(request, message.get("params"))
            connection.send_response({"id": request.id, "result": result})
        except Exception as error:
            refusal = _to_rpc_error(request.method, error)
            log.info("%.80s was refused with code %d", request.method, refusal.code)
            self.send_error(connection, refusal, request.id)
        finally:
            connection.in_flight -= 1
            request.release_notifications()
            request.answered.set()

    async def _call_method(self, request: Request, params: Any) -> Any:
        connection, hooks = request.connection, self._hooks
        if not request.method or not isinstance(request.method, str):
            raise RpcError("Invalid request: missing field `method`")
        if (method := self.methods.get(request.method)) is None:
            raise RpcError(f"method not found: {request.method}", errors.METHOD_NOT_FOUND)
        if not connection.initialized and method.name != "initialize":
            raise RpcError("Not initialized")
        experimental = bool(connection.capabilities.get("experimentalApi"))
        request.params = validate_params(method.name, params, method.params, experimental)
        async with self._acquire_ordered_slot(request) if method.ordered else nullcontext():
            await hooks.fire(hookspecs.request_received, request=request)
            result = await method.handler(request, request.params)
            await hooks.fire(hookspecs.result_ready, request=request, result=result)
            return result

    @asynccontextmanager
    async def _acquire_ordered_slot(self, request: Request) -> AsyncIterator[None]:
        queue = self._ordered_queues.setdefault(request.params.get("threadId", ""), _OrderedQueue())
        queue.callbacks[request] = []
        try:
            async with queue.lock:
                yield
        finally:
            for callback in queue.callbacks.pop(request):
                callback()


def _exceeds_depth(message: Json, limit: int) -> bool:
    level: list[Any] = [message]
    for _ in range(limit):
        contents = (value.values() if type(value) is dict else value for value in level)
        if not (level := [v for values in contents for v in values if type(v) in (dict, list)]):
            return False
    return True


def _to_rpc_error(method: str, error: Exception) -> RpcError:
    if isinstance(error, RpcError):
        return error
    if isinstance(error, SetupError | TurnFailed):
        return RpcError(str(error))
    log.error("%s failed: %s", method, errors.format_error_location(error))
    cause = (
        str(error)
        if isinstance(error, OSError | sqlite3.Error)
        else errors.format_error_location(error)
    )
    return RpcError(f"{method} failed: {cause}", errors.INTERNAL_ERROR)
