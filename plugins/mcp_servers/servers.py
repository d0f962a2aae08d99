"""Resolves the MCP servers available to a request, and their launch settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from claude_codex.core.api import App, Json, RpcError, SessionSpec, Thread
from claude_codex.plugins.mcp_servers import hookspecs
from claude_codex.plugins.mcp_servers.native import load_native_servers
from claude_codex.plugins.mcp_servers.settings import Settings, get_entry_error

CALL_TIMEOUT_MS = 60_000
MIN_TIMEOUT_MS = 1000
"""Claude Code ignores a lower timeout, which in another client's entry means seconds."""
SIGN_IN_HINT = "sign in with /mcp in a Claude Code session"
VARIABLE_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
# As in Claude Code, no server receives model credentials, and no remote server receives host
# credentials.
MODEL_CREDENTIAL = re.compile(
    r"ANTHROPIC_\w*(KEY|TOKEN|HEADERS)|CLAUDE_\w*(KEY|TOKEN)|AWS_BEARER_TOKEN_BEDROCK"
)
HOST_CREDENTIAL = re.compile(
    r"AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN)|AZURE_CLIENT_SECRET|GOOGLE_APPLICATION_CREDENTIALS"
    r"|(NPM|NODE_AUTH|VAULT|PYPI|CARGO_REGISTRY|ACTIONS_\w+)_TOKEN|HTTPS?_PROXY",
    re.IGNORECASE,
)


class UnauthorizedError(RpcError):
    """The server requires credentials that the request lacked."""


class SessionLostError(RpcError):
    """The server restarted or dropped the session, so it did not process the request."""


@dataclass(frozen=True)
class Server:
    """`entry` has the form that `host_mcp_servers` describes, with timeouts filled in."""

    name: str
    entry: Json = field(repr=False)
    is_persistent: bool = False

    def is_tool_enabled(self, tool: str) -> bool:
        enabled = tool in self.entry.get("enabledTools", [tool])
        return enabled and tool not in self.entry.get("disabledTools", [])


async def list_servers(app: App, thread: Thread | None) -> dict[str, Server]:
    """Return the host's servers and those of `thread`, or of a new thread if it is None."""
    if thread is None:
        thread = await app.threads.build_thread({})
        await app.backends.route_thread(thread, thread.options.model)
    spec = await app.sessions.build_spec(thread)
    servers = {}
    for name, entry in (await load_native_servers(app, thread, spec) | spec.mcp_servers).items():
        if problem := get_entry_error(entry):  # Claude Code also skips it, but silently.
            app.clients.warn(f"The MCP server {name} is not valid ({problem}).")
        else:
            servers[name] = Server(name, _get_default_timeouts(app) | _resolve_entry(entry, spec))
    return servers | await list_host_servers(app)


async def list_host_servers(app: App) -> dict[str, Server]:
    return {
        name: Server(name, _get_default_timeouts(app) | entry, is_persistent=True)
        for group in await app.hooks.collect(hookspecs.host_mcp_servers)
        for name, entry in group.items()
    }


def _get_default_timeouts(app: App) -> Json:
    return {"startupTimeout": app.env.of(Settings).mcp_timeout_ms, "timeout": CALL_TIMEOUT_MS}


def _resolve_entry(entry: Json, spec: SessionSpec) -> Json:
    """Return `entry` with its ``${NAME}`` references expanded."""
    is_remote = "url" in entry
    if entry.get("timeout", 0) < MIN_TIMEOUT_MS:
        entry = entry | {"timeout": CALL_TIMEOUT_MS}
    env = {
        name: value
        for name, value in spec.env.items()
        if not MODEL_CREDENTIAL.fullmatch(name)
        and not (is_remote and HOST_CREDENTIAL.fullmatch(name))
    }
    expand = partial(_expand_variables, dict.fromkeys(spec.env, "") | env)
    if is_remote:
        headers = {name: expand(value) for name, value in entry.get("headers", {}).items()}
        return entry | {"url": expand(entry["url"]), "headers": headers}
    return entry | {
        "command": expand(entry.get("command", "")),
        "args": [*map(expand, entry.get("args", ()))],
        "env": env | {name: expand(value) for name, value in entry.get("env", {}).items()},
        "cwd": spec.cwd,
    }


def _expand_variables(env: Mapping[str, str], text: str) -> str:
    return VARIABLE_REFERENCE.sub(lambda m: env.get(m[1], m[0] if m[2] is None else m[2]), text)
