"""Finds the position at which to truncate a history, and the thread's state there."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

import sqlite3
from typing import NamedTuple, Self

from claude_codex.core.api import App, Json, RpcError, Thread, loads, wire


class CutPoint(NamedTuple):
    """The last turn that is kept. The default keeps none."""

    position: int = 0
    turn_id: str | None = None
    checkpoint: Json | None = None
    usage: wire.ThreadTokenUsage | None = None
    preview: str = ""

    @classmethod
    def at_end_of(cls, thread: Thread) -> Self:
        return cls(0, thread.last_turn_id, thread.checkpoint, thread.usage, thread.preview)

    def apply(self, thread: Thread) -> None:
        """Reset `thread` to the state at this cut point."""
        thread.last_turn_id, thread.last_turn = self.turn_id, None
        thread.checkpoint, thread.branched = self.checkpoint, True
        thread.usage, thread.preview = self.usage, self.preview


async def find_cut_before(app: App, thread: Thread, turn_id: str) -> CutPoint:
    return await app.history.run_query(
        thread, lambda db: _load_cut(db, thread, _get_turn_row(db, thread, turn_id)["seq"] - 1)
    )


async def find_cut_after(app: App, thread: Thread, turn_id: str) -> CutPoint:
    def find_cut(db: sqlite3.Connection) -> CutPoint:
        turn = _get_turn_row(db, thread, turn_id)
        if turn["owner"]:
            raise RpcError(f"lastTurnId '{turn_id}' identifies an in-progress turn")
        return _load_cut(db, thread, turn["seq"])

    return await app.history.run_query(thread, find_cut)


async def find_cut_from_end(app: App, thread: Thread, turn_count: int) -> CutPoint:
    def find_cut(db: sqlite3.Connection) -> CutPoint:
        query = "SELECT seq FROM turns WHERE thread_id = ? ORDER BY seq DESC LIMIT 1 OFFSET ?"
        last_retained = db.execute(query, (thread.id, min(turn_count, 1 << 62))).fetchone()
        return _load_cut(db, thread, last_retained["seq"]) if last_retained else CutPoint()

    return await app.history.run_query(thread, find_cut)


def _get_turn_row(db: sqlite3.Connection, thread: Thread, turn_id: str) -> sqlite3.Row:
    query = "SELECT seq, owner FROM turns WHERE thread_id = ? AND id = ?"
    row: sqlite3.Row | None = db.execute(query, (thread.id, turn_id)).fetchone()
    if row is None:
        raise RpcError(f"turn not found: {turn_id}")
    return row


def _load_cut(db: sqlite3.Connection, thread: Thread, position: int) -> CutPoint:
    query = """SELECT seq, id, checkpoint, usage FROM turns
        WHERE thread_id = ? AND seq <= ? ORDER BY seq DESC LIMIT 1"""
    if (row := db.execute(query, (thread.id, position)).fetchone()) is None:
        return CutPoint()
    return CutPoint(
        row["seq"], row["id"], loads(row["checkpoint"]), loads(row["usage"]), thread.preview
    )
