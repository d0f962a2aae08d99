"""Runs the MCP server behind the App's Pull Requests panel, for the App's own calls."""

import shutil
from pathlib import Path

from pydantic import Field, field_validator

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    ReadFunction,
    find_codex_plugins,
    get_nested_value,
    hookimpl,
)
from claude_codex.plugins.pr_panel.manifest import read_declared_servers

# These control the desktop, which only Codex's own threads may do.
BLOCKED_NAMES = {"codex-app-tools", "codex_app", "browser-use", "browser_use"}
REQUIRES = ("mcp_servers",)


class Settings(BaseSettings):
    app_plugin_mcp: str = Field(
        "0",
        description="`1` runs the `code-review` plugin's server; or name plugins, with commas.",
    )
    node: Path | None = Field(
        None, description="Node.js for those servers, if `CODEX_MCP_NODE_PATH` is unset."
    )
    app_plugin_server: bool = Field(
        False, description="Set for those servers, not by you: no app-server starts with it."
    )

    @field_validator("app_plugin_server")
    @classmethod
    def _reject_nested_server(cls, nested: bool) -> bool:
        if nested:
            raise ValueError("a plugin's MCP server may not start a second app-server")
        return nested

    @property
    def plugins(self) -> set[str]:
        names = {name.strip().lower() for name in self.app_plugin_mcp.split(",")}
        return {
            "code-review" if n in ("1", "true", "yes", "on") else n for n in names
        } - BLOCKED_NAMES


@hookimpl(optionalhook=True)
async def host_mcp_servers(app: App) -> dict[str, Json]:
    # App rule: code-review-plugin-server
    settings, config, variables = app.env.of(Settings), await app.config.values(), app.env.variables
    plugin_directories = {
        plugin: directory
        for plugin, directory in (await find_codex_plugins(app)).items()
        if {plugin.lower(), plugin.lower().partition("@")[0]} & settings.plugins
        and plugin.partition("@")[0] not in BLOCKED_NAMES
    }

    def find_servers(read: ReadFunction) -> dict[str, Json]:
        node = variables.get("CODEX_MCP_NODE_PATH") or settings.node
        node = node or shutil.which("node", path=variables.get("PATH"))
        servers = {}
        for plugin, directory in plugin_directories.items():
            for name, entry in read_declared_servers(directory, read).items():
                enabled = get_nested_value(
                    config, ("plugins", plugin, "mcp_servers", name, "enabled")
                )
                if name not in BLOCKED_NAMES and (
                    entry.enabled if enabled is None else enabled is True
                ):
                    servers[name] = entry.to_host_entry(directory, variables, node) | {
                        "pluginId": plugin
                    }
        return servers

    return await app.files.batch(find_servers)
