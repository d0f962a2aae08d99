"""Reads a thread's stored turns and items, those of a running turn included."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from claude_codex.core.errors import INVALID_PARAMS, RpcError
from claude_codex.core.protocol import types as wire
from claude_codex.core.threads.background_commands import fail_orphaned_commands
from claude_codex.core.threads.database import Database
from claude_codex.core.threads.paging import clamp_page_size, encode_cursor, read_page
from claude_codex.core.threads.records import (
    ItemRecord,
    TurnRecord,
    query_item_records,
    query_turn_records,
)
from claude_codex.core.threads.server_locks import ServerLocks
from claude_codex.core.threads.thread import Thread
from claude_codex.core.threads.thread_key import ThreadKey
from claude_codex.core.util.jsonio import Json, loads

if TYPE_CHECKING:
    from claude_codex.core.turns.turn import Turn


TURNS_PER_READ = 40
"""Turns per transaction when reading a long history, so that other requests can interleave."""

_STILL_INTERRUPTED_KEY = ThreadKey[str]("still_stopped")
_ITEMS_QUERY = "SELECT body FROM items WHERE thread_id = turns.thread_id AND turn_seq = turns.seq"
_VIEW_QUERIES = {
    "full": f"{_ITEMS_QUERY} ORDER BY position",
    "summary": f"""
        SELECT * FROM ({_ITEMS_QUERY} AND type = 'userMessage' ORDER BY position LIMIT 1) UNION ALL
        SELECT * FROM ({_ITEMS_QUERY} AND type = 'agentMessage' ORDER BY position DESC LIMIT 1)""",
}

# A turn whose checkpoint is its own message got no answer: a hook blocked it, in release 0.1.0.
ENDS_AT_MESSAGE = """EXISTS (SELECT 1 FROM items WHERE turn_seq = turns.seq
    AND id = json_extract(turns.checkpoint, '$.at') AND type = 'userMessage')"""
_CHECKPOINTS = f"""SELECT json_group_array(json_array(id, json(checkpoint), is_completed,
        is_completed AND NOT {ENDS_AT_MESSAGE},
        CASE WHEN NOT is_completed THEN (SELECT id FROM items WHERE thread_id = turns.thread_id
            AND turn_seq = turns.seq AND type = 'userMessage' ORDER BY position LIMIT 1) END
    )) FROM (
        SELECT *, json_extract(header, '$.status') = 'completed' AS is_completed FROM turns
        WHERE thread_id = ? ORDER BY seq
    ) AS turns"""


@dataclass(slots=True)
class TurnCheckpoint:
    """A turn that advanced its thread's checkpoint."""

    turn_id: str
    checkpoint: Json
    is_answered: bool = False
    """Whether the agent completed it, and so must have recorded all of it."""
    message_id: str | None = None
    """The first message of a turn that did not complete."""
    is_final: bool = False
    """Whether it was answered, and no later turn can have reached the agent."""


