"""The turn lifecycle: start, steer, interrupt and completion."""

import asyncio
import logging
import sqlite3
from functools import partial
from typing import TYPE_CHECKING

from claude_codex.core import hookspecs
from claude_codex.core.errors import RpcError, SetupError, TurnFailed, format_error_location
from claude_codex.core.rpc.request import Request
from claude_codex.core.sessions.capabilities import adapt_message_to_backend
from claude_codex.core.threads.thread import Options, Thread
from claude_codex.core.threads.thread_key import IMPORTED_ONLY_KEY
from claude_codex.core.turns.items import copy_item, mark_item_unfinished
from claude_codex.core.turns.message import Message
from claude_codex.core.turns.turn import Turn, TurnKind, Work, create_save_error
from claude_codex.core.util.tasks import Tasks

if TYPE_CHECKING:
    from claude_codex.core.app import App

log = logging.getLogger(__name__)

PREVIEW_CHARS = 200
TURN_ACTIVE_MESSAGE = "that command cannot run during a turn: wait for it to end"


class _StartLock(asyncio.Lock):
    """Held while a thread is synchronized for a new turn. A message then waits, and steers it."""


async def _await_write_or_refuse(write: asyncio.Future[None]) -> None:
    """Raise `RpcError` if `write` fails, so that an unstored message is not acknowledged."""
    try:
        await write
    except (OSError, sqlite3.Error) as error:
        raise RpcError(str(create_save_error(error))) from error


