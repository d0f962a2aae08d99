"""Restricts a session spec to the policy in Claude Code's settings files, before the launch.

`effective_settings` repeats the checks on the running process, which has more managed sources.
"""

from collections.abc import Iterator

from claude_codex.core.api import (
    ClaudeSettings,
    Json,
    SessionSpec,
    Thread,
    TurnFailed,
    get_nested_value,
)

ALL_MCP_TOOLS = "mcp__*"
"""Replaces ``--strict-mcp-config``, with which Claude Code exits under ``managed-mcp.json``."""


class ReportedOmissions(set[str]):
    """The notices that a loaded thread has shown."""


def format_full_access_refusal(source: object, values: Json) -> str | None:
    """Full access approves every prompt, which is equivalent to Claude Code's bypass mode."""
    if get_nested_value(values, ("permissions", "disableBypassPermissionsMode")) != "disable":
        return None
    return (
        f"{source}: `permissions.disableBypassPermissionsMode` forbids running tools without "
        "approval. Choose permissions other than Full access."
    )


def apply_policy(settings: ClaudeSettings, thread: Thread, spec: SessionSpec) -> None:
    """Modify ``spec`` in place, or raise `TurnFailed`."""
    if spec.options.policy.is_unrestricted and not spec.bare:
        for file in settings.files:
            if refusal := format_full_access_refusal(file.path, file.values):
                raise TurnFailed(refusal)
    if settings.managed_values.get("allowManagedPermissionRulesOnly"):
        # Claude Code then ignores the rules in settings, but not those on its command line.
        spec.disallowed_tools += get_nested_value(spec.settings, ("permissions", "deny")) or []
    if settings.managed_mcp_path and spec.bare:
        spec.disallowed_tools.append(ALL_MCP_TOOLS)
    for source, names in _remove_forbidden_extensions(settings, spec):
        notice = f"The administrator's {source} leaves out: {', '.join(names)}."
        reported = thread.stash[ReportedOmissions]
        if names and thread.turn and not spec.bare and notice not in reported:
            reported.add(notice)
            thread.turn.notice(notice)


def _remove_forbidden_extensions(
    settings: ClaudeSettings, spec: SessionSpec
) -> Iterator[tuple[str, list[str]]]:
    """Yield each policy with the names of what it removes from ``spec``."""
    if settings.managed_mcp_path:  # Claude Code exits if it is given any server, even an SDK one.
        names = [f"tool {tool.server}.{tool.name}" for tool in spec.tools]
        spec.tools = []
        yield str(settings.managed_mcp_path), names + _remove_servers(spec, [])
    managed = settings.managed_values
    if managed.get("disableSideloadFlags"):
        names = _remove_servers(spec, managed.get("allowedMcpConfigFlagServers") or [])
        names += [f"plugin {directory}" for directory in spec.plugin_dirs]
        spec.plugin_dirs = []
        yield "`disableSideloadFlags`", names + _remove_agents(spec)
    if locked := managed.get("strictPluginOnlyCustomization"):
        locked_features = locked if isinstance(locked, list) else ["agents", "hooks", "mcp"]
        names = _remove_servers(spec, []) if "mcp" in locked_features else []
        names += _remove_agents(spec) if "agents" in locked_features else []
        if "hooks" in locked_features:
            names += [f"{event} hooks" for event in spec.settings.get("hooks", ())]
            spec.settings = {key: value for key, value in spec.settings.items() if key != "hooks"}
        yield "`strictPluginOnlyCustomization`", names


def _remove_servers(spec: SessionSpec, allowed_names: list[str]) -> list[str]:
    servers = spec.mcp_servers
    spec.mcp_servers = {name: servers[name] for name in servers if name in allowed_names}
    return [f"MCP server {name}" for name in servers if name not in allowed_names]


def _remove_agents(spec: SessionSpec) -> list[str]:
    agents, spec.agents = spec.agents, {}
    return [f"agent {name}" for name in agents]