class History:
    """Each method queues its read when called, so it sees the thread's state at that time."""

    def __init__(self, db: Database, owners: ServerLocks) -> None:
        self._db = db
        self._owners = owners

    def run_query[T](
        self, thread: Thread, operation: Callable[[sqlite3.Connection], T]
    ) -> asyncio.Future[T]:
        """Flush `thread`, then run a read-only `operation` on the ``turns`` and ``items``
        tables.
        """
        thread.flush()
        fail_orphaned_commands(self._db, self._owners, thread)
        return self._db.read(operation)

    def read_all_turns(self, thread: Thread) -> Awaitable[list[wire.Turn]]:
        """Return all turns, oldest first, as of the time of the call."""

        def read_older_page(db: sqlite3.Connection, newest: str, cursor: str) -> Json | None:
            query = "SELECT 1 FROM turns WHERE thread_id = ? AND id = ?"
            still_exists = db.execute(query, (thread.id, newest)).fetchone()
            return (
                _query_turns(db, thread.id, cursor, TURNS_PER_READ, True, "full")
                if still_exists
                else None
            )

        async def collect_pages(first_page: Awaitable[Json]) -> list[wire.Turn]:
            page: Json | None = await first_page
            turns: list[wire.Turn] = []
            while page:
                turns += page["data"]
                if not (cursor := page["nextCursor"]):
                    return turns[::-1]
                page = await self._db.read(
                    partial(read_older_page, newest=turns[0]["id"], cursor=cursor)
                )
            return await self.read_all_turns(thread)  # The thread was reverted between two pages.

        return collect_pages(
            self.read_turns_page(thread, {"limit": TURNS_PER_READ, "itemsView": "full"})
        )

    def read_turns_page(self, thread: Thread, params: Json) -> asyncio.Future[Json]:
        """Return a page in the format of `thread/turns/list`."""
        limit = clamp_page_size(params.get("limit"), 25, 1000)
        descending = params.get("sortDirection") != "asc"
        view = params.get("itemsView") or "summary"
        return self.run_query(
            thread,
            lambda db: _query_turns(db, thread.id, params.get("cursor"), limit, descending, view),
        )

    def read_items_page(self, thread: Thread, params: Json) -> asyncio.Future[Json]:
        """Return a page in the format of `thread/items/list`."""
        return self.run_query(thread, lambda db: _query_items(db, thread.id, params))

    def list_turn_records(
        self, thread: Thread, *, turn_id: str | None = None, running_only: bool = False
    ) -> asyncio.Future[list[TurnRecord]]:
        """Return stored turns, oldest first. `running_only` includes those of other servers."""
        return self.run_query(
            thread, lambda db: query_turn_records(db, thread.id, turn_id, running_only)
        )

    def list_item_records(
        self,
        thread: Thread,
        *,
        turn_id: str | None = None,
        item_id: str | None = None,
        types: Collection[str] | None = None,
        started_since: int | None = None,
        omit_fields: Collection[str] = (),
    ) -> asyncio.Future[list[ItemRecord]]:
        """Return the stored items that match every filter, oldest first.

        `started_since` is in Unix milliseconds. `omit_fields` names large fields not to decode.
        """
        return self.run_query(
            thread,
            partial(
                query_item_records,
                thread_id=thread.id,
                turn_id=turn_id,
                item_id=item_id,
                types=types,
                started_since=started_since,
                omit_fields=omit_fields,
            ),
        )

    def list_checkpoints(self, thread: Thread) -> asyncio.Future[list[TurnCheckpoint]]:
        """The turns that advanced the checkpoint, newest first."""
        return self.run_query(thread, partial(_list_checkpoints, thread_id=thread.id))

    async def was_interrupted(self, thread: Thread) -> bool:
        """Return whether the agent's last turn was interrupted, which suspends automatic turns."""
        return await self._was_left_interrupted(thread, thread.last_turn_id)

    async def preserve_interrupted_state(self, turn: Turn) -> None:
        """Keep `was_interrupted` true after a turn that did not run the agent, such as an undo."""
        if await self._was_left_interrupted(turn.thread, turn.previous_id):
            _STILL_INTERRUPTED_KEY.set(turn.thread, turn.id)

    async def _was_left_interrupted(self, thread: Thread, turn_id: str | None) -> bool:
        if turn_id is None:
            return False
        if turn_id == _STILL_INTERRUPTED_KEY.get(thread):
            return True
        if thread.last_turn and thread.last_turn.id == turn_id:
            return thread.last_turn.status == "interrupted"
        query = "SELECT header FROM turns WHERE thread_id = ? AND id = ?"
        row = await self.run_query(
            thread, lambda db: db.execute(query, (thread.id, turn_id)).fetchone()
        )
        return row is not None and loads(row["header"])["status"] == "interrupted"

    def read_end_cursors(self, thread: Thread) -> asyncio.Future[Json]:
        """Return cursors at the newest turn and item, from which a client pages backwards."""

        def operation(db: sqlite3.Connection) -> Json:
            newest = {"limit": 1, "sortDirection": "desc"}
            turns = _query_turns(db, thread.id, None, 1, True, "notLoaded")
            return {
                "turnsBackwardsCursor": turns["backwardsCursor"],
                "itemsBackwardsCursor": _query_items(db, thread.id, newest)["backwardsCursor"],
            }

        return self.run_query(thread, operation)


def _list_checkpoints(db: sqlite3.Connection, thread_id: str) -> list[TurnCheckpoint]:
    turns: list[TurnCheckpoint] = []
    rows = loads(db.execute(_CHECKPOINTS, (thread_id,)).fetchone()[0])
    for turn_id, checkpoint, is_completed, is_answered, message_id in rows:
        has_moved = checkpoint and not (turns and turns[-1].checkpoint == checkpoint)
        if turns and (has_moved or not is_completed):
            turns[-1].is_final = False
        if has_moved:
            is_answered = bool(is_answered)
            turns.append(TurnCheckpoint(turn_id, checkpoint, is_answered, message_id, is_answered))
    return turns[::-1]


def _query_turns(
    db: sqlite3.Connection,
    thread_id: str,
    cursor: str | None,
    limit: int,
    descending: bool,
    view: str,
) -> Json:
    # One row per turn: fetching each row has to reacquire the GIL.
    items = (
        f"SELECT group_concat(body) FROM ({_VIEW_QUERIES[view]})"
        if view in _VIEW_QUERIES
        else "NULL"
    )
    page = read_page(
        db,
        f"header, CAST(({items}) AS BLOB)",
        "turns WHERE thread_id = ?",
        [thread_id],
        keys=["seq"],
        descending=descending,
        cursor=cursor,
        limit=limit,
    )
    return page.to_wire(
        [
            loads(header) | {"items": loads(b"[%s]" % (bodies or b"")), "itemsView": view}
            for header, bodies, _ in page.rows
        ]
    )


def _query_items(db: sqlite3.Connection, thread_id: str, params: Json) -> Json:
    source = "items i JOIN turns t ON t.seq = i.turn_seq WHERE i.thread_id = ?"
    args = [thread_id]
    if turn_id := params.get("turnId"):
        source += " AND i.turn_seq = (SELECT seq FROM turns WHERE thread_id = ? AND id = ?)"
        args += [thread_id, turn_id]
    cursor = params.get("cursor")
    if isinstance(cursor, dict):
        query = f"SELECT i.turn_seq, i.position FROM {source} AND i.id = ?"
        if (anchor := db.execute(query, [*args, cursor["itemId"]]).fetchone()) is None:
            raise RpcError(
                "cursor.itemId does not identify an item in the requested history scope",
                INVALID_PARAMS,
            )
        cursor = encode_cursor(anchor, False)
    page = read_page(
        db,
        "t.id, i.body, i.started_at, i.completed_at",
        source,
        args,
        keys=["i.turn_seq", "i.position"],
        descending=params.get("sortDirection") == "desc",
        cursor=cursor,
        limit=clamp_page_size(params.get("limit"), 25, 1000),
    )
    return page.to_wire(
        [
            {"turnId": turn, "item": loads(body), "startedAtMs": start, "completedAtMs": end}
            for turn, body, start, end, *_ in page.rows
        ]
    )
