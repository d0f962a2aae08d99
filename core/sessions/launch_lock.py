"""Serializes agent launches: concurrent starts can corrupt their shared config file."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from claude_codex.core.threads.thread import Thread


class LaunchLock:
    def __init__(self, enabled: bool, timeout: float) -> None:
        self._enabled = enabled
        self._timeout = timeout
        self._holder: asyncio.Event | None = None
        self._waiting: dict[asyncio.Event, Thread | None] = {}

    @asynccontextmanager
    async def acquire(self, thread: Thread | None) -> AsyncIterator[None]:
        """Hold the lock during the block. A thread with a pending prompt has priority."""
        if not self._enabled:
            yield
            return
        waiter = asyncio.Event()
        self._waiting[waiter] = thread
        self._admit_next()
        timer = None
        try:
            await waiter.wait()
            timer = asyncio.get_running_loop().call_later(
                self._timeout, self._release_waiter, waiter
            )
            yield
        finally:
            if timer:
                timer.cancel()
            self._release_waiter(waiter)

    def _release_waiter(self, waiter: asyncio.Event) -> None:
        self._waiting.pop(waiter, None)
        if self._holder is waiter:
            self._holder = None
            self._admit_next()

    def _admit_next(self) -> None:
        if self._holder is None and self._waiting:
            self._holder = min(self._waiting, key=self._get_priority)
            del self._waiting[self._holder]
            self._holder.set()

    def _get_priority(self, waiter: asyncio.Event) -> int:
        thread = self._waiting[waiter]
        return 2 if thread is None or thread.turn is None else int(thread.internal)
