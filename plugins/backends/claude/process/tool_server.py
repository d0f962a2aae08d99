"""Serves plugins' tools to Claude Code, over MCP on its control channel."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.api import (
    Json,
    Part,
    RpcError,
    Tool,
    ToolError,
    ToolUse,
    Turn,
    format_error_location,
    uuid7,
)
from claude_codex.plugins.backends.claude.context import SessionContext

if TYPE_CHECKING:
    from claude_agent_sdk.types import SDKControlMcpMessageRequest


log = logging.getLogger(__name__)


class ToolServer:
    def __init__(
        self, context: SessionContext, find_turn_for_call: Callable[[str], Awaitable[Turn]]
    ) -> None:
        self._context = context
        self._find_turn_for_call = find_turn_for_call
        self._running: dict[tuple[str, object], asyncio.Timeout] = {}

    def find_tool(self, name: str) -> Tool | None:
        """Return the plugin tool that Claude calls `name`, or None."""
        tools = self._context.spec.tools
        return next((tool for tool in tools if name == f"mcp__{tool.server}__{tool.name}"), None)

    async def handle_message(self, request: SDKControlMcpMessageRequest) -> Json:
        server, message = request["server_name"], request["message"]
        params, result = message.get("params") or {}, {}
        match message.get("method"):
            case "initialize":
                result = {
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": server, "version": "1"},
                }
            case "tools/list":
                tools = [tool for tool in self._context.spec.tools if tool.server == server]
                result = {"tools": [_describe_tool(tool) for tool in tools]}
            case "tools/call":
                result = await self._call_until_cancelled(server, message["id"], params)
            case "notifications/cancelled":
                scope = self._running.get((server, params.get("requestId")))
                if scope and not scope.expired():
                    scope.reschedule(0)
        return {"mcp_response": {"jsonrpc": "2.0", "id": message.get("id"), "result": result}}

    async def _call_until_cancelled(self, server: str, request_id: object, params: Json) -> Json:
        try:
            # Not an anyio scope, which would also cancel the awaits in a tool's cleanup.
            async with asyncio.timeout(None) as self._running[server, request_id]:  # noqa: TID251
                return await self._call_tool(f"mcp__{server}__{params['name']}", params)
        except TimeoutError:
            return _build_error_result("The call was cancelled.")
        finally:
            del self._running[server, request_id]

    async def _call_tool(self, name: str, params: Json) -> Json:
        call_id = params.get("_meta", {}).get("claudecode/toolUseId") or uuid7()
        arguments = params.get("arguments") or {}
        try:
            if (tool := self.find_tool(name)) is None:
                raise ToolError(f"There is no tool {name}.")
            await anyio.to_thread.run_sync(_validate_arguments, arguments, tool.input_schema)
            output = await tool.run(
                ToolUse(await self._find_turn_for_call(call_id), call_id, arguments)
            )
        except (ToolError, RpcError) as error:
            return _build_error_result(str(error))
        except Exception as error:
            log.error("the tool %s failed: %s", name, format_error_location(error))
            return _build_error_result(f"{name} failed: {type(error).__name__}")
        parts = [output] if isinstance(output, str) else output
        return {"content": [_build_content_block(part) for part in parts]}


def _build_error_result(text: str) -> Json:
    return {"content": [_build_content_block(text)], "isError": True}


def _validate_arguments(arguments: Json, schema: Json) -> None:
    import jsonschema  # Slow to import, and most threads never call such a tool.

    try:
        jsonschema.validate(arguments, schema)
    except jsonschema.ValidationError as error:
        raise ToolError(f"Invalid arguments at {error.json_path}: {error.message}") from None


def _describe_tool(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.input_schema,
        "annotations": {"readOnlyHint": tool.read_only},
        "_meta": {"anthropic/alwaysLoad": not tool.deferred},
    }


def _build_content_block(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image", "data": part.base64, "mimeType": part.media_type}
