"""Reports a newer server version to the TUI, which otherwise never saves a `/model` choice."""

import re

from claude_codex.core.api import App, Connection, Json

MINIMUM_VERSION = (0, 169, 0)
"""From this server version, the TUI attributes the listed models to the default provider."""


def raise_reported_version(app: App, connection: Connection, result: Json) -> None:
    """Adapt the `initialize` `result`, unless the version is set or the TUI is older."""
    client_version = tuple(map(int, re.findall(r"\d{1,9}", connection.client["version"])[:3]))
    is_configured = app.env.variables.get("CLAUDE_CODEX_COMPAT_VERSION", "").strip()
    if client_version >= MINIMUM_VERSION and not is_configured:
        version = ".".join(map(str, MINIMUM_VERSION))
        result["userAgent"] = result["userAgent"].replace(app.env.core.compat_version, version, 1)
