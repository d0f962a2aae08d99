"""Which Claude Code conversation a thread continues.

The invariant: Claude's context holds exactly the accepted turns that the history shows. Every
session starts here, from a verified `resume_point`, and its transcript is verified after each run.

A checkpoint is ``{"session": <Claude's session id>, "at": <uuid of its last top-level message>}``.
After ``/clear`` there is no message, and ``at`` is null. It has ``todos`` too, if there are any.
"""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

import anyio

from claude_codex.core.api import (
    MANAGED_SESSION_SUFFIX,
    App,
    Json,
    SessionSpec,
    Tasks,
    Thread,
    Turn,
    TurnCheckpoint,
    TurnFailed,
    create_managed_session_id,
    format_error_location,
)
from claude_codex.plugins.backends.claude.conversation.resume_point import (
    ResumePoint,
    find_resume_point,
)
from claude_codex.plugins.backends.claude.conversation.retention import Retention
from claude_codex.plugins.backends.claude.conversation.transcript_index import TranscriptIndex
from claude_codex.plugins.backends.claude.conversation.transcripts import (
    TranscriptStore,
    contains_message,
    read_texts_after,
)
from claude_codex.plugins.backends.claude.items import todos
from claude_codex.plugins.backends.claude.prompt_hooks import has_prompt_hooks

log = logging.getLogger(__name__)

VERIFY_DELAY_SECONDS = 0.5
"""Keeps the verification after a run out of the latency of an immediate follow-up."""
_LOST_CONVERSATION_MESSAGES = (
    "No conversation found with session ID",
    "No message found with message.uuid",
)


