"""Checks the socket, the daemon that listens on it and the state directory."""

import os
from collections.abc import Iterator

from claude_codex.core.api import App, Daemon, Finding, SetupError

RESPONSE_TIMEOUT_SECONDS = 5


def check_socket_and_state(app: App) -> Iterator[Finding]:
    try:
        daemon = Daemon(app.env.variables)
        daemon.check_socket_path()
        yield Finding("ok", "socket", str(daemon.path))
        yield _check_daemon(daemon)
    except (OSError, SetupError) as error:
        remedy = "CLAUDE_CODEX_SOCKET_PATH takes a short absolute path in a directory of your own."
        yield Finding("fail", "socket", str(error), remedy)
    home = app.env.home
    if home.exists() and (home.stat().st_mode & 0o077 or home.stat().st_uid != os.geteuid()):
        remedy = f"Make sure that you own it, and run `chmod 700 {home}`."
        yield Finding("fail", "state", f"other users can access {home}", remedy)
    else:
        yield Finding("ok", "state", str(home))


def _check_daemon(daemon: Daemon) -> Finding:
    restart = "Run `codex app-server daemon restart"
    if (record := daemon.read_record()) is None:
        if daemon.is_listening():
            remedy = "Unset CLAUDE_CODEX_SOCKET_PATH, or set it to a path that nothing else uses."
            return Finding("fail", "daemon", "another server owns the socket", remedy)
        return Finding("ok", "daemon", "not running; the App or the TUI starts it")
    if record.is_outdated:
        detail = f"pid {record.pid} runs the code from before the last install"
        return Finding("fail", "daemon", detail, f"{restart}`, which lets its turns finish.")
    try:
        daemon.send_request(timeout=RESPONSE_TIMEOUT_SECONDS)
    except SetupError:
        detail = f"pid {record.pid} does not answer"
        return Finding("fail", "daemon", detail, f"{restart} --timeout 5`.")
    return Finding("ok", "daemon", f"pid {record.pid} answers")
