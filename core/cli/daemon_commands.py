"""``codex app-server daemon ...``, with output in Codex's format."""

import argparse
import os
import sys

from claude_codex.core.errors import SetupError
from claude_codex.core.installation import get_reported_version
from claude_codex.core.transport.address import get_control_socket_path
from claude_codex.core.transport.daemon import START_TIMEOUT_SECONDS, Daemon

PROBE_TIMEOUT = 2
LOCAL_DAEMON_VARIABLE = "CODEX_APP_SERVER_USE_LOCAL_DAEMON"


def run_daemon_command(args: argparse.Namespace) -> dict[str, object]:
    # App rule: daemon-version
    status = _perform_action(args)
    daemon = Daemon(os.environ, args.sock)
    report: dict[str, object] = {
        "status": status,
        "socketPath": str(daemon.path),
        "cliVersion": get_reported_version(os.environ),
    }
    if args.action != "stop":
        default_timeout = PROBE_TIMEOUT if args.action == "version" else START_TIMEOUT_SECONDS
        user_agent = daemon.send_request(timeout=args.timeout or default_timeout)["userAgent"]
        report["appServerVersion"] = user_agent.partition("/")[2].split()[0]
        if record := daemon.read_record():
            report |= {"backend": "pid", "pid": record.pid}
    return report


def _perform_action(args: argparse.Namespace) -> str:
    daemon = Daemon(os.environ, args.sock)
    if args.action == "version":
        _check_app_can_attach(daemon)
        return "running"
    if args.action == "start" and daemon.read_record():
        return "alreadyRunning"
    if args.action != "start":
        if sys.stderr.isatty() and daemon.read_record():
            print("Waiting for running turns to finish.", file=sys.stderr)
        stopped = daemon.stop(args.timeout)
        if args.action == "stop":
            return "stopped" if stopped else "notRunning"
    # A stopped daemon of version 0.1.0 had another socket.
    Daemon(os.environ, args.sock).start(*(f"--config={value}" for value in args.overrides))
    return "started" if args.action == "start" else "restarted"


def _check_app_can_attach(daemon: Daemon) -> None:
    """Given a version, such an App connects to Codex's socket, whichever server holds it."""
    control_path = get_control_socket_path(os.environ)
    if os.environ.get(LOCAL_DAEMON_VARIABLE) == "1" and str(daemon.path) != control_path:
        raise SetupError(
            f"{LOCAL_DAEMON_VARIABLE}=1 would connect the App to {control_path}, which is not "
            "this daemon's socket: unset it, or set CLAUDE_CODEX_SOCKET_PATH to that path"
        )
