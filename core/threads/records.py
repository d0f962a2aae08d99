"""Stored turns and items as typed records, for plugins."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass

from claude_codex.core.protocol import types as wire
from claude_codex.core.util.jsonio import Json, loads


@dataclass(frozen=True, slots=True)
class TurnRecord:
    id: str
    status: wire.TurnStatus
    checkpoint: Json | None
    """The backend's position in the conversation after the turn."""
    usage: wire.ThreadTokenUsage | None


@dataclass(frozen=True, slots=True)
class ItemRecord:
    turn_id: str
    item: Json
    """In wire format."""
    started_at: int | None
    completed_at: int | None


def query_turn_records(
    db: sqlite3.Connection, thread_id: str, turn_id: str | None, running_only: bool
) -> list[TurnRecord]:
    query = """SELECT id, json_extract(header, '$.status'), checkpoint, usage FROM turns
        WHERE thread_id = :thread"""
    if turn_id is not None:
        query += " AND id = :turn"
    if running_only:
        query += " AND owner NOT NULL"
    rows = db.execute(f"{query} ORDER BY seq", {"thread": thread_id, "turn": turn_id})
    return [
        TurnRecord(id, status, loads(checkpoint), loads(usage))
        for id, status, checkpoint, usage in rows
    ]


def query_item_records(
    db: sqlite3.Connection,
    thread_id: str,
    *,
    turn_id: str | None,
    item_id: str | None,
    types: Collection[str] | None,
    started_since: int | None,
    omit_fields: Collection[str],
) -> list[ItemRecord]:
    body = f"json_remove(i.body{', ?' * len(omit_fields)})" if omit_fields else "i.body"
    query = f"""SELECT t.id, {body}, i.started_at, i.completed_at
        FROM turns t CROSS JOIN items i ON i.turn_seq = t.seq
        WHERE t.thread_id = ? AND i.thread_id = t.thread_id"""
    arguments: list[object] = [*(f"$.{field}" for field in omit_fields), thread_id]
    conditions = {"t.id = ?": turn_id, "i.id = ?": item_id, "i.started_at >= ?": started_since}
    for condition, value in conditions.items():
        if value is not None:
            query += f" AND {condition}"
            arguments.append(value)
    if types is not None:
        query += f" AND i.type IN ({', '.join('?' * len(types))})"
        arguments += types
    rows = db.execute(f"{query} ORDER BY t.seq, i.position", arguments)
    return [ItemRecord(id, loads(item), start, end) for id, item, start, end in rows]
