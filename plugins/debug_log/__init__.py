"""Writes a rotating log of server events, without prompts or secrets, and adds `logs`."""

import logging
import os
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from weakref import WeakKeyDictionary

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Command,
    Connection,
    Daemon,
    LogFile,
    Request,
    Thread,
    Turn,
    hookimpl,
    wire,
)

LOGGER = logging.getLogger("claude_codex")


class Settings(BaseSettings):
    debug_log: str = Field(
        "1",
        description=(
            "The log's path, or `0` for none. Default: `debug.jsonl` in the state directory."
        ),
    )
    debug_log_max_bytes: int = Field(
        50 << 20, ge=0, description="The size at which the log is rotated. 0: never."
    )
    debug_log_keep: int = Field(3, ge=1, le=100, description="How many rotated logs are kept.")


def _get_log_path(app: App) -> Path:
    return app.env.get_switch_path("CLAUDE_CODEX_DEBUG_LOG", "debug.jsonl")


class DebugLog(logging.Handler):
    """Writes the events from `_log_event` and the records of the server's loggers."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self._app, settings = app, app.env.of(Settings)
        limits = settings.debug_log_max_bytes, settings.debug_log_keep
        self.file = LogFile(app.clients, _get_log_path(app), *limits)
        self.request_start_times = WeakKeyDictionary[Request, float]()

    def emit(self, record: logging.LogRecord) -> None:
        # Omit the traceback: an exception message may quote a prompt.
        _log_event(self._app, record.levelname.lower(), message=record.getMessage())


def _log_event(app: App, event: str, **fields: object) -> None:
    """Log `event`. `fields` may hold names, ids, codes and times, but no user or model text."""
    line = {"ts": round(time.time(), 3), "pid": os.getpid(), "event": event, **fields}
    app.service(DebugLog).file.write(line)


@hookimpl(tryfirst=True)
def startup(app: App) -> None:
    LOGGER.setLevel(logging.INFO)
    LOGGER.addHandler(app.service(DebugLog))
    # Otherwise `lastResort` prints warnings only while a logger has no handler.
    if logging.lastResort:
        LOGGER.addHandler(logging.lastResort)
    _log_event(app, "server.started", plugins=[p.name for p in app.plugins.installed if p.module])


@hookimpl(trylast=True)
async def shutdown(app: App) -> None:
    _log_event(app, "server.stopped")
    LOGGER.removeHandler(log := app.service(DebugLog))
    await log.file.close()


@hookimpl
def client_connected(app: App, connection: Connection) -> None:
    client = connection.client
    _log_event(app, "client.connected", client=client["name"][:80], version=client["version"][:80])


@hookimpl
def client_disconnected(app: App, connection: Connection) -> None:
    _log_event(app, "client.left", client=connection.client["name"][:80])


@hookimpl(tryfirst=True)
def request_received(app: App, request: Request) -> None:
    app.service(DebugLog).request_start_times[request] = time.monotonic()


@hookimpl(trylast=True)
def result_ready(app: App, request: Request) -> None:
    seconds = time.monotonic() - app.service(DebugLog).request_start_times.pop(request)
    _log_event(app, "request", method=request.method, ms=round(seconds * 1000, 1))


@hookimpl
def thread_started(app: App, thread: Thread) -> None:
    _log_event(app, "thread.started", thread=thread.id, backend=thread.backend)


@hookimpl
def turn_started(app: App, turn: Turn) -> None:
    _log_event(app, "turn.started", thread=turn.thread.id, turn=turn.id, model=turn.options.model)


@hookimpl(trylast=True)
def item_completing(app: App, turn: Turn, item: wire.ThreadItem) -> None:
    _log_event(app, "item", turn=turn.id, type=item["type"], status=item.get("status"))


@hookimpl
def turn_completed(app: App, turn: Turn) -> None:
    error = turn.error.get("codexErrorInfo") if turn.error else None
    _log_event(app, "turn.completed", turn=turn.id, status=turn.status, error=error)


@hookimpl
def commands() -> list[Command]:
    return [Command("logs", "print the end of the debug log", _run_command, _add_arguments)]


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-f", "--follow", action="store_true", help="print new lines as they are added"
    )
    parser.add_argument("-n", "--lines", type=int, default=50, metavar="N", help="default: 50")
    parser.add_argument("--json", action="store_true", help="print the JSON lines as they are")
    parser.add_argument("--daemon", action="store_true", help="the daemon's own output instead")


async def _run_command(app: App, args: Namespace) -> int:
    from claude_codex.plugins.debug_log.reader import print_log

    path = Daemon(app.env.variables).log_path if args.daemon else _get_log_path(app)
    await print_log(path, max(0, args.lines), args.follow, args.json)
    return 0
