"""The request handlers that list and call MCP servers."""

from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import anyio

from claude_codex.core.api import (
    INTERNAL_ERROR,
    App,
    Json,
    Methods,
    Request,
    RpcError,
    Session,
    Thread,
    wire,
)
from claude_codex.plugins.mcp_servers import native
from claude_codex.plugins.mcp_servers.codex_hint import list_unloaded_server_labels
from claude_codex.plugins.mcp_servers.pool import McpConnectionPool
from claude_codex.plugins.mcp_servers.servers import (
    SIGN_IN_HINT,
    Server,
    UnauthorizedError,
    list_host_servers,
    list_servers,
)

if TYPE_CHECKING:
    from claude_codex.plugins.mcp_servers.connection import McpConnection

methods = Methods()


@methods.add("mcpServerStatus/list")
async def list_status(request: Request, params: wire.ListMcpServerStatusParams) -> Json:
    app, thread = request.app, await _get_thread(request)
    servers = await list_servers(app, thread)
    names = sorted(name for name in servers if params.get("serverName") in (None, name))
    if not (cursor := params.get("cursor") or "0").isdecimal():
        raise RpcError(f"invalid cursor: {cursor}")
    if (start := int(cursor)) > len(names):
        raise RpcError(f"cursor {start} exceeds total MCP servers {len(names)}")
    end = start + max(params.get("limit") or len(names), 1)
    include_resources = params.get("detail") != "toolsAndAuthOnly"
    data = await anyio.gather(
        *(_get_server_status(app, servers[name], include_resources) for name in names[start:end])
    )
    states = await native.get_connection_states(app.sessions.get(thread)) if thread and data else {}
    entries = [status | {"runtimeStatus": states.get(status["name"])} for status in data]
    is_tui = request.connection.client["name"] == "codex-tui"
    if is_tui and thread and end >= len(names) and not params.get("serverName"):
        labels = await list_unloaded_server_labels(app, thread, servers.keys())
        entries += [_build_empty_status(label) | {"runtimeStatus": "disabled"} for label in labels]
    return {
        "data": entries,
        "nextCursor": str(end) if end < len(names) else None,
    }


@methods.add("mcpServer/tool/call")
async def call_tool(request: Request, params: Json) -> Json:
    server, tool = await _get_server(request), params["tool"]
    arguments, meta = params.get("arguments"), params.get("_meta")
    if not isinstance(arguments, dict | None) or not isinstance(meta, dict | None):
        raise RpcError("MCP tool arguments and _meta must be JSON objects")
    if not server.is_tool_enabled(tool):
        raise RpcError(f"tool '{tool}' is disabled for MCP server '{server.name}'")
    # App rule: code-review-plugin-server
    request_meta = {**(meta or {}), "threadId": params["threadId"]}
    result = await request.app.service(McpConnectionPool).run_with_connection(
        server, lambda connection: connection.call_tool(tool, arguments, request_meta)
    )
    fields = ("content", "structuredContent", "isError", "_meta")
    return {name: result[name] for name in fields if name in result}


@methods.add("mcpServer/resource/read")
async def read_resource(request: Request, params: wire.McpResourceReadParams) -> Json:
    server = await _get_server(request)
    result = await request.app.service(McpConnectionPool).run_with_connection(
        server, lambda connection: connection.read_resource(params["uri"])
    )
    return {"contents": result["contents"], "originCallId": None}


@methods.add("config/mcpServer/reload")
async def reload_servers(request: Request, params: Json) -> Json:
    async def reconnect(session: Session) -> None:
        states = await native.get_connection_states(session)
        failed_names = [
            name for name in states if states[name] in ("failed", "authenticationRequired")
        ]
        await anyio.gather(*map(session.reconnect_mcp, failed_names))

    request.app.service(McpConnectionPool).reset()
    await anyio.gather(*map(reconnect, request.app.sessions.sessions))
    return {}


@methods.add("mcpServer/oauth/login")
async def log_in(request: Request, params: wire.McpServerOauthLoginParams) -> Json:
    if params["name"] not in await list_servers(request.app, await _get_thread(request)):
        raise RpcError(f"No MCP server named '{params['name']}' found.")
    raise RpcError(f"Claude Code signs in to MCP servers itself: {SIGN_IN_HINT} on the host.")


@methods.add("mcpServer/event/stream/start")
async def start_events(request: Request, params: Json) -> Json:
    """Raise the error that Codex returns for every server except its hosted one."""
    raise RpcError("MCP event subscriptions are only supported for hosted apps")


@methods.add("mcpServer/event/stream/stop")
async def stop_events(request: Request, params: Json) -> Json:
    return {}


async def _get_thread(request: Request) -> Thread | None:
    thread_id = request.params.get("threadId")
    return await request.app.threads.get(thread_id) if thread_id else None


async def _get_server(request: Request) -> Server:
    name = request.params["server"]
    if server := (await list_host_servers(request.app)).get(name):  # A host server needs no thread.
        return server
    if server := (await list_servers(request.app, await _get_thread(request))).get(name):
        return server
    raise RpcError(f"unknown MCP server '{name}'", INTERNAL_ERROR)


def _build_empty_status(name: str) -> Json:
    return {
        "name": name,
        "authStatus": "unsupported",
        "tools": {},
        "resources": [],
        "resourceTemplates": [],
        **dict.fromkeys(
            ("pluginId", "httpOrigin", "serverInfo", "serverCapabilities", "toolsError")
        ),
    }


async def _get_server_status(app: App, server: Server, include_resources: bool) -> Json:
    has_token = "authorization" in map(str.lower, server.entry.get("headers", ()))
    status = _build_empty_status(server.name) | {
        "pluginId": server.entry.get("pluginId"),
        "httpOrigin": _get_url_origin(server.entry.get("url", "")),
        "authStatus": "bearerToken" if has_token else "unsupported",
    }

    async def fill_status(connection: McpConnection) -> None:
        status.update(await connection.get_server_info())
        tools = await connection.list_all("tools")
        status["tools"] = {
            tool["name"]: tool for tool in tools if server.is_tool_enabled(tool["name"])
        }
        for kind in ("resources", "resourceTemplates") if include_resources else ():
            with suppress(RpcError):  # The response has no field for this error.
                status[kind] = await connection.list_all(kind)

    try:
        await app.service(McpConnectionPool).run_with_connection(server, fill_status, retry=False)
    except RpcError as error:
        needs_login = isinstance(error, UnauthorizedError) and not has_token
        status |= {"authStatus": "notLoggedIn"} if needs_login else {"toolsError": str(error)}
    return status


def _get_url_origin(url: str) -> str | None:
    with suppress(ValueError):
        if (parts := urlsplit(url)).netloc:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return None
