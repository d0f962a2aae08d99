"""Records which messages the user's prompt hooks blocked, so that no path sends one to a model.

A blocked message stays in the history that clients show. Code that builds a prompt from that
history must omit the items in `Screening.list_blocked_ids`.
"""

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.errors import TurnFailed
from claude_codex.core.threads.history import ENDS_AT_MESSAGE
from claude_codex.core.threads.thread import Thread
from claude_codex.core.threads.thread_key import ThreadKey
from claude_codex.core.turns.message import Message
from claude_codex.core.turns.turn import Turn

if TYPE_CHECKING:
    from claude_codex.core.app import App

BLOCKED_KEY = ThreadKey[dict[str, str]]("blocked_messages", copy_on_fork=True)
"""The id of each blocked message, mapped to the id of its turn."""
UNSCREENED_KEY = ThreadKey[list[str]]("unscreened_messages", copy_on_fork=True)
"""The ids of the stored messages that have no verdict."""
HAS_HOOKS_KEY = ThreadKey[bool]("has_prompt_hooks", copy_on_fork=True)
"""Whether a prompt hook applies. An unscreened message then counts as blocked,
since a recap is context, on which no hook runs."""
PLACEHOLDER = "[blocked message]"
MATCH_CHARS = 80
"""Clients truncate a message that they quote, so a quotation is recognized by this prefix."""
POLL_SECONDS = 0.02
_UNANSWERED = f"""SELECT json_extract(checkpoint, '$.at') FROM turns WHERE thread_id = ?
    AND json_extract(header, '$.status') = 'completed' AND {ENDS_AT_MESSAGE}"""


class _AcceptedIds(set[str]):
    """In a turn's stash: the messages that passed the hooks."""


class _BlockedTexts(list[str]):
    """In a thread's stash: what the user typed in its blocked messages."""


class Screening:
    def __init__(self, app: App) -> None:
        self._app = app

    def enable(self, thread: Thread) -> None:
        """For backends: a prompt hook applies to ``thread``."""
        HAS_HOOKS_KEY.set(thread, True)

    def mark_unscreened(self, thread: Thread, message: Message) -> None:
        """Call this before ``message`` is first stored, so that a crash leaves it unscreened."""
        if message.item and self._app.backends.get_capabilities(thread).screens_messages:
            UNSCREENED_KEY.set(thread, [*UNSCREENED_KEY.get(thread, []), message.id])

    def mark_screened(self, thread: Thread, message_ids: Iterable[str]) -> None:
        """Record that `message_ids` have a verdict, or are known to have reached the agent."""
        screened_ids = set(message_ids)
        unscreened_ids = UNSCREENED_KEY.pop(thread) or []
        if remaining_ids := [id for id in unscreened_ids if id not in screened_ids]:
            UNSCREENED_KEY.set(thread, remaining_ids)

    def finish_turn(self, turn: Turn) -> None:
        """A completed turn has delivered its messages, and with no hook the earlier ones too."""
        if turn.status == "completed":
            self.mark_screened(turn.thread, (message.id for message in turn.messages))
            if not HAS_HOOKS_KEY.get(turn.thread):
                UNSCREENED_KEY.pop(turn.thread)

    def get_withheld_ids(self, thread: Thread) -> set[str]:
        """Return the messages that were not screened because of an interrupt or a crash."""
        has_hooks = HAS_HOOKS_KEY.get(thread)
        return set(UNSCREENED_KEY.get(thread, [])) if has_hooks else set()

    def mark_accepted(self, turn: Turn, message_ids: Collection[str]) -> None:
        """For backends: the hooks passed these messages. The turn's end implies it."""
        is_new = not turn.stash[_AcceptedIds].issuperset(message_ids)
        turn.stash[_AcceptedIds].update(message_ids)
        self.mark_screened(turn.thread, turn.stash[_AcceptedIds])
        if is_new and HAS_HOOKS_KEY.get(turn.thread):
            turn.save()  # Otherwise a crash would withhold a message that passed.

    def mark_blocked(self, turn: Turn, message_ids: Iterable[str]) -> None:
        """For backends: a hook blocked these messages. The turn's next save stores that."""
        thread, blocked = turn.thread, dict.fromkeys(message_ids, turn.id)
        BLOCKED_KEY.set(thread, BLOCKED_KEY.get(thread, {}) | blocked)
        self.mark_screened(thread, blocked)
        texts = [text for m in turn.messages if m.id in blocked and (text := _get_typed_text(m))]
        thread.stash[_BlockedTexts].extend(texts)
        is_first = not turn.previous_id and turn.messages and turn.messages[0].id in blocked
        if is_first or thread.preview[:MATCH_CHARS] in (text[:MATCH_CHARS] for text in texts):
            thread.preview = PLACEHOLDER  # Tools give a model the preview as the thread's title.

    def has_blocked_message(self, thread: Thread, turn_id: str) -> bool:
        return turn_id in BLOCKED_KEY.get(thread, {}).values()

    async def list_blocked_ids(self, thread: Thread) -> set[str]:
        """The item ids of the thread's blocked and withheld messages."""
        rows = await self._app.db.rows(_UNANSWERED, thread.id)
        blocked_ids = {row[0] for row in rows}.union(BLOCKED_KEY.get(thread, {}))
        return blocked_ids | self.get_withheld_ids(thread)

    async def redact_quotations(self, message: Message) -> None:
        """Remove blocked messages from the prompt of an internal thread, which runs no hooks.

        Clients request a title while the message that it quotes is still being screened, so this
        waits for the verdict. A truncated quotation raises `TurnFailed`.
        """
        threads = [thread for thread in self._app.threads.loaded.values() if not thread.internal]
        for turn in [thread.turn for thread in threads if thread.turn]:
            for quoted in list(turn.messages):
                if _is_quoted(_get_typed_text(quoted), message):
                    await self._wait_for_verdict(turn, quoted)
        for text in [text for thread in threads for text in thread.stash[_BlockedTexts]]:
            pattern = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
            for parts in (message.context, message.prompt):
                parts[:] = [pattern.sub(PLACEHOLDER, p) if isinstance(p, str) else p for p in parts]
            if len(text) > MATCH_CHARS and _is_quoted(text, message):
                raise TurnFailed("The prompt quotes a message that a hook blocked.", "badRequest")

    async def _wait_for_verdict(self, turn: Turn, message: Message) -> None:
        backend = self._app.backends.get(turn.thread.backend)
        while backend.capabilities.screens_messages and not turn.done.is_set():
            if message.id in turn.stash[_AcceptedIds]:
                return
            with anyio.move_on_after(POLL_SECONDS):
                await turn.done.wait()


def _get_typed_text(message: Message) -> str:
    """Return the displayed text of ``message``, which a plugin may have sent as context."""
    if message.item is None or message.item["type"] != "userMessage":
        return ""
    shown = (part["text"] for part in message.item["content"] if part["type"] == "text")
    return (message.typed_text or "\n".join(shown)).strip()


def _is_quoted(text: str, message: Message) -> bool:
    parts = (*message.context, *message.prompt)
    return bool(text) and any(isinstance(p, str) and text[:MATCH_CHARS] in p for p in parts)
