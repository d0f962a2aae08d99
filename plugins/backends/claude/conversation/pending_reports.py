"""Predicts the follow-up run that a finished background task triggers."""

import asyncio
from dataclasses import dataclass, field

from claude_codex.plugins.backends.claude.context import SessionContext


@dataclass
class PendingReports:
    """Finished background tasks that have not yet been reported to the model."""

    context: SessionContext
    interrupted: bool = False
    """An interrupt followed the last report, so no follow-up run is expected."""
    _needs_follow_up: list[bool] = field(default_factory=list)
    _timer: asyncio.TimerHandle | None = None

    @property
    def needs_follow_up(self) -> bool:
        return any(self._needs_follow_up)

    @property
    def has_only_stopped_tasks(self) -> bool:
        return bool(self._needs_follow_up) and not self.needs_follow_up

    def add(self, needs_follow_up: bool) -> None:
        self._needs_follow_up.append(needs_follow_up)
        self.interrupted = False
        seconds = self.context.settings.session_settle_ms / 1000
        self._timer = self._timer or asyncio.get_running_loop().call_later(seconds, self.clear)

    def clear(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer, self._needs_follow_up = None, []
            self.context.app.sessions.release(self.context.thread)
