"""Converts an MCP server entry from Codex's config format to Claude Code's."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from claude_codex.core.api import CHILD_ID_VARIABLE, Json, ParseError, checked, dumps

SERVER_NAME_PATTERN = re.compile(r"(?!__proto__$)[A-Za-z0-9_-]+")
LAUNCHER_COMMAND = (sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py")))
DEFAULT_VARIABLES = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ"),
    *("__CF_USER_TEXT_ENCODING", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"),
    *("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "PIP_CERT"),
    *("BUNDLE_SSL_CA_CERT", "npm_config_cafile", "NPM_CONFIG_CAFILE", CHILD_ID_VARIABLE),
)
"""What Codex passes to every stdio server, and the id by which orphaned processes are found."""
Duration = Annotated[float, Field(gt=0, le=2_000_000)]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class NamedVariable(BaseModel):
    name: VariableName


class CodexServer(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    env_vars: list[VariableName | NamedVariable] = []
    cwd: str | None = None
    url: str | None = Field(None, pattern=r"(?i)^https?://")
    bearer_token_env_var: VariableName | None = None
    http_headers: dict[str, str] = {}
    env_http_headers: dict[str, VariableName] = {}
    enabled: bool = True
    required: bool = False
    enabled_tools: list[str] | None = None
    disabled_tools: list[str] | None = None
    startup_timeout_sec: Duration | None = None
    startup_timeout_ms: Duration | None = None
    tool_timeout_sec: Duration | None = None


def is_server_definition(entry: Json) -> bool:
    """Whether an entry defines a server, and does not just change a field of one."""
    return "command" in entry or "url" in entry


def parse_server(name: str, entry: Json) -> CodexServer:
    if not SERVER_NAME_PATTERN.fullmatch(name):
        raise ParseError(
            f"the MCP server name `{name}` may contain only letters, digits, `_` and `-`"
        )
    server = checked(CodexServer, entry, "", "mcp_servers", name)
    if bool(server.command) == bool(server.url):
        raise ParseError(f"mcp_servers.{name} needs exactly one of `command` and `url`")
    if "bearer_token" in entry:
        raise ParseError(f"mcp_servers.{name}.bearer_token: use `bearer_token_env_var` instead")
    return server


def build_claude_entry(server: CodexServer, base_directory: Path, env: Mapping[str, str]) -> Json:
    """Convert `server`. Variables stay references, so their values are written to no file.

    Of the limits, Claude Code supports only ``timeout``; `limits` applies the others.
    """
    startup_timeout_ms = 1000 * (server.startup_timeout_sec or 0) or server.startup_timeout_ms
    limits = {
        "timeout": server.tool_timeout_sec and round(1000 * server.tool_timeout_sec),
        "startupTimeout": startup_timeout_ms and round(startup_timeout_ms),
        "required": server.required or None,
        "enabledTools": server.enabled_tools,
        "disabledTools": server.disabled_tools,
    }
    entry = (
        _build_http_entry(server, env)
        if server.url
        else _build_stdio_entry(server, base_directory, env)
    )
    return entry | {name: value for name, value in limits.items() if value is not None}


def _build_stdio_entry(server: CodexServer, base_directory: Path, env: Mapping[str, str]) -> Json:
    names = [
        variable if isinstance(variable, str) else variable.name for variable in server.env_vars
    ]
    allowed_names = dumps([*DEFAULT_VARIABLES, *names, *server.env]).decode()
    cwd = str(base_directory / server.cwd) if server.cwd else "."
    argv = [*LAUNCHER_COMMAND, allowed_names, cwd, server.command or "", *server.args]
    command, *args = map(_escape_variables, argv)
    variables = {name: f"${{{name}}}" for name in names if name in env}
    variables |= {name: _escape_variables(value) for name, value in server.env.items()}
    return {"type": "stdio", "command": command, "args": args, "env": variables}


def split_launcher(entry: Json) -> tuple[str, list[str]] | None:
    """The working directory and the command of an entry that starts through the launcher."""
    argv: list[str] = [entry.get("command", ""), *entry.get("args", ())]
    if tuple(argv[: len(LAUNCHER_COMMAND)]) != LAUNCHER_COMMAND:
        return None
    _, cwd, *command = argv[len(LAUNCHER_COMMAND) :]
    return cwd, command


def _build_http_entry(server: CodexServer, env: Mapping[str, str]) -> Json:
    headers = {name: _escape_variables(value) for name, value in server.http_headers.items()}
    headers |= {name: f"${{{v}}}" for name, v in server.env_http_headers.items() if env.get(v)}
    if token_variable := server.bearer_token_env_var:
        headers["Authorization"] = f"Bearer ${{{token_variable}}}"
    return {"type": "http", "url": _escape_variables(server.url or ""), "headers": headers}


def _escape_variables(text: str) -> str:
    """Escape ``${...}``, which Codex does not expand, with an unset variable's default."""
    return text.replace("${", "${__never_set__:-$}{")
