"""Applies Claude Code's ``serverCommand`` lists, which would see only a server's launcher."""

from claude_codex.core.api import App, Json, SessionSpec, get_nested_value, load_claude_settings
from claude_codex.plugins.codex_mcp.entries import DEFAULT_VARIABLES, split_launcher


async def apply_command_lists(app: App, spec: SessionSpec) -> None:
    """Remove the denied servers from ``spec``, and start the allowed ones as they are listed."""
    launched = {name: parts for name, e in spec.mcp_servers.items() if (parts := split_launcher(e))}
    if not launched:
        return
    settings = await load_claude_settings(app, spec.cwd, spec.claude_home)
    for name, (cwd, argv) in launched.items():
        if paths := [f.path for f in settings.files if _is_listed(f.values, "denied", argv)]:
            app.clients.warn(f"{paths[0]}: `deniedMcpServers` lists the MCP server {name}.")
            del spec.mcp_servers[name]
        elif cwd == "." and any(_is_listed(f.values, "allowed", argv) for f in settings.files):
            # Without the launcher, a variable can be emptied but not removed.
            names = {*spec.env, *(settings.trusted_values.get("env") or ())}
            entry = spec.mcp_servers[name]
            env = dict.fromkeys(sorted(names - {*DEFAULT_VARIABLES}), "") | entry["env"]
            spec.mcp_servers[name] = entry | {"command": argv[0], "args": argv[1:], "env": env}


def _is_listed(values: Json, list_prefix: str, argv: list[str]) -> bool:
    entries = values.get(f"{list_prefix}McpServers")
    return isinstance(entries, list) and argv in (
        get_nested_value(e, ["serverCommand"]) for e in entries
    )
