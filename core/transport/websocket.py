"""Clients over WebSocket, on the daemon's socket or on TCP."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from claude_codex.core.app import App
from claude_codex.core.rpc.connection import Connection
from claude_codex.core.rpc.dispatch import MAX_MESSAGE_BYTES
from claude_codex.core.transport.shutdown import ShutdownMonitor, run_until_first_done
from claude_codex.core.util.tasks import Tasks

FRAGMENT_BYTES = 1 << 15
"""Small, since a pong waits behind the current frame and the App disconnects on a late pong."""
FLUSH_TIMEOUT_SECONDS = 5
MAX_RESPONSE_BYTES = 128 << 20
"""Codex's WebSocket client disconnects on a larger message."""

# The library logs each socket probe as a failed handshake, and every prompt at debug level.
_silent_logger = logging.Logger(__name__, logging.CRITICAL)


@asynccontextmanager
async def accept_clients(
    app: App, shutdown_monitor: ShutdownMonitor, listener: socket.socket, **auth_options: Any
) -> AsyncIterator[None]:
    """Serve clients during the block. On exit, flush their outboxes and disconnect them."""
    clients = Tasks()

    async def handle_client(websocket: ServerConnection) -> None:
        await asyncio.wait(
            [clients.spawn(_serve_client(app, websocket, shutdown_monitor.record_disconnect))]
        )

    server = await serve(
        handle_client,
        sock=listener,
        unix=listener.family == socket.AF_UNIX,
        backlog=socket.SOMAXCONN,
        max_size=MAX_MESSAGE_BYTES,
        compression=None,
        ping_interval=None,  # A slow client may still be alive; the backlog limit drops dead ones.
        server_header=None,
        logger=_silent_logger,
        **auth_options,
    )
    try:
        yield
    finally:
        server.close(close_connections=False)
        for connection in app.clients.connections:
            connection.close()
        await clients.wait()


async def _serve_client(
    app: App, websocket: ServerConnection, on_disconnect: Callable[[Connection], None]
) -> None:
    try:
        async with app.rpc.connect() as connection:
            connection.max_response_bytes = MAX_RESPONSE_BYTES
            await run_until_first_done(
                _read_messages(app, websocket, connection),
                _write_messages(websocket, connection),
                _wait_for_flush_timeout(connection),
            )
    finally:
        websocket.transport.abort()
        on_disconnect(connection)


async def _read_messages(app: App, websocket: ServerConnection, connection: Connection) -> None:
    with suppress(ConnectionClosed):
        while True:
            app.rpc.receive(connection, await websocket.recv(decode=False))


async def _write_messages(websocket: ServerConnection, connection: Connection) -> None:
    with suppress(ConnectionClosed):
        async for batch in connection.iter_outgoing_batches():
            for data in batch:
                await websocket.send(
                    data if len(data) <= FRAGMENT_BYTES else _generate_fragments(websocket, data),
                    text=True,
                )
        await websocket.close(CloseCode.GOING_AWAY)


async def _generate_fragments(websocket: ServerConnection, data: bytes) -> AsyncIterator[bytes]:
    """Yield fragments of `data`, with an unsolicited pong after each.

    Otherwise the pong for a ping waits behind everything that SSH has buffered, which takes many
    seconds on a slow link.
    """
    for offset in range(0, len(data), FRAGMENT_BYTES):
        yield data[offset : offset + FRAGMENT_BYTES]
        await websocket.pong()


async def _wait_for_flush_timeout(connection: Connection) -> None:
    """Return `FLUSH_TIMEOUT_SECONDS` after the close, to drop a client that stopped reading."""
    await connection.closed.wait()
    await anyio.sleep(FLUSH_TIMEOUT_SECONDS)
