"""Serializes a thread to and from a row.

Only changed fields are written, so servers that share a store keep each other's changes.
"""

import sqlite3
from collections.abc import Callable
from copy import deepcopy
from dataclasses import fields
from typing import Any

from claude_codex.core.permissions.policy import Policy
from claude_codex.core.threads.data_validation import ENCODING_ERRORS, report_invalid_data
from claude_codex.core.threads.thread import Options, Thread
from claude_codex.core.util.jsonio import Json, dumps, loads

COLUMNS = (
    *("id", "cwd", "name", "preview", "created_at", "updated_at", "recency_at", "archived"),
    *("parent_id", "originator", "last_turn_id"),
)
_FIELD_NAMES = [field.name for field in fields(Thread)]
_STORED_FIELDS = _FIELD_NAMES[: _FIELD_NAMES.index("as_stored")]

WriteOperation = Callable[[sqlite3.Connection], object]


def to_json_text(value: object) -> str:
    return dumps(value).decode()


def _read_row_values(row: sqlite3.Row) -> Json:
    """The row must start with ``threads.*``."""
    values: Json = loads(row[len(COLUMNS)])
    values.update(zip(COLUMNS, row, strict=False), archived=bool(row["archived"]))
    return values


def _deserialize_options(values: Json) -> Json:
    if options := values.get("options"):
        return values | {"options": Options(**options | {"policy": Policy(**options["policy"])})}
    return values


def _serialize_fields(thread: Thread) -> Json:
    try:
        encoded = _encode_fields(thread)
    except ENCODING_ERRORS:
        report_invalid_data(thread)
        encoded = _encode_fields(thread)
    values: Json = loads(encoded)
    return values


def _encode_fields(thread: Thread) -> bytes:
    return dumps({name: getattr(thread, name) for name in _STORED_FIELDS})


def read_detached_thread(row: sqlite3.Row) -> Thread:
    """Deserialize `row` without change tracking. Do not pass the result to `ThreadService.save`."""
    return Thread(**_deserialize_options(_read_row_values(row)))


def read_tracked_thread(row: sqlite3.Row) -> Thread:
    thread = read_detached_thread(row)
    thread.as_stored = _read_row_values(row)
    return thread


def apply_stored_changes(thread: Thread, row: sqlite3.Row) -> set[str]:
    """Apply the fields that another server changed, and return their names."""
    stored = _read_row_values(row)
    changes = {k: v for k, v in stored.items() if v != thread.as_stored.get(k, v)}
    # Copied, or later mutations would appear to be stored already.
    for name, value in _deserialize_options(deepcopy(changes)).items():
        setattr(thread, name, value)
    thread.as_stored = stored
    return set(changes)


def prepare_insert(thread: Thread, verb: str = "INSERT") -> WriteOperation:
    values = thread.as_stored = _serialize_fields(thread)
    record = {name: value for name, value in values.items() if name not in COLUMNS}
    row = [*(values[name] for name in COLUMNS), to_json_text(record)]
    return lambda db: db.execute(f"{verb} INTO threads VALUES ({', '.join('?' * len(row))})", row)


def prepare_update(thread: Thread) -> WriteOperation:
    before, thread.as_stored = thread.as_stored, _serialize_fields(thread)
    changes = {k: v for k, v in thread.as_stored.items() if k not in before or v != before[k]}
    columns = [name for name in changes if name in COLUMNS[1:]]
    record_fields = [name for name in changes if name not in COLUMNS]
    record = "".join(["record", *(f", '$.{name}', json(?)" for name in record_fields)])
    assignments = ", ".join([*(f"{name} = ?" for name in columns), f"record = json_set({record})"])
    args: list[Any] = [
        *(changes[n] for n in columns),
        *(to_json_text(changes[n]) for n in record_fields),
    ]
    sql = f"UPDATE threads SET {assignments} WHERE id = ?"
    return lambda db: db.execute(sql, [*args, thread.id]) if changes else None
