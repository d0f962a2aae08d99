"""The `initialize` request."""

import os
import sys

from claude_codex.core import hookspecs
from claude_codex.core.errors import RpcError
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.request import Methods, Request

methods = Methods()


@methods.add("initialize")
async def handle_initialize(
    request: Request, params: wire.InitializeParams
) -> wire.InitializeResponse:
    app, connection, client = request.app, request.connection, params["clientInfo"]
    name = client["name"]
    if connection.initialized:
        raise RpcError("Already initialized")
    if not name.isprintable():
        raise RpcError(f"Invalid clientInfo.name: '{name}'. Must be a valid HTTP header value.")
    connection.client = client
    connection.capabilities = dict(params.get("capabilities") or {})
    connection.opted_out = frozenset(connection.capabilities.get("optOutNotificationMethods") or ())
    request.respond_first()
    app.clients.mark_initialized(connection)
    await app.hooks.fire(hookspecs.client_connected, connection=connection)

    system = "macos" if sys.platform == "darwin" else sys.platform
    machine = os.uname().machine.replace("arm64", "aarch64")
    suffix = app.env.variables.get("CLAUDE_CODEX_VERSION_SUFFIX", "claude-codex") or "unknown"
    # Clients read the server's version from after the first slash.
    product = f"{name.replace('/', '_')}/{app.env.core.compat_version}"
    return {
        "userAgent": f"{product} ({system}; {machine}) {suffix} ({name}; {client['version']})",
        "codexHome": str(app.env.codex_home),
        "platformFamily": "unix",
        "platformOs": system,
    }
