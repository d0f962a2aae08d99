"""Loads MCP servers from Codex's config files, and those saved in the App's settings."""

from functools import reduce

from claude_codex.core.api import (
    App,
    Json,
    Layer,
    ParseError,
    Session,
    SessionSpec,
    Thread,
    ToolCall,
    Turn,
    Verdict,
    create_write_error,
    get_nested_value,
    hookimpl,
    merge_tables,
)
from claude_codex.plugins.codex_mcp import limits
from claude_codex.plugins.codex_mcp.command_lists import apply_command_lists
from claude_codex.plugins.codex_mcp.entries import (
    build_claude_entry,
    is_server_definition,
    parse_server,
)

GUARDS = True
CODEX_SWITCH = "CLAUDE_CODEX_CODEX_MCP_SERVERS"
APP_SWITCH = "CLAUDE_CODEX_APP_MCP_SERVERS"


@hookimpl(trylast=True)  # Precedence by name: the App's servers, Claude Code's, Codex's.
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if spec.bare:
        return
    layers = (await app.config.load_thread_snapshot(thread)).layers
    adapter_layers = [layer for layer in layers if layer.name == "adapter"]
    # The App also saves single fields, such as `enabled`, for the servers of Codex's files.
    saved_names = {
        name
        for name, entry in _get_server_table(adapter_layers[0].values).items()
        if is_server_definition(entry)
    }
    if app.env.get_switch(CODEX_SWITCH):
        # A thread's `config` adjusts a server, but defines none.
        tables = [_get_server_table(layer.values) for layer in layers if layer.name != "thread"]
        names = {name for table in tables for name in table} - saved_names
        spec.mcp_servers = _build_servers(app, layers, names, spec) | spec.mcp_servers
    if app.env.get_switch(APP_SWITCH):
        overrides = [layer for layer in layers if layer.name in ("flags", "thread", "managed")]
        spec.mcp_servers |= _build_servers(app, [*adapter_layers, *overrides], saved_names, spec)
    await apply_command_lists(app, spec)
    await limits.apply_limits(app, spec)


@hookimpl
async def turn_input(turn: Turn, session: Session) -> None:
    await limits.wait_for_required_servers(turn, session)


@hookimpl
def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    session = app.sessions.get(app.threads.get_root(turn.thread))
    return limits.check_enabled_tools(session.spec, call) if session else None


@hookimpl
async def config_saving(app: App, before: Json, after: Json) -> None:
    # App rule: mcp-settings
    if not app.env.get_switch(APP_SWITCH):
        return
    other_layers = [layer for layer in await app.config.load_layers() if layer.name != "adapter"]
    for name, entry in _get_server_table(after).items():
        if entry == _get_server_table(before).get(name):
            continue
        try:
            parse_server(
                name,
                entry
                if is_server_definition(entry)
                else merge_tables(_merge_server_entry(other_layers, name), entry),
            )
        except ParseError as error:
            raise create_write_error(str(error)) from None


def _get_server_table(values: Json) -> dict[str, Json]:
    return values.get("mcp_servers") or {}


def _merge_server_entry(layers: list[Layer], name: str) -> Json:
    return reduce(
        merge_tables, (_get_server_table(layer.values).get(name, {}) for layer in layers), Json()
    )


def _build_servers(
    app: App, layers: list[Layer], names: set[str], spec: SessionSpec
) -> dict[str, Json]:
    """Convert the enabled servers in `names` for Claude Code, and warn of invalid ones."""
    servers = {}
    for name in sorted(names):
        entry = _merge_server_entry(layers, name)
        if entry.get("enabled") is False:
            continue
        try:
            server = parse_server(name, entry)
        except ParseError as error:
            files = [each.source for each in layers if name in _get_server_table(each.values)]
            app.clients.warn(f"{', '.join(files)}: {error}. The server was skipped.")
            continue
        # A relative `cwd` is resolved from the project file that sets it, else from the Codex home.
        cwd_layer = next(
            (e for e in layers[::-1] if get_nested_value(e.values, ("mcp_servers", name, "cwd"))),
            None,
        )
        project_file = cwd_layer and cwd_layer.name == "project" and cwd_layer.path
        base_directory = project_file.parent if project_file else app.env.codex_home
        server.cwd = server.cwd and app.env.expand_user(server.cwd)
        servers[name] = build_claude_entry(server, base_directory, spec.env)
    return servers
