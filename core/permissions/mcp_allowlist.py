"""Applies the ``mcp_servers`` allowlist of Codex's requirements to a session."""

import re
from typing import TYPE_CHECKING, Any

from claude_codex.core.config.snapshot import ConfigSnapshot
from claude_codex.core.permissions.claude_settings import load_claude_settings
from claude_codex.core.sessions.backend import SessionSpec
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App


async def apply_mcp_allowlist(app: App, snapshot: ConfigSnapshot, spec: SessionSpec) -> None:
    """Remove the disallowed servers from ``spec``. Call it after all plugins have added theirs."""
    if (allowlist := snapshot.requirements.values.get("mcp_servers")) is None:
        return
    server_tables = snapshot.values.get("mcp_servers", {})
    allowed_entries = {
        name: entry
        for name, entry in spec.mcp_servers.items()
        if name in allowlist
        and _matches_identity(allowlist[name]["identity"], entry, server_tables.get(name, {}))
    }
    for name in spec.mcp_servers.keys() - allowed_entries:
        path = snapshot.requirements.path
        app.clients.warn(f"{path}: `mcp_servers` does not allow `{name}`, so it was left out.")
    spec.mcp_servers = allowed_entries
    # Under `managed-mcp.json`, Claude Code starts only that file's servers, and rejects the flag.
    settings = await load_claude_settings(app, spec.cwd, spec.claude_home)
    spec.strict_mcp_config = settings.managed_mcp_path is None


def _matches_identity(identity: Json, entry: Json, codex_table: Json) -> bool:
    """``codex_table`` is the server's table in Codex's config, if ``entry`` was built from one."""
    if "url" in identity:
        return "url" in entry and _matches_value(identity["url"], entry["url"])
    argv = [entry.get("command"), *entry.get("args", ())]
    configured_argv = [codex_table.get("command"), *codex_table.get("args", ())]
    if argv[-len(configured_argv) :] == configured_argv:  # It runs through a launcher.
        argv = configured_argv
    expected = identity.get("command")
    if not isinstance(expected, dict):
        return expected is not None and argv[0] == expected
    matchers = [expected.get("executable"), *expected.get("args", ())]
    return len(matchers) == len(argv) and all(map(_matches_value, matchers, argv, strict=True))


def _matches_value(matcher: Any, value: Any) -> bool:
    match matcher, value:
        case ((str(expected) | {"match": "exact", "value": str(expected)}), str()):
            return value == expected
        case {"match": "prefix", "value": str(prefix)}, str(text):
            return text.startswith(prefix)
        case {"match": "regex", "expression": str(expression)}, str(text):
            return re.fullmatch(expression, text) is not None
    return False
