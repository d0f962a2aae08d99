"""One turn. All its items go through this class, which stores them and notifies subscribers."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable
from enum import StrEnum, auto
from typing import TYPE_CHECKING

from claude_codex.core import hookspecs
from claude_codex.core.errors import TurnFailed
from claude_codex.core.hooks.stash import Stash
from claude_codex.core.protocol import types as wire
from claude_codex.core.threads import background_commands
from claude_codex.core.turns.items import (
    ItemEntry,
    copy_item,
    create_agent_message,
    get_delta_channel,
)
from claude_codex.core.turns.message import Message
from claude_codex.core.util.ids import now_ms, uuid7
from claude_codex.core.util.jsonio import Json
from claude_codex.core.util.tasks import Tasks

if TYPE_CHECKING:
    from claude_codex.core.app import App
    from claude_codex.core.threads.thread import Options, Thread

Work = Callable[["Turn"], Awaitable[None]]
"""A turn's task. Returning completes the turn, `TurnFailed` fails it, an interrupt cancels it."""

FLUSH_INTERVAL_SECONDS = 0.5
MAX_NOTICE_ROWS = 5


class TurnKind(StrEnum):
    """What started a turn. A third-party plugin may use any other string for its own turns."""

    USER = auto()
    QUEUE = auto()
    SHELL = auto()
    REVIEW = auto()
    COMPACT = auto()
    GOAL = auto()
    BACKGROUND = auto()
    """The agent reacts to a finished background task."""
    SUBAGENT = auto()
    LIMIT_RESET = auto()
    """A thread resumes after a usage limit has reset."""
    LEADER = auto()
    VISUALIZE = auto()


