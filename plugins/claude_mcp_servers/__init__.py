"""Starts the bridged Claude Code directory's MCP servers, and a trusted project's approved ones."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from claude_codex.core.api import (
    App,
    Json,
    Project,
    ReadFunction,
    SessionSpec,
    hookimpl,
    parse_json,
)

SWITCH = "CLAUDE_CODEX_CLAUDE_MCP_SERVERS"


@hookimpl
def check_settings(app: App) -> None:
    app.trust.require_bridge(SWITCH)


@hookimpl
async def session_configure(app: App, spec: SessionSpec) -> None:
    if not spec.bare:
        spec.mcp_servers |= await load_servers(app, spec.cwd)


async def load_servers(app: App, cwd: str) -> dict[str, Json]:
    if not app.trust.bridged:
        return {}
    project = await app.trust.project(cwd)
    entries = await app.files.batch(lambda read: _read_servers(read, app, project))
    valid_servers = {}
    for name, (path, server) in entries.items():
        match server:
            case {"command": str()} | {"url": str()}:
                valid_servers[name] = dict(server)
            case _:
                app.clients.warn(f"{path}: the MCP server {name} needs a `command` or a `url`.")
    return valid_servers


def _read_servers(read: ReadFunction, app: App, project: Project) -> dict[str, tuple[Path, Any]]:
    """Return each server with its file. Precedence: local scope, then project, then user."""
    state_file = app.trust.claude_state_file
    state = read(state_file, parse_json) or {}
    entry = _get_table(_get_table(state, "projects"), str(project.main))
    entries = {
        name: (state_file, server) for name, server in _get_table(state, "mcpServers").items()
    }
    if project.trusted:
        entries |= _read_approved_servers(read, app.trust.claude_home, project, entry)
    for name, server in _get_table(entry, "mcpServers").items():
        if (
            isinstance(server, dict) and not project.trusted
        ):  # It would run in the project's directory.
            server = {key: value for key, value in server.items() if key != "headersHelper"}
        entries[name] = state_file, server
    disabled_names = _collect_names([entry], "disabledMcpServers")
    return {name: server for name, server in entries.items() if name not in disabled_names}


def _read_approved_servers(
    read: ReadFunction, claude_home: Path, project: Project, entry: Json
) -> dict[str, tuple[Path, Any]]:
    """Return approved servers. Any file may disable one; only the user's may enable it."""
    local_paths = project.local_settings
    user_paths = [
        claude_home / "settings.json",
        *(path for path in local_paths if path not in project.repository_settings),
    ]
    shared_paths = [directory / ".claude" / "settings.json" for directory in project.directories]
    user_settings = [entry, *(read(path, parse_json) or {} for path in user_paths)]
    project_settings = [
        read(path, parse_json) or {} for path in (*shared_paths, *project.repository_settings)
    ]
    enabled_names, disabled_names = (
        _collect_names(user_settings, "enabledMcpjsonServers"),
        _collect_names(user_settings + project_settings, "disabledMcpjsonServers"),
    )
    all_enabled = any(values.get("enableAllProjectMcpServers") is True for values in user_settings)
    return {
        name: (path, server)
        for path in (directory / ".mcp.json" for directory in project.directories)
        for name, server in _get_table(read(path, parse_json) or {}, "mcpServers").items()
        if (all_enabled or name in enabled_names) and name not in disabled_names
    }


def _get_table(values: Json, key: str) -> Json:
    return values[key] if isinstance(values.get(key), dict) else {}


def _collect_names(tables: Iterable[Json], key: str) -> list[object]:
    return [name for values in tables if isinstance(values.get(key), list) for name in values[key]]
