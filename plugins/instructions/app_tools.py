"""Tells the agent which Codex-only tools in the App's instructions are unavailable."""

import re
from functools import lru_cache

from claude_codex.core.api import Tool

# App rule: app-tool-availability
APP_TOOL_NAMES = (
    *("create_thread", "list_threads", "read_thread", "read_thread_terminal", "wait_threads"),
    *("send_message_to_thread", "fork_thread", "handoff_thread", "set_thread_title"),
    *("set_thread_pinned", "set_thread_archived", "list_archived_threads", "list_projects"),
    *("list_artifacts", "create_sidebar_section", "rename_sidebar_section"),
    *("delete_sidebar_section", "reorder_sidebar_sections", "reorder_sidebar_projects"),
    *("move_thread_to_sidebar_section", "move_project_to_sidebar_section", "automation_update"),
    *("create_worktree", "attach_worktree", "get_worktree_creation_status", "archive_worktree"),
    *("restore_worktree", "load_workspace_dependencies", "update_running_summary"),
    *("open_in_codex", "compile_latex_document"),
)
REPLACEMENT_TOOLS = {
    "create_thread": "thread_start",
    "list_threads": "thread_list",
    "read_thread": "thread_read",
    "wait_threads": "thread_wait",
    "send_message_to_thread": "thread_prompt",
}


def format_availability_note(instructions: str, tools: list[Tool]) -> str | None:
    present = {tool.name for tool in tools}
    absent = [name for name in _find_mentioned_tools(instructions) if name not in present]
    lines = [
        f"Use `{REPLACEMENT_TOOLS[n]}` in place of `{n}`."
        for n in absent
        if REPLACEMENT_TOOLS.get(n) in present
    ]
    if unavailable := [
        f"`{name}`" for name in absent if REPLACEMENT_TOOLS.get(name) not in present
    ]:
        lines.append(
            f"The instructions above mention tools that you do not have: {', '.join(unavailable)}. "
            "Do not call or imitate them. If the user asks for what one does, tell them to do it "
            "in the Codex app."
        )
    return "\n".join(["# Tool availability\n", *lines]) if lines else None


@lru_cache(16)  # Called before every turn with a long text that rarely changes.
def _find_mentioned_tools(instructions: str) -> tuple[str, ...]:
    words = {word.rpartition("__")[2] for word in re.findall(r"\w+", instructions)}
    return tuple(name for name in APP_TOOL_NAMES if name in words)
