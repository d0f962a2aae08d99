"""Auto-review, implemented by Claude Code's auto mode: a classifier decides instead of the user."""

from dataclasses import replace
from typing import TYPE_CHECKING

from claude_codex.core.api import Json, Policy, ToolCall, Turn, now_ms, uuid7

if TYPE_CHECKING:
    from claude_codex.core.api import App, Thread

UNAVAILABLE_MESSAGE = (
    "Auto-review is not available for this model or account, so approvals come to you."
)


def is_enabled(policy: Policy) -> bool:
    can_ask = policy.may_ask and not policy.is_unrestricted
    return policy.reviewer != "user" and can_ask and not policy.ignores_allow_rules


async def report_denial(turn: Turn, call: ToolCall, frame: Json) -> None:
    # App rule: auto-review
    review = {"status": "denied", "riskLevel": None, "userAuthorization": None}
    turn.notify(
        "item/autoApprovalReview/completed",
        startedAtMs=now_ms(),
        completedAtMs=now_ms(),
        reviewId=uuid7(),
        targetItemId=call.id,
        decisionSource="agent",
        review=review | {"rationale": frame.get("decision_reason")},
        action=_build_review_action(call, call.cwd or turn.thread.cwd),
    )
    await turn.decline_item(call.id)


async def fall_back_to_user(app: App, thread: Thread) -> None:
    """Set the thread's reviewer back to the user, and warn clients."""
    app.clients.warn(UNAVAILABLE_MESSAGE)
    policy = replace(thread.options.policy, reviewer="user")
    await app.threads.update_options(thread, replace(thread.options, policy=policy))


def _build_review_action(call: ToolCall, cwd: str) -> Json:
    if call.mcp:
        return {"type": "mcpToolCall", "server": call.mcp[0], "toolName": call.mcp[1]}
    if call.kind == "edit":
        return {"type": "applyPatch", "cwd": cwd, "files": call.paths}
    return {"type": "command", "source": "shell", "command": call.command, "cwd": cwd}
