"""A log of each project's decisions, which Claude keeps and all the project's threads share."""

from typing import TypedDict

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    Message,
    Methods,
    Request,
    Tool,
    ToolUse,
    Turn,
    hookimpl,
)


class Settings(BaseSettings):
    decisions_shown: int = Field(20, gt=0, description="How many decisions a new thread is told.")


@hookimpl
def migrations() -> list[str]:
    return [
        """
        CREATE TABLE decisions (id INTEGER PRIMARY KEY, project TEXT NOT NULL, text TEXT NOT NULL);
        CREATE INDEX decisions_by_project ON decisions (project, id);
        """
    ]


async def project_of(app: App, cwd: str) -> str:
    return str((await app.trust.project(cwd)).main)  # Its worktrees share the log.


async def latest(app: App, cwd: str) -> list[str]:
    rows = await app.db.rows(
        "SELECT text FROM decisions WHERE project = ? ORDER BY id DESC LIMIT ?",
        await project_of(app, cwd),
        app.env.of(Settings).decisions_shown,
    )
    return [row["text"] for row in reversed(rows)]


async def record(use: ToolUse) -> str:
    app = use.turn.app
    project = await project_of(app, use.turn.thread.cwd)
    query = "INSERT INTO decisions (project, text) VALUES (?, ?)"
    await app.db.execute(query, project, " ".join(use.arguments["text"].split()))
    return "Recorded."


RECORD = Tool(
    server="decisions",
    name="record",
    description="Record a lasting decision that the user has made about this project.",
    input_schema={
        "type": "object",
        "properties": {"text": {"type": "string", "minLength": 1, "maxLength": 500}},
        "required": ["text"],
    },
    run=record,
    kind="internal",  # It touches nothing of the user's, so it needs no approval card.
)


@hookimpl
def session_tools() -> list[Tool]:
    return [RECORD]


@hookimpl
async def turn_input(app: App, turn: Turn, message: Message) -> None:
    """Brief a thread with its first message. A changing system prompt would restart its session."""
    thread = turn.thread
    is_first = thread.checkpoint is None and message is turn.messages[0]
    if is_first and not thread.internal and (decisions := await latest(app, thread.cwd)):
        message.context.append("Decisions from earlier threads:\n- " + "\n- ".join(decisions))


class ListParams(TypedDict):
    cwd: str


methods = Methods()


@methods.add("decisions/list", ListParams)
async def list_decisions(request: Request, params: ListParams) -> Json:
    return {"data": await latest(request.app, params["cwd"])}


@hookimpl
def request_methods() -> Methods:
    return methods
