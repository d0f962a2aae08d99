"""A thread's history as one sequence of turn boundaries and items, and single items by id."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypedDict

from claude_codex.core.api import (
    Json,
    Methods,
    Request,
    RpcError,
    clamp_page_size,
    dumps,
    get_persistent_thread,
    loads,
    wire,
)

methods = Methods()

POSITIONS_PER_TURN = 1 << 20
"""Each turn reserves this many positions: its start, its items, and its end as the last."""
MAX_ITEM_IDS = 100
_COMPLETION_FIELDS = ("status", "error", "startedAt", "completedAt", "durationMs")
_TURN_ITEMS_SQL = "items WHERE turn_seq = (SELECT seq FROM turns WHERE thread_id = ? AND id = ?)"


class TurnItemsParams(TypedDict):
    threadId: str
    turnId: str


async def read_history[T](request: Request, read_rows: Callable[[sqlite3.Connection], T]) -> T:
    """Run `read_rows` on the history of the thread that `request` names."""
    return await request.app.history.run_query(await get_persistent_thread(request), read_rows)


@methods.add("thread/timeline/list")
async def list_timeline(request: Request, params: wire.ThreadTimelineListParams) -> Json:
    limit, cursor = clamp_page_size(params.get("limit"), 25, 1000), params.get("cursor")
    if cursor is not None and not re.fullmatch("[0-9]{1,18}", cursor):
        raise RpcError(f"invalid cursor: {cursor}")
    end = 1 << 62 if cursor is None else int(cursor)
    entries = await read_history(
        request,
        lambda db: list(islice(_iter_entries_reversed(db, params["threadId"], end), limit + 1)),
    )
    page = entries[:limit][::-1]
    return {
        "data": page,
        "nextCursor": str(page[0]["position"]) if len(entries) > limit else None,
        "activeRealtimeSessionAtPageStart": None,
    }


def _iter_entries_reversed(db: sqlite3.Connection, thread_id: str, end: int) -> Iterator[Json]:
    """Lazily yield the entries before position `end`, newest first."""
    turns_sql = "SELECT seq, header FROM turns WHERE thread_id = ? AND seq <= ? ORDER BY seq DESC"
    items_sql = """SELECT position, body FROM items WHERE thread_id = ? AND turn_seq = ?
        AND position < ? ORDER BY position DESC"""
    for seq, header in db.execute(turns_sql, (thread_id, (end - 1) // POSITIONS_PER_TURN)):
        turn, start = loads(header), seq * POSITIONS_PER_TURN
        entry = {"turnId": turn["id"]}
        if turn["status"] != "inProgress" and start + POSITIONS_PER_TURN <= end:
            completion = {name: turn.get(name) for name in _COMPLETION_FIELDS}
            yield entry | {
                "type": "turnCompleted",
                "position": start + POSITIONS_PER_TURN - 1,
                **completion,
            }
        for position, body in db.execute(items_sql, (thread_id, seq, end - start - 1)):
            yield entry | {"type": "item", "position": start + 1 + position, "item": loads(body)}
        yield entry | {"type": "turnStarted", "position": start, "startedAt": turn["startedAt"]}


@methods.add("thread/items/read")
async def read_items(request: Request, params: wire.ThreadItemsReadParams) -> Json:
    if not 0 < len(params["itemIds"]) <= MAX_ITEM_IDS:
        raise RpcError(f"itemIds must contain 1 to {MAX_ITEM_IDS} IDs")
    query = f"""SELECT body, started_at, completed_at FROM {_TURN_ITEMS_SQL}
        AND id IN (SELECT value FROM json_each(?)) ORDER BY position"""
    args = (params["threadId"], params["turnId"], dumps(params["itemIds"]).decode())
    rows = await read_history(request, lambda db: db.execute(query, args).fetchall())
    return {
        "data": [
            {"turnId": args[1], "item": loads(body), "startedAtMs": start, "completedAtMs": end}
            for body, start, end in rows
        ]
    }


@methods.add("thread/turns/items/list", TurnItemsParams)
async def list_turn_items(request: Request, params: TurnItemsParams) -> Json:
    query, args = (
        f"SELECT body FROM {_TURN_ITEMS_SQL} ORDER BY position",
        (params["threadId"], params["turnId"]),
    )
    items = await read_history(
        request, lambda db: [loads(row[0]) for row in db.execute(query, args)]
    )
    return {"data": items, "nextCursor": None, "backwardsCursor": None}
