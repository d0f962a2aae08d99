"""Names the MCP servers and dynamic tools that a client supplied and a session does not have."""

from claude_codex.core.api import App, ConfigSnapshot, Connection, Json, SessionSpec, Thread

DYNAMIC_TOOLS_SWITCH = "CLAUDE_CODEX_DYNAMIC_TOOLS"
DEFAULT_NAMESPACE = "dynamic_tools"
TUI_NAMESPACE = "codex_tui"
"""The TUI registers these tools in every session by itself, so no user's setting is dropped."""
MAX_LISTED_NAMES = 50
SERVER_REMEDIES = {
    "flags": "A server after `-c` needs CLAUDE_CODEX_CODEX_MCP_SERVERS=1 and a valid entry.",
    "thread": "A thread's `config` cannot add a server: define it in CLAUDE_CODEX_MCP_SERVERS.",
}


class DynamicToolNames(list[tuple[str | None, str]]):
    """The namespace and name of each tool in a thread's ``dynamicTools``."""


class ClientServerNames(dict[str, list[str]]):
    """The enabled MCP servers in each config layer that a client supplied, by layer name."""


class ReportedNames(set[tuple[str, str]]):
    """The kind and name of each omission that a connection has been warned of."""


def record_dynamic_tools(thread: Thread, params: Json) -> None:
    names = thread.stash[DynamicToolNames]
    for spec in params.get("dynamicTools") or []:
        if spec.get("type") == "namespace":
            names.extend((spec["name"], tool["name"]) for tool in spec["tools"])
        else:
            names.append((spec.get("namespace"), spec["name"]))


def record_servers(thread: Thread, snapshot: ConfigSnapshot) -> None:
    """Called while the spec is built, so that `report_omissions` need not read the config again."""
    merged_entries = snapshot.values.get("mcp_servers") or {}
    names_by_layer = thread.stash[ClientServerNames]
    names_by_layer.clear()
    for layer in snapshot.layers:
        if layer.name in SERVER_REMEDIES:
            names_by_layer[layer.name] = [
                name
                for name, entry in (layer.values.get("mcp_servers") or {}).items()
                if isinstance(entry, dict)
                and entry.keys() & {"command", "url"}
                and merged_entries.get(name, {}).get("enabled") is not False
            ]


def report_omissions(app: App, thread: Thread, spec: SessionSpec) -> None:
    """Warn each subscriber of ``thread``, once per name, of what ``spec`` does not include."""
    backend = app.backends.get(thread.backend)
    has_tools = "tools" not in backend.lacks
    offered = {(tool.server, tool.name) for tool in spec.tools if has_tools}
    tool_names = [
        f"{namespace}.{name}" if namespace else name
        for namespace, name in thread.stash[DynamicToolNames]
        if (namespace or DEFAULT_NAMESPACE, name) not in offered and namespace != TUI_NAMESPACE
    ]
    if not has_tools:
        remedy = f"The {backend.label} backend does not support them."
    elif app.env.get_switch(DYNAMIC_TOOLS_SWITCH):
        remedy = (
            "Plan mode omits all of them. Otherwise `mcp__<namespace>__<name>` must have at most "
            "64 characters, and the namespace must not be the name of an MCP server."
        )
    else:
        remedy = f"Set {DYNAMIC_TOOLS_SWITCH}=1 and start a new thread."
    _warn_subscribers(thread, "dynamic tools", tool_names, remedy)

    if backend.capabilities.applies_codex_config:
        return
    for layer_name, names in thread.stash[ClientServerNames].items():
        server_names = [name for name in names if name not in (*spec.mcp_servers, TUI_NAMESPACE)]
        _warn_subscribers(thread, "MCP servers", server_names, SERVER_REMEDIES[layer_name])


def _warn_subscribers(thread: Thread, kind: str, names: list[str], remedy: str) -> None:
    for connection in thread.subscribers.connections:
        reported = connection.stash[ReportedNames]
        if new_names := [name for name in names if (kind, name) not in reported]:
            reported.update((kind, name) for name in new_names)
            listing = ", ".join(new_names[:MAX_LISTED_NAMES])
            if len(new_names) > MAX_LISTED_NAMES:
                listing += f" and {len(new_names) - MAX_LISTED_NAMES} more"
            message = f"The agent does not get these {kind} of the client: {listing}. {remedy}"
            _send_warning(connection, thread, message)


def _send_warning(connection: Connection, thread: Thread, message: str) -> None:
    if connection.is_desktop_app:  # App rule: config-warnings
        connection.notify("configWarning", {"summary": message, "details": None, "path": None})
    else:
        connection.notify("warning", {"threadId": thread.id, "message": message})
