"""Offers Claude the tools that a client registers with `thread/start`, which the client runs."""

from claude_codex.core.api import (
    App,
    Json,
    Request,
    SessionSpec,
    Thread,
    Tool,
    dumps,
    hookimpl,
    loads,
)
from claude_codex.plugins.dynamic_tools.calls import build_tool, is_dynamic
from claude_codex.plugins.dynamic_tools.specs import flatten_specs

MAX_TOOL_NAME_LENGTH = 64  # The Messages API's limit on `mcp__<namespace>__<tool>`.


class RegisteredTools:
    """A thread's cached tool specs; None until they are loaded."""

    specs: list[Json] | None = None


@hookimpl
def migrations() -> list[str]:
    return [
        """CREATE TABLE dynamic_tools (
            thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
            specs BLOB NOT NULL
        )"""
    ]


@hookimpl
def request_received(request: Request) -> None:
    if request.method == "thread/start":
        # Validate before the thread is created.
        flatten_specs(request.params.get("dynamicTools") or [])


@hookimpl
async def thread_started(app: App, thread: Thread, params: Json) -> None:
    if thread.forked_from_id:
        source = await app.threads.get(thread.forked_from_id)
        await _save_specs(app, thread, await _load_specs(app, source))
    else:
        await _save_specs(app, thread, flatten_specs(params.get("dynamicTools") or []))


@hookimpl
async def session_tools(app: App, thread: Thread) -> list[Tool]:
    # A client's tool may have side effects, which Plan mode forbids.
    if (thread.turn or thread).options.policy.plan:
        return []
    tools = map(build_tool, await _load_specs(app, thread))
    return [
        tool for tool in tools if len(f"mcp__{tool.server}__{tool.name}") <= MAX_TOOL_NAME_LENGTH
    ]


@hookimpl
def session_configure(spec: SessionSpec) -> None:
    reserved_servers = {tool.server for tool in spec.tools if not is_dynamic(tool)}
    spec.tools = [
        tool for tool in spec.tools if not (is_dynamic(tool) and tool.server in reserved_servers)
    ]


async def _save_specs(app: App, thread: Thread, specs: list[Json]) -> None:
    thread.stash[RegisteredTools].specs = specs
    if specs and not thread.ephemeral:
        await app.db.execute("INSERT INTO dynamic_tools VALUES (?, ?)", thread.id, dumps(specs))


async def _load_specs(app: App, thread: Thread) -> list[Json]:
    registered = thread.stash[RegisteredTools]
    if registered.specs is None:
        row = await app.db.fetch_row(
            "SELECT specs FROM dynamic_tools WHERE thread_id = ?", thread.id
        )
        registered.specs = loads(row["specs"]) if row else []
    return registered.specs
