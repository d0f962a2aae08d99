"""Gives a thread an objective that the agent keeps working on, turn after turn, within a budget."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    Message,
    Methods,
    Request,
    RpcError,
    Thread,
    Tool,
    Turn,
    TurnKind,
    hookimpl,
    wire,
)
from claude_codex.plugins.goals import prompts, store
from claude_codex.plugins.goals.store import Progress, get_thread_goal
from claude_codex.plugins.goals.tools import TOOLS

methods = Methods()

MAX_IDLE_TURNS = 3
NOT_RUNNING_WARNING = "The goal is not running. Send a message to continue it."
NON_WORK_ITEM_TYPES = ("userMessage", "agentMessage", "reasoning", "plan", "contextCompaction")


class Settings(BaseSettings):
    goal_tools: bool = Field(
        True, description="Give the agent the tools that read, create and finish goals."
    )


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("thread/goal/get", ordered=True)
async def get_goal(request: Request, params: wire.ThreadGoalGetParams) -> Json:
    return {"goal": get_thread_goal(await _get_thread(request))}


@methods.add("thread/goal/set", ordered=True)
async def set_goal(request: Request, params: Json) -> Json:
    app, thread = request.app, await _get_thread(request)
    previous_goal = get_thread_goal(thread)
    request.respond_first()
    goal = await store.update_goal(app, thread, params)
    if goal["status"] == "active":
        if thread.turn is None:
            await _start_goal_turn(app, thread, request)
        elif previous_goal is None or previous_goal["objective"] != goal["objective"]:
            await _steer_with_context(thread.turn, prompts.format_goal_changed(goal))
    return {"goal": goal}


@methods.add("thread/goal/clear", ordered=True)
async def clear_goal(request: Request, params: wire.ThreadGoalClearParams) -> Json:
    request.respond_first()
    return {"cleared": await store.clear_goal(request.app, await _get_thread(request))}


async def _get_thread(request: Request) -> Thread:
    thread = await request.app.threads.get(request.params["threadId"])
    store.check_supported(thread)
    return thread


@hookimpl
def session_tools(app: App, thread: Thread) -> Sequence[Tool] | None:
    # An ephemeral fork gets them too: a different tool list would miss its parent's prompt cache.
    is_eligible = not thread.ephemeral or thread.forked_from_id
    return TOOLS if is_eligible and _has_tools(app, thread) else None


def _has_tools(app: App, thread: Thread) -> bool:
    return app.env.of(Settings).goal_tools and not app.backends.lacks_capability(thread, "tools")


@hookimpl
async def thread_starting(app: App, thread: Thread, params: Json) -> None:
    if params.get("deferGoalContinuation") and thread.forked_from_id and not thread.ephemeral:
        store.inherit_goal(thread, await app.threads.get(thread.forked_from_id))


@hookimpl(trylast=True)
async def thread_resumed(app: App, thread: Thread, request: Request) -> None:
    if (goal := get_thread_goal(thread)) is None:
        request.connection.notify("thread/goal/cleared", {"threadId": thread.id})
        return
    snapshot = {"threadId": thread.id, "turnId": None, "goal": goal}
    request.connection.notify("thread/goal/updated", snapshot)
    if not await _is_waiting_for_user(app, thread):
        await _start_goal_turn(app, thread, request)
    elif goal["status"] == "active" and thread.turn is None:
        request.connection.notify(
            "warning", {"threadId": thread.id, "message": NOT_RUNNING_WARNING}
        )
        if not store.HELD_KEY.get(thread):  # The App shows the status, and no warning.
            store.pause_until_next_message(thread, goal)
            await app.threads.save(thread)


@hookimpl
async def turn_input(app: App, turn: Turn) -> None:
    if turn.steerable and store.AUTO_PAUSED_KEY.get(turn.thread):
        await store.update_goal(app, turn.thread, {"status": "active"})


@hookimpl
async def turn_started(app: App, turn: Turn) -> None:
    goal = get_thread_goal(turn.thread)
    if turn.kind == TurnKind.LIMIT_RESET and goal and goal["status"] == "usageLimited":
        await store.update_goal(app, turn.thread, {"status": "active"})
    store.HELD_KEY.pop(turn.thread)
    if turn.kind != TurnKind.GOAL:
        turn.thread.stash[Progress].idle_turn_count = 0
    store.restart_usage_tracking(turn.thread)


@hookimpl
async def item_completing(app: App, turn: Turn, item: wire.ThreadItem) -> None:
    """Update the goal's usage after each tool call, and steer the turn if it is over budget."""
    if turn is turn.thread.turn and _is_work(item):
        goal = store.record_usage(turn)
        if goal and goal["status"] == "budgetLimited":
            app.tasks.spawn(_steer_with_context(turn, prompts.format_out_of_budget(goal)))


@hookimpl
def turn_completing(app: App, turn: Turn) -> None:
    goal = store.record_usage(turn, _get_status_for_error(turn.error) if turn.error else None)
    if goal and goal["status"] == "active" and turn.kind == TurnKind.GOAL:
        progress = turn.thread.stash[Progress]
        progress.idle_turn_count = (
            0 if any(map(_is_work, turn.items)) else progress.idle_turn_count + 1
        )
        if progress.idle_turn_count >= MAX_IDLE_TURNS:
            _hold_goal(turn, f"{MAX_IDLE_TURNS} turns in a row did no work")
        elif not goal.get("tokenBudget") and not _has_tools(app, turn.thread):
            _hold_goal(turn, "it has no budget, and this thread's agent has no tool to end it")


def _hold_goal(turn: Turn, reason: str) -> None:
    store.HELD_KEY.set(turn.thread, True)
    turn.notice(f"The goal waits for you: {reason}. Send a message to continue.")


@hookimpl(trylast=True)
async def next_turn(app: App, thread: Thread, previous: Turn) -> Turn | None:
    if (
        previous.status == "completed"
        and get_thread_goal(thread)
        and not await _is_waiting_for_user(app, thread)
    ):
        return await _start_goal_turn(app, thread)
    return None


async def _is_waiting_for_user(app: App, thread: Thread) -> bool:
    return bool(store.HELD_KEY.get(thread)) or await app.history.was_interrupted(thread)


async def _start_goal_turn(app: App, thread: Thread, request: Request | None = None) -> Turn | None:
    goal = get_thread_goal(thread)
    # The agent can change nothing in Plan mode, so start no goal turn.
    if goal and goal["status"] == "active" and not thread.options.policy.plan:
        # The thread is busy or closed: the goal continues after its next turn.
        with suppress(RpcError):
            message = Message(context=[prompts.format_continuation(goal)])
            return await app.turns.start(thread, message, kind=TurnKind.GOAL, request=request)
    return None


async def _steer_with_context(turn: Turn, text: str) -> None:
    with suppress(RpcError):  # The turn has ended or is not steerable.
        await turn.app.turns.steer(turn, Message(context=[text]))


def _is_work(item: wire.ThreadItem) -> bool:
    return item["type"] not in NON_WORK_ITEM_TYPES


def _get_status_for_error(error: wire.TurnError) -> wire.ThreadGoalStatus:
    limited = error.get("codexErrorInfo") in ("rateLimitExceeded", "usageLimitExceeded")
    return "usageLimited" if limited else "blocked"
