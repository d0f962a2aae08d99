"""Projects: named sets of directories that threads belong to."""

import os
import sqlite3
from collections import Counter

from claude_codex.core.api import (
    INVALID_PARAMS,
    App,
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
    list_page,
    require_non_blank,
    require_thread,
    update_placement,
)

methods = Methods()

_PROJECTS_SQL = """(SELECT *, (
    SELECT max(recency_at) FROM placements JOIN threads ON threads.id = thread_id
    WHERE project_id = projects.id AND NOT archived
) AS recency_at FROM projects)"""


def require_project(db: sqlite3.Connection, project_id: str, code: int = INVALID_PARAMS) -> None:
    if not db.execute("SELECT 1 FROM projects WHERE id = ?", (project_id,)).fetchone():
        raise RpcError(f"project not found: {project_id}", code)  # App rule: projects


async def filter_by_project(app: App, params: Json, query: ThreadQuery) -> None:
    """Filter `query` by ``projectId``. Null selects the threads that are in no project."""
    members_sql = "SELECT thread_id FROM placements WHERE project_id"
    if (project_id := params.get("projectId")) is not None:
        await app.db.read(lambda db: require_project(db, project_id))
        query.where(f"threads.id IN ({members_sql} = ?)", project_id)
    elif "projectId" in params:
        query.where(f"NOT EXISTS ({members_sql} IS NOT NULL AND thread_id = threads.id)")


def broadcast_thread_project(app: App, thread_id: str, project_id: str | None) -> None:
    app.clients.broadcast(
        "thread/project/updated", {"threadId": thread_id, "projectId": project_id}
    )


@methods.add("project/list")
async def list_projects(request: Request, params: wire.ProjectListParams) -> Json:
    key, direction = params.get("sortKey"), params.get("sortDirection")
    if direction and not key:
        raise RpcError("sortDirection requires sortKey", INVALID_PARAMS)
    descending = direction == "desc" or (key == "recencyAt" and not direction)
    recency_sql = f"coalesce(recency_at, {-1 if descending else 1 << 62})"
    keys = [recency_sql if key == "recencyAt" else "position", "id"]
    return await list_page(
        request, f"{_PROJECTS_SQL} WHERE 1", [], keys, _serialize_project, descending
    )


@methods.add("project/read")
async def read_project(request: Request, params: wire.ProjectReadParams) -> Json:
    return {"project": await request.app.db.read(lambda db: _load_project(db, params["projectId"]))}


@methods.add("project/create")
@methods.add("project/import")
async def create_project(request: Request, params: Json) -> Json:
    key, new_id, columns = params["idempotencyKey"], uuid7(), _parse_columns(params)
    require_non_blank(key, "idempotencyKey")
    thread_ids = params.get("threads") or [] if request.method == "project/import" else []
    _reject_duplicates(thread_ids, "thread id")

    def write_rows(db: sqlite3.Connection) -> wire.Project:
        lookup_sql = (
            "SELECT id FROM project_keys LEFT JOIN projects ON id = project_id WHERE key = ?"
        )
        if row := db.execute(lookup_sql, (key,)).fetchone():
            if row["id"] is None:  # App rule: projects
                raise RpcError(f"idempotency key refers to deleted project: {key}", INVALID_PARAMS)
            return _load_project(db, row["id"])
        db.execute("INSERT INTO project_keys VALUES (?, ?)", (key, new_id))
        db.execute(
            "INSERT INTO projects SELECT :id, :name, :roots, :metadata,"
            " coalesce(max(position) + 1, 0), :now, :now FROM projects",
            {"id": new_id, "now": now_ms(), "metadata": "{}"} | columns,
        )
        for thread_id in thread_ids:
            require_thread(db, thread_id)
            update_placement(db, thread_id, project_id=new_id)
        return _load_project(db, new_id)

    project = await request.app.db.write(write_rows)
    if project["id"] == new_id:
        _broadcast_change(request.app, new_id, "created")
        for thread_id in thread_ids:
            broadcast_thread_project(request.app, thread_id, new_id)
    return {"project": project}


