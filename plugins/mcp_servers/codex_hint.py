"""Tells the TUI's `/mcp` why the servers that `codex mcp add` saved are not loaded."""

from collections.abc import Set

from claude_codex.core.api import App, Thread

CODEX_SWITCH = "CLAUDE_CODEX_CODEX_MCP_SERVERS"


async def list_unloaded_server_labels(
    app: App, thread: Thread, loaded_names: Set[str]
) -> list[str]:
    """Return each unloaded server's name with a hint. `/mcp` shows no other free text."""
    capabilities = app.backends.get(thread.backend).capabilities
    if app.env.get_switch(CODEX_SWITCH) or capabilities.applies_codex_config:
        return []
    snapshot = await app.config.load_thread_snapshot(thread)
    entries = snapshot.values.get("mcp_servers") or {}
    names = {
        name
        for layer in snapshot.layers
        if layer.name not in ("adapter", "thread")
        for name in layer.values.get("mcp_servers") or ()
        if name not in loaded_names and entries.get(name, {}).get("enabled") is not False
    }
    return [f"{name} (set {CODEX_SWITCH}=1 to load it)" for name in sorted(names)]
