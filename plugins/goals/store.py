"""Stores and updates a thread's goal, and tracks its token and time usage."""

import time
from dataclasses import dataclass, field
from typing import cast

from claude_codex.core.api import App, Json, RpcError, Thread, ThreadKey, Turn, now_ms, wire

GOAL_KEY = ThreadKey["wire.ThreadGoal"]("goal")
HELD_KEY = ThreadKey[bool]("goal_held")
"""Set in a thread's data while its active goal waits for the user's next message."""
AUTO_PAUSED_KEY = ThreadKey[bool]("goal_auto_paused")
"""Set while a goal is paused only because its thread was resumed after an interrupted turn."""
MAX_OBJECTIVE_CHARS = 4000


@dataclass
class Progress:
    """How much of a thread's usage has been added to its goal."""

    recorded_tokens: int = 0
    recorded_until: float = field(default_factory=time.monotonic)
    is_tracking: bool = False
    idle_turn_count: int = 0


def get_thread_goal(thread: Thread) -> wire.ThreadGoal | None:
    return GOAL_KEY.get(thread)


def check_supported(thread: Thread) -> None:
    if thread.ephemeral or thread.parent_id:
        kind = "subagent" if thread.parent_id else "ephemeral"
        raise RpcError(f"{kind} thread does not support goals: {thread.id}")


async def update_goal(
    app: App, thread: Thread, params: Json, *, replace_existing: bool = False
) -> wire.ThreadGoal:
    """Create or update the goal. `params` has the form of `thread/goal/set` params."""
    changes = _validate_changes(params)
    if thread.turn:
        record_usage(thread.turn)
    goal = None if replace_existing else get_thread_goal(thread)
    if goal is None and "objective" not in changes:
        raise RpcError(f"cannot update goal for thread {thread.id}: no goal exists")
    goal = _set_and_notify(thread, {**(goal or _create_default_fields(thread)), **changes}, None)
    if goal["status"] == "active":
        restart_usage_tracking(thread)
    thread.stash[Progress].idle_turn_count = 0
    HELD_KEY.pop(thread)
    if "status" in changes:
        AUTO_PAUSED_KEY.pop(thread)
    thread.preview = thread.preview or goal["objective"][:200]
    await app.threads.save(thread)
    return goal


def pause_until_next_message(thread: Thread, goal: wire.ThreadGoal) -> None:
    AUTO_PAUSED_KEY.set(thread, True)
    _set_and_notify(thread, {**goal, "status": "paused"}, None)


async def clear_goal(app: App, thread: Thread) -> bool:
    if GOAL_KEY.pop(thread) is None:
        return False
    AUTO_PAUSED_KEY.pop(thread)
    thread.stash[Progress].is_tracking = False
    await app.threads.save(thread)
    thread.notify("thread/goal/cleared")
    return True


def inherit_goal(thread: Thread, source: Thread) -> None:
    if goal := get_thread_goal(source):
        GOAL_KEY.set(thread, {**goal, "threadId": thread.id})
        HELD_KEY.set(thread, True)


def restart_usage_tracking(thread: Thread) -> None:
    """Track usage from now if the goal is active, through the end of its last turn."""
    goal, progress = get_thread_goal(thread), thread.stash[Progress]
    progress.is_tracking = goal is not None and goal["status"] == "active"
    progress.recorded_tokens, progress.recorded_until = _count_tokens(thread), time.monotonic()


def record_usage(
    turn: Turn, stop_status: wire.ThreadGoalStatus | None = None
) -> wire.ThreadGoal | None:
    """Add the usage of `turn` so far to the goal. Return the goal if it was active until now."""
    thread = turn.thread
    goal, progress = get_thread_goal(thread), thread.stash[Progress]
    if goal is None or not progress.is_tracking or turn.options.policy.plan:
        return None
    tokens, seconds = _count_tokens(thread), int(time.monotonic() - progress.recorded_until)
    was_active = goal["status"] == "active"
    updated_goal = {
        **goal,
        "status": stop_status if stop_status and was_active else goal["status"],
        "tokensUsed": goal["tokensUsed"] + max(0, tokens - progress.recorded_tokens),
        "timeUsedSeconds": goal["timeUsedSeconds"] + seconds,
    }
    progress.recorded_tokens, progress.recorded_until = tokens, progress.recorded_until + seconds
    if updated_goal != goal:
        goal = _set_and_notify(thread, updated_goal, turn.id)
    return goal if was_active else None


def _count_tokens(thread: Thread) -> int:
    """Return the thread's input and output tokens, excluding cached input."""
    if thread.usage is None:
        return 0
    total = thread.usage["total"]
    return total["inputTokens"] - total["cachedInputTokens"] + total["outputTokens"]


def _create_default_fields(thread: Thread) -> Json:
    return {
        "threadId": thread.id,
        "status": "active",
        "tokenBudget": None,
        "tokensUsed": 0,
        "timeUsedSeconds": 0,
        "createdAt": now_ms() // 1000,
    }


def _validate_changes(params: Json) -> Json:
    changes: Json = {"status": params["status"]} if params.get("status") else {}
    if params.get("objective") is not None:
        objective = changes["objective"] = params["objective"].strip()
        if not objective:
            raise RpcError("goal objective must not be empty")
        if len(objective) > MAX_OBJECTIVE_CHARS:
            raise RpcError(f"goal objective must be at most {MAX_OBJECTIVE_CHARS} characters")
    if "tokenBudget" in params:  # Null removes the budget; absence keeps it.
        budget = changes["tokenBudget"] = params["tokenBudget"]
        if budget is not None and budget <= 0:
            raise RpcError("goal budgets must be positive when provided")
    return changes


def _set_and_notify(thread: Thread, fields: Json, turn_id: str | None) -> wire.ThreadGoal:
    budget = fields["tokenBudget"]
    if fields["status"] == "active" and budget and fields["tokensUsed"] >= budget:
        fields["status"] = "budgetLimited"
    goal = cast("wire.ThreadGoal", fields | {"updatedAt": now_ms() // 1000})
    GOAL_KEY.set(thread, goal)
    thread.notify("thread/goal/updated", turnId=turn_id, goal=goal)
    return goal


def get_remaining_tokens(goal: wire.ThreadGoal) -> int | None:
    budget = goal.get("tokenBudget")
    return None if budget is None else max(0, budget - goal["tokensUsed"])
