"""Applies the keys of Codex's config and requirements that withhold a tool or an MCP server."""

from dataclasses import dataclass, field
from pathlib import PurePath

from claude_codex.core.api import (
    ConfigSnapshot,
    Json,
    Policy,
    SessionSpec,
    ToolCall,
    Verdict,
    get_nested_value,
)

SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")
SUBAGENT_TOOLS = ("Agent", "Task", "Workflow")
IMAGE_SUFFIXES = (".gif", ".jpeg", ".jpg", ".png", ".webp")


@dataclass
class ToolRestrictions:
    """A thread's restrictions, as of its latest session spec."""

    disallowed_tools: list[str] = field(default_factory=list)
    allows_images: bool = True
    allowlisted_spec: SessionSpec | None = None
    """Set if the requirements have an MCP allowlist. The core removes the other servers from it."""
    server_tables: Json = field(default_factory=dict)
    """``mcp_servers`` in Codex's config."""

    def clear(self) -> None:
        vars(self).update(vars(ToolRestrictions()))

    def list_keys(self) -> list[str]:
        """The keys in force that need a decision on each tool call."""
        keys = {
            "`features.shell_tool`": SHELL_TOOLS[0] in self.disallowed_tools,
            "`features.multi_agent` or `agents.enabled`": SUBAGENT_TOOLS[0]
            in self.disallowed_tools,
            "`features.view_image`": not self.allows_images,
            "`mcp_servers`": self.allowlisted_spec is not None,
        }
        return [key for key, is_set in keys.items() if is_set]

    def update(self, snapshot: ConfigSnapshot, spec: SessionSpec) -> None:
        """Take the restrictions from ``snapshot``, and remove what they forbid from ``spec``."""
        config = snapshot.values
        features = config["features"]
        self.disallowed_tools = [*SHELL_TOOLS] if features.get("shell_tool") is False else []
        if False in (features.get("multi_agent"), get_nested_value(config, ("agents", "enabled"))):
            self.disallowed_tools += SUBAGENT_TOOLS
        spec.disallowed_tools += self.disallowed_tools
        self.allows_images = features.get("view_image") is not False
        self.server_tables = config.get("mcp_servers", {})
        spec.mcp_servers = {
            name: entry
            for name, entry in spec.mcp_servers.items()
            if get_nested_value(self.server_tables, (name, "environment_id")) in (None, "local")
        }
        has_allowlist = "mcp_servers" in snapshot.requirements.values
        self.allowlisted_spec = spec if has_allowlist else None

    def judge_call(self, call: ToolCall, policy: Policy) -> Verdict | None:
        if call.name in self.disallowed_tools:
            return Verdict("refuse", "Codex's config or requirements switch this tool off.")
        is_image = any(PurePath(path).suffix.lower() in IMAGE_SUFFIXES for path in call.paths)
        if call.kind == "read" and is_image and not self.allows_images:
            return Verdict("refuse", "`features.view_image` is off.")
        server = call.mcp[0] if call.mcp else None
        if call.name.endswith(("McpResourceTool", "McpResourcesTool")):
            server = str(call.input.get("server"))
        spec = self.allowlisted_spec
        if server and spec and server not in {*spec.mcp_servers, *(t.server for t in spec.tools)}:
            return Verdict("refuse", f"The requirements do not allow the MCP server {server}.")
        if call.mcp and not policy.is_unrestricted:
            table = self.server_tables.get(call.mcp[0], {})
            mode = get_nested_value(table, ("tools", call.mcp[1], "approval_mode"))
            mode = mode or table.get("default_tools_approval_mode")
            if mode == "prompt" or (mode == "writes" and not call.read_only):
                return Verdict("ask", f"The approval mode of this tool is `{mode}`.")
        return None
