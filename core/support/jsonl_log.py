"""A private, rotating JSON Lines log. A thread writes it, so a slow disk delays no turn."""

import asyncio
import os
import threading
from contextlib import suppress
from pathlib import Path
from queue import Full, Queue, ShutDown

import anyio

from claude_codex.core.rpc.clients import ClientRegistry
from claude_codex.core.util.jsonio import Json, dumps

MAX_QUEUED_LINES = 100_000
WRITE_DELAY_SECONDS = 0.05
"""An immediate write would compete for the GIL with the request that is being logged."""


class LogFile:
    """Rotates to ``path.1``, ``path.2``, ... at `max_bytes`; 0 disables rotation.

    Several servers may share one file. If a write fails, the line is dropped and clients are
    warned.
    """

    def __init__(
        self, clients: ClientRegistry, path: Path, max_bytes: int, backup_count: int
    ) -> None:
        self.path = path
        self._clients, self._max_bytes, self._backup_count = clients, max_bytes, backup_count
        self._loop = asyncio.get_running_loop()
        self._queue: Queue[Json] = Queue(MAX_QUEUED_LINES)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run_writer, name=path.name, daemon=True)
        self._thread.start()

    def write(self, line: Json) -> None:
        """Queue `line` without blocking. Thread-safe."""
        with suppress(Full, ShutDown):
            self._queue.put_nowait(line)

    async def close(self) -> None:
        self._closing.set()
        self._queue.shutdown()
        await anyio.to_thread.run_sync(self._thread.join)

    def _run_writer(self) -> None:
        was_idle = True
        while True:
            try:
                line = self._queue.get()
            except ShutDown:  # Raised once every queued line is written.
                return
            if was_idle:
                self._closing.wait(WRITE_DELAY_SECONDS)
            was_idle = self._queue.empty()
            try:
                self._append_line(dumps(line) + b"\n")
            except OSError as error:
                problem = f"{self.path} cannot be written: {error.strerror}"
                self._loop.call_soon_threadsafe(self._clients.warn, problem)

    def _append_line(self, data: bytes) -> None:
        """Reopen the file for each write, since another server may have rotated it."""
        with suppress(FileNotFoundError):
            if 0 < self._max_bytes < self.path.stat().st_size + len(data) and self.path.is_file():
                from logging.handlers import RotatingFileHandler  # Too slow to import at startup.

                RotatingFileHandler(
                    self.path, backupCount=self._backup_count, delay=True
                ).doRollover()
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(data)
