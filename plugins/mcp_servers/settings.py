"""This plugin's settings, and the servers that they configure."""

from pathlib import Path
from typing import Self

import anyio
from pydantic import BaseModel, ConfigDict, Field, model_validator

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    ParseError,
    SetupError,
    checked,
    parse_json,
)

VARIABLE = "CLAUDE_CODEX_MCP_SERVERS"


class Settings(BaseSettings):
    mcp_servers: str | None = Field(
        None,
        description="MCP servers for every thread: JSON as in `.mcp.json`, or such a file's path.",
    )
    mcp_timeout_ms: int = Field(
        20_000, gt=0, description="How long a server may take to start or list for a client."
    )


class Entry(BaseModel):
    """The fields of a server entry that this plugin reads. Claude Code supports more."""

    model_config = ConfigDict(strict=True, defer_build=True)

    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    timeout: float = 0

    @model_validator(mode="after")
    def _require_command_or_url(self) -> Self:
        if len({"command", "url"} & self.model_fields_set) != 1:
            raise ValueError("give `command` or `url`")
        return self


def get_entry_error(entry: object) -> str | None:
    """Return the validation error of `entry`, if any, without quoting its values."""
    try:
        checked(Entry, entry)
    except ParseError as error:
        return str(error)
    return None


def parse_servers(text: str) -> dict[str, Json]:
    document = parse_json(text)
    servers = document.get("mcpServers", document)
    if not isinstance(servers, dict):
        raise ParseError("`mcpServers` must be an object")
    for name, entry in servers.items():
        checked(Entry, entry, text, name)
    # Claude Code drops a server that has a `url` and no `type`.
    return {
        name: {"type": "http" if "url" in entry else "stdio", **entry}
        for name, entry in servers.items()
    }


class InlineServers:
    """The servers given as JSON in the variable itself, parsed once."""

    def __init__(self, app: App) -> None:
        try:
            self.servers = parse_servers(app.env.of(Settings).mcp_servers or "")
        except ParseError as error:
            raise SetupError(
                f"{VARIABLE}{f', line {error.line}' if error.line else ''}: {error}"
            ) from None


async def load_configured_servers(app: App) -> dict[str, Json]:
    """Raise `SetupError` if the variable is invalid, so that no thread silently lacks servers."""
    if (value := app.env.of(Settings).mcp_servers) is None:
        return {}
    if value.startswith(("{", "[")):
        return app.service(InlineServers).servers
    if (
        servers := await anyio.to_thread.run_sync(app.files.read, Path(value), parse_servers)
    ) is None:
        raise SetupError(f"{VARIABLE} is neither a JSON object nor the path of a file")
    return servers
