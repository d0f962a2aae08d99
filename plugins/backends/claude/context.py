"""The state that the parts of one session share."""

import asyncio
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from claude_codex.core.api import App, Json, SessionSpec, Tasks, Thread, Turn
from claude_codex.plugins.backends.claude.process.stream import ClaudeProcess
from claude_codex.plugins.backends.claude.settings import Settings, is_thinking_shown
from claude_codex.plugins.backends.claude.transcriber import Transcriber


class SessionContext:
    """Only the session assigns these attributes. It refers to none of the session's parts."""

    process: ClaudeProcess
    """Unset until the process has been spawned."""

    def __init__(self, app: App, thread: Thread, spec: SessionSpec) -> None:
        self.app = app
        self.thread = thread
        self.spec = spec
        """Replaced when the session is updated, so read it at each use."""
        self.settings = app.env.of(Settings)
        self.config_directory: Path | None = None
        """The process's private config files, removed when the session closes."""
        self.initialize_response: Json = {}
        """The response to ``initialize``: models, commands, account and more."""
        self._tasks = Tasks()

    @property
    def is_stopping(self) -> bool:
        """Whether the thread's turn has been stopped but has not ended yet."""
        return self.thread.turn is not None and self.thread.turn.stopping

    def create_transcriber(self, turn: Turn) -> Transcriber:
        return Transcriber(turn, is_thinking_shown(self.app, self.spec), self.spec.tools)

    def spawn_task[T](self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run `coroutine` in a task that is cancelled when the session closes."""
        return self._tasks.spawn(coroutine)

    async def cancel_tasks(self) -> None:
        await self._tasks.close()
