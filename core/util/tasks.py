"""A group of background tasks in which one failure does not cancel the others."""

import asyncio
import gc
import importlib
import logging
import sys
from collections.abc import Coroutine
from typing import Any

import anyio

from claude_codex.core.errors import format_error_location

log = logging.getLogger(__name__)


class Tasks:
    """The creator of a group must close it, so that no task outlives its owner."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def spawn[T](self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine, name=getattr(coroutine, "__qualname__", None))
        self._running.add(task)
        task.add_done_callback(self._handle_task_done)
        return task

    def _handle_task_done(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("%s failed: %s", task.get_name(), format_error_location(error))

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def wait(self) -> None:
        """Wait until the group is empty, including tasks that are added meanwhile."""
        while self._running:
            await asyncio.wait(self._running)

    async def close(self) -> None:
        """Cancel every task, and wait for it to finish."""
        while self._running:
            self.cancel()
            await asyncio.wait(self._running)

    async def drain(self, timeout_seconds: float) -> None:
        """Wait up to `timeout_seconds` for the tasks to finish, then close the group."""
        with anyio.move_on_after(timeout_seconds):
            await self.wait()
        await self.close()


async def import_in_thread(module: str) -> None:
    """Import a slow module in a worker thread, so that a later ``import`` does not block."""
    is_new = module not in sys.modules
    await anyio.to_thread.run_sync(importlib.import_module, module)
    if is_new:
        gc.freeze()  # Otherwise every full collection would block the loop to traverse the module.
