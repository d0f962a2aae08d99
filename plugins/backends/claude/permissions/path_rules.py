"""Verifies that Claude Code enforces `SessionSpec.path_rules` on a tool call.

It gets them as deny rules, which apply to its file tools and the commands in its OS sandbox.
"""

from pathlib import Path

import anyio

from claude_codex.core.api import Json, SessionSpec, ToolCall
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.process.stream import ControlError


async def find_refusal(
    context: SessionContext, call: ToolCall, sandbox_error: str | None
) -> str | None:
    """Return why ``call`` is refused. ``sandbox_error`` is why a command cannot be confined."""
    path_rules = context.spec.path_rules
    if not path_rules or call.kind not in ("read", "edit", "command"):
        return None
    if sandbox_error:
        return "This thread restricts paths, so its commands run only in the sandbox."
    for path in call.paths:
        if await anyio.to_thread.run_sync(path_rules.forbids, path, call.kind == "edit"):
            return f"The permission profile or the requirements deny this access to {path}."
    if not call.paths and not await _are_deny_rules_active(context):
        return "Claude Code ignores the deny rules for this thread's restricted paths."
    return None


async def _are_deny_rules_active(context: SessionContext) -> bool:
    """Managed settings can disable the deny rules, as can an invalid value in the settings."""
    try:
        rules = (await controls.list_permission_rules(context.process))["rules"]
    except ControlError:
        return False
    active_rules = {
        rule["rule"].replace("\\", "")  # Claude Code lists parentheses escaped.
        for rule in rules
        if rule["behavior"] == "deny" and not rule.get("notInEffect")
    }
    return active_rules >= {*context.spec.path_rules.format_deny_rules()}


def list_readable_paths(spec: SessionSpec, script_path: Path) -> list[str]:
    """Return `script_path`, which every command sources, if it may be in a denied directory."""
    return [str(script_path)] if spec.path_rules.denied else []


def find_sandbox_error(spec: SessionSpec, script_path: Path, sandbox_state: Json) -> str | None:
    """Return why the sandbox cannot enforce the session's denied paths, or None."""
    if not spec.path_rules.denied:
        return None
    if {*sandbox_state["restrictions"]["fs_allow_read"]} - {
        *list_readable_paths(spec, script_path)
    }:
        return (
            "`sandbox.filesystem.allowRead` in Claude Code's settings could reopen the paths that "
            "this thread denies. Remove it, or choose other permissions."
        )
    return None
