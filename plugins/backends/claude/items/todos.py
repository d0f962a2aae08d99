"""Converts Claude's to-do tools to the plan that clients pin above the composer.

The list is part of the checkpoint, so a fork or revert restores it as of that turn.
"""

from pathlib import Path

from claude_codex.core.api import Json, Turn, dumps
from claude_codex.plugins.backends.claude.items.tool_calls import ClaudeToolCall, ToolResult

STATUSES = {"in_progress": "inProgress", "completed": "completed"}
FIELDS = ("subject", "description", "activeForm", "status", "owner")


def extract_todos(checkpoint: Json | None) -> Json:
    """Return the to-do part of `checkpoint`, which the next checkpoint inherits."""
    return {"todos": todos} if (todos := (checkpoint or {}).get("todos")) else {}


def handle_tool_result(turn: Turn, call: ClaudeToolCall, result: ToolResult) -> None:
    checkpoint = turn.checkpoint or {}
    before = checkpoint.get("todos", {})
    todos = before if result.has_failed else _apply_tool_call(before, call, result.details)
    if todos != before:
        turn.checkpoint = checkpoint | {"todos": todos}
        # A subagent has none, and a replay sets its checkpoint at the end.
        if "session" in checkpoint:
            turn.set_checkpoint(turn.checkpoint)
    if (plan := _build_plan(todos)) != _build_plan(before):
        turn.notify("turn/plan/updated", explanation=None, plan=plan)


def restore_task_files(todos: Json, directory: Path) -> None:
    """Write the list for a new session, as one file per task, like Claude Code. Blocking."""
    tasks = {id: task for id, task in todos.items() if id.isdecimal()}
    if _is_unfinished(tasks):
        directory.mkdir(0o700, parents=True, exist_ok=True)
        for id, task in tasks.items():
            blocks = [other for other in tasks if id in tasks[other]["blockedBy"]]
            blockers = [other for other in task["blockedBy"] if other in tasks]
            links = {"id": id, "blocks": blocks, "blockedBy": blockers}
            (directory / f"{id}.json").write_bytes(dumps(task | links))


def _apply_tool_call(todos: Json, call: ClaudeToolCall, details: Json) -> Json:
    match call.name, call.input | details:
        case "TodoWrite", {"todos": list(items)}:  # This list is in the conversation, not in files.
            with_subjects = (todo | {"subject": todo["content"]} for todo in items)
            return {f"todo{index}": _merge_task(todo) for index, todo in enumerate(with_subjects)}
        case "TaskList", {"tasks": list(tasks)}:
            return {task["id"]: _merge_task(task, todos.get(task["id"])) for task in tasks}
        case "TaskCreate", {"task": {"id": id, "subject": subject}}:
            # A new task replaces a finished list.
            continues_list = id != "1" and _is_unfinished(todos)
            return (todos if continues_list else {}) | {
                id: _merge_task(call.input | {"subject": subject})
            }
        case "TaskUpdate", {"success": True, "taskId": id, "status": "deleted"}:
            return {key: todo for key, todo in todos.items() if key != id}
        case "TaskUpdate", {"success": True, "taskId": id} if id in todos:
            blocked = (other for other in call.input.get("addBlocks") or () if other in todos)
            changed = {
                other: _merge_task({"addBlockedBy": [id]}, todos[other]) for other in blocked
            }
            return todos | changed | {id: _merge_task(call.input, todos[id])}
    return todos


def _merge_task(changes: Json, existing: Json | None = None) -> Json:
    existing = existing or {"description": "", "status": "pending", "blockedBy": []}
    blockers = dict.fromkeys([*existing["blockedBy"], *(changes.get("addBlockedBy") or ())])
    return (
        existing
        | {key: changes[key] for key in FIELDS if changes.get(key)}
        | {"blockedBy": [*blockers]}
    )


def _is_unfinished(todos: Json) -> bool:
    return any(todo["status"] != "completed" for todo in todos.values())


def _build_plan(todos: Json) -> list[Json]:
    return [
        {"step": todo.get("subject", ""), "status": STATUSES.get(todo["status"], "pending")}
        for todo in todos.values()
    ]
