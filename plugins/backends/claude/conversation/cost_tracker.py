"""Reads the cost of a run while it is in progress, since a killed run sends no ``result``."""

import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from claude_codex.core.api import Json
from claude_codex.plugins.backends.claude.process.stream import ControlError

_TOTAL_COST = re.compile(r"cost:\s+\$(\d+(?:\.\d+)?)")


class CostTracker:
    """Uses ``get_session_cost``, whose figure is rounded and includes earlier processes' cost.

    ``get_usage`` has exact figures, but also queries the account's rate limits over the network.
    """

    def __init__(
        self,
        send_control: Callable[[str], Awaitable[Json]],
        spawn: Callable[[Coroutine[Any, Any, None]], object],
        report_cost: Callable[[float], Awaitable[None]],
    ) -> None:
        self._send_control, self._spawn, self._report_cost = send_control, spawn, report_cost
        self._settled_usd: float | None = None
        """The session's cost at the last result, or when the process started."""
        self._result_count = 0
        self._is_polling = False
        self._is_outdated = False

    def read_baseline(self, is_resumed: bool) -> None:
        """Call before the first message is sent."""
        if is_resumed:
            self.request_update()
        else:
            self._settled_usd = 0

    def request_update(self) -> None:
        """Call when a model call has ended and the run continues."""
        self._is_outdated = True
        if not self._is_polling:
            self._is_polling = True
            self._spawn(self._poll_cost())

    def observe_response_end(self, event: Json) -> None:
        """Read a ``message_delta`` event. The result directly follows the final response."""
        if event.get("delta", {}).get("stop_reason") != "end_turn":
            self.request_update()

    def settle_cost(self, result: Json) -> None:
        self._result_count += 1
        self._is_outdated = False
        total = result.get("total_cost_usd")
        self._settled_usd = total if isinstance(total, int | float) else None

    async def _poll_cost(self) -> None:
        try:
            while self._is_outdated:
                self._is_outdated, result_count = False, self._result_count
                total = await self._fetch_total()
                if total is None or result_count != self._result_count:
                    continue
                if self._settled_usd is None:
                    self._settled_usd = total
                elif total > self._settled_usd:
                    await self._report_cost(total - self._settled_usd)
        finally:
            self._is_polling = False

    async def _fetch_total(self) -> float | None:
        with suppress(ControlError):
            response = await self._send_control("get_session_cost")
            if match := _TOTAL_COST.search(response.get("text", "")):
                return float(match[1])
        return None
