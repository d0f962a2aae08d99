"""`/workflows <task>` runs a task as a Claude Code workflow; `/workflows` lists a thread's runs."""

from collections import Counter

from claude_codex.core.api import (
    App,
    Json,
    Message,
    SessionSpec,
    Thread,
    ThreadKey,
    Turn,
    Work,
    hookimpl,
)

RUNS_KEY = ThreadKey[list[Json]]("workflows")
MAX_RETAINED_RUNS = 20
MAX_TASK_CHARS = 200


class WorkflowToolState:
    """Whether a thread's Claude Code has the Workflow tool, and whether the user requested it."""

    offered = False
    is_requested = False


def _parse_task(message: Message) -> str | None:
    """Return the task of a `/workflows` message: "" to list runs, None for other messages."""
    task = message.get_command_arguments("workflows")
    return "" if task == "list" else task


@hookimpl(optionalhook=True)
def menu_commands() -> dict[str, str]:
    return {"workflows": "Run a task as a workflow of many agents, or list this thread's runs"}


@hookimpl
def turn_work(thread: Thread, message: Message) -> Work | None:
    task = _parse_task(message)
    if task and not thread.stash[WorkflowToolState].offered:
        thread.stash[WorkflowToolState].is_requested = True
    return _show_runs if task == "" else None


@hookimpl
def session_configure(thread: Thread, spec: SessionSpec) -> None:
    if thread.stash[WorkflowToolState].is_requested:
        spec.env.setdefault("CLAUDE_CODE_WORKFLOWS", "1")


@hookimpl(tryfirst=True)
def turn_input(message: Message) -> None:
    if task := _parse_task(message):
        message.replace_typed_text(f"ultracode: {task}")


@hookimpl(optionalhook=True)
async def claude_frame(app: App, thread: Thread, frame: Json) -> None:
    """Record workflow runs and their progress in ``thread.data``."""
    runs: list[Json] = RUNS_KEY.get(thread, [])
    run = next((run for run in runs if run["id"] == frame.get("task_id")), {})
    match frame:
        case {"subtype": "init", "tools": tools}:
            thread.stash[WorkflowToolState].offered = "Workflow" in tools
        case {"subtype": "task_started", "task_type": "local_workflow"}:
            run = {
                "id": frame["task_id"],
                "item": frame.get("tool_use_id"),
                "name": frame.get("workflow_name") or "workflow",
                "task": frame.get("description", "")[:MAX_TASK_CHARS],
                "status": "running",
                "agents": {},
            }
            RUNS_KEY.set(thread, [*runs, run][-MAX_RETAINED_RUNS:])
        case {"workflow_progress": entries} if run:
            states = (entry["state"] for entry in entries if entry["type"] == "workflow_agent")
            run["agents"] = dict(Counter(states))
        case {"subtype": "task_notification"} if run:
            run["status"] = frame["status"]
            await app.threads.save(thread)


async def _show_runs(turn: Turn) -> None:
    session = turn.app.sessions.get(turn.thread)
    live_item_ids = {job.item_id for job in session.jobs} if session else set()
    lines = [
        _format_run(run, run["item"] in live_item_ids) for run in RUNS_KEY.get(turn.thread, [])
    ]
    empty_message = "No workflow has run in this thread. Start one with `/workflows <task>`."
    await turn.say("\n".join(reversed(lines)) or empty_message)


def _format_run(run: Json, is_live: bool) -> str:
    # A run whose process died never reported its end.
    status = "stopped" if run["status"] == "running" and not is_live else run["status"]
    agents = f"{run['agents'].get('done', 0)} of {sum(run['agents'].values())} agents done"
    return " ".join(f"- **{run['name']}** ({status}, {agents}): {run['task']}".split())
