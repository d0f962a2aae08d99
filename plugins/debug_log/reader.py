"""Prints the end of a log, and follows it across rotations."""

import os
from collections import deque
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import anyio

from claude_codex.core.api import SetupError, loads

POLL_SECONDS = 0.1


async def print_log(path: Path, line_count: int, follow: bool, raw: bool) -> None:
    file = _open_if_exists(path)
    if file is None and not follow:
        raise SetupError(f"nothing has been logged at {path} yet")
    for line in deque(file or (), line_count):
        _print_line(line, raw)
    while follow:
        await anyio.sleep(POLL_SECONDS)
        replaced = file is None or _was_replaced(file, path)
        for line in file or ():
            _print_line(line, raw)
        if replaced:
            if file:
                file.close()
            file = _open_if_exists(path)


def _open_if_exists(path: Path) -> BinaryIO | None:
    with suppress(FileNotFoundError):
        return path.open("rb")
    return None


def _was_replaced(file: BinaryIO, path: Path) -> bool:
    """Return whether `path` was rotated, or truncated as the App does to the daemon's output."""
    with suppress(FileNotFoundError):
        status = path.stat()
        return not os.path.samestat(status, os.fstat(file.fileno())) or status.st_size < file.tell()
    return True


def _print_line(line: bytes, raw: bool) -> None:
    text = line.decode(errors="replace").rstrip("\n")
    if not raw:
        # The line is not a JSON event.
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            fields = loads(line)
            timestamp = datetime.fromtimestamp(fields.pop("ts")).isoformat(" ", "milliseconds")
            prefix = f"{timestamp} [{fields.pop('pid')}] {fields.pop('event')}"
            text = " ".join([prefix, *(f"{k}={v}" for k, v in fields.items() if v is not None)])
    print(text, flush=True)
