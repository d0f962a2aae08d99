"""Keyset pagination: the cost of a page is independent of the length of the list."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from operator import length_hint
from typing import Any

from claude_codex.core.errors import RpcError
from claude_codex.core.util.jsonio import Json, dumps, loads

MAX_PAGE_BYTES = 16 << 20
"""A page with large rows ends early, since clients disconnect on a message above their limit."""


def encode_cursor(key: Sequence[Any], inclusive: bool) -> str:
    return dumps([inclusive, *key]).decode()


@dataclass(frozen=True)
class Page:
    rows: list[sqlite3.Row]
    next_cursor: str | None
    """Continues after the last row."""
    backwards_cursor: str | None
    """Starts at the first row, for reading in the other direction."""

    def to_wire(self, data: Sequence[Any]) -> Json:
        return {
            "data": data,
            "nextCursor": self.next_cursor,
            "backwardsCursor": self.backwards_cursor,
        }


def read_page(
    db: sqlite3.Connection,
    columns: str,
    source: str,
    args: Sequence[Any],
    *,
    keys: Sequence[str],
    descending: bool,
    cursor: str | None,
    limit: int,
) -> Page:
    """Read one page of ``SELECT columns FROM source``, where `source` ends in a WHERE clause.

    `keys` are SQL expressions that together order the rows uniquely.
    """
    key_list = ", ".join(keys)
    sql = f"SELECT {columns}, {key_list} FROM {source}"
    if cursor is not None:
        inclusive, *anchor = _decode_cursor(cursor, len(keys))
        comparison = ("<" if descending else ">") + ("=" if inclusive else "")
        sql += f" AND ({key_list}) {comparison} ({', '.join('?' * len(keys))})"
        args = [*args, *anchor]
    order = ", ".join(f"{key} DESC" if descending else key for key in keys)
    query = f"{sql} ORDER BY {order} LIMIT ?"
    rows: list[sqlite3.Row] = []
    page_bytes, has_more = 0, False
    with closing(db.execute(query, [*args, limit + 1])) as results:
        for row in results:
            page_bytes += sum(map(length_hint, row))  # Numbers and NULL count as 0.
            if has_more := bool(rows) and (len(rows) == limit or page_bytes > MAX_PAGE_BYTES):
                break
            rows.append(row)
    return Page(
        rows,
        encode_cursor(rows[-1][-len(keys) :], False) if has_more else None,
        encode_cursor(rows[0][-len(keys) :], True) if rows else None,
    )


def clamp_page_size(requested: int | None, default: int, maximum: int) -> int:
    return default if requested is None else max(1, min(requested, maximum))


def _decode_cursor(cursor: str, key_count: int) -> list[Any]:
    try:
        parts = loads(cursor)
    except ValueError:
        parts = None
    has_expected_length = isinstance(parts, list) and len(parts) == key_count + 1
    if not has_expected_length or not all(map(_is_key, parts)):
        raise RpcError(f"invalid cursor: {cursor}")
    return list(parts)


def _is_key(part: object) -> bool:
    return isinstance(part, str) or (isinstance(part, int | float) and abs(part) < 1 << 63)
