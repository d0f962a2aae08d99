"""Reads the MCP servers that an App plugin declares, and builds their environments."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from claude_codex.core.api import Json, ParseError, ReadFunction, checked, parse_json

INHERITED_VARIABLES = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "USER", "__CF_USER_TEXT_ENCODING"),
    *("LANG", "LC_ALL", "TERM", "TMPDIR", "TZ"),
)
CREDENTIAL = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|(^|_)(API_?)?KEY$", re.IGNORECASE)


class Entry(BaseModel):
    command: str
    args: list[str] = []
    cwd: str = "."
    env: dict[str, str] = {}
    env_vars: list[str] = []
    enabled: bool = True
    startup_timeout_sec: float = Field(10, gt=0)
    tool_timeout_sec: float = Field(60, gt=0)

    def to_host_entry(self, directory: Path, variables: Mapping[str, str], node: object) -> Json:
        """Return the entry in the form that the `host_mcp_servers` hook returns."""
        names = [
            *INHERITED_VARIABLES,
            *(name for name in self.env_vars if not CREDENTIAL.search(name)),
        ]
        env = {name: variables[name] for name in names if name in variables} | self.env
        if node:
            env["CODEX_MCP_NODE_PATH"] = str(node)
        # If the server starts an app-server, these make it load this plugin and fail validation.
        env |= {"CLAUDE_CODEX_APP_PLUGIN_MCP": "1", "CLAUDE_CODEX_APP_PLUGIN_SERVER": "1"}
        return {
            "command": self.command,
            "args": self.args,
            "cwd": str(directory / self.cwd),
            "env": env,
            "startupTimeout": self.startup_timeout_sec * 1000,
            "timeout": self.tool_timeout_sec * 1000,
        }


def read_declared_servers(directory: Path, read: ReadFunction) -> dict[str, Entry]:
    """Return the plugin's stdio servers whose cwd is inside `directory`. Blocks."""
    file = directory / ".codex-plugin" / "plugin.json"
    declared = (read(file, parse_json) or {}).get("mcpServers") or ".mcp.json"
    if isinstance(declared, str):
        file = directory / declared
    servers = (read(file, _parse_entries) if _is_within(file, directory) else None) or {}
    return {
        name: entry
        for name, entry in servers.items()
        if _is_within(directory / entry.cwd, directory)
    }


def _parse_entries(text: str) -> dict[str, Entry]:
    document = parse_json(text)
    servers = document.get("mcpServers", document)
    if not isinstance(servers, dict):
        raise ParseError("`mcpServers` must be an object")
    return {
        name: checked(Entry, entry, text, name)
        for name, entry in servers.items()
        if isinstance(entry, dict) and "command" in entry
    }


def _is_within(path: Path, directory: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(directory))
