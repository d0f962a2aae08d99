"""Assigns the main agent's frames to turns.

Claude Code works in runs, each from an ``init`` frame to a ``result``. A run is not a turn: a steer
that arrives too late for one run gets another in the same turn, and when background work finishes,
Claude Code starts a follow-up run, which gets a turn of its own.

A turn is stopped by asyncio cancellation. The interrupt awaits inside ``except CancelledError``,
where an enclosing anyio scope would cancel it again.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import anyio

from claude_codex.core.api import Json, Message, RpcError, Turn, TurnFailed, TurnKind, wire
from claude_codex.plugins.backends.claude import controls, errors
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.conversation.checkpoints import CheckpointTracker
from claude_codex.plugins.backends.claude.conversation.compaction_recovery import (
    take_missing_markers,
    track_compaction,
)
from claude_codex.plugins.backends.claude.conversation.cost_tracker import CostTracker
from claude_codex.plugins.backends.claude.conversation.pending_reports import PendingReports
from claude_codex.plugins.backends.claude.conversation.run_state import (
    RunEvent,
    RunState,
    get_next_state,
)
from claude_codex.plugins.backends.claude.conversation.token_usage import TokenUsageTracker
from claude_codex.plugins.backends.claude.items.frame_types import get_frame_type
from claude_codex.plugins.backends.claude.items.notices import Notices
from claude_codex.plugins.backends.claude.process import input_frames
from claude_codex.plugins.backends.claude.process.stream import ControlError
from claude_codex.plugins.backends.claude.transcriber import Transcriber

INTERRUPT_TIMEOUT_SECONDS = 5
INTERRUPT_RETRY_INTERVAL_SECONDS = 0.5
FOLLOW_UP_TIMEOUT_SECONDS = 1
"""The longest wait for the follow-up run that finished background work triggers."""


@dataclass
class PendingMessage:
    """A message that Claude Code has not answered yet."""

    message: Message
    is_received: bool = False
    is_finished: bool = False
    """Its lifecycle ended during a run. The result omits a steer that a hook blocked."""
    failure: TurnFailed | None = None


class BackgroundWork(Protocol):
    """The tasks that run beside the main agent."""

    async def stop_turn_tasks(self, turn: Turn) -> None: ...

    def take_orphan_items(self) -> list[wire.ThreadItem]: ...


class RunTracker:
    def __init__(
        self,
        context: SessionContext,
        checkpoints: CheckpointTracker,
        reports: PendingReports,
        cost_tracker: CostTracker,
        background_work: BackgroundWork,
    ) -> None:
        self._context = context
        self._checkpoints = checkpoints
        self._reports = reports
        self._cost_tracker = cost_tracker
        self._background_work = background_work
        self._token_usage = TokenUsageTracker(context.app)
        self.transcriber: Transcriber | None = None
        """The transcriber of the latest turn, which may have ended."""
        self.is_signed_out = False
        self.context_ids: dict[str, str] = {}
        """The uuid of each message's context frame. An interrupt can drop that frame alone."""
        self._pending_messages: dict[str, PendingMessage] = {}
        self._pending_context_ids: set[str] = set()
        """Context frames that Claude Code has not finished processing. Each may get its own run."""
        self._state = RunState.IDLE
        self._notices = Notices()
        self._hold_count = 0
        self._deferred_items: list[wire.ThreadItem] = []
        self._exit_error: TurnFailed | None = None
        self._state_changed = asyncio.Event()
        self._interrupt_lock = asyncio.Lock()

    @property
    def turn(self) -> Turn | None:
        return self.transcriber.turn if self.transcriber else None

    @property
    def is_rejecting_run(self) -> bool:
        return self._state is RunState.REJECTING

    @property
    def _is_run_active(self) -> bool:
        return self._state is RunState.ACTIVE

    def _apply_event(self, event: RunEvent) -> None:
        self._state = get_next_state(self._state, event)

    def show_notice_if_running(self, text: str) -> None:
        """Show a notice only if a run is active."""
        if self._is_run_active and self.turn:
            self.turn.notice(text)

    # Keeping a turn open

    async def send_message(self, turn: Turn, message: Message) -> None:
        self._attach_turn(turn)
        frames = input_frames.build_user_frames(message)
        for frame in frames:
            self._context.process.write_frame(frame)
        self.context_ids[message.id] = frames[0]["uuid"]
        self._pending_context_ids.update(frame["uuid"] for frame in frames[:-1])
        pending = self._pending_messages[message.id] = PendingMessage(message)
        self._notify_waiters()
        await self._wait_or_interrupt(turn, lambda: message.id not in self._pending_messages)
        if pending.failure:
            raise pending.failure

    def hold_turn_open(self, turn: Turn, finished: asyncio.Event) -> None:
        """Keep `turn` open until `finished` is set and Claude's follow-up run has ended."""

        async def wait_for_work() -> None:
            self._hold_count += 1
            try:
                await finished.wait()
                await self.wait_for_follow_up_run()
                await self._wait_until(lambda: not self._is_run_active)
            except asyncio.CancelledError:
                await self._interrupt_and_drain(turn)
                raise
            finally:
                self._hold_count -= 1

        if turn.is_active:
            turn.tasks.spawn(wait_for_work())

    async def wait_for_follow_up_run(self) -> None:
        """If finished background work is about to trigger a follow-up run, wait until it starts."""
        await self._wait_until(
            lambda: not self._reports.needs_follow_up,
            FOLLOW_UP_TIMEOUT_SECONDS,
        )

    async def wait_for_rejected_run(self) -> None:
        """Wait until the run that a stopped background task triggers has been interrupted.

        Call this before sending a message: once one is queued behind that run, an interrupt would
        drop it.
        """
        reports = self._reports
        if self._is_idle():
            await self._wait_until(
                lambda: reports.interrupted or not reports.has_only_stopped_tasks,
                FOLLOW_UP_TIMEOUT_SECONDS,
            )
        await self._wait_until(lambda: not self.is_rejecting_run, INTERRUPT_TIMEOUT_SECONDS)

    async def _wait_or_interrupt(self, turn: Turn, is_done: Callable[[], bool]) -> None:
        try:
            await self._wait_until(is_done)
        except asyncio.CancelledError:
            await self._interrupt_and_drain(turn)
            raise
        if self._exit_error and not is_done():
            if self.transcriber:
                await self.transcriber.finalize_open_items()
            raise self._exit_error

    async def _interrupt_and_drain(self, turn: Turn) -> None:
        """Interrupt Claude and consume its last frames, which must not reach the next turn."""
        process = self._context.process
        try:
            async with self._interrupt_lock:
                with anyio.fail_after(INTERRUPT_TIMEOUT_SECONDS):
                    await self._background_work.stop_turn_tasks(turn)
                    while not self._is_idle() and not self._exit_error:
                        # Repeated: an interrupt misses a message that is still being parsed.
                        await controls.send_interrupt(process)
                        await self._wait_until(self._is_idle, INTERRUPT_RETRY_INTERVAL_SECONDS)
        except TimeoutError, ControlError:
            await process.kill()

    def _is_idle(self) -> bool:
        return (
            self._state is not RunState.ACTIVE
            and not self._pending_messages
            and not self._pending_context_ids
        )

    async def _wait_until(self, is_done: Callable[[], bool], timeout: float | None = None) -> None:
        with anyio.move_on_after(timeout):
            while not is_done() and not self._exit_error:
                await self._state_changed.wait()

    def _notify_waiters(self) -> None:
        self._state_changed.set()
        self._state_changed.clear()

    def _attach_turn(self, turn: Turn) -> None:
        if self.turn is None:
            self._deferred_items += self._background_work.take_orphan_items()
            self._deferred_items += take_missing_markers(
                turn.thread, self._checkpoints.compacted_at
            )
            self._cost_tracker.read_baseline(is_resumed=self._checkpoints.has_context)
        if turn is not self.turn:
            self.transcriber = self._context.create_transcriber(turn)

    # Items between turns

    async def post_item(self, item: wire.ThreadItem) -> None:
        """Add `item` to the running turn, else the pending follow-up turn, else the last one."""
        self._deferred_items.append(item)
        if self._context.thread.turn is self.turn or not self._reports.needs_follow_up:
            await self._post_deferred_items()

    async def _post_deferred_items(self) -> None:
        while self._deferred_items and self.turn:
            await self.turn.complete_item(self._deferred_items.pop(0))

    async def handle_process_exit(self, failure: TurnFailed) -> None:
        """Fail every waiting turn with `failure`."""
        await self._post_deferred_items()
        if self._hold_count and self.turn:
            self.turn.stop(failure)
        self._exit_error = failure
        self._notify_waiters()

    # Frames

    async def handle_frame(self, frame: Json) -> None:
        kind = frame["type"]
        if kind == "stream_event":
            if frame["event"]["type"] == "message_delta":
                self._cost_tracker.observe_response_end(frame["event"])
        elif (kind := get_frame_type(frame)) == "init" and self.turn is None:
            # On resuming, Claude Code records the work that was interrupted.
            self._apply_event(RunEvent.INIT_WITHOUT_TURN)
        elif kind == "init" or (
            kind == "status" and self._state is RunState.RESUMING and frame["status"]
        ):
            await self._begin_run()
        elif kind == "result" and self.turn is None:
            self._apply_event(RunEvent.RESULT_WITHOUT_TURN)
        else:
            self._notices.collect_frame(frame)
        if (transcriber := self.transcriber) is None:
            return
        turn = transcriber.turn
        try:
            self._token_usage.handle_frame(turn, frame)
            if turn.status == "inProgress" and not self._is_idle():
                self._checkpoints.handle_frame(turn, frame)
                if kind != "stream_event":
                    track_compaction(turn, frame)
                await transcriber.handle_frame(frame)
        finally:  # A frame that fails to convert must not leave its turn open.
            if kind != "stream_event":
                await self._update_run_state(transcriber, kind, frame)
                self._notices.show_pending(turn, self._is_run_active)
                self._notify_waiters()

    async def _update_run_state(
        self, transcriber: Transcriber, kind: str | None, frame: Json
    ) -> None:
        turn, reports = transcriber.turn, self._reports
        if kind == "command_lifecycle" and (
            pending := self._pending_messages.get(frame["command_uuid"])
        ):
            await self._update_pending_message(transcriber, pending, frame["state"])
        elif kind == "command_lifecycle" and frame["state"] not in ("queued", "started"):
            self._pending_context_ids.discard(frame["command_uuid"])
        elif kind == "result":
            self._cost_tracker.settle_cost(frame)
            self._end_run(turn, frame)
        elif kind == "api_retry" and self._is_run_active:
            errors.show_retry(turn, frame)
            if failure := errors.get_retry_error(frame):
                self.is_signed_out = True
                turn.stop(failure)
        elif kind in errors.FALLBACK_SUBTYPES:
            errors.show_fallback(turn, frame)
        elif frame.get("status") == "requesting" or frame.get("state") == "idle":
            reports.clear()  # The reports are being sent to the model, or never will be.
            await self._post_deferred_items()

    async def _update_pending_message(
        self, transcriber: Transcriber, pending: PendingMessage, state: str
    ) -> None:
        if state == "started":  # App rule: steer-bubble
            pending.is_received = True
            self._apply_event(RunEvent.MESSAGE_STARTED)
            await transcriber.complete_text_item()
            await transcriber.turn.show_message(pending.message)
        elif state != "queued" and not (pending.is_received and self._is_run_active):
            del self._pending_messages[pending.message.id]
            if not pending.is_received:
                pending.failure = TurnFailed("Claude Code dropped the message. Send it again.")
        elif state != "queued":
            pending.is_finished = True

    def _end_run(self, turn: Turn, result: Json) -> None:
        was_active = self._is_run_active
        self._apply_event(RunEvent.RESULT)
        # A result that names no message answers those that were started in its run.
        ids = result.get("user_message_uuids") or [
            id for id, pending in self._pending_messages.items() if pending.is_received
        ]
        ids = [*ids, *(id for id, pending in self._pending_messages.items() if pending.is_finished)]
        answered = [self._pending_messages.pop(id) for id in ids if id in self._pending_messages]
        if not was_active and not answered:
            return
        if errors.is_aborted(result):
            self._reports.interrupted = True
            turn.stop()
        elif failure := errors.get_result_error(result, turn.stash[errors.SubagentFailures]):
            self.is_signed_out |= errors.is_signed_out(result)
            for pending in answered:
                pending.failure = failure
            if not answered and not self._pending_messages:
                turn.stop(failure)
        elif (
            answered
            and not self._pending_messages
            and (failure := self._notices.take_failure(turn, result))
        ):
            answered[-1].failure = failure

    async def _begin_run(self) -> None:
        has_pending_input = self._pending_messages or self._pending_context_ids
        if not has_pending_input and (
            self._reports.has_only_stopped_tasks or not await self._acquire_turn_for_run()
        ):
            self._apply_event(RunEvent.RUN_REJECTED)
            self._context.spawn_task(self._reject_run())
        else:
            self._apply_event(RunEvent.RUN_ACCEPTED)
            await self._post_deferred_items()
        self._reports.clear()

    async def _reject_run(self) -> None:
        if self._pending_messages:  # A message was just sent, and an interrupt would drop it.
            self._apply_event(RunEvent.RUN_ACCEPTED)
        else:
            await controls.try_request(controls.send_interrupt(self._context.process))

    async def _acquire_turn_for_run(self) -> bool:
        """Find or start a turn for a run that Claude Code started. False if that is impossible."""
        app, thread = self._context.app, self._context.thread
        while turn := thread.turn:
            if self._pending_messages or (self._hold_count and not turn.stopping):
                return True
            # The turn is still being saved, or its message has not been sent yet.
            # Tasks, not a task group: anyio has no wait for the first of several events.
            waits = [
                asyncio.create_task(event.wait()) for event in (turn.done, self._state_changed)
            ]
            try:
                await asyncio.wait(waits, return_when="FIRST_COMPLETED")
            finally:
                for wait in waits:
                    wait.cancel()
        self._apply_event(RunEvent.RUN_ACCEPTED)  # The new turn ends once the run is not active.
        with suppress(RpcError):  # The thread or the server is closing.
            turn = await app.turns.start(
                thread, work=self._run_follow_up_turn, kind=TurnKind.BACKGROUND
            )
            self._attach_turn(turn)
        return turn is not None and not turn.stopping

    async def _run_follow_up_turn(self, turn: Turn) -> None:
        self._context.app.sessions.adopt_turn(turn)
        await self._wait_or_interrupt(turn, lambda: not self._is_run_active)
