"""Starts the daemon if necessary, and replaces this process with the real Codex TUI."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from claude_codex.core.client_api import (
    PASSTHROUGH_VARIABLES,
    CodexArguments,
    Daemon,
    SetupError,
    Shim,
)
from claude_codex.plugins.tui.home import prepare_tui_home

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

# Codex rejects or ignores these next to `--remote`, with an error that does not name the option.
UNSUPPORTED_OPTIONS = {
    "--add-dir": "set sandbox_workspace_write.writable_roots in config.toml",
    "--worktree": "use /worktree in the TUI",
    "--cloud": "run the real Codex with CLAUDE_CODEX_ROUTE=codex",
    "--local-provider": "run the real Codex with CLAUDE_CODEX_ROUTE=codex",
    "--no-daemon": "omit it, or run the real Codex with CLAUDE_CODEX_ROUTE=codex",
    "--oss": "run the real Codex with CLAUDE_CODEX_ROUTE=codex",
    "--remote": "run `codex --remote` for another server",
}
# The notice compares the TUI with the version reported to the App, and offers Codex's own daemon.
HIDE_VERSION_NOTICE = "--config=tui.show_server_version_notice=false"


def main(argv: Sequence[str]) -> NoReturn:
    """open the real Codex TUI on Claude; takes Codex's arguments"""
    launch_tui(os.environ, argv)


def launch_tui(variables: Mapping[str, str], argv: Sequence[str]) -> NoReturn:
    real_codex = str(Shim(variables).require_real_codex())
    arguments = CodexArguments(argv)
    if arguments.has_option("--help", "--version", "-V"):
        os.execve(real_codex, [real_codex, *argv], {**variables, **PASSTHROUGH_VARIABLES})
    _validate_arguments(arguments)
    daemon = _ensure_daemon(variables)
    # The TUI inherits this connection. It stops the idle timeout while a startup prompt is open.
    with _connect(daemon) as connection:
        home = prepare_tui_home(Path(variables.get("CODEX_HOME") or Path.home() / ".codex"))
        codex_argv = build_codex_argv(arguments, daemon, os.getcwd())
        endpoint = f"--remote=unix://{daemon.link_into(home)}"
        os.set_inheritable(connection.socket.fileno(), True)
        os.execve(
            real_codex, [real_codex, endpoint, *codex_argv], {**variables, "CODEX_HOME": str(home)}
        )


def _validate_arguments(arguments: CodexArguments) -> None:
    if arguments.command in ("exec", "review", "login"):
        raise SetupError(f"`{arguments.command}` is not a TUI command: see `claude-codex --help`")
    if arguments.get_option_value("--remote") == "unix://":
        arguments.remove_options("--remote")
    for option, remedy in UNSUPPORTED_OPTIONS.items():
        if arguments.has_option(option):
            raise SetupError(f"the TUI on Claude does not support {option}: {remedy}")


def _ensure_daemon(variables: Mapping[str, str]) -> Daemon:
    Daemon(variables).retire_if_outdated()
    daemon = Daemon(variables)
    if not daemon.read_record():
        daemon.start()
    return daemon


def _connect(daemon: Daemon) -> ClientConnection:
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import unix_connect

    try:
        return unix_connect(str(daemon.socket), open_timeout=60, ping_interval=None)
    except (OSError, WebSocketException) as error:
        raise SetupError(f"the daemon does not answer: {error}. See {daemon.log_path}") from None


def build_codex_argv(arguments: CodexArguments, daemon: Daemon, cwd: str) -> list[str]:
    """Return the TUI's arguments, except ``--remote``."""
    if arguments.command in ("resume", "fork") and arguments.has_option("--last"):
        # The TUI skips a last thread that has no rollout file, and starts a new one instead.
        thread_id = _find_last_thread(arguments, daemon, cwd)
        arguments.remove_options("--last")
        arguments.insert_operand(thread_id)
    prefix = [HIDE_VERSION_NOTICE]
    if not arguments.command and not arguments.has_option("--cd"):
        prefix.append(f"--cd={cwd}")  # Older TUIs would use the daemon's directory.
    return [*prefix, *arguments.to_argv()]


def _find_last_thread(arguments: CodexArguments, daemon: Daemon, cwd: str) -> str:
    sources = ["cli", "vscode"]
    if arguments.has_option("--include-non-interactive"):
        sources += ["exec", "appServer"]
    directory = os.path.abspath(os.path.join(cwd, arguments.get_option_value("--cd") or "."))
    directories = sorted({directory, os.path.realpath(directory)})
    params = {
        "limit": 1,
        "sortKey": "updated_at",
        "sourceKinds": sources,
        "cwd": None if arguments.has_option("--all") else directories,
    }
    if threads := daemon.send_request("thread/list", params=params)["data"]:
        return str(threads[0]["id"])
    if arguments.has_option("--all"):
        raise SetupError("--last: there is no Claude thread yet")
    raise SetupError(f"--last: there is no Claude thread in {directory}. --all searches everywhere")
