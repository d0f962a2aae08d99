"""Detects a ``UserPromptSubmit`` hook before it first runs."""

from contextlib import suppress
from pathlib import Path

from claude_codex.core.api import SessionSpec

PROMPT_HOOK_EVENT = "UserPromptSubmit"


def has_prompt_hooks(spec: SessionSpec) -> bool:
    """Whether the settings or settings files of `spec` name `PROMPT_HOOK_EVENT`. Blocking."""
    paths = {
        "user": spec.claude_home / "settings.json",
        "project": Path(spec.cwd, ".claude", "settings.json"),
        "local": Path(spec.cwd, ".claude", "settings.local.json"),
    }
    for source in paths.keys() & spec.setting_sources:
        with suppress(OSError):
            if (
                paths[source].is_file()
                and f'"{PROMPT_HOOK_EVENT}"'.encode() in paths[source].read_bytes()
            ):
                return True
    return PROMPT_HOOK_EVENT in spec.settings.get("hooks", {})
