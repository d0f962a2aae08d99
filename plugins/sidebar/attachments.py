"""Attachments: JSON values that a client stores with a thread, such as its worktree."""

import sqlite3

from claude_codex.core.api import (
    INVALID_PARAMS,
    App,
    Json,
    Methods,
    Request,
    RpcError,
    Thread,
    dumps,
    loads,
    now_ms,
    uuid7,
    wire,
)
from claude_codex.plugins.sidebar.tables import list_page, require_non_blank, require_thread

methods = Methods()

MAX_PAYLOAD_BYTES = 65_536
_INSERT_SQL = "INSERT OR IGNORE INTO attachments VALUES (?, ?, ?, ?, ?, ?)"
_BY_IDENTITY_SQL = "FROM attachments WHERE thread_id = ? AND type = ? AND key = ?"


async def copy_attachments(app: App, source: Thread, fork: Thread) -> None:
    def write_rows(db: sqlite3.Connection) -> None:
        query = "SELECT type, key, payload FROM attachments WHERE thread_id = ? ORDER BY id"
        rows = db.execute(query, (source.id,)).fetchall()
        db.executemany(_INSERT_SQL, [(uuid7(), fork.id, *row, now_ms()) for row in rows])

    await app.db.write(write_rows)


@methods.add("thread/attachment/add", ordered=True)
async def add_attachment(request: Request, params: Json) -> Json:
    new_id, payload = uuid7(), dumps(params["payload"])
    identity = (params["threadId"], *_parse_identity(params))
    if len(payload) > MAX_PAYLOAD_BYTES:
        message = f"attachment payload must not exceed {MAX_PAYLOAD_BYTES} bytes"
        raise RpcError(message, INVALID_PARAMS)

    def write_rows(db: sqlite3.Connection) -> list[sqlite3.Row]:
        require_thread(db, params["threadId"])
        db.execute(_INSERT_SQL, (new_id, *identity, payload.decode(), now_ms()))
        return db.execute(f"SELECT * {_BY_IDENTITY_SQL}", identity).fetchall()

    (row,) = await request.app.db.write(write_rows)
    if created := row["id"] == new_id:
        _broadcast_change(request, row, "created")
    return {
        "outcome": "created" if created else "existing",
        "attachment": _serialize_attachment(row),
    }


@methods.add("thread/attachment/remove", ordered=True)
async def remove_attachment(request: Request, params: Json) -> Json:
    identity = (params["threadId"], *_parse_identity(params))

    def write_rows(db: sqlite3.Connection) -> list[sqlite3.Row]:
        require_thread(db, params["threadId"])
        return db.execute(f"DELETE {_BY_IDENTITY_SQL} RETURNING *", identity).fetchall()

    for row in await request.app.db.write(write_rows):
        _broadcast_change(request, row, "deleted")
    return {}


@methods.add("thread/attachment/list", ordered=True)
async def list_attachments(request: Request, params: Json) -> Json:
    source = "attachments WHERE thread_id = ?"
    return await list_page(request, source, [params["threadId"]], ["id"], _serialize_attachment)


@methods.add("thread/attachmentOwner/list")
async def list_owners(request: Request, params: Json) -> Json:
    source = """attachments JOIN threads ON threads.id = thread_id
        WHERE type = ? AND key = ? AND archived = coalesce(?, archived)"""
    args = [*_parse_identity(params), params.get("archived")]
    return await list_page(request, source, args, ["thread_id"], _serialize_owner)


def _parse_identity(params: Json) -> tuple[str, str]:
    require_non_blank(params["attachmentType"], "attachmentType")
    require_non_blank(params["identityKey"], "identityKey")
    return params["attachmentType"], params["identityKey"]


def _broadcast_change(
    request: Request, row: sqlite3.Row, change: wire.ThreadAttachmentOperation
) -> None:
    request.respond_first()
    request.app.clients.broadcast(
        "thread/attachment/updated",
        {
            "threadId": row["thread_id"],
            "attachmentType": row["type"],
            "identityKey": row["key"],
            "attachmentId": row["id"],
            "operation": change,
        },
    )


def _serialize_attachment(row: sqlite3.Row) -> wire.ThreadAttachment:
    return {
        "id": row["id"],
        "attachmentType": row["type"],
        "identityKey": row["key"],
        "payload": loads(row["payload"]),
        "createdAt": row["created_at"] // 1000,
    }


def _serialize_owner(row: sqlite3.Row) -> wire.ThreadAttachmentOwner:
    return {"threadId": row["thread_id"], "archived": bool(row["archived"])}
