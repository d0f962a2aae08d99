"""Finds the live Claude Code processes that have a session open."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from claude_codex.core.api import Json, loads


def iter_process_records(claude_home: Path, session_id: str) -> Iterator[Json]:
    """Yield the status record of each live process that has ``session_id`` open. It blocks."""
    import psutil

    for path in claude_home.glob("sessions/*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            record: Json = loads(path.read_bytes())
            if record["sessionId"] == session_id and psutil.pid_exists(record["pid"]):
                yield record
