"""Classifies Claude's tool calls into the kinds of the permission table."""

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from claude_codex.core.api import Json, ToolCall, ToolKind, dumps
from claude_codex.plugins.backends.claude import shell_parser
from claude_codex.plugins.backends.claude.items import tool_calls
from claude_codex.plugins.backends.claude.permissions import user_input

if TYPE_CHECKING:
    from claude_codex.plugins.backends.claude.process.control_types import PermissionRequest


_TOOLS_BY_KIND: dict[ToolKind, tuple[str, ...]] = {
    "read": ("Read", "Glob", "Grep", "LSP", "ListMcpResourcesTool", "ReadMcpResourceTool"),
    "edit": ("Edit", "MultiEdit", "Write", "NotebookEdit"),
    "command": ("Bash", "Monitor", "PowerShell"),
    "network": ("WebFetch", "SandboxNetworkAccess"),
    # The calls that a subagent, workflow, skill or scheduled prompt makes are evaluated one by one.
    "internal": (
        *user_input.USER_INPUT_TOOLS,
        *("Agent", "Task", "Workflow", "Skill", "SendMessage", "ListAgents", "ReportFindings"),
        *("TodoWrite", "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TaskOutput", "TaskStop"),
        *("CronCreate", "CronDelete", "CronList", "ScheduleWakeup"),
        *("ToolSearch", "StructuredOutput", "EnterPlanMode"),
    ),
}
TOOL_KINDS = {name: kind for kind, names in _TOOLS_BY_KIND.items() for name in names}
"""Any other tool is ``external``."""
MAX_SUMMARY_CHARS = 2000
_OWN_AGENT_PATTERN = re.compile(r"main|a(?:[\w-]+-)?[0-9a-f]{16}")


def classify_call(id: str, name: str, arguments: Json) -> ToolCall:
    call = ToolCall(
        id,
        name,
        arguments,
        TOOL_KINDS.get(name, "external"),
        tool_calls.summarize_call(name, arguments),
    )
    if bypasses_approval(call):
        summary = f"{name} {dumps(arguments).decode()}"[:MAX_SUMMARY_CHARS]
        return replace(call, kind="external", command=summary)
    match name:
        case "Bash":
            return replace(call, read_only=shell_parser.is_read_only(call.command))
        case "Monitor" if "ws" in arguments and "command" not in arguments:
            return replace(call, kind="network", command=f"Monitor {arguments['ws']}")
        case "WebFetch" | "WebSearch":
            return replace(call, read_only=True)
        case "SandboxNetworkAccess":
            host = str(arguments.get("host"))
            return replace(call, command=f"Connect to {host}", host=host, confined=True)
    return call


def bypasses_approval(call: ToolCall) -> bool:
    """Whether Claude Code would run `call` outside the thread, unsandboxed and unprompted."""
    match call.name:
        case "EnterWorktree" | "ExitWorktree":
            return True
        case "Agent" | "Task":
            return bool(call.input.get("isolation"))
        case "Workflow":
            return "isolation" in str(call.input.get("script", ""))
        case "SendMessage":  # Any other address may be a session that has more permissions.
            return not _OWN_AGENT_PATTERN.fullmatch(str(call.input.get("to")))
        case "CronCreate":
            return bool(call.input.get("durable"))
    return False


def apply_request_reason(call: ToolCall, request: PermissionRequest) -> ToolCall:
    """Return `call` updated with the reason for Claude Code's permission `request`."""
    if request.get("requires_user_interaction"):
        return replace(call, flag="user")
    reason_type = request.get("decision_reason_type")
    if reason_type in ("rule", "hook", "safetyCheck") or "matched_ask_rule" in request:
        return replace(call, flag="rule")
    if call.kind == "internal" and call.name in ("Skill", "Workflow"):
        # A skill can bring allow rules of its own, and a workflow can start many agents.
        return replace(call, kind="external", read_only=True)
    return call


def resolve_call_paths(call: ToolCall, cwd: str) -> tuple[str, ...]:
    """Return the real paths that `call` names. Blocking.

    Claude Code and the kernel resolve ``link/../x`` to different files, so both are returned.
    """
    path_arguments = [
        call.input[key] for key in ("file_path", "notebook_path") if key in call.input
    ]
    paths = [os.path.join(cwd, str(path).strip()) for path in path_arguments]
    candidates = [*map(os.path.normpath, paths), *paths]
    return tuple(dict.fromkeys(map(os.path.realpath, candidates)))
