"""Sets the permission mode, pre-approved tools and extra directories of Claude threads."""

import os
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from claude_codex.core.api import App, BaseSettings, SessionSpec, hookimpl, loads, merge_tables

GUARDS = True


def _parse_rules(text: str) -> list[str]:
    """Split `text` at the commas that are outside parentheses."""
    rules = (rule.strip() for rule in re.findall(r"(?:\([^)]*\)|[^,])+", text))
    return [rule for rule in rules if rule not in ("", "*", "default")]


def _parse_directories(text: str) -> Any:
    return (
        loads(text) if text.startswith("[") else [s.strip() for s in text.split(",") if s.strip()]
    )


class Settings(BaseSettings):
    permission_mode: (
        Literal["default", "acceptEdits", "bypassPermissions", "plan", "dontAsk", "auto"] | None
    ) = Field(
        None,
        description="Pins Claude Code's permission mode. It decides what Claude Code asks about, "
        "and never lifts Plan mode, read-only or the sandbox of a thread that never asks.",
    )
    allowed_tools: Annotated[list[str], BeforeValidator(_parse_rules)] = Field(
        [],
        description="Allow rules for every thread, separated by commas: `WebFetch,Bash(make *)`.",
    )
    add_dirs: Annotated[list[str], BeforeValidator(_parse_directories)] = Field(
        [],
        description="Directories to add to every workspace: separated by commas, or a JSON array.",
    )
    sandbox_auto_allow: bool | None = Field(
        None,
        description="Under `on-request`, run workspace edits and sandboxed commands without "
        "approval, as Codex does. Default: in a trusted project whose OS sandbox works.",
    )


@hookimpl
def session_configure(app: App, spec: SessionSpec) -> None:
    settings = app.env.of(Settings)
    if settings.permission_mode:
        spec.settings = merge_tables(
            spec.settings, {"permissions": {"defaultMode": settings.permission_mode}}
        )
    if settings.sandbox_auto_allow is not None:
        sandbox = {"autoAllowBashIfSandboxed": settings.sandbox_auto_allow}
        spec.settings = merge_tables(spec.settings, {"sandbox": sandbox})
    spec.add_rules("allow", settings.allowed_tools)
    for directory in settings.add_dirs:
        spec.add_dirs.append(os.path.join(spec.cwd, app.env.expand_user(directory)))