class Turn:
    """Created by `TurnService.start`. Its items may still change after it has ended."""

    def __init__(self, app: App, thread: Thread, kind: str, options: Options) -> None:
        self.app = app
        self.thread = thread
        self.id = self.root_id = uuid7()
        self.previous_id = thread.last_turn_id
        self.kind = kind
        """A `TurnKind`, or a third-party plugin's own string."""
        self.options = options
        self.output_schema: Json | None = None
        self.steerable = True
        self.sent_to_agent = False
        """Whether sending a message to the agent has begun."""
        self.messages: list[Message] = []
        self.status: wire.TurnStatus = "inProgress"
        self.error: wire.TurnError | None = None
        self.started_at = now_ms()
        self._clock_offset_ms = self.started_at - _read_monotonic_ms()
        self.completed_at: int | None = None
        self.checkpoint = thread.checkpoint
        self.usage = thread.usage
        self.stash = Stash()
        self.stopping = False
        self.stored = False
        self.tasks = Tasks()
        """The turn ends when all of these tasks have finished."""
        self.announced = asyncio.Event()
        self.done = asyncio.Event()
        self.send_lock = asyncio.Lock()
        """Keeps messages to the agent in order."""
        self._entries: dict[str, ItemEntry] = {}
        self._positions = itertools.count()
        self._unsaved: set[ItemEntry] = set()
        self._writing: dict[asyncio.Future[None], list[ItemEntry]] = {}
        self._flush_timer: asyncio.TimerHandle | None = None
        self._notices: set[str] = set()

    # Reading

    @property
    def is_active(self) -> bool:
        """Whether a task may be added: the turn has a running task and is not being stopped."""
        return bool(self.tasks) and not self.stopping

    @property
    def items(self) -> list[wire.ThreadItem]:
        entries = sorted(self._entries.values(), key=lambda entry: entry.position)
        return [entry.fold_deltas() for entry in entries]

    @property
    def open_items(self) -> list[wire.ThreadItem]:
        """The items that have started and must complete before the turn does."""
        return [
            entry.fold_deltas()
            for entry in self._entries.values()
            if entry.announced and entry.completed_at is None and not entry.provisional
        ]

    @property
    def last_agent_message(self) -> wire.AgentMessageThreadItem | None:
        """The last agent message."""
        return next((i for i in reversed(self.items) if i["type"] == "agentMessage"), None)

    def get_item(self, item_id: str) -> wire.ThreadItem | None:
        entry = self._entries.get(item_id)
        return entry.fold_deltas() if entry else None

    def is_item_open(self, item_id: str) -> bool:
        return item_id in self._entries and self._entries[item_id].completed_at is None

    def read_clock_ms(self) -> int:
        """Return Unix time that keeps advancing if the system clock is set back."""
        monotonic_ms = _read_monotonic_ms()
        self._clock_offset_ms = max(self._clock_offset_ms, now_ms() - monotonic_ms)
        return monotonic_ms + self._clock_offset_ms

    def to_header(self) -> wire.Turn:
        """Return the turn in wire format, without its items."""
        end = self.completed_at
        return {
            "id": self.id,
            "rootTurnId": self.root_id,
            "items": [],
            "itemsView": "notLoaded",
            "status": self.status,
            "error": self.error,
            "startedAt": self.started_at // 1000,
            "completedAt": end and end // 1000,
            "durationMs": end and end - self.started_at,
        }

    # Items

    def start_item(self, item: wire.ThreadItem, provisional: bool = False) -> None:
        """Start an item. A provisional item is stored only on completion, and may stay open."""
        entry = ItemEntry(item, next(self._positions), provisional, True, self.read_clock_ms())
        self._entries[item["id"]] = entry
        self._mark_dirty(entry)
        self.notify("item/started", item=item, startedAtMs=entry.started_at)

    def delta(self, item_id: str, text: str) -> None:
        """Append `text` to the text, reasoning, plan or command output of an item."""
        entry = self._entries[item_id]
        if entry.channel is None:
            method, extra = get_delta_channel(entry.item)
            ids = {"threadId": self.thread.id, "turnId": self.id, "itemId": item_id}
            entry.channel = method, ids | extra
        entry.deltas.append(text)
        self._mark_dirty(entry)
        self.thread.subscribers.send_delta(*entry.channel, text)

    def update_item(self, item: wire.ThreadItem) -> None:
        """Replace the stored item without notifying clients."""
        entry = self._entries[item["id"]]
        entry.item, entry.deltas, entry.channel = item, [], None
        self._mark_dirty(entry)

    def move_item_to_end(self, item_id: str) -> None:
        """Move an item after all current items in the stored order."""
        entry = self._entries[item_id]
        entry.position = next(self._positions)
        self._mark_dirty(entry)

    async def complete_item(self, item: wire.ThreadItem, store: bool = True) -> None:
        """Complete `item`, starting it first if necessary. A repeated call replaces the item.

        ``store=False`` withdraws a provisional item.
        """
        entry = self._entries.get(item["id"])
        if entry is None or not entry.announced:
            self.start_item(item)
            entry = self._entries[item["id"]]
        entry.completed_at, entry.provisional = self.read_clock_ms(), not store
        await self.app.hooks.fire(hookspecs.item_completing, turn=self, item=item)
        self.update_item(item)
        if item["type"] == "contextCompaction" and self.stored:
            # The agent's context has already changed, so a crash must not lose the marker.
            await asyncio.wait([self.save()])
        self.notify("item/completed", item=item, completedAtMs=entry.completed_at)

    def set_command_running(self, item_id: str, is_running: bool) -> None:
        """Record whether a command outlives its completed item, which a crash then fails."""
        if is_running:
            background_commands.register_command(self, item_id)
        else:
            background_commands.unregister_command(self.thread, item_id)
        self._mark_dirty()

    async def say(self, text: str) -> None:
        """Add a complete agent message as the final answer."""
        item = create_agent_message()
        self.start_item(item)
        self.delta(item["id"], text)
        await self.complete_item(create_agent_message(text, "final_answer", item["id"]))

    async def decline_item(self, item_id: str) -> None:
        """Complete the item of a refused tool call, if it is open.

        An item without a ``status`` would appear successful, so its backend must replace it.
        """
        if (item := self.get_item(item_id)) and self.is_item_open(item_id) and "status" in item:
            has_declined = item["type"] in ("commandExecution", "fileChange")
            await self.complete_item(
                copy_item(item, status="declined" if has_declined else "failed")
            )

    # Messages

    def store_message(self, message: Message) -> None:
        """Store `message` now. Clients see it only after `show_message`."""
        self.messages.append(message)
        if message.item:
            entry = self._entries[message.item["id"]] = ItemEntry(
                message.item, next(self._positions)
            )
            self._mark_dirty(entry)

    async def show_message(self, message: Message) -> None:
        """Send the message's item to clients, once. A backend calls this when a steer is
        consumed.
        """
        if message.item and not self._entries[message.item["id"]].announced:
            await self.complete_item(message.item)

    # Other notifications

    def notify(self, method: str, **params: object) -> None:
        self.thread.notify(method, turnId=self.id, **params)

    def notice(self, text: str) -> None:
        """Show the user a non-fatal notice, at most once per turn."""
        if text in self._notices:
            return
        self._notices.add(text)
        self.thread.notify("warning", message=text)
        if self.app.env.core.notice_rows and len(self._notices) <= MAX_NOTICE_ROWS:
            # App rule: turn-notices. It ignores warnings, but shows such an error as a dim row.
            error = {"message": text, "codexErrorInfo": None, "additionalDetails": None}
            self.notify("error", error=error, willRetry=True)

    def report_usage(self, usage: wire.ThreadTokenUsage) -> None:
        self.usage = self.thread.usage = usage
        self.notify("thread/tokenUsage/updated", tokenUsage=usage)

    def set_checkpoint(self, checkpoint: Json) -> None:
        """Record the backend's position in the conversation, for resume, fork and revert."""
        self.checkpoint = self.thread.checkpoint = checkpoint | {"backend": self.thread.backend}
        self.thread.branched = False
        self._mark_dirty()

    def stop(self, failure: TurnFailed | None = None) -> None:
        """Start ending the turn as interrupted, or as failed with `failure`. `done` is set
        after.
        """
        if self.status == "inProgress" and not self.stopping:
            self.stopping = True
            self.error = failure.error if failure else None
            self.tasks.cancel()

    # Persistence

    def save(self) -> asyncio.Future[None]:
        """Queue a write of the turn, its thread and its changed items. An error fails the turn."""
        if self._flush_timer:
            self._flush_timer.cancel()
        # A pending write can no longer fail the turn, so repeat it.
        if self.status != "inProgress":
            self._unsaved.update(*self._writing.values())
        # Showing a message replaces its entry; a retry of an earlier write must not undo that.
        latest = {self._entries[entry.item["id"]] for entry in self._unsaved}
        entries = [entry for entry in latest if not entry.provisional]
        self._flush_timer, self._unsaved = None, set()
        self.thread.unsaved_turns.discard(self)
        if self.thread.ephemeral:
            for entry in entries:
                entry.fold_deltas()  # Applies the deltas, which bounds a command's output.
            write = asyncio.get_running_loop().create_future()
            write.set_result(None)
            return write

        def handle_write_result(write: asyncio.Future[None]) -> None:
            del self._writing[write]
            if not write.cancelled() and (error := write.exception()):
                self.stop(create_save_error(error))
                if not is_first:  # If the first write fails, the turn is refused.
                    self._unsaved.update(entries)
                    self.thread.unsaved_turns.add(self)

        write = self.app.store.save_turn(self, entries)
        self._writing[write] = entries
        write.add_done_callback(handle_write_result)
        is_first, self.stored = not self.stored, True
        return write

    def _mark_dirty(self, *entries: ItemEntry) -> None:
        self._unsaved.update(entries)
        self.thread.unsaved_turns.add(self)
        if self._flush_timer is None:
            self._flush_timer = asyncio.get_running_loop().call_later(
                FLUSH_INTERVAL_SECONDS, self.save
            )


def _read_monotonic_ms() -> int:
    return time.monotonic_ns() // 1_000_000


def create_save_error(error: BaseException) -> TurnFailed:
    return TurnFailed(
        f"The thread could not be saved: {error}. Free some disk space and try again."
    )
