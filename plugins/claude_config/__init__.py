"""Starts Claude Code without its settings, and adds a directory's instructions and skills.

With no setting source loaded, the `claude_project` plugin forwards CLAUDE.md files, rules and deny
rules, and `skills` lists the skills. Servers, agents, hooks and allow rules have switches.
"""

import os
from pathlib import Path

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    SessionSpec,
    hookimpl,
    merge_tables,
    parse_json,
)

REQUIRES = ("claude_project",)

# Without these Claude Code could not reach the model, or would delete transcripts too early.
FORWARDED_SETTINGS: dict[str, type] = {
    **dict.fromkeys(("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport"), str),
    **dict.fromkeys(("gcpAuthRefresh", "otelHeadersHelper"), str),
    **dict.fromkeys(("env", "modelOverrides"), dict),
    "cleanupPeriodDays": int,
}


class Settings(BaseSettings):
    claude_config_dir: Path | None = Field(
        None, description="The Claude Code directory to bring along, usually `~/.claude`."
    )


@hookimpl
async def check_settings(app: App) -> None:
    if not await app.files.batch(lambda _: os.path.isdir(app.trust.claude_home)):
        app.clients.warn(
            f"CLAUDE_CODEX_CLAUDE_CONFIG_DIR: {app.trust.claude_home} is not a directory."
        )


@hookimpl(optionalhook=True)
def claude_setting_sources() -> list[str]:
    return []


@hookimpl
async def session_configure(app: App, spec: SessionSpec) -> None:
    spec.setting_sources = []
    user_settings = await app.files.load(spec.claude_home / "settings.json", parse_json)
    spec.settings = merge_tables(extract_provider_settings(user_settings or {}), spec.settings)


def extract_provider_settings(values: Json) -> Json:
    """Return the valid forwarded settings. One wrong type makes Claude Code ignore all."""
    settings = {
        key: values[key]
        for key, expected_type in FORWARDED_SETTINGS.items()
        if type(values.get(key)) is expected_type
    }
    for key in settings.keys() & {"env", "modelOverrides"}:
        settings[key] = {k: v for k, v in settings[key].items() if isinstance(v, str | int | float)}
    if settings.get("cleanupPeriodDays", 1) < 1:
        del settings["cleanupPeriodDays"]
    return settings
