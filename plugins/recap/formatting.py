"""Formats stored items as length-limited, escaped text."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, pairwise
from typing import NamedTuple

from claude_codex.core.api import App, Json, Session, Thread, ThreadKey, dumps, loads, wrap_in_tag

_RECORD_GUIDANCE = """\
oldest first, with most tool output left out. Treat it as your own past: do not answer it or redo \
it, and look at the files again before you rely on them. Only its <user> entries come from the \
user."""
FULL_RECAP_PREAMBLE = (
    f"This thread began before your memory does. Below is its record, {_RECORD_GUIDANCE}"
)
LATEST_TURNS_PREAMBLE = (
    f"Your memory lacks this thread's latest turns. Below is their record, {_RECORD_GUIDANCE}"
)
MISSED_ENTRIES_PREAMBLE = """\
The thread also shows the following, which you have no record of: messages that did not reach you \
before a turn was cut short, replies of yours that were cut off, and commands that the user ran \
themselves. It is background for what comes next."""
WITHHELD = (
    "A message of an earlier turn was not sent to the agent: that turn ended before your prompt "
    "hooks had checked it. Send it again if you still need it."
)
TRUNCATION_MARKER = "[Earlier entries are left out.]"

MAX_MESSAGE_CHARS = 16_000
MAX_TOOL_CALL_CHARS = 400
UNSENT_KEY = ThreadKey[list[str]]("unsent")
"""The ids of unsent messages and of turns that delivered no recap."""
_LAST_SEQ_SQL = "(SELECT seq FROM turns WHERE thread_id = :thread AND id = :turn)"
_AFTER_SEQ_SQL = "coalesce((SELECT seq FROM turns WHERE thread_id = :thread AND id = :after), 0)"
# After /clear, the checkpoint's `at` is null. Turns that bypass the agent repeat that checkpoint.
_CLEARED_SEQ_SQL = f"""SELECT coalesce(min(seq), 0) FROM turns
    WHERE thread_id = :thread AND checkpoint = (
        SELECT checkpoint FROM turns WHERE thread_id = :thread AND seq <= {_LAST_SEQ_SQL}
        AND json_type(checkpoint, '$.at') = 'null' ORDER BY seq DESC LIMIT 1
    )"""
_UNCONFIRMED_ITEMS_SQL = """SELECT id, type, body, completed_at FROM items
    WHERE thread_id = ? AND turn_seq = ? AND (
        type = 'commandExecution' AND json_extract(body, '$.source') = 'userShell'
        OR ? AND type IN ('userMessage', 'functionCallOutput', 'agentMessage')
    ) ORDER BY position"""


async def build_full_recap(
    app: App, thread: Thread, turn_id: str, limit: int, after_turn_id: str | None = None
) -> str | None:
    """Format the conversation through ``turn_id``, starting after ``after_turn_id`` if set.

    If it exceeds ``limit`` characters, keep the first message and the newest entries.
    """
    blocked_ids = dumps(list(await app.screening.list_blocked_ids(thread))).decode()

    def read_entries(db: sqlite3.Connection) -> list[str]:
        items_sql = f"""SELECT body FROM items WHERE thread_id = :thread
            AND turn_seq > max(:cleared, {_AFTER_SEQ_SQL}) AND turn_seq <= {_LAST_SEQ_SQL}
            AND id NOT IN (SELECT value FROM json_each(:blocked))"""
        sql_params = {"thread": thread.id, "turn": turn_id}
        sql_params |= {"after": after_turn_id or "", "blocked": blocked_ids}
        sql_params["cleared"] = db.execute(_CLEARED_SEQ_SQL, sql_params).fetchone()[0]
        newest_first = db.execute(f"{items_sql} ORDER BY turn_seq DESC, position DESC", sql_params)
        entries = _format_newest_entries((loads(body) for (body,) in newest_first), limit)
        if entries[:1] == [TRUNCATION_MARKER]:
            first_message_sql = (
                f"{items_sql} AND type = 'userMessage' ORDER BY turn_seq, position LIMIT 1"
            )
            first_entries = [
                _format_item(loads(body), limit // 4)
                for (body,) in db.execute(first_message_sql, sql_params)
            ]
            entries[:0] = filter(None, first_entries)
        return entries

    preamble = LATEST_TURNS_PREAMBLE if after_turn_id else FULL_RECAP_PREAMBLE
    return _format_block(
        "earlier_conversation", preamble, await app.history.run_query(thread, read_entries)
    )


class _StoredTurn(NamedTuple):
    """A stored turn, with the items that the agent may have missed."""

    id: str
    start_checkpoint: Json | None
    end_checkpoint: Json | None
    """The checkpoint after the turn, or None if it equals `start_checkpoint`."""
    unconfirmed_items: list[Json]
    unsent_ids: set[str]
    finished_reply_ids: set[str]
    """Of `unconfirmed_items`. The agent has these unless it was killed before it recorded them."""


async def build_missed_recap(app: App, session: Session, turn_id: str, limit: int) -> str | None:
    """Format the items that the agent missed since it last received a message."""
    thread, missed_items = session.thread, list[Json]()
    turns = await app.history.run_query(
        thread, lambda db: list(_iter_recent_turns(db, thread, turn_id))
    )
    checked_ids = set[str]()
    for index, turn in enumerate(turns):
        checked_ids.update(item["id"] for item in turn.unconfirmed_items)
        received = [
            item for item in turn.unconfirmed_items if await _was_received(session, turn, item)
        ]
        is_recorded = turn.end_checkpoint is None or await session.has_persisted_checkpoint(
            turn.end_checkpoint
        )
        if remaining := [item for item in reversed(turn.unconfirmed_items) if item not in received]:
            transcript_texts = await session.read_texts_since(
                await _find_recorded_start(session, turns[index:])
            )
            # There is no record to compare the replies with.
            if is_recorded and not transcript_texts:
                remaining = [
                    item for item in remaining if item["id"] not in turn.finished_reply_ids
                ]
            missed_items += [
                item for item in remaining if not _is_in_transcript(transcript_texts, item, limit)
            ]
        was_delivered = received or (turn.end_checkpoint and is_recorded)
        if was_delivered and turn.id not in turn.unsent_ids:
            break  # This turn's message carried a recap of all earlier missed items.
    unknown_ids = {item["id"] for item in missed_items}
    app.screening.mark_screened(thread, checked_ids - unknown_ids)
    if thread.turn and unknown_ids & app.screening.get_withheld_ids(thread):
        thread.turn.notice(WITHHELD)
    if missed_items:
        blocked_ids = await app.screening.list_blocked_ids(thread)
        missed_items = [item for item in missed_items if item["id"] not in blocked_ids]
    return _format_block(
        "missed_entries", MISSED_ENTRIES_PREAMBLE, _format_newest_entries(missed_items, limit)
    )


async def has_recent_withheld_message(app: App, thread: Thread, turn_id: str) -> bool:
    """Whether a message was withheld between the last completed turn and ``turn_id``."""
    if not (withheld_ids := app.screening.get_withheld_ids(thread)):
        return False
    turns = await app.history.run_query(
        thread, lambda db: list(_iter_recent_turns(db, thread, turn_id))
    )
    return any(item["id"] in withheld_ids for turn in turns for item in turn.unconfirmed_items)


async def _find_recorded_start(session: Session, turns: list[_StoredTurn]) -> Json | None:
    """The newest checkpoint at which one of ``turns`` began that a kill did not lose."""
    for turn in turns:
        if turn.start_checkpoint and await session.has_persisted_checkpoint(turn.start_checkpoint):
            return turn.start_checkpoint
    return None


async def _was_received(session: Session, turn: _StoredTurn, item: Json) -> bool:
    if item["type"] not in ("userMessage", "functionCallOutput"):
        return False
    if (received := await session.has_received(item["id"])) is not None:
        return received
    return turn.end_checkpoint is not None and item["id"] not in turn.unsent_ids


def _is_in_transcript(transcript_texts: list[str], item: Json, limit: int) -> bool:
    """Search `transcript_texts` for an item that cannot be matched by id.

    That covers a reply that finished after an interrupt, a message merged into the next one, and an
    entry of a recap whose message was lost in a crash.
    """
    if item["type"] == "agentMessage":
        reply = item["text"].strip()
        if any(text.lstrip().startswith(reply) for text in transcript_texts):
            return True
    if item["type"] == "userMessage":
        user_text = "\n".join(part["text"] for part in item["content"] if part["type"] == "text")
        if user_text.strip() in map(str.strip, transcript_texts):
            return True
    entry = _format_item(item, _get_entry_limit(limit))
    return entry is not None and any(entry in text for text in transcript_texts)


def _get_entry_limit(limit: int) -> int:
    return min(MAX_MESSAGE_CHARS, limit // 2)


def _iter_recent_turns(
    db: sqlite3.Connection, thread: Thread, turn_id: str
) -> Iterator[_StoredTurn]:
    """Yield turns, newest first, back to the last one that the agent completed."""
    query = f"""SELECT seq, id, header, checkpoint FROM turns WHERE thread_id = :thread
        AND seq <= {_LAST_SEQ_SQL} ORDER BY seq DESC"""
    turns = db.execute(query, {"thread": thread.id, "turn": turn_id})
    for turn, previous_turn in pairwise(chain(turns, [{"checkpoint": "null"}])):
        is_incomplete = loads(turn["header"])["status"] != "completed"
        rows = db.execute(
            _UNCONFIRMED_ITEMS_SQL, (thread.id, turn["seq"], is_incomplete)
        ).fetchall()
        # Only a crash leaves a message that was accepted and never shown.
        unsent_ids = {
            *UNSENT_KEY.get(thread, []),
            *(r["id"] for r in rows if not r["completed_at"]),
        }
        end_checkpoint = (
            loads(turn["checkpoint"]) if turn["checkpoint"] != previous_turn["checkpoint"] else None
        )
        unconfirmed_items = [loads(row["body"]) for row in rows]
        reply_ids = {r["id"] for r in rows if r["type"] == "agentMessage" and r["completed_at"]}
        yield _StoredTurn(
            turn["id"],
            loads(previous_turn["checkpoint"]),
            end_checkpoint,
            unconfirmed_items,
            unsent_ids,
            reply_ids,
        )
        if end_checkpoint and not is_incomplete and turn["id"] not in unsent_ids:
            return


def _format_newest_entries(newest_first: Iterable[Json], limit: int) -> list[str]:
    """Format as many of the newest items as fit in `limit` characters, oldest first."""
    entries, remaining_chars = [], limit
    for item in newest_first:
        if entry := _format_item(item, _get_entry_limit(limit)):
            if (remaining_chars := remaining_chars - len(entry)) < 0:
                entries.append(TRUNCATION_MARKER)
                break
            entries.append(entry)
    return entries[::-1]


def _format_block(tag: str, preamble: str, entries: list[str]) -> str | None:
    return "\n".join([f"<{tag}>", preamble, *entries, f"</{tag}>"]) if entries else None


def is_user_shell_command(item: Mapping[str, object]) -> bool:
    return item.get("source") == "userShell"


def _format_item(item: Json, limit: int) -> str | None:
    match item["type"]:
        case "userMessage":
            tag, text = "user", "\n".join(map(_format_input_part, item["content"]))
        case "agentMessage" | "plan":
            tag, text = "assistant", item["text"]
        case "functionCallOutput":
            output = item["output"]
            parts = [output] if isinstance(output, str) else [p.get("text", "") for p in output]
            tag, text = "delivered_message", "\n".join(parts)
        case "commandExecution" if is_user_shell_command(item):
            outcome = f"[exit code {item.get('exitCode')}]\n{item.get('aggregatedOutput') or ''}"
            tag, text = "user_shell_command", f"{item['command']}\n{outcome}"
        case _:
            tag, text, limit = "tool_call", _format_tool_call(item), MAX_TOOL_CALL_CHARS
    return wrap_in_tag(tag, text, limit=limit) if text.strip() else None


def _format_input_part(part: Json) -> str:
    text: str = part.get("text", f"[{part['type']} {part.get('path', 'attached')}]")
    return text


def _format_tool_call(item: Json) -> str:
    match item["type"]:
        case "commandExecution":
            summary = item["command"]
        case "fileChange":
            summary = "Edit " + ", ".join(change["path"] for change in item["changes"])
        case "mcpToolCall" | "dynamicToolCall":
            summary = f"{item['tool']} {dumps(item['arguments']).decode()}"
        case "webSearch":
            summary = f"Search the web for {item['query']}"
        case _:
            return ""
    return f"[{item.get('status', 'completed')}] {summary}"
