"""The Claude backend's settings."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
)
from pydantic.alias_generators import to_camel

from claude_codex.core.api import App, BaseSettings, SessionSpec, is_codex_model, loads


class ModelEntry(BaseModel):
    """One picker entry. Omitted fields are derived from its id."""

    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", str_strip_whitespace=True, defer_build=True
    )
    id: str = Field(min_length=1, validation_alias=AliasChoices("id", "model"))
    sdk_model: str | None = None
    display_name: str | None = None
    description: str | None = None
    is_default: bool = False


def _parse_json(text: str) -> Any:
    try:
        return loads(text)
    except ValueError as error:
        raise ValueError(f"not valid JSON: {error}") from None


def _parse_model_entries(text: str) -> Any:
    value = _parse_json(text) if text[0] in "[{" else [id for id in text.split(",") if id.strip()]
    if not isinstance(value, list):
        raise ValueError("give a JSON array, or ids separated by commas")
    return [{"id": entry} if isinstance(entry, str) else entry for entry in value]


def _validate_model_entries(entries: list[ModelEntry]) -> list[ModelEntry]:
    ids = [entry.id for entry in entries]
    for id in ids:
        if ids.count(id) > 1:
            raise ValueError(f"{id} is listed twice")
        if is_codex_model(id):
            raise ValueError(f"{id} is a Codex id: list it under another, with `sdkModel`")
    if sum(entry.is_default for entry in entries) > 1:
        raise ValueError("more than one model has `isDefault`")
    return entries


Effort = Annotated[
    Literal["minimal", "low", "medium", "high", "xhigh", "max"],
    BeforeValidator(lambda value: str(value).lower()),
]


class Settings(BaseSettings):
    cli: str | None = Field(
        None, description="The Claude Code executable. Default: the one that the Agent SDK ships."
    )
    cli_start_timeout_ms: int = Field(
        60_000, gt=0, description="How long Claude Code may take to start before the turn fails."
    )
    reasoning_visible: bool = Field(True, description="Show Claude's thinking as a summary.")
    session_suggestions: bool = Field(
        False,
        description='"Allow for this session" also applies the rules and directories that Claude '
        "proposes.",
    )
    subagent_items: bool = Field(
        True, description="Show a subagent's work in its thread, not only its edits and answer."
    )
    subagent_timeout_ms: int = Field(
        1_800_000,
        ge=0,
        description="How long a turn waits on a silent subagent or workflow. 0: no limit.",
    )
    session_settle_ms: int = Field(
        15_000,
        gt=0,
        description="How long a process is kept for Claude's reaction to finished background work.",
    )
    command_output_poll_ms: int = Field(
        100, ge=0, description="How often a command's output is read. 0: only at its end."
    )
    models: Annotated[
        list[ModelEntry],
        BeforeValidator(_parse_model_entries),
        AfterValidator(_validate_model_entries),
    ] = Field(
        [],
        description="The picker's Claude models: ids separated by commas, or a JSON array of ids "
        "and objects with `id`, `sdkModel`, `displayName`, `description` and `isDefault`.",
    )
    default_model: str | None = Field(
        None,
        description="The model of new threads. Default: Claude Code's `ANTHROPIC_MODEL` or "
        "`model`, else Sonnet.",
    )
    default_effort: Effort = Field(
        "medium",
        description="The effort of a thread that names none. If unset, Claude Code's own effort "
        "settings take precedence over the default.",
    )
    model_aliases: Annotated[dict[str, str], BeforeValidator(_parse_json)] = Field(
        {}, description="JSON: picker id to Claude Code model."
    )
    effort_aliases: Annotated[dict[str, Effort], BeforeValidator(_parse_json)] = Field(
        {}, description='JSON, such as `{"xhigh":"max"}`.'
    )


def is_thinking_shown(app: App, spec: SessionSpec) -> bool:
    return app.env.of(Settings).reasoning_visible and spec.options.summary != "none"
