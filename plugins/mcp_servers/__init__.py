"""Adds the MCP servers of `CLAUDE_CODEX_MCP_SERVERS`, and lets clients call a thread's servers."""

from claude_codex.core.api import (
    App,
    Finding,
    Json,
    Methods,
    SessionSpec,
    SetupError,
    create_write_error,
    hookimpl,
)
from claude_codex.plugins.mcp_servers import hookspecs, settings
from claude_codex.plugins.mcp_servers.methods import methods
from claude_codex.plugins.mcp_servers.settings import Settings

__all__ = ["HOOKSPECS", "Settings"]

HOOKSPECS = hookspecs


@hookimpl
def request_methods() -> Methods:
    return methods


@hookimpl
async def doctor_checks(app: App) -> list[Finding]:
    try:
        await settings.load_configured_servers(app)
    except SetupError as error:
        return [Finding("fail", "MCP servers", str(error), "Every turn fails until it is fixed.")]
    return []


@hookimpl(trylast=True)  # These servers override those of the same name from any other source.
async def session_configure(app: App, spec: SessionSpec) -> None:
    if not spec.bare:
        spec.mcp_servers |= await settings.load_configured_servers(app)
        # Plugin tools use server names too, and must not shadow the user's servers.
        spec.tools = [tool for tool in spec.tools if tool.server not in spec.mcp_servers]


@hookimpl
def config_saving(app: App, before: Json, after: Json) -> None:
    # App rule: mcp-settings
    changed = (before.get("mcp_servers") or {}) != (after.get("mcp_servers") or {})
    if changed and not app.env.get_switch("CLAUDE_CODEX_APP_MCP_SERVERS"):
        raise create_write_error(
            "MCP servers saved here would not reach Claude threads. Set "
            "CLAUDE_CODEX_APP_MCP_SERVERS=1 on the host, or add the server to Claude Code's own "
            "MCP config with `claude mcp add`."
        )
