"""Enforces the server options in Codex's config that Claude Code has no field for."""

import asyncio
import re

import anyio

from claude_codex.core.api import (
    App,
    Session,
    SessionSpec,
    ToolCall,
    Turn,
    TurnFailed,
    Verdict,
    parse_json,
)

DEFAULT_STARTUP_TIMEOUT_MS = 30_000
POLL_INTERVAL_SECONDS = 0.02


def _sanitize_name(name: str) -> str:
    """Return `name` as it appears in Claude Code's MCP tool names."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


async def apply_limits(app: App, spec: SessionSpec) -> None:
    """Disallow disabled tools, and set `MCP_TIMEOUT` to the longest startup timeout."""
    for name, entry in spec.mcp_servers.items():
        spec.disallowed_tools += [
            f"mcp__{name}__{_sanitize_name(tool)}" for tool in entry.get("disabledTools", ())
        ]
    timeouts = [entry.get("startupTimeout") for entry in spec.mcp_servers.values()]
    if not any(timeouts):
        return
    # Claude Code has one timeout for all servers, so it must also cover those that set none.
    env_timeout = spec.env.get("MCP_TIMEOUT", "")
    default_timeout = int(env_timeout) if env_timeout.isdecimal() else DEFAULT_STARTUP_TIMEOUT_MS
    max_timeout = max(limit or default_timeout for limit in timeouts)
    if max_timeout < default_timeout and await _has_servers_outside_spec(app, spec):
        max_timeout = default_timeout
    spec.env["MCP_TIMEOUT"] = str(max_timeout)


async def _has_servers_outside_spec(app: App, spec: SessionSpec) -> bool:
    if app.env.variables.get("CLAUDE_CODEX_MCP_SERVERS"):
        return True
    state = await app.files.load(app.trust.claude_state_file, parse_json) or {}
    return "user" in spec.setting_sources and bool(state.get("mcpServers"))


def check_enabled_tools(spec: SessionSpec, call: ToolCall) -> Verdict | None:
    """Refuse a tool that is outside its server's ``enabled_tools``."""
    prefixes = {f"mcp__{_sanitize_name(name)}__": name for name in spec.mcp_servers}
    if prefix := max(filter(call.name.startswith, prefixes), key=len, default=None):
        enabled = spec.mcp_servers[prefixes[prefix]].get("enabledTools")
        if enabled is not None and call.name.removeprefix(prefix) not in map(
            _sanitize_name, enabled
        ):
            return Verdict("refuse", f"This tool is not among {prefixes[prefix]}'s enabled_tools.")
    return None


async def wait_for_required_servers(turn: Turn, session: Session) -> None:
    """Wait until every required server has connected, or raise `TurnFailed`."""
    loop = asyncio.get_running_loop()
    started_at = loop.time()
    for name, entry in session.spec.mcp_servers.items():
        if not entry.get("required") or len(turn.messages) > 1:
            continue
        deadline = started_at + entry.get("startupTimeout", DEFAULT_STARTUP_TIMEOUT_MS) / 1000
        while (states := await session.get_mcp_states()).get(name) == "starting":
            if loop.time() > deadline:
                break
            await anyio.sleep(POLL_INTERVAL_SECONDS)
        if states and states.get(name) != "connected":  # Another backend reports no servers.
            raise TurnFailed(
                f"The required MCP server {name} did not start. Fix it, or remove `required` "
                "from its entry, then send the message again."
            )
