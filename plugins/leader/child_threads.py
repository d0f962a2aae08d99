"""Tracks the threads that a leader started, and their status."""

from collections.abc import Sequence
from dataclasses import dataclass

from claude_codex.core.api import App, Json, Policy, Thread, ThreadKey, ToolError

LED_KEY = ThreadKey[bool]("led", copy_on_fork=True)
"""A leader started this thread or the source of its fork."""
EXTRA_ROOTS_KEY = ThreadKey[list[str]]("led_own_roots")
"""Writable roots that replace the leader's, such as a worktree."""

MIGRATIONS = [
    """
    CREATE TABLE leader_chats (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
        leader_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        read_turn_id TEXT
    );
    CREATE INDEX leader_chats_by_leader ON leader_chats (leader_id);
    """
]
APPROVAL_POLICY_ORDER = ("untrusted", "on-request", "on-failure", "never")
MAX_ANSWER_CHARS = 2000


@dataclass
class ChildThread:
    thread: Thread
    read_turn_id: str | None = None

    @property
    def status(self) -> str:
        if self.thread.waiting_on:
            return "blocked"
        if self.thread.turn:
            return "working"
        return "idle" if self.thread.last_turn_id == self.read_turn_id else "done-unread"

    @property
    def title(self) -> str:
        return self.thread.name or self.thread.preview[:80]


class ChildThreadStore:
    def __init__(self, app: App) -> None:
        self._app = app

    async def add(self, leader: Thread, thread: Thread) -> None:
        query = "INSERT INTO leader_chats (thread_id, leader_id) VALUES (?, ?)"
        await self._app.db.execute(query, thread.id, leader.id)

    async def list_children(self, leader: Thread) -> dict[str, ChildThread]:
        rows = await self._app.db.rows(
            "SELECT threads.*, read_turn_id FROM leader_chats JOIN threads ON id = thread_id"
            " WHERE leader_id = ? AND NOT archived ORDER BY created_at",
            leader.id,
        )
        return {
            r["id"]: ChildThread(self._app.threads.from_row(r), r["read_turn_id"]) for r in rows
        }

    async def get_children(self, leader: Thread, *ids: str) -> list[ChildThread]:
        children = await self.list_children(leader)
        if unknown_ids := [id for id in ids if id not in children]:
            raise ToolError(f"{unknown_ids[0]} is not an open thread that you started.")
        return [children[id] for id in ids]

    async def mark_read(self, child: ChildThread, turn_id: str) -> None:
        child.read_turn_id = turn_id
        query = "UPDATE leader_chats SET read_turn_id = ? WHERE thread_id = ?"
        await self._app.db.execute(query, turn_id, child.thread.id)

    async def describe_child(self, child: ChildThread, include_outcome: bool = False) -> Json:
        """Return the listing entry of `child`. `include_outcome` marks a finished turn as read."""
        thread = child.thread
        entry = {"threadId": thread.id, "title": child.title, "status": child.status}
        page = await self._app.history.read_turns_page(thread, {"limit": 1})
        turn: Json = next(iter(page["data"]), {"id": None, "status": None, "items": []})
        details = {"cwd": thread.cwd, "model": thread.options.model}
        details |= {"turnId": turn["id"], "turnStatus": turn["status"]}
        if thread.waiting_on:
            entry["blockedOn"] = "approval" if "waitingOnApproval" in thread.waiting_on else "input"
        if not include_outcome:
            return entry | details
        answers = [item["text"] for item in turn["items"] if item["type"] == "agentMessage"]
        extra: Json = {"lastAgentMessage": answers[-1][:MAX_ANSWER_CHARS] if answers else None}
        if self._app.screening.has_blocked_message(thread, turn["id"]):
            extra["error"] = "A hook blocked a message."  # The hook's reason may quote the message.
        elif turn.get("error"):
            extra["error"] = turn["error"]["message"]
        if self._app.sessions.has_work(thread):
            extra["backgroundWorkRunning"] = True
        if turn["status"] not in (None, "inProgress"):
            await self.mark_read(child, turn["id"])
        return entry | details | extra


def exceeds_policy(
    policy: Policy, limit: Policy, limit_cwd: str, extra_roots: Sequence[str] = ()
) -> bool:
    """Return whether `policy` allows more than `limit`, ignoring its cwd and `extra_roots`."""
    if limit.full_access and limit.approval != "untrusted":
        return False
    if policy.approval != limit.approval:
        is_comparable = (
            policy.approval in APPROVAL_POLICY_ORDER and limit.approval in APPROVAL_POLICY_ORDER
        )
        if not is_comparable or APPROVAL_POLICY_ORDER.index(
            policy.approval
        ) > APPROVAL_POLICY_ORDER.index(limit.approval):
            return True
    return (
        policy.full_access > limit.full_access
        or policy.read_only < limit.read_only
        or policy.has_network_access > limit.has_network_access
        or policy.reviewer not in ("user", limit.reviewer)
        or not set(policy.list_writable_roots(limit_cwd))
        <= {*limit.list_writable_roots(limit_cwd), *extra_roots}
    )
