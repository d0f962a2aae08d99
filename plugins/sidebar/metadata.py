"""The sidebar's fields of a serialized thread, and `thread/metadata/update`."""

import sqlite3

from claude_codex.core.api import (
    INVALID_REQUEST,
    NO_ROLLOUT_MESSAGE,
    App,
    Json,
    Methods,
    Request,
    RpcError,
    Thread,
    dumps,
    strip_url_credentials,
    wire,
)
from claude_codex.plugins.sidebar import projects, sections
from claude_codex.plugins.sidebar.tables import require_non_blank, update_placement

methods = Methods()

GIT_FIELDS = ("sha", "branch", "originUrl")


async def add_sidebar_fields(app: App, threads: list[wire.Thread]) -> None:
    by_id = {thread["id"]: thread for thread in threads if not thread["ephemeral"]}
    query = """SELECT * FROM placements LEFT JOIN sections ON id = section_id
        WHERE thread_id IN (SELECT value FROM json_each(?))"""
    for row in await app.db.rows(query, dumps(list(by_id)).decode()) if by_id else ():
        thread = by_id[row["thread_id"]]
        thread["projectId"] = row["project_id"]
        thread["daybreakEnabled"] = None if row["daybreak"] is None else bool(row["daybreak"])
        if row["section_id"]:
            thread["section"] = sections.serialize_section(row)
            thread["sectionEnteredAt"] = row["entered_at"] // 1000


async def copy_metadata(app: App, source: Thread, fork: Thread) -> None:
    """Copy the project of `source` to `fork`, but not its section."""
    await app.db.execute(
        "INSERT OR IGNORE INTO placements (thread_id, project_id, daybreak)"
        " SELECT ?, project_id, daybreak FROM placements WHERE thread_id = ?",
        fork.id,
        source.id,
    )


@methods.add("thread/metadata/update", ordered=True)
async def update_metadata(request: Request, params: Json) -> Json:
    app = request.app
    git, project_id, daybreak = map(params.get, ("gitInfo", "projectId", "daybreakEnabled"))
    if (git, project_id, daybreak) == (None, None, None):
        raise RpcError("thread metadata update must include at least one field")
    patch = None if git is None else _parse_git_patch(git)
    thread = await app.threads.get(params["threadId"], NO_ROLLOUT_MESSAGE)
    if thread.ephemeral:
        raise RpcError(f"ephemeral thread does not support metadata updates: {thread.id}")

    def write_rows(db: sqlite3.Connection) -> bool:
        if project_id:
            projects.require_project(db, project_id, INVALID_REQUEST)
        if daybreak is not None:
            update_placement(db, thread.id, daybreak=daybreak)
        return project_id is not None and update_placement(
            db, thread.id, project_id=project_id or None
        )

    if await app.db.write(write_rows):
        projects.broadcast_thread_project(app, thread.id, project_id or None)
    if patch:  # App rule: thread-git-info
        sha, branch, url = map({**(thread.git_info or {}), **patch}.get, GIT_FIELDS)
        has_git_info = sha or branch or url
        thread.git_info = {"sha": sha, "branch": branch, "originUrl": url} if has_git_info else None
        await app.threads.save(thread)
    return {"thread": await app.threads.describe(thread)}


def _parse_git_patch(git_info: Json) -> Json:
    """Return the fields of `git_info` to replace. A null value clears its field."""
    patch = {name: git_info[name] for name in GIT_FIELDS if name in git_info}
    if not patch:
        raise RpcError("gitInfo must include at least one field")
    for name, value in patch.items():
        if value is not None:
            patch[name] = strip_url_credentials(
                require_non_blank(value, f"gitInfo.{name}", INVALID_REQUEST)
            )
    return patch