class TurnService:
    def __init__(self, app: App) -> None:
        self._app = app
        self._runners = Tasks()

    async def submit(
        self,
        thread: Thread,
        message: Message,
        request: Request | None = None,
        kind: str = TurnKind.USER,
    ) -> Turn:
        """Steer the running turn with `message`, or start a new turn."""
        work = await self._app.hooks.first(hookspecs.turn_work, thread=thread, message=message)
        start_lock = thread.stash[_StartLock]
        while (turn := thread.turn) or start_lock.locked():
            if turn is None:
                async with start_lock:
                    continue
            if turn.is_active:
                if work:
                    raise RpcError(TURN_ACTIVE_MESSAGE)
                await self.steer(turn, message)
                return turn
            await turn.done.wait()
        return await self.start(thread, message, work=work, kind=kind, request=request)

    async def start(
        self,
        thread: Thread,
        message: Message | None = None,
        *,
        work: Work | None = None,
        kind: str = TurnKind.USER,
        options: Options | None = None,
        steerable: bool = True,
        root_id: str | None = None,
        request: Request | None = None,
    ) -> Turn:
        """Start a turn on an idle, loaded thread, and return once it and its message are stored.

        `work` defaults to `send_to_agent` with `message`. With `request`, the turn is announced
        after that request's response; otherwise before this returns.
        """
        app = self._app
        async with thread.stash[_StartLock]:
            # A subagent's turns belong to its parent's session.
            is_stale = not thread.parent_id and await app.threads.peers.synchronize(thread)
            if is_stale and kind == TurnKind.BACKGROUND:
                raise RpcError("another claude-codex server has continued this thread")
        await app.hooks.fire(hookspecs.turn_starting, thread=thread)
        app.refuse_if_draining()
        app.threads.get_loaded(thread.id)
        if thread.turn:
            raise RpcError("thread already has an active or pending turn")
        thread.flush()
        turn = thread.turn = Turn(app, thread, kind, options or thread.options)
        params = message.params if message else {}
        turn.root_id = root_id or (params.get("rootTurnId") or "").strip() or turn.id
        turn.output_schema, turn.steerable = params.get("outputSchema"), steerable
        thread.last_turn_id = turn.id
        thread.updated_at = thread.recency_at = turn.started_at
        if message:
            turn.store_message(message)
            if work is None:
                app.screening.mark_unscreened(thread, message)
            thread.preview = thread.preview or message.text.strip()[:PREVIEW_CHARS]
            work = work or partial(self.send_to_agent, message=message)
        if work is None:
            raise ValueError("a turn needs a message or work")
        self._spawn_work(turn, work)
        stored = turn.save()
        self._runners.spawn(self._run_turn(turn, stored, request))
        await _await_write_or_refuse(asyncio.shield(stored))
        if request is None:
            await turn.announced.wait()
        return turn

    async def steer(self, turn: Turn, message: Message) -> None:
        """Add `message` to a running turn, which stays open until the agent has answered it."""
        if not turn.is_active:
            raise RpcError("no active turn to steer")
        if message.is_blank:  # The agent would refuse it, and that would fail the whole turn.
            raise RpcError("input must not be empty")
        if not turn.steerable:
            text = f"cannot steer a {turn.kind} turn"
            is_known_kind = turn.kind in (TurnKind.REVIEW, TurnKind.COMPACT)
            info = {"activeTurnNotSteerable": {"turnKind": turn.kind}} if is_known_kind else "other"
            data = {"message": text, "codexErrorInfo": info, "additionalDetails": None}
            raise RpcError(text, data=data | {"misalignment": None})
        turn.store_message(message)
        self._app.screening.mark_unscreened(turn.thread, message)
        self._spawn_work(turn, partial(self.send_to_agent, message=message))
        await _await_write_or_refuse(turn.save())

    async def send_to_agent(self, turn: Turn, message: Message) -> None:
        """Send `message` to the thread's agent, and return once the agent has answered."""
        turn.sent_to_agent = True
        async with turn.send_lock:
            session = await self._app.sessions.acquire(turn)
            IMPORTED_ONLY_KEY.pop(turn.thread)
            await self._app.hooks.fire(
                hookspecs.turn_input, turn=turn, message=message, session=session
            )
            if turn.thread.internal:
                await self._app.screening.redact_quotations(message)
            adapt_message_to_backend(self._app.backends.get(turn.thread.backend), turn, message)
            if not session.steerable:
                await turn.show_message(message)
                return await session.send(turn, message)
        return await session.send(turn, message)

    async def update_turn_options(self, turn: Turn, options: Options) -> None:
        """Change a running turn's options, to the extent that its session needs no restart."""
        turn.options = options
        await self._app.sessions.apply_turn_options(turn)

    async def interrupt(self, turn: Turn) -> None:
        """Stop a turn and wait until it has ended."""
        turn.stop()
        await turn.done.wait()

    async def close(self) -> None:
        for thread in self._app.threads.loaded.values():
            if thread.turn:
                thread.turn.stop()
        await self._runners.wait()

    def _spawn_work(self, turn: Turn, work: Work) -> None:
        async def run_work() -> None:
            await turn.announced.wait()
            try:
                await work(turn)
            except TurnFailed as failure:
                turn.stop(failure)
            except (RpcError, SetupError) as refusal:
                turn.stop(TurnFailed(str(refusal)))
            except Exception as error:
                log.error("a turn failed: %s", format_error_location(error))
                cause = (
                    str(error)
                    if isinstance(error, OSError | sqlite3.Error)
                    else format_error_location(error)
                )
                turn.stop(TurnFailed(f"claude-codex failed: {cause}", "internalServerError"))

        turn.tasks.spawn(run_work())

    async def _run_turn(
        self, turn: Turn, stored: asyncio.Future[None], request: Request | None
    ) -> None:
        app, thread = self._app, turn.thread
        await asyncio.wait([stored])
        if stored.exception():  # The request is refused, so discard the turn.
            await turn.tasks.close()
            thread.turn, thread.last_turn_id = None, turn.previous_id
            turn.done.set()
            return
        if request:
            await request.answered.wait()
        app.threads.publish_status(thread)
        thread.notify("turn/started", turn=turn.to_header())
        for message in turn.messages[:1]:
            await turn.show_message(message)
        await app.hooks.fire(hookspecs.turn_started, turn=turn)
        turn.announced.set()
        await turn.tasks.wait()
        try:
            await self._finish_turn(turn)
        except Exception as error:
            log.error("a turn could not be finalized: %s", format_error_location(error))
            failure = TurnFailed(
                f"claude-codex failed: {format_error_location(error)}", "internalServerError"
            )
            turn.status, turn.error = "failed", turn.error or failure.error
            turn.completed_at = turn.read_clock_ms()
        finally:
            self._announce_completion(turn)
        await app.hooks.fire(hookspecs.turn_completed, turn=turn)
        if not thread.turn and not app.draining and thread.id in app.threads.loaded:
            await app.hooks.first(hookspecs.next_turn, thread=thread, previous=turn)

    async def _finish_turn(self, turn: Turn) -> None:
        app, thread = self._app, turn.thread
        turn.status = "failed" if turn.error else "interrupted" if turn.stopping else "completed"
        for item in turn.open_items:
            is_final_answer = item["type"] == "agentMessage" and turn.status == "completed"
            await turn.complete_item(
                copy_item(item, phase="final_answer")
                if is_final_answer
                else mark_item_unfinished(item)
            )
        for message in turn.messages:
            await turn.show_message(message)
        app.screening.finish_turn(turn)
        await app.hooks.fire(hookspecs.turn_completing, turn=turn)
        turn.completed_at = thread.updated_at = turn.read_clock_ms()
        try:
            if not (turn.sent_to_agent and turn.steerable):
                await app.history.preserve_interrupted_state(turn)
            await turn.save()
        except (OSError, sqlite3.Error) as error:  # Clients wait for `turn/completed` regardless.
            turn.status, turn.error = "failed", turn.error or create_save_error(error).error

    def _announce_completion(self, turn: Turn) -> None:
        app, thread = self._app, turn.thread
        thread.turn, thread.last_turn = None, turn
        app.threads.publish_status(thread)
        if turn.error:
            turn.notify("error", error=turn.error, willRetry=False)
        header = turn.to_header()
        if turn.status == "completed" and (answer := turn.last_agent_message):
            header["items"], header["itemsView"] = [answer], "summary"
        thread.notify("turn/completed", turn=header)
        turn.done.set()
        app.sessions.release(thread)
        app.threads.schedule_unload(thread)
        app.threads.refresh_git_info(thread)
