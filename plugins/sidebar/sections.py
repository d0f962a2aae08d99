"""Sections: ordered groups of threads. Pinning moves a thread to the built-in section."""

import sqlite3

from claude_codex.core.api import (
    INVALID_PARAMS,
    Json,
    Methods,
    Request,
    RpcError,
    ThreadQuery,
    dumps,
    loads,
    now_ms,
    uuid7,
    wire,
)
from claude_codex.plugins.sidebar.tables import (
    PINNED_SECTION_ID,
    list_page,
    require_non_blank,
    update_placement,
)

methods = Methods()

NOT_FOUND_MESSAGE = "thread section not found: {}"


def filter_by_section(params: Json, query: ThreadQuery) -> None:
    """Filter `query` by ``sectionId``. Null selects the threads that are in no section."""
    members_sql = "SELECT thread_id FROM placements WHERE section_id"
    if (section_id := params.get("sectionId")) is not None:
        query.where(f"threads.id IN ({members_sql} = ?)", section_id)
        query.show_empty = True  # App rule: prewarmed-threads. The user put it there.
    elif "sectionId" in params:
        query.where(f"NOT EXISTS ({members_sql} IS NOT NULL AND thread_id = threads.id)")
    if params.get("sortKey") == "section_position":
        if section_id is None:
            raise RpcError("section-position sorting requires a section filter")
        query.order = "(SELECT position FROM placements WHERE thread_id = threads.id)"
        query.descending = params.get("sortDirection") == "desc"


def serialize_section(row: sqlite3.Row) -> wire.ThreadSection:
    return {"id": row["id"], "name": row["name"], "appearance": loads(row["appearance"])}


@methods.add("threadSection/list")
async def list_sections(request: Request, params: wire.ThreadSectionListParams) -> Json:
    return await list_page(request, "sections WHERE 1", [], ["id"], serialize_section)


@methods.add("threadSection/create")
async def create_section(request: Request, params: Json) -> Json:
    sql = "INSERT INTO sections VALUES (:id, :name, coalesce(:appearance, 'null'))"
    return await _save_section(request, sql, uuid7())


@methods.add("threadSection/update")
async def update_section(request: Request, params: Json) -> Json:
    if params["sectionId"] == PINNED_SECTION_ID:
        raise RpcError("the built-in pinned section cannot be renamed", INVALID_PARAMS)
    sql = """UPDATE sections SET name = :name, appearance = coalesce(:appearance, appearance)
        WHERE id = :id"""
    return await _save_section(request, sql, params["sectionId"])


async def _save_section(request: Request, sql: str, section_id: str) -> Json:
    params = request.params
    appearance = params.get("appearance")
    appearance = (
        None
        if appearance is None
        else {"color": appearance.get("color"), "icon": appearance.get("icon")}
    )
    values = {
        "id": section_id,
        "name": require_non_blank(params["name"], "section name"),
        "appearance": dumps(appearance).decode() if "appearance" in params else None,
    }
    rows = await request.app.db.write(
        lambda db: db.execute(f"{sql} RETURNING *", values).fetchall()
    )
    if not rows:
        raise RpcError(NOT_FOUND_MESSAGE.format(section_id), INVALID_PARAMS)
    return {"section": serialize_section(rows[0])}


@methods.add("threadSection/delete")
async def delete_section(request: Request, params: wire.ThreadSectionDeleteParams) -> Json:
    if params["sectionId"] == PINNED_SECTION_ID:
        raise RpcError("the built-in pinned section cannot be deleted", INVALID_PARAMS)
    if not await request.app.db.execute("DELETE FROM sections WHERE id = ?", params["sectionId"]):
        raise RpcError(NOT_FOUND_MESSAGE.format(params["sectionId"]), INVALID_PARAMS)
    return {}


@methods.add("thread/section/move", ordered=True)
async def move_thread(request: Request, params: wire.ThreadSectionMoveParams) -> Json:
    app, section_id, before_thread_id = (
        request.app,
        params["sectionId"],
        params.get("beforeThreadId"),
    )
    thread = await app.threads.get(params["threadId"])
    if thread.ephemeral:
        raise RpcError(f"ephemeral thread does not support section moves: {thread.id}")
    if before_thread_id is not None and section_id is None:
        raise RpcError("beforeThreadId requires a non-null sectionId")
    if before_thread_id == thread.id:
        raise RpcError(f"thread {thread.id} cannot be moved before itself")

    def write_rows(db: sqlite3.Connection) -> None:
        position = (
            None if section_id is None else _allocate_position(db, section_id, before_thread_id)
        )
        if update_placement(db, thread.id, section_id=section_id):
            update_placement(db, thread.id, entered_at=now_ms())
        update_placement(db, thread.id, position=position)

    await app.db.write(write_rows)
    request.respond_first()
    # Codex 0.177 added this notification. Older clients ignore it.
    app.clients.broadcast(
        "thread/section/changed", {"threadId": thread.id, "sectionId": section_id}
    )
    return {}


def _allocate_position(
    db: sqlite3.Connection, section_id: str, before_thread_id: str | None
) -> int:
    """Free and return the position before `before_thread_id`, or at the end if it is None."""
    if not db.execute("SELECT 1 FROM sections WHERE id = ?", (section_id,)).fetchone():
        raise RpcError(f"section {section_id} does not exist")
    members_sql = "FROM placements WHERE section_id = ?"
    if before_thread_id is None:
        return (
            int(db.execute(f"SELECT max(position) {members_sql}", (section_id,)).fetchone()[0] or 0)
            + 1
        )
    row = db.execute(
        f"SELECT position {members_sql} AND thread_id = ?", (section_id, before_thread_id)
    ).fetchone()
    if row is None:
        raise RpcError(f"before thread {before_thread_id} is not in section {section_id}")
    shift_sql = (
        "UPDATE placements SET position = position + 1 WHERE section_id = ? AND position >= ?"
    )
    db.execute(shift_sql, (section_id, row["position"]))
    return int(row["position"])
