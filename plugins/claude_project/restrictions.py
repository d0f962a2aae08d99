"""Forwards the restrictions in the settings files that Claude Code does not load."""

import os
import shlex
from typing import Any

from claude_codex.core.api import (
    ClaudeRestrictions,
    Json,
    SessionSpec,
    TurnFailed,
    expand_dotted_keys,
    get_nested_value,
    merge_tables,
)
from claude_codex.plugins.claude_project.selection import SettingsFile, SettingsSelection

ALLOWED_DOMAINS_KEY = "sandbox.network.allowedDomains"


def add_restrictions(selection: SettingsSelection, spec: SessionSpec) -> None:
    """Add them to ``spec.settings``. Raise `TurnFailed` for one that requires trust."""
    for file in selection.files:
        if file.is_native:
            continue
        restrictions = ClaudeRestrictions(file.values)
        values, overriding = restrictions.get_narrowing(), restrictions.get_overriding()
        if overriding and not file.trusted:
            raise TurnFailed(_format_refusal(selection, file, next(iter(overriding))))
        if file.trusted and "sandbox.network.strictAllowlist" in values:
            values[ALLOWED_DOMAINS_KEY] = (
                get_nested_value(file.values, ALLOWED_DOMAINS_KEY.split(".")) or []
            )
        for key, value in (values | overriding).items():
            if key.startswith(("sandbox.filesystem.", "sandbox.credentials")):
                value = _make_paths_absolute(value, file)
            previous = get_nested_value(spec.settings, key.split("."))
            if isinstance(previous, list) and isinstance(value, list):
                value = previous + value
            spec.settings = merge_tables(spec.settings, expand_dotted_keys({key: value}))


def _format_refusal(selection: SettingsSelection, file: SettingsFile, key: str) -> str:
    remedy = (
        "Move it to .claude/settings.json"
        if selection.project.trusted
        else f"Run `claude-codex trust {shlex.quote(str(selection.project.main))}`"
    )
    return (
        f"{file.path}: `{key}` cannot be enforced from an untrusted file, because it could widen "
        f"your own settings. {remedy}, or remove the key."
    )


def _make_paths_absolute(value: Any, file: SettingsFile) -> Any:
    """Resolve the relative paths in `value` against the base directory of `file`."""
    match value:
        case str() if not value.startswith("~"):
            return os.path.join(file.worktree or file.base_directory, value)
        case list():
            return [_make_paths_absolute(entry, file) for entry in value]
        case dict():
            paths: Json = {key: value[key] for key in ("path", "files") if key in value}
            return value | {key: _make_paths_absolute(entry, file) for key, entry in paths.items()}
    return value
