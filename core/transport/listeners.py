"""The listening servers: the daemon on its Unix socket, and ``ws://`` on TCP."""

import socket
import sys
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from claude_codex.core.app import App
from claude_codex.core.errors import SetupError
from claude_codex.core.transport.daemon import SocketLease
from claude_codex.core.transport.settings import TransportSettings
from claude_codex.core.transport.shutdown import ShutdownMonitor
from claude_codex.core.transport.websocket import accept_clients


async def serve_unix(app: App, lease: SocketLease) -> None:
    shutdown_monitor = ShutdownMonitor(app, app.env.of(TransportSettings).idle_exit_ms)
    async with app.run_services(), accept_clients(app, shutdown_monitor, lease.listener):
        await shutdown_monitor.wait()
        lease.release()  # Release early, so the next daemon need not wait for child processes.


async def serve_tcp(app: App, url: str, flags: Mapping[str, object]) -> None:
    """Serve on `url`. `flags` holds the ``--ws-*`` values, which override the variables."""
    from claude_codex.core.transport.auth import WebSocketAuthenticator

    host, port = _parse_endpoint(url)
    settings = app.env.of(TransportSettings).model_copy(update=flags)
    authenticator = WebSocketAuthenticator(settings, host, app.env.home)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    shutdown_monitor = ShutdownMonitor(app)
    async with (
        app.run_services(),
        accept_clients(
            app,
            shutdown_monitor,
            listener,
            process_request=authenticator.process_request,
            select_subprotocol=authenticator.select_subprotocol,
        ),
    ):
        display_host = f"[{host}]" if ":" in host else host
        print(f"listening on ws://{display_host}:{listener.getsockname()[1]}", file=sys.stderr)
        await shutdown_monitor.wait()


def _parse_endpoint(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
        if parts.port is not None:
            return str(ip_address(host or "")), parts.port
    except ValueError:
        pass
    raise SetupError(f"--listen {url}: expected ws://IP:PORT")
