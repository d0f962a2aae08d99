"""Every control request that is sent to a running Claude Code.

Several are undocumented, so each has a test on the real program. A refused request raises
`ControlError`, and the caller falls back, usually by restarting the process.
"""

from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from claude_codex.core.api import Json
from claude_codex.plugins.backends.claude.process.stream import ClaudeProcess, ControlError

if TYPE_CHECKING:
    from claude_agent_sdk.types import (
        McpServerStatus,
        McpStatusResponse,
        PermissionMode,
        SDKControlMcpReconnectRequest,
        SDKControlSetPermissionModeRequest,
        SDKControlStopTaskRequest,
    )


async def try_request(request: Awaitable[object]) -> bool:
    """Await a control request that may race the agent, and return whether it succeeded."""
    with suppress(ControlError):
        await request
        return True
    return False


async def send_initialize(process: ClaudeProcess, fields: Json) -> Json:
    """Configure the process, and return its models, commands and account. Has no timeout."""
    return await process.send_control_request("initialize", None, **fields)


async def warm_up(process: ClaudeProcess) -> None:
    """Make Claude Code build its prompt and tool list ahead of the first turn. No API call."""
    await process.send_control_request("get_context_usage", detail="summary")


async def stop_task(process: ClaudeProcess, task_id: str) -> None:
    """Stop a subagent, a workflow or one of its agents, or a background command."""
    await _send_typed_request(process, {"subtype": "stop_task", "task_id": task_id})


async def send_interrupt(process: ClaudeProcess) -> Json:
    """Stop the current run, and drop the queued messages."""
    return await process.send_control_request("interrupt", cancel_queued=True)


async def rewind_conversation(process: ClaudeProcess, first_id: str, last_id: str) -> None:
    """Drop the user frames from `first_id` on. It does nothing unless `last_id` is the newest."""
    await process.send_control_request(
        "rewind_conversation", target_message_uuid=first_id, last_seen_user_message_uuid=last_id
    )


async def set_model(process: ClaudeProcess, model: str) -> None:
    await process.send_control_request("set_model", model=model)


async def set_permission_mode(process: ClaudeProcess, mode: PermissionMode) -> None:
    """Set the mode. If the model has no auto mode, use the default mode, which asks."""
    try:
        await _send_typed_request(process, {"subtype": "set_permission_mode", "mode": mode})
    except ControlError:
        if mode != "auto":
            raise
        await set_permission_mode(process, "default")


async def apply_settings(process: ClaudeProcess, settings: Json) -> None:
    """Change settings such as ``effortLevel`` or ``sandbox``. Each key is replaced whole."""
    await process.send_control_request("apply_flag_settings", settings=settings)


async def get_settings(process: ClaudeProcess) -> Json:
    """Return the ``effective`` settings, and the ``errors`` in their files."""
    return await process.send_control_request("get_settings")


async def get_sandbox_state(process: ClaudeProcess) -> Json:
    """Return whether the OS sandbox is enabled, and its effective restrictions."""
    return await process.send_control_request("get_sandbox_dialog")


async def list_permission_rules(process: ClaudeProcess) -> Json:
    """Return the effective permission rules and additional directories."""
    state: Json = (await process.send_control_request("list_permission_rules"))["state"]
    return state


async def list_mcp_servers(process: ClaudeProcess) -> list[McpServerStatus]:
    return cast("McpStatusResponse", await process.send_control_request("mcp_status"))["mcpServers"]


async def reconnect_mcp(process: ClaudeProcess, server: str) -> None:
    await _send_typed_request(process, {"subtype": "mcp_reconnect", "serverName": server})


async def _send_typed_request(
    process: ClaudeProcess,
    request: SDKControlMcpReconnectRequest
    | SDKControlSetPermissionModeRequest
    | SDKControlStopTaskRequest,
) -> None:
    """Send one of the requests that the Agent SDK has a complete type for."""
    fields = {name: value for name, value in request.items() if name != "subtype"}
    await process.send_control_request(request["subtype"], **fields)
