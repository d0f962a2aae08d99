"""Passes the bridged Claude Code directory's hooks and allow rules to Claude Code."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from claude_codex.core.api import FALSE_VALUES, App, BaseSettings, hookimpl

HOOKS_SWITCH, PERMISSIONS_SWITCH = "CLAUDE_CODEX_CLAUDE_HOOKS", "CLAUDE_CODEX_CLAUDE_PERMISSIONS"
HOOK_SOURCES = {"off": (), "user": ("user",), "project": ("user", "project", "local")}
GUARDS = True
REQUIRES = ("claude_project",)


def _normalize_choice(value: str) -> str:
    return "off" if value.lower() in FALSE_VALUES else value.lower()


class Settings(BaseSettings):
    claude_hooks: Annotated[
        Literal["off", "user", "project"], BeforeValidator(_normalize_choice)
    ] = Field(
        "off", description="Whose hooks run: `user`, or `project` for a trusted project's too."
    )
    claude_permissions: bool = Field(
        False, description="Apply the user's allow rules, and a trusted project's."
    )


@hookimpl
def check_settings(app: App) -> None:
    for switch in (HOOKS_SWITCH, PERMISSIONS_SWITCH):
        if app.env.get_switch(switch):
            app.trust.require_bridge(switch)


@hookimpl(optionalhook=True)
def claude_settings_wanted(app: App, source: str) -> list[str]:
    settings = app.env.of(Settings)
    enabled_by_part = {
        "hooks": source in HOOK_SOURCES[settings.claude_hooks],
        "allow": settings.claude_permissions,
    }
    return [
        part for part, is_enabled in enabled_by_part.items() if is_enabled and app.trust.bridged
    ]
