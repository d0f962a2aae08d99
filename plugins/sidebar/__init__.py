"""Projects, sections, attachments, read state, the timeline and search."""

from collections.abc import Iterable

from claude_codex.core.api import (
    INVALID_REQUEST,
    App,
    Json,
    Method,
    Request,
    Thread,
    ThreadQuery,
    Turn,
    hookimpl,
    wire,
)
from claude_codex.plugins.sidebar import (
    attachments,
    metadata,
    projects,
    read_state,
    search,
    sections,
    timeline,
)
from claude_codex.plugins.sidebar.index import SearchIndex
from claude_codex.plugins.sidebar.tables import MIGRATIONS, update_placement


@hookimpl
def migrations() -> list[str]:
    return MIGRATIONS


@hookimpl
def request_methods() -> Iterable[Method]:
    modules = (attachments, metadata, projects, read_state, search, sections, timeline)
    return [method for module in modules for method in module.methods]


@hookimpl
async def thread_starting(app: App, params: Json) -> None:
    if project_id := params.get("projectId"):
        await app.db.read(lambda db: projects.require_project(db, project_id, INVALID_REQUEST))


@hookimpl
async def thread_started(app: App, thread: Thread, params: Json) -> None:
    if params.get("projectId") and not thread.ephemeral:
        await app.db.write(
            lambda db: update_placement(db, thread.id, project_id=params["projectId"])
        )


@hookimpl
async def thread_forked(app: App, thread: Thread, source: Thread) -> None:
    if not thread.ephemeral:
        await metadata.copy_metadata(app, source, thread)
        await attachments.copy_attachments(app, source, thread)
        app.service(SearchIndex).schedule_update()


@hookimpl
async def thread_query(app: App, params: Json, query: ThreadQuery) -> None:
    await projects.filter_by_project(app, params, query)
    sections.filter_by_section(params, query)


@hookimpl
async def threads_described(app: App, threads: list[wire.Thread]) -> None:
    await metadata.add_sidebar_fields(app, threads)


@hookimpl
async def result_ready(app: App, request: Request, result: Json) -> None:
    if request.method == "thread/list":
        result["readStates"] = await read_state.get_read_states(
            app, [entry["id"] for entry in result["data"]]
        )
    elif request.method == "thread/read":
        thread_id = result["thread"]["id"]
        result["readState"] = (await read_state.get_read_states(app, [thread_id])).get(thread_id)


@hookimpl
async def turn_completing(app: App, turn: Turn) -> None:
    if not turn.thread.ephemeral:
        await read_state.mark_turn_unread(app, turn)


@hookimpl
def turn_completed(app: App) -> None:
    app.service(SearchIndex).schedule_update()


@hookimpl
def thread_deleted(app: App) -> None:
    app.service(SearchIndex).schedule_update()


@hookimpl
def startup(app: App) -> None:
    app.service(SearchIndex).schedule_update()


@hookimpl
async def shutdown(app: App) -> None:
    await app.service(SearchIndex).close()
