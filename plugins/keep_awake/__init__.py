"""Keeps a Mac from going to sleep while a turn or background work runs."""

import asyncio
import logging
import os
from subprocess import DEVNULL

import anyio

from claude_codex.core.api import App, Finding, hookimpl

log = logging.getLogger(__name__)

CAFFEINATE = "/usr/bin/caffeinate"
MAX_FAILURES = 3
POLL_SECONDS = 1.0


class SleepInhibitor:
    def __init__(self, app: App) -> None:
        self._app = app
        self._task: asyncio.Task[None] | None = None
        self._failure_count = 0

    def ensure_running(self) -> None:
        if self._task is None or self._task.done():
            self._task = self._app.tasks.spawn(self._run_while_busy())

    async def _run_while_busy(self) -> None:
        while self._app.is_busy and self._failure_count < MAX_FAILURES:
            try:
                self._failure_count = 0 if await self._run_caffeinate() else self._failure_count + 1
            except OSError:
                self._failure_count += 1
            if self._failure_count == MAX_FAILURES:
                log.warning("%s keeps failing, so the computer may sleep", CAFFEINATE)

    async def _run_caffeinate(self) -> bool:
        """Run `caffeinate` until the server is idle. Return False if it exited early."""
        app = self._app
        argv = [CAFFEINATE, "-i", "-w", str(os.getpid())]
        child = await app.children.spawn(argv, {}, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
        while app.is_busy and child.returncode is None:
            with anyio.move_on_after(POLL_SECONDS):
                await child.wait()
        was_running = child.returncode is None
        await app.children.end(child)
        return was_running


@hookimpl
def turn_started(app: App) -> None:
    app.service(SleepInhibitor).ensure_running()


@hookimpl
def doctor_checks() -> list[Finding]:
    if os.access(CAFFEINATE, os.X_OK):
        return []
    remedy = "It works on macOS only: unset CLAUDE_CODEX_PREVENT_IDLE_SLEEP."
    return [Finding("warn", "idle sleep", f"{CAFFEINATE} is missing", remedy)]
