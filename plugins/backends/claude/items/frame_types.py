"""How each type of frame and content block from Claude Code reaches the user, or why it does not.

The types are those of ``SDKMessage`` in the TypeScript Agent SDK and of the Messages API, plus
the undocumented ones that Claude Code sends. A ``system`` frame is listed under its subtype.
"""

from typing import NamedTuple

from claude_codex.core.api import Json


class Handled(NamedTuple):
    """Another module converts it."""

    output: str


class Notice(NamedTuple):
    """The text in `field`, if present, is substituted into `template` and shown as a notice."""

    field: str
    template: str = "{}"


class Skipped(NamedTuple):
    reason: str


_SERVER_TOOL_RESULT = Handled("completes the item of its server tool call")

FRAME_TYPES: dict[str, Handled | Notice | Skipped] = {
    "assistant": Handled("one item for each block; an API error is repeated in `result`"),
    "user": Handled("tool results and Stop hook feedback; other text is addressed to the model"),
    "stream_event": Handled("deltas, file change previews and token usage"),
    "result": Handled("the status and error of the turn, structured output and token usage"),
    "command_lifecycle": Handled("the user message item"),
    "conversation_reset": Handled("resets the context gauge"),
    "rate_limit_event": Handled("account/rateLimits/updated"),
    "tool_progress": Handled("retries of a subagent; a heartbeat has no content"),
    "init": Handled("starts a run"),
    "status": Handled("the compaction item; a failed compaction is repeated as `assistant`"),
    "compact_boundary": Handled("completes the compaction item"),
    "api_retry": Handled("an error notification with willRetry"),
    "model_fallback": Handled("a notice"),
    "model_refusal_fallback": Handled("a notice, or model/rerouted"),
    "hook_started": Handled("hook/started"),
    "hook_response": Handled("hook/completed, and a notice for each message in its JSON output"),
    "permission_denied": Handled("an auto-review denial; the tool result declines the item"),
    "task_started": Handled("a subagent thread, a workflow or a background terminal"),
    "task_updated": Handled("moves a task to the background"),
    "task_progress": Handled("the agents of a workflow"),
    "task_notification": Handled("completes the items of a task"),
    "informational": Notice("content"),
    "notification": Notice("text"),
    "local_command_output": Notice("content"),
    "model_refusal_no_fallback": Notice("api_refusal_explanation", "The model refused: {}"),
    "plugin_install": Notice("error", "Claude Code could not install a plugin: {}"),
    "auth_status": Notice("error", "Claude Code could not refresh its credentials: {}"),
    "session_writes_lost": Notice("error_code", "Claude Code could not save its files ({})."),
    "worker_shutting_down": Notice("reason", "Claude Code is shutting down: {}"),
    "active_goal": Skipped("the state of Claude Code's own /goal, whose hook feedback is shown"),
    "background_tasks_changed": Skipped("repeats task_started and task_notification"),
    "commands_changed": Skipped("updates a command menu and has no message"),
    "control_request_progress": Skipped("reports on control requests that are never sent"),
    "elicitation_complete": Skipped("the user has already answered the elicitation"),
    "files_persisted": Skipped("Claude Code does not send it"),
    "hook_progress": Skipped("hook_response has the complete output"),
    "keep_alive": Skipped("has no content"),
    "memory_recall": Skipped("context for the model"),
    "mirror_error": Skipped("concerns an SDK session store, and none is configured"),
    "prompt_suggestion": Skipped("not enabled, since Codex has no equivalent"),
    "session_state_changed": Skipped("the thread's status is derived from its turn"),
    "thinking_tokens": Skipped("an estimate for a progress indicator"),
    "tool_use_summary": Skipped("summarizes tool calls that have their own items"),
}

BLOCK_TYPES: dict[str, Handled | Skipped] = {
    "text": Handled("an agent message"),
    "thinking": Handled("a reasoning item"),
    "tool_use": Handled("the item of its tool"),
    "tool_result": Handled("completes the item of its tool call"),
    "server_tool_use": Handled("an MCP call on the server claude-code"),
    "mcp_tool_use": Handled("an MCP call on the server claude-code"),
    "advisor_tool_result": _SERVER_TOOL_RESULT,
    "bash_code_execution_tool_result": _SERVER_TOOL_RESULT,
    "code_execution_tool_result": _SERVER_TOOL_RESULT,
    "mcp_tool_result": _SERVER_TOOL_RESULT,
    "text_editor_code_execution_tool_result": _SERVER_TOOL_RESULT,
    "tool_search_tool_result": _SERVER_TOOL_RESULT,
    "web_fetch_tool_result": _SERVER_TOOL_RESULT,
    "web_search_tool_result": _SERVER_TOOL_RESULT,
    "compaction": Skipped("a summary for the model"),
    "container_upload": Skipped("refers to a file in the provider's container"),
    "document": Skipped("input for the model"),
    "image": Skipped("input for the model"),
    "redacted_thinking": Skipped("encrypted"),
}
TOOL_CALL_BLOCKS = frozenset(name for name in BLOCK_TYPES if name.endswith("tool_use"))
TOOL_RESULT_BLOCKS = frozenset(name for name in BLOCK_TYPES if name.endswith("tool_result"))

_UNKNOWN_SYSTEM_FRAME = Notice("content")
"""Claude Code puts the display text of its system frames in this field."""


def get_frame_type(frame: Json) -> str:
    return str(frame.get("subtype") if frame["type"] == "system" else frame["type"])


def get_notice_text(frame: Json) -> str | None:
    """Return the text of a frame whose type is shown as a notice."""
    default = _UNKNOWN_SYSTEM_FRAME if frame["type"] == "system" else None
    handling = FRAME_TYPES.get(get_frame_type(frame), default)
    if isinstance(handling, Notice) and isinstance(text := frame.get(handling.field), str):
        return handling.template.format(text.strip()) if text.strip() else None
    return None
