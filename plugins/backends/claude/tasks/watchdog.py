"""Fails a turn when a subagent or workflow that it waits for exceeds the inactivity timeout."""

import asyncio
from collections.abc import Callable

from claude_codex.core.api import Turn
from claude_codex.plugins.backends.claude import errors

TICK_COUNT = 100


class Watchdog:
    """Counts ticks instead of reading a clock, so a system suspend costs at most one tick."""

    def __init__(
        self, turn: Turn, timeout_seconds: float, is_waiting_on_user: Callable[[], bool]
    ) -> None:
        self._turn = turn
        self._timeout = timeout_seconds
        self._is_waiting_on_user = is_waiting_on_user
        self._inactive_tick_count = 0
        self._timer: asyncio.TimerHandle | None = None
        if self._timeout:
            self._schedule_tick()

    def reset(self) -> None:
        self._inactive_tick_count = 0

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _schedule_tick(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(
            self._timeout / TICK_COUNT, self._handle_tick
        )

    def _handle_tick(self) -> None:
        self._inactive_tick_count = (
            0 if self._is_waiting_on_user() else self._inactive_tick_count + 1
        )
        if self._inactive_tick_count < TICK_COUNT:
            self._schedule_tick()
        else:
            self._turn.stop(errors.create_subagent_timeout_error(self._timeout))