class CheckpointTracker:
    """A thread's checkpoint advances only when Claude Code reports a message in the new session.

    A failed start therefore leaves the thread's conversation unchanged.
    """

    def __init__(
        self,
        app: App,
        thread: Thread,
        spec: SessionSpec,
        is_pooled: Callable[[], bool] = lambda: False,
    ) -> None:
        self._app, self._thread, self._spec = app, thread, spec
        self._is_pooled = is_pooled
        """Whether this tracker belongs to the session that the pool holds for the thread."""
        self._transcripts = TranscriptStore(app.threads.get_directory(thread), spec.claude_home)
        self._is_persistent = not spec.bare
        # An internal thread has other tools and another model, so a recap is cheaper than a resume.
        can_resume = not spec.bare and {"session", "at"} <= (thread.checkpoint or {}).keys()
        self._start_checkpoint = thread.checkpoint if can_resume else None
        self._is_branch = thread.branched
        self.received_ids: set[str] = set()
        self._cancelled_ids: set[str] = set()
        """A steer can be reported as cancelled although Claude Code had already consumed it."""
        self._source: Path | None = None
        """The transcript that this process started from."""
        self.has_context = can_resume
        """Whether Claude has the thread's conversation."""
        self.retained_turn_id: str | None = None
        """While not `has_context`: the last turn that Claude does have."""
        self.session_id = create_managed_session_id()
        self.compacted_at: str | None = None
        """The ISO timestamp of the latest compaction in the transcript that was resumed."""
        self.requires_restart = False
        """Set when the process or its transcript no longer matches the history."""
        self._kept_blocked_ids: list[str] = []
        """The frames of a blocked message, while they are the end of Claude's context."""
        self._unscreened: dict[str, tuple[Json | None, bool, bool]] = {}
        """For each started frame that a hook may still block: the state to restore if it does."""
        self._recent_replies: list[str] = []
        """Since the last completed turn. The process has them even if a full disk lost them."""
        self._turn: Turn | None = None
        self._run_message_ids: list[str] = []
        self._registered_id: str | None = None
        self._mirrored_id: str | None = None
        self._has_superseded_files = False
        self._index: TranscriptIndex | None = None
        self._verify_timer: asyncio.TimerHandle | None = None
        self._file_tasks = Tasks()
        self._file_lock = anyio.Lock()

    # Starting

    async def build_resume_flags(self) -> list[str]:
        if self._is_persistent and await anyio.to_thread.run_sync(has_prompt_hooks, self._spec):
            self._app.screening.enable(self._thread)
        new_session_flag = f"--session-id={self.session_id}"
        if self._start_checkpoint is None or self._start_checkpoint["at"] is None:
            return [new_session_flag]
        point = await self._find_resume_point(self._start_checkpoint)
        if point and point.index.leaf is point.node:
            self.compacted_at = point.index.compacted_at
        if point and point.is_in_place:
            self.session_id, self._index = self._start_checkpoint["session"], point.index
            self._source = point.index.path
            # It may be the user's own session.
            if not self.session_id.endswith(MANAGED_SESSION_SUFFIX):
                self._registered_id = self.session_id
            self.received_ids.update(point.index.nodes)
            await self._update_files(self._update_mirror, self.session_id)
            return [f"--resume={self.session_id}"]
        self._has_superseded_files = True
        if saved_todos := self._start_checkpoint.get("todos"):
            directory = self._transcripts.claude_home / "tasks" / self.session_id
            await self._update_files(self._transcripts.mark_own, self.session_id)
            await anyio.to_thread.run_sync(todos.restore_task_files, saved_todos, directory)
        if point is None:
            self.has_context = False
            return [new_session_flag]
        self._source = await anyio.to_thread.run_sync(self._prepare_prefix, point)
        self.has_context, self.retained_turn_id = not point.retained_turn_id, point.retained_turn_id
        end_offset = point.node.end_offset
        self.received_ids.update(
            id for id, n in point.index.nodes.items() if n.end_offset <= end_offset
        )
        resume_at_flag = f"--resume-session-at={point.node.uuid}"
        return [f"--resume={self._source}", resume_at_flag, "--fork-session", new_session_flag]

    async def _find_resume_point(self, start: Json) -> ResumePoint | None:
        app, owner = self._app, self._thread
        if owner.ephemeral:  # It has no history, but a side thread shares its source's.
            owner = await app.threads.find(owner.forked_from_id or "") or owner
        turns = await app.history.list_checkpoints(owner)
        position = next((i for i, turn in enumerate(turns) if turn.checkpoint == start), None)
        turns = [TurnCheckpoint("", start)] if position is None else turns[position:]
        return await anyio.to_thread.run_sync(
            find_resume_point, self._transcripts, turns, self._is_branch
        )

    def _prepare_prefix(self, point: ResumePoint) -> Path:
        if point.index.path == self._transcripts.get_prefix_path(point.node):
            return point.index.path
        return self._transcripts.write_prefix(point.index.path, point.node)

    def is_lost_conversation_error(self, failure: TurnFailed) -> bool:
        """Whether a start failed because Claude Code could not load the conversation."""
        error_text = f"{failure} {failure.error.get('additionalDetails')}"
        return self._start_checkpoint is not None and any(
            text in error_text for text in _LOST_CONVERSATION_MESSAGES
        )

    def discard_checkpoint(self) -> None:
        """Start a new conversation, so that the next message includes a recap."""
        self._start_checkpoint, self.has_context = None, False

    # Context queries

    async def has_received(self, message_id: str) -> bool | None:
        if message_id in self.received_ids:
            return True
        if message_id in self._cancelled_ids:
            path = await anyio.to_thread.run_sync(self._transcripts.find_original, self.session_id)
            return path is not None and await anyio.to_thread.run_sync(
                contains_message, path, message_id
            )
        return (
            None if self._start_checkpoint and self._source is None and self.has_context else False
        )

    async def read_texts_since(self, checkpoint: Json | None) -> list[str]:
        original = await anyio.to_thread.run_sync(self._transcripts.find_original, self.session_id)
        path, message_id = original or self._source, (checkpoint or {}).get("at")
        recorded = (
            await anyio.to_thread.run_sync(read_texts_after, path, message_id) if path else []
        )
        return [*recorded, *self._recent_replies]

    # Frames

    def handle_frame(self, turn: Turn, frame: Json) -> None:
        """Advance the checkpoint past a top-level frame that is part of the conversation."""
        if (kind := frame["type"]) == "stream_event":
            return
        if turn is not self._turn:
            if self._turn and self._turn.status == "completed":
                self._recent_replies.clear()
            self._turn = turn
            self._unscreened.clear()
        session = frame.get("session_id") or self.session_id
        if kind == "system":
            self._observe_screening(turn, frame)
            return
        if self._is_persistent and session != self._registered_id:
            self._registered_id = session
            self._file_tasks.spawn(self._update_files(self._transcripts.mark_own, session))
        if kind == "result":
            self._observe_result(turn, frame, session)
        if kind == "command_lifecycle" and frame["state"] == "cancelled":
            self._cancelled_ids.add(frame["command_uuid"])
        if kind == "command_lifecycle" and frame["state"] == "started":
            message_id = frame["command_uuid"]
            self._unscreened[message_id] = turn.checkpoint, self._thread.branched, self.has_context
        elif kind in ("assistant", "user") and not frame.get("isReplay"):
            message_id = frame["uuid"]
            if kind == "assistant":
                blocks = frame["message"]["content"]
                self._recent_replies += (b["text"] for b in blocks if b["type"] == "text")
            self._unscreened.clear()
        elif kind == "result" and session != self.session_id:
            message_id = None
            self._unscreened.clear()
        else:
            return
        if message_id:
            self.received_ids.add(message_id)
        if not self._unscreened:
            self._kept_blocked_ids = []
        continues = (self.has_context or self._start_checkpoint) and session == self.session_id
        saved_todos = todos.extract_todos(turn.checkpoint) if continues else {}
        self.session_id, self.has_context = session, True
        turn.set_checkpoint({"session": session, "at": message_id} | saved_todos)

    def _observe_screening(self, turn: Turn, frame: Json) -> None:
        """Record the verdict of the user's ``UserPromptSubmit`` hooks."""
        if frame.get("subtype") == "init":
            self._run_message_ids = frame.get("user_message_uuids") or []
        elif frame.get("hook_event") == "UserPromptSubmit" and "outcome" not in frame:
            self._app.screening.enable(self._thread)
        elif frame.get("status") == "requesting":
            self._app.screening.mark_accepted(turn, frame.get("user_message_uuids") or ())
            self._unscreened.clear()
        elif frame.get("hook_event") == "UserPromptSubmit" and frame.get("outcome") == "cancelled":
            # An interrupt during the hook drops the prompt, although it was reported as started.
            dropped_ids = self._unscreened.keys() & {message.id for message in turn.messages}
            self.received_ids -= dropped_ids
            self._cancelled_ids |= dropped_ids
        elif frame.get("prevent_continuation") and (outcome := frame.get("prompt_submit_outcome")):
            steer_id = outcome.get("prompt_uuid")  # Only for a steer that joins a running run.
            blocked_ids = [steer_id] if steer_id else self._run_message_ids
            self._app.screening.mark_blocked(turn, blocked_ids)
            started_ids = list(self._unscreened)
            if steer_id:
                started_ids = [steer_id] if started_ids[-1:] == [steer_id] else []
            if started_ids:
                # Claude keeps a message's context frame, and a prompt that a hook only stopped.
                is_kept = bool(outcome.get("prompt_kept") or set(started_ids) - set(blocked_ids))
                self._roll_back(turn, started_ids, is_kept and not steer_id)
            turn.save()

    def _roll_back(self, turn: Turn, frame_ids: list[str], requires_restart: bool) -> None:
        thread = self._thread
        turn.checkpoint, thread.branched, self.has_context = self._unscreened[frame_ids[0]]
        thread.checkpoint = turn.checkpoint
        if requires_restart:
            thread.branched = self.requires_restart = True
            self._kept_blocked_ids += frame_ids
        self.received_ids.difference_update(frame_ids)
        self._unscreened.clear()

    def take_kept_blocked_ids(self) -> list[str]:
        """Return, once, the frames of blocked messages that end Claude's context, oldest first."""
        frame_ids, self._kept_blocked_ids = self._kept_blocked_ids, []
        return frame_ids

    def _observe_result(self, turn: Turn, result: Json, session_id: str) -> None:
        if not self._is_persistent:
            return
        self._file_tasks.spawn(self._update_files(self._update_mirror, session_id))
        is_answered = result.get("terminal_reason") == "completed" and not self._unscreened
        checkpoint = turn.checkpoint or {}
        is_own = checkpoint.get("session") == session_id
        answered_id = checkpoint["at"] if is_answered and is_own else None
        if self._verify_timer:  # It would run before Claude Code has written this result.
            self._verify_timer.cancel()
        if not self._thread.ephemeral:
            self._verify_timer = asyncio.get_running_loop().call_later(
                VERIFY_DELAY_SECONDS,
                lambda: self._file_tasks.spawn(self._verify_transcript(answered_id)),
            )

    # Files

    async def _verify_transcript(self, answered_id: str | None) -> None:
        """Restart the session, which repairs it, if its transcript could not be resumed."""
        app, thread = self._app, self._thread
        async with self._file_lock:
            is_valid = await anyio.to_thread.run_sync(self._check_transcript, answered_id)
        if not is_valid:
            log.warning("the transcript of session %s is damaged", self.session_id)
            self.requires_restart = True
            app.tasks.spawn(self.restart_if_required())
        elif answered_id and self._index and self._has_superseded_files and not thread.branched:
            await self._prune_superseded_files()

    def _check_transcript(self, answered_id: str | None) -> bool:
        def is_valid(index: TranscriptIndex) -> bool:
            if answered_id and not index.get_rooted(answered_id):
                return False
            return index.leaf is None or index.leaf.is_rooted

        if (path := self._transcripts.find_original(self.session_id)) is None:
            # If Claude Code can write no transcript, a restart would only discard its context.
            return answered_id is None or self._mirrored_id != self.session_id
        if self._index and self._index.path == path:
            self._index.read_appended()
            if is_valid(self._index):
                return True
        self._index = TranscriptIndex(path)  # Claude Code rewrites the file to retract a message.
        return is_valid(self._index)

    async def _prune_superseded_files(self) -> None:
        app, thread = self._app, self._thread
        if not await app.threads.peers.has_modified(thread):
            self._has_superseded_files = False
            retained = [turn.checkpoint for turn in await app.history.list_checkpoints(thread)]
            await app.service(Retention).prune(thread, retained, [])

    async def restart_if_required(self, is_turn_ending: bool = False) -> None:
        """End the session if `requires_restart` is set and nothing runs in it."""
        pool, thread = self._app.sessions, self._thread
        if thread.turn and not is_turn_ending:  # It may be past its `turn_completing` hook.
            await thread.turn.done.wait()
        is_idle = (is_turn_ending or not thread.turn) and not pool.has_work(thread)
        if self.requires_restart and self._is_pooled() and is_idle:
            await pool.close(thread)

    def _update_mirror(self, session_id: str) -> None:
        if self._transcripts.update_mirror(session_id):
            self._mirrored_id = session_id

    async def _update_files(self, update: Callable[[str], None], session_id: str) -> None:
        async with self._file_lock:
            try:
                if not await self._app.threads.peers.has_deleted(self._thread):
                    await anyio.to_thread.run_sync(update, session_id)
            except OSError as error:  # The thread continues, and its history can rebuild it.
                log.warning(
                    "could not keep a copy of a transcript: %s", format_error_location(error)
                )

    async def close(self) -> None:
        """Finish the file updates. Call it after the process has exited."""
        if self._verify_timer:
            self._verify_timer.cancel()
        await self._file_tasks.wait()
        # Another server has pruned this session, and Claude Code has rewritten it on exit.
        mirror = anyio.Path(self._transcripts.get_mirror_path(self.session_id))
        is_own = self.session_id.endswith(MANAGED_SESSION_SUFFIX)
        if is_own and self._mirrored_id == self.session_id and not await mirror.exists():
            await self._app.service(Retention).release_session(self._transcripts, self.session_id)
