"""The stdio and HTTP transports. Importing `mcp` here takes almost a second."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import anyio
import httpx2
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from claude_codex.core.api import App, Json

MAX_MESSAGE_BYTES = 48 << 20

for name in (
    "mcp",
    "client",
    "httpx2",
    "httpcore2",
):  # These loggers write URLs and messages, including secrets.
    logging.getLogger(name).setLevel(logging.CRITICAL + 1)


@asynccontextmanager
async def open_stdio_transport(
    app: App, entry: Json, on_exit: Callable[[], object]
) -> AsyncIterator[Any]:
    """Start the server. The `mcp` transport would leak variables and outlive a SIGKILL."""
    pipe = asyncio.subprocess.PIPE
    child = await app.children.spawn(
        [entry["command"], *entry.get("args", ())],
        entry["env"],
        cwd=entry.get("cwd"),
        stdin=pipe,
        stdout=pipe,
        stderr=asyncio.subprocess.DEVNULL,
        limit=MAX_MESSAGE_BYTES,
    )
    incoming_sender, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, outgoing_receiver = anyio.create_memory_object_stream[SessionMessage]()

    async def read_messages() -> None:
        assert child.stdout
        # The line is too long, or the receiver is closed.
        with incoming_sender, suppress(ValueError, anyio.BrokenResourceError):
            async for line in child.stdout:
                with suppress(ValueError):  # Some servers print a banner.
                    message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                    await incoming_sender.send(SessionMessage(message))
        on_exit()

    async def write_messages() -> None:
        assert child.stdin
        with outgoing_receiver, suppress(ConnectionError):
            async for session_message in outgoing_receiver:
                text = session_message.message.model_dump_json(by_alias=True, exclude_unset=True)
                child.stdin.write(text.encode() + b"\n")
                await child.stdin.drain()

    io_tasks = [app.tasks.spawn(read_messages()), app.tasks.spawn(write_messages())]
    try:
        with incoming, outgoing:
            yield incoming, outgoing
    finally:
        for task in io_tasks:
            task.cancel()
        app.tasks.spawn(app.children.end(child))


@asynccontextmanager
async def open_http_transport(
    entry: Json, on_status: Callable[[int], object]
) -> AsyncIterator[Any]:
    async def report_status(response: httpx2.Response) -> None:
        if response.request.method == "POST" or entry.get("type") == "sse":
            on_status(response.status_code)

    # The constructor blocks to load system certificates. Each request has its own timeout.
    client = await anyio.to_thread.run_sync(
        partial(
            httpx2.AsyncClient,
            headers=entry.get("headers"),
            timeout=None,
            event_hooks={"response": [report_status]},
        )
    )
    if entry.get("type") == "sse":
        async with sse_client(
            entry["url"], httpx_client_factory=lambda *_, **__: client
        ) as streams:
            yield streams
    else:
        options: Json = {"http_client": client, "max_sse_event_size": MAX_MESSAGE_BYTES}
        async with client, streamable_http_client(entry["url"], **options) as streams:
            yield streams