@methods.add("project/update")
async def update_project(request: Request, params: Json) -> Json:
    project_id, columns = params["projectId"], _parse_columns(params)

    def write_rows(db: sqlite3.Connection) -> tuple[int, wire.Project]:
        change_count = 0
        for name, value in columns.items():
            sql = f"UPDATE projects SET {name} = ?, updated_at = ? WHERE id = ? AND {name} != ?"
            change_count += db.execute(sql, (value, now_ms(), project_id, value)).rowcount
        return change_count, _load_project(db, project_id)

    change_count, project = await request.app.db.write(write_rows)
    if change_count:
        _broadcast_change(request.app, project_id, "updated")
    return {"project": project}


@methods.add("project/move")
async def move_project(request: Request, params: wire.ProjectMoveParams) -> Json:
    project_id, before_id = params["projectId"], params.get("beforeProjectId")
    if before_id == project_id:
        raise RpcError(f"project {project_id} cannot be moved before itself", INVALID_PARAMS)

    def write_rows(db: sqlite3.Connection) -> bool:
        require_project(db, project_id)
        old_order = [row["id"] for row in db.execute("SELECT id FROM projects ORDER BY position")]
        new_order = [id for id in old_order if id != project_id]
        if before_id is not None and before_id not in new_order:
            raise RpcError(f"before project not found: {before_id}", INVALID_PARAMS)
        new_order.insert(
            len(new_order) if before_id is None else new_order.index(before_id), project_id
        )
        db.executemany("UPDATE projects SET position = ? WHERE id = ?", enumerate(new_order))
        return new_order != old_order

    if await request.app.db.write(write_rows):
        _broadcast_change(request.app, project_id, "updated")
    return {}


@methods.add("project/delete")
async def delete_project(request: Request, params: wire.ProjectDeleteParams) -> Json:
    project_id = params["projectId"]

    def write_rows(db: sqlite3.Connection) -> list[sqlite3.Row]:
        require_project(db, project_id)
        query = "SELECT thread_id FROM placements WHERE project_id = ?"
        thread_ids = db.execute(query, (project_id,)).fetchall()
        db.execute("DELETE FROM projects WHERE id = ?", (project_id,))
        return thread_ids

    thread_ids = await request.app.db.write(write_rows)
    _broadcast_change(request.app, project_id, "deleted")
    for (thread_id,) in thread_ids:
        broadcast_thread_project(request.app, thread_id, None)
    return {}


def _broadcast_change(app: App, project_id: str, change: wire.ProjectChangeType) -> None:
    app.clients.broadcast("project/changed", {"projectId": project_id, "changeType": change})


def _parse_columns(params: Json) -> dict[str, str]:
    """Validate the project fields in `params`, and return them as column values."""
    columns = {}
    if params.get("name") is not None:
        columns["name"] = require_non_blank(params["name"], "project name")
    if params.get("roots") is not None:
        paths = [os.path.normpath(root["path"]) for root in params["roots"]]
        if relative := [path for path in paths if not os.path.isabs(path)]:
            raise RpcError(f"Invalid request: a project root must be absolute: {relative[0]}")
        _reject_duplicates(paths, "project root")
        columns["roots"] = dumps([{"path": path} for path in paths]).decode()
    if (metadata := params.get("metadata")) is not None:
        if not all(isinstance(value, str) for value in metadata.values()):
            raise RpcError("Invalid request: the values of `metadata` must be strings")
        columns["metadata"] = dumps(dict(sorted(metadata.items()))).decode()
    return columns


def _reject_duplicates(values: list[str], label: str) -> None:
    if duplicates := [value for value, count in Counter(values).items() if count > 1]:
        raise RpcError(f"duplicate {label}: {duplicates[0]}", INVALID_PARAMS)


def _load_project(db: sqlite3.Connection, project_id: str) -> wire.Project:
    require_project(db, project_id)
    return _serialize_project(
        db.execute(f"SELECT * FROM {_PROJECTS_SQL} WHERE id = ?", (project_id,)).fetchone()
    )


def _serialize_project(row: sqlite3.Row) -> wire.Project:
    return {
        "id": row["id"],
        "name": row["name"],
        "roots": loads(row["roots"]),
        "metadata": loads(row["metadata"]),
        "position": row["position"],
        "createdAt": row["created_at"] // 1000,
        "updatedAt": row["updated_at"] // 1000,
        "recencyAt": row["recency_at"] and row["recency_at"] // 1000,
    }
