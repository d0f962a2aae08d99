"""The MCP servers that Claude Code loads from its own config, and their connection states."""

from contextlib import suppress
from pathlib import Path

import anyio

from claude_codex.core.api import (
    App,
    FileError,
    Json,
    Session,
    SessionSpec,
    Thread,
    get_nested_value,
    parse_json,
    wire,
)

STATE_TIMEOUT_SECONDS = 2


async def get_connection_states(
    session: Session | None,
) -> dict[str, wire.McpServerConnectionStatus]:
    with suppress(TimeoutError), anyio.fail_after(STATE_TIMEOUT_SECONDS):
        return await session.get_mcp_states() if session else {}
    return {}


async def load_native_servers(app: App, thread: Thread, spec: SessionSpec) -> dict[str, Json]:
    """Return the user's servers, and the project's servers that the session has enabled."""
    sources = () if spec.bare or spec.strict_mcp_config else spec.setting_sources
    if not sources:
        return {}
    project = await app.trust.project(spec.cwd)
    home = spec.claude_home if spec.env.get("CLAUDE_CONFIG_DIR") else spec.claude_home.parent
    project_files = [
        directory / ".mcp.json" for directory in project.directories if "project" in sources
    ]
    state, *files = await anyio.to_thread.run_sync(
        _read_json_files, app, [home / ".claude.json", *project_files]
    )
    local_config = (
        get_nested_value(state, ("projects", str(project.main))) if "local" in sources else None
    )
    project_servers = {
        name: entry
        for file in (*files, local_config)
        for name, entry in _get_server_entries(file).items()
    }
    if project_servers:
        connection_states = await get_connection_states(app.sessions.get(thread))
        project_servers = {
            k: v
            for k, v in project_servers.items()
            if connection_states.get(k, "disabled") != "disabled"
        }
    return (_get_server_entries(state) if "user" in sources else {}) | project_servers


def _read_json_files(app: App, paths: list[Path]) -> list[Json | None]:
    def read_json(path: Path) -> Json | None:
        with suppress(FileError):  # Claude Code may be writing the file.
            return app.files.read(path, parse_json)
        return None

    return [read_json(path) for path in paths]


def _get_server_entries(document: object) -> dict[str, Json]:
    servers = get_nested_value(document, ("mcpServers",))
    return servers if isinstance(servers, dict) else {}
