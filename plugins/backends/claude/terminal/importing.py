"""Offers terminal sessions to a client's "import from another agent". An import syncs the
thread.
"""

import sqlite3

from claude_codex.core.api import App, Json, Methods, Request, now_ms, uuid7, wire
from claude_codex.plugins.backends.claude.terminal.index import SessionIndex
from claude_codex.plugins.backends.claude.terminal.sync import TranscriptSync

methods = Methods()

DAY_MS = 86_400_000
NOTHING_TO_IMPORT_MESSAGE = (
    "Claude Code uses its own configuration in place, so there is nothing to import."
)


async def _list_sessions(app: App) -> list[sqlite3.Row]:
    await app.service(SessionIndex).refresh()
    return await app.db.rows(
        "SELECT id, cwd, path, coalesce(name, preview) AS title, updated_at, last_turn_id"
        " FROM terminal_sessions JOIN threads ON id = thread_id ORDER BY updated_at DESC"
    )


@methods.add("externalAgentConfig/detect")
async def detect_sessions(request: Request, params: wire.ExternalAgentConfigDetectParams) -> Json:
    days = params.get("maxSessionAgeDays")
    sessions = [
        {"cwd": row["cwd"], "path": row["path"], "title": row["title"]}
        for row in await _list_sessions(request.app)
        if row["last_turn_id"] is None
        and (params.get("includeHome") or row["cwd"] in (params.get("cwds") or ()))
        and (days is None or row["updated_at"] >= now_ms() - days * DAY_MS)
    ][: params.get("maxSessions")]
    item = {"itemType": "SESSIONS", "description": "Claude Code sessions", "cwd": None}
    return {"items": [item | {"details": {"sessions": sessions}}] if sessions else []}


@methods.add("externalAgentConfig/import")
async def import_items(request: Request, params: wire.ExternalAgentConfigImportParams) -> Json:
    async def run_import() -> None:
        await request.answered.wait()
        results = [await _import_item(request.app, item) for item in params["migrationItems"]]
        completion = {"importId": import_id, "itemTypeResults": results}
        request.connection.notify("externalAgentConfig/import/completed", completion)

    import_id = uuid7()
    request.app.tasks.spawn(run_import())
    return {"importId": import_id}


async def _import_item(app: App, item: wire.ExternalAgentConfigMigrationItem) -> Json:
    kind = {"itemType": item["itemType"]}
    failed = kind | {"failureStage": "import"}
    if item["itemType"] != "SESSIONS":
        return kind | {
            "successes": [],
            "failures": [failed | {"message": NOTHING_TO_IMPORT_MESSAGE}],
        }
    rows_by_path = {row["path"]: row for row in await _list_sessions(app)}
    successes, failures = [], []
    for session in (item.get("details") or {}).get("sessions", ()):
        session_fields = {"source": session["path"], "cwd": session["cwd"]}
        try:
            if (row := rows_by_path.get(session["path"])) is None:
                raise ValueError("it is not one of this host's Claude Code sessions")
            await app.service(TranscriptSync).sync_thread(row["id"])
            successes.append(kind | session_fields | {"target": row["id"], "title": row["title"]})
        except (OSError, ValueError) as error:
            failures.append(failed | session_fields | {"message": str(error)})
    return kind | {"successes": successes, "failures": failures}
