"""The agent's tools for a goal. Their calls are hidden, since clients show the goal itself."""

from claude_codex.core.api import Json, RpcError, Thread, Tool, ToolError, ToolUse, dumps
from claude_codex.plugins.goals import store

SERVER = "codex_goal"


async def _get_goal(use: ToolUse) -> str:
    return _format_result(use.turn.thread)


async def _create_goal(use: ToolUse) -> str:
    goal = store.get_thread_goal(use.turn.thread)
    if goal and goal["status"] != "complete":
        raise ToolError("This thread has an unfinished goal. Complete it, or ask the user to.")
    params = {"objective": use.arguments["objective"], "status": "active"}
    budget = use.arguments.get("token_budget")
    return await _apply_changes(use, params | {"tokenBudget": budget}, replace_existing=True)


async def _update_goal(use: ToolUse) -> str:
    return await _apply_changes(use, {"status": use.arguments["status"]})


async def _apply_changes(use: ToolUse, params: Json, *, replace_existing: bool = False) -> str:
    thread = use.turn.thread
    try:
        store.check_supported(thread)
        await store.update_goal(use.turn.app, thread, params, replace_existing=replace_existing)
    except RpcError as error:
        raise ToolError(str(error)) from None
    return _format_result(thread)


def _format_result(thread: Thread) -> str:
    goal = store.get_thread_goal(thread)
    return dumps(
        {"goal": goal, "remainingTokens": goal and store.get_remaining_tokens(goal)}
    ).decode()


TOOLS = (
    Tool(
        SERVER,
        "get_goal",
        "Read this thread's goal: its objective, status, and the tokens and time that it has used.",
        {"type": "object", "properties": {}},
        _get_goal,
        "internal",
        read_only=True,
        shown=False,
    ),
    Tool(
        SERVER,
        "create_goal",
        (
            "Give this thread a goal, "
            "which is then pursued turn after turn without the user. Only when "
            "the user explicitly asks for a goal: an ordinary task is not one. Fails while another "
            "goal is unfinished."
        ),
        {
            "type": "object",
            "properties": {
                "objective": {"type": "string"},
                "token_budget": {
                    "type": "integer",
                    "minimum": 1,
                    "description": "Only if the user named one.",
                },
            },
            "required": ["objective"],
        },
        _create_goal,
        "internal",
        shown=False,
    ),
    Tool(
        SERVER,
        "update_goal",
        "End the work on this thread's goal: `complete` when evidence shows that all of it is "
        "achieved, `blocked` when the same obstacle has stopped you three turns in a row, "
        "`paused` when the user asks for that.",
        {
            "type": "object",
            "properties": {"status": {"enum": ["complete", "blocked", "paused"]}},
            "required": ["status"],
        },
        _update_goal,
        "internal",
        shown=False,
    ),
)
