"""``codex app-server``: the command that Codex clients run.

Imports dominate startup time, so they are deferred until the arguments are validated and the socket
is bound. Early clients then wait in the listen backlog instead of failing.
"""

import argparse
import gc
import json
import os
import sys
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from claude_codex.core.errors import SetupError
from claude_codex.core.installation import get_reported_version
from claude_codex.core.transport import address
from claude_codex.core.transport.daemon import Daemon, SocketLease

if TYPE_CHECKING:
    from claude_codex.core.app import App

TOKEN_VARIABLE = "CLAUDE_CODEX_WS_TOKEN"
# Codex flags that have no effect here, mapped to whether each takes a value.
IGNORED_FLAGS = {
    "--analytics-default-enabled": False,
    "--strict-config": False,
    "--code-mode-host": True,
    "--startup-sign-out": False,
    "--startup-client-info": True,
}
# Flags of the Codex TUI. Codex accepts them before `app-server` and ignores them there.
IGNORED_TUI_FLAGS = {
    **dict.fromkeys(["-m", "--model", "-s", "--sandbox", "-C", "--cd"], True),
    **dict.fromkeys(["-a", "--ask-for-approval", "--add-dir", "--local-provider"], True),
    **dict.fromkeys(["--oss", "--search", "--no-alt-screen", "--no-daemon"], False),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message} (see `codex app-server --help`)")


def run_app_server(argv: Sequence[str]) -> int:
    """Run the command and return its exit code. `argv` is everything after ``codex``."""
    args = parse_arguments(argv)
    gc.disable()  # Imports create no cyclic garbage, so collections would only slow startup.
    if args.command == "proxy":
        from claude_codex.core.transport import proxy

        return proxy.main(args.sock)
    if args.command == "daemon":
        from claude_codex.core.cli import daemon_commands

        print(json.dumps(daemon_commands.run_daemon_command(args), separators=(",", ":")))
    elif args.print_startup_config:
        version = get_reported_version(os.environ)
        print(json.dumps({"appServerVersion": version, "configRequirements": _read_requirements()}))
    elif args.listen == "stdio://":
        _serve_stdio(args)
    elif args.listen.startswith("unix://"):
        _serve_unix(args)
    elif args.listen.startswith("ws://"):
        _serve_tcp(args)
    elif args.listen != "off":
        raise SetupError(
            f"--listen {args.listen}: use stdio://, unix://[PATH], ws://IP:PORT or off"
        )
    return 0


def _read_requirements() -> dict[str, Any]:
    if not os.path.exists("/etc/codex"):  # The common case avoids the server's imports.
        return {"requirements": None}
    import asyncio

    from claude_codex.core.app import App

    return asyncio.run(App(os.environ).config.describe_requirements())


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Parse `argv` with one flat parser: Codex accepts flags before and after subcommands."""
    parser = _Parser(
        prog="codex app-server",
        usage="%(prog)s [OPTIONS] [proxy | daemon version|start|stop|restart]",
        description="Serve Codex clients, and run their threads on Claude Code.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("words", nargs="*", help=argparse.SUPPRESS)
    override: dict[str, Any] = {"action": "append", "dest": "overrides", "default": []}
    add("-c", "--config", **override, metavar="KEY=VALUE", help="override a config.toml value")
    for flag, value in (("--enable", "true"), ("--disable", "false")):
        feature = f"features.{{}}={value}"
        add(flag, **override, type=feature.format, metavar="NAME", help=feature.format("NAME"))
    layer = "add the config layer $CODEX_HOME/NAME.config.toml"
    add("-p", "--profile", **override, type='profile="{}"'.format, metavar="NAME", help=layer)
    listen_help = "stdio:// (the default), unix://[PATH], ws://IP:PORT or off"
    add("--listen", default="stdio://", metavar="URL", help=listen_help)
    add("--stdio", action="store_const", dest="listen", const="stdio://", help="--listen stdio://")
    add("--print-startup-config", action="store_true", help="print the version as JSON and exit")
    add("--sock", metavar="PATH", help="proxy, daemon: the socket")
    add("--timeout", type=float, metavar="SECONDS", help="daemon stop: then interrupt the turns")
    _add_websocket_flags(parser)
    for flag, has_value in (IGNORED_FLAGS | IGNORED_TUI_FLAGS).items():
        add(flag, action="store" if has_value else "store_true", dest="_", help=argparse.SUPPRESS)

    args = parser.parse_intermixed_args(argv)
    match args.words:
        case ["app-server"]:
            args.command = None
        case ["app-server", "proxy"]:
            args.command = "proxy"
        case ["app-server", "daemon", "version" | "start" | "stop" | "restart" as action]:
            args.command, args.action = "daemon", action
        case ["app-server", "help", *_]:
            parser.parse_args(["--help"])
        case words:
            parser.error(f"unsupported command: {' '.join(words)}")
    return args


def _add_websocket_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("ws:// listeners").add_argument
    add("--ws-auth", choices=["none", "capability-token", "signed-bearer-token"])
    add("--ws-token-file", type=Path, metavar="PATH", help="a private file that holds the token")
    add("--ws-token-sha256", metavar="HEX", help="the token's digest")
    add("--ws-shared-secret-file", type=Path, metavar="PATH", help="the secret of signed tokens")
    add("--ws-issuer", metavar="ISSUER", help="the issuer that signed tokens must name")
    add("--ws-audience", metavar="AUDIENCE", help="the audience that signed tokens must name")
    add("--ws-max-clock-skew-seconds", type=int, metavar="SECONDS", help="default: 30")
    add("--ws-allowed-origins", metavar="LIST", help="web origins that may connect")


def _serve_stdio(args: argparse.Namespace) -> None:
    from claude_codex.core.transport.stdio import StandardStreams, serve_stdio

    streams = StandardStreams()
    _run_transport(args, lambda app: serve_stdio(app, streams))


def _serve_unix(args: argparse.Namespace) -> None:
    explicit_path = args.listen.removeprefix("unix://")
    Daemon(os.environ, explicit_path).retire_if_outdated()
    daemon = Daemon(os.environ, explicit_path)
    lease = daemon.acquire_socket()
    if not isinstance(lease, SocketLease):
        print(f"app-server already running at {daemon.path}", file=sys.stderr)
        return
    try:
        os.environ["SSH_AUTH_SOCK"] = address.link_ssh_agent(str(daemon.socket), os.environ)
        from claude_codex.core.transport.listeners import serve_unix

        _run_transport(args, lambda app: serve_unix(app, lease))
    finally:
        lease.release()


def _serve_tcp(args: argparse.Namespace) -> None:
    from claude_codex.core.transport.listeners import serve_tcp

    flags = {k: v for k, v in vars(args).items() if k.startswith("ws_") and v is not None}
    flags["ws_token"] = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    _run_transport(args, lambda app: serve_tcp(app, args.listen, flags))


def _run_transport(
    args: argparse.Namespace,
    transport: Callable[[App], Coroutine[Any, Any, None]],
) -> None:
    import asyncio

    from claude_codex.core.app import App
    from claude_codex.core.cli import tuning
    from claude_codex.core.transport.settings import TransportSettings

    async def run_server() -> None:
        app = App(os.environ, args.overrides)
        app.env.of(TransportSettings)
        tuning.tune_interpreter()
        await transport(app)

    os.environ.pop(TOKEN_VARIABLE, None)  # The agent's commands inherit the environment.
    asyncio.run(run_server())
