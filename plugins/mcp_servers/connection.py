"""A connection to one MCP server, through the `mcp` package."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import cast

import anyio
from mcp import Client, MCPError, SessionNotFoundError, types
from pydantic import BaseModel

from claude_codex.core.api import INTERNAL_ERROR, App, Json, RpcError
from claude_codex.plugins.mcp_servers import transports
from claude_codex.plugins.mcp_servers.servers import (
    SIGN_IN_HINT,
    Server,
    SessionLostError,
    UnauthorizedError,
)

LIST_METHODS: dict[str, Callable[..., Awaitable[BaseModel]]] = {
    "tools": Client.list_tools,
    "resources": Client.list_resources,
    "resourceTemplates": Client.list_resource_templates,
}


class McpConnection:
    """Connects on construction, and does not reconnect once `closed` is set."""

    def __init__(self, app: App, server: Server) -> None:
        self.server = server
        self.closed = asyncio.Event()
        self.startup_error: str | None = None
        """The reason why connecting failed."""
        self._app = app
        self._client: Client | None = None
        self._startup_finished = asyncio.Event()
        self._http_status = 200
        app.tasks.spawn(self._run_connection())

    async def get_server_info(self) -> Json:
        client = await self._wait_for_client()
        return {
            "serverInfo": client.server_info and _dump_model(client.server_info),
            "serverCapabilities": _dump_model(client.server_capabilities),
        }

    async def list_all(self, kind: str) -> list[Json]:
        """Return the entries of all pages for `kind`, a key of `LIST_METHODS`."""

        async def read_pages(client: Client) -> list[Json]:
            capabilities, entries, cursor = client.server_capabilities, [], None
            final_cursors = {None, ""}  # A cursor that repeats also ends the list.
            has_more = (
                capabilities.tools if kind == "tools" else capabilities.resources
            ) is not None
            while has_more:
                try:
                    page = _dump_model(await LIST_METHODS[kind](client, cursor=cursor))
                except MCPError as error:
                    if error.code == types.METHOD_NOT_FOUND:
                        break
                    raise
                entries += page[kind]
                cursor = page.get("nextCursor")
                has_more = cursor not in final_cursors
                final_cursors.add(cursor)
            return entries

        return await self._send_request(read_pages, "startupTimeout")

    async def call_tool(self, tool: str, arguments: Json | None, meta: Json) -> Json:
        request_meta = cast("types.RequestParamsMeta", meta)
        return _dump_model(
            await self._send_request(
                lambda client: client.call_tool(tool, arguments, meta=request_meta)
            )
        )

    async def read_resource(self, uri: str) -> Json:
        return _dump_model(await self._send_request(lambda client: client.read_resource(uri)))

    async def _wait_for_client(self) -> Client:
        await self._startup_finished.wait()
        if self._client is None:
            raise self._build_error(self.startup_error or "it was stopped")
        return self._client

    async def _send_request[T](
        self, request: Callable[[Client], Awaitable[T]], timeout_key: str = "timeout"
    ) -> T:
        client = await self._wait_for_client()
        try:
            with anyio.fail_after(self.server.entry[timeout_key] / 1000):
                return await request(client)
        except Exception as error:
            is_session_lost = isinstance(error, SessionNotFoundError)
            if is_session_lost or self._http_status >= 400:
                self.closed.set()
            elif isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED:
                raise RpcError(error.message, error.code, error.data) from None
            raise self._build_error(
                self._describe_error(error, timeout_key), is_session_lost
            ) from None

    async def _run_connection(self) -> None:
        entry = self.server.entry
        if "url" in entry:
            transport = transports.open_http_transport(entry, self._record_http_status)
        else:
            transport = transports.open_stdio_transport(self._app, entry, self.closed.set)
        info = types.Implementation(name="claude-codex", version=self._app.env.core.compat_version)
        client = Client(
            transport, mode="legacy", client_info=info, cache=None, validate_tool_results=False
        )
        try:
            # An anyio scope would also cancel the cleanup that terminates the server.
            startup_timeout = asyncio.timeout(entry["startupTimeout"] / 1000)  # noqa: TID251
            async with startup_timeout, client:
                startup_timeout.reschedule(None)
                self._client = client
                self._finish_startup()
                await self.closed.wait()
        except Exception as error:
            if self._client is None:
                self.startup_error = self._describe_error(error, "startupTimeout")
                self._finish_startup()
        finally:
            self.closed.set()
            self._startup_finished.set()

    def _finish_startup(self) -> None:
        self._startup_finished.set()
        state = "failed" if self.startup_error else "ready"
        update = {"name": self.server.name, "status": state, "error": self.startup_error}
        self._app.clients.broadcast("mcpServer/startupStatus/updated", update)

    def _record_http_status(self, status: int) -> None:
        self._http_status = status

    def _build_error(self, reason: str, is_session_lost: bool = False) -> RpcError:
        error_type = (
            SessionLostError
            if is_session_lost
            else UnauthorizedError
            if self._http_status == 401
            else RpcError
        )
        return error_type(f"MCP server '{self.server.name}' failed: {reason}", INTERNAL_ERROR)

    def _describe_error(self, error: BaseException, timeout_key: str) -> str:
        """Describe `error` without the library's message, which may quote a URL or a header."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._http_status == 401:
            return f"it answered HTTP 401: check its token, or {SIGN_IN_HINT}"
        if self._http_status >= 400:
            return f"it answered HTTP {self._http_status}"
        if isinstance(error, TimeoutError):
            return f"no answer within {self.server.entry[timeout_key] / 1000:g} seconds"
        if isinstance(error, OSError) and error.errno:
            return f"cannot start it: {os.strerror(error.errno)}"
        if isinstance(error, MCPError):
            return (
                "the connection closed" if error.code == types.CONNECTION_CLOSED else error.message
            )
        return f"connection failed ({type(error).__name__})"


def _dump_model(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
