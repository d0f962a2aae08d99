"""Tracks which threads have an unread result."""

import sqlite3
from collections.abc import Sequence

from claude_codex.core.api import App, Json, Methods, Request, RpcError, Turn, dumps, uuid7, wire

methods = Methods()


async def get_read_states(app: App, thread_ids: Sequence[str]) -> Json:
    """Return the read state of each stored thread in `thread_ids`, by id."""
    return await app.db.read(lambda db: _query_states(db, thread_ids))


async def mark_turn_unread(app: App, turn: Turn) -> None:
    """Mark `turn` as the first unread one, unless it was interrupted or an earlier one is."""
    thread_id = turn.thread.id

    def upsert_first_unread(db: sqlite3.Connection) -> Json:
        db.execute(
            "INSERT INTO read_states SELECT thread_id, ?, 0, seq FROM turns"
            " WHERE thread_id = ? AND id = ?"
            " ON CONFLICT DO UPDATE SET revision = excluded.revision,"
            " first_unread = coalesce(first_unread, excluded.first_unread)",
            (uuid7(), thread_id, turn.id),
        )
        return _query_states(db, [thread_id])

    if turn.status != "interrupted":
        _broadcast_states(app, await app.db.write(upsert_first_unread))


@methods.add("thread/readState/update", ordered=True)
async def update_read_state(request: Request, params: wire.ThreadReadStateUpdateParams) -> Json:
    app = request.app
    thread = await app.threads.get(params["threadId"], "thread not loaded: {}")

    def replace_read_state(db: sqlite3.Connection) -> Json:
        if (state := _query_states(db, [thread.id]).get(thread.id)) is None:
            raise RpcError("thread read state unavailable")
        if state["revision"] != params["expectedRevision"]:
            conflict = {"reason": "readStateConflict", "readState": state}
            raise RpcError("read state changed", data=conflict)
        values = (thread.id, uuid7(), params["operation"]["type"] == "unread")
        db.execute("REPLACE INTO read_states VALUES (?, ?, ?, NULL)", values)
        return _query_states(db, [thread.id])

    states = await app.db.write(replace_read_state)
    _broadcast_states(app, states)
    return {"readState": states[thread.id]}


def _broadcast_states(app: App, states: Json) -> None:
    for thread_id, state in states.items():
        params = {"threadId": thread_id, "readState": state}
        app.clients.broadcast("thread/readState/changed", params)


def _query_states(db: sqlite3.Connection, thread_ids: Sequence[str]) -> Json:
    rows = db.execute(
        """SELECT threads.id, revision, marked_unread, turns.id FROM threads
        LEFT JOIN read_states ON read_states.thread_id = threads.id
        LEFT JOIN turns ON seq = first_unread
        WHERE threads.id IN (SELECT value FROM json_each(?))""",
        (dumps(thread_ids).decode(),),
    )
    states = {}
    for thread_id, revision, marked_unread, turn_id in rows:
        first_unread = turn_id and {"type": "turn", "turnId": turn_id}
        states[thread_id] = {
            "firstUnread": {"type": "threadStart"} if marked_unread else first_unread,
            "revision": revision or f"initial:{thread_id}",
        }
    return states
