"""Gives Claude the subagents of the bridged Claude Code directory, and a trusted project's."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from claude_codex.core.api import (
    App,
    Json,
    ReadFunction,
    SessionSpec,
    checked,
    hookimpl,
    parse_markdown,
)

SWITCH = "CLAUDE_CODEX_CLAUDE_AGENTS"


def _parse_names(value: Any) -> Any:
    """Parse a list or comma-separated names. Drop inline MCP servers, which skip approval."""
    if isinstance(value, str):
        return [name.strip() for name in re.findall(r"(?:\([^)]*\)|[^,])+", value) if name.strip()]
    return [name for name in value if isinstance(name, str)] if isinstance(value, list) else value


NameList = Annotated[list[str] | None, BeforeValidator(_parse_names)]
CaseInsensitive = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class AgentDefinition(BaseModel):
    """Omits ``permissionMode`` and ``hooks``: the thread's policy decides what runs."""

    model_config = ConfigDict(
        alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True
    )

    name: str = Field(min_length=1)
    description: str = Field(min_length=1)
    prompt: str
    tools: NameList = None
    disallowed_tools: NameList = None
    skills: NameList = None
    mcp_servers: NameList = None
    model: str | None = None
    max_turns: int | None = Field(None, gt=0)
    effort: Annotated[
        Literal["low", "medium", "high", "xhigh", "max"] | int | None, CaseInsensitive
    ] = None
    memory: Annotated[Literal["user", "project", "local"] | None, CaseInsensitive] = None
    background: bool | None = None
    initial_prompt: str | None = None
    auto_compact_window: int | None = Field(None, gt=0)


def parse_agent(text: str) -> Json:
    """Parse an agent file. Return {} if `text` has no front matter, as in a README."""
    document = parse_markdown(text)
    if not document.meta:
        return {}
    fields = document.meta | {"prompt": document.body.strip() or document.meta.get("description")}
    return checked(AgentDefinition, fields, text).model_dump(by_alias=True, exclude_none=True)


@hookimpl
def check_settings(app: App) -> None:
    app.trust.require_bridge(SWITCH)


@hookimpl
async def session_configure(app: App, spec: SessionSpec) -> None:
    if spec.bare or not app.trust.bridged:
        return
    project = await app.trust.project(spec.cwd)
    directories = [
        app.trust.claude_home,
        *(f / ".claude" for f in project.directories if project.trusted),
    ]

    def read_agents(read: ReadFunction) -> list[Json | None]:
        return [
            read(p, parse_agent)
            for directory in directories
            for p in sorted(directory.glob("agents/*.md"))
        ]

    for agent in filter(None, await app.files.batch(read_agents)):
        spec.agents[agent["name"]] = {key: value for key, value in agent.items() if key != "name"}
