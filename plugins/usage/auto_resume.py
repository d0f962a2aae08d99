"""Resumes threads that a usage limit stopped, once the limit resets."""

import asyncio
import time

import anyio

from claude_codex.core.api import App, Message, Thread, TurnKind
from claude_codex.plugins.usage import limits

"""A turn of this kind also reactivates the thread's goal."""
RESUME_PROMPT = (
    "A usage limit stopped your last turn, and it has now reset. "
    "Go on with the user's last request from where you were."
)
POLL_INTERVAL_SECONDS = 30  # Timers pause during system sleep, so poll the wall clock.
RETRY_DELAY_SECONDS = 60  # For a limit that still applies after its reported reset time.


class ResumeScheduler:
    def __init__(self, app: App) -> None:
        self._app = app
        self._timers: dict[str, asyncio.Task[None]] = {}
        app.keep_alive_checks.append(lambda: bool(self._timers))

    async def schedule_resume(self, thread: Thread) -> None:
        turn, resume_at = thread.turn, (await limits.load_limits(self._app)).get("resetsAt")
        if (
            not turn
            or not resume_at
            or thread.ephemeral
            or turn.output_schema
            or not turn.steerable
        ):
            return
        if resume_at <= time.time():
            resume_at = int(time.time()) + RETRY_DELAY_SECONDS
        query = "INSERT OR REPLACE INTO usage_waits VALUES (?, ?, ?)"
        await self._app.db.execute(query, thread.id, turn.id, resume_at)
        self._start_timer(thread.id, turn.id, resume_at)
        turn.notice(
            "This thread resumes automatically when the limit resets, "
            f"{limits.format_local_time(resume_at)}, "
            "unless you send another message first."
        )

    async def restore_timers(self) -> None:
        for row in await self._app.db.rows("SELECT thread_id, turn_id, until FROM usage_waits"):
            self._start_timer(*row)

    async def cancel_resume(self, thread: Thread) -> None:
        if timer := self._timers.pop(thread.id, None):
            timer.cancel()
            await self._app.db.execute("DELETE FROM usage_waits WHERE thread_id = ?", thread.id)

    def _start_timer(self, thread_id: str, turn_id: str, resume_at: int) -> None:
        if previous_timer := self._timers.get(thread_id):
            previous_timer.cancel()
        self._timers[thread_id] = self._app.tasks.spawn(
            self._resume_after_reset(thread_id, turn_id, resume_at)
        )

    async def _resume_after_reset(self, thread_id: str, turn_id: str, resume_at: int) -> None:
        app = self._app
        while (remaining_seconds := resume_at - time.time()) > 0:  # noqa: ASYNC110
            await anyio.sleep(min(remaining_seconds, POLL_INTERVAL_SECONDS))
        del self._timers[thread_id]
        if app.draining:  # A draining server rejects turns; keep the row for the next one.
            return
        # Only one of the servers that share the database deletes the row. A reverted turn is not
        # resumed.
        key = thread_id, turn_id
        is_claimed = await app.db.execute(
            "DELETE FROM usage_waits WHERE thread_id = ? AND turn_id = ?", *key
        )
        if (
            is_claimed
            and (thread := await app.threads.find(thread_id))
            and not thread.archived
            and await app.history.list_turn_records(thread, turn_id=turn_id)
        ):
            app.threads.load(thread)
            await app.turns.submit(
                thread, Message(context=[RESUME_PROMPT]), kind=TurnKind.LIMIT_RESET
            )
