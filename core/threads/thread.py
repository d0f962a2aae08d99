"""A thread's stored record, and its in-memory state while it is loaded."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from claude_codex.core.hooks.stash import Stash
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.subscribers import SubscriberSet
from claude_codex.core.util.ids import now_ms, uuid7
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.turns.turn import Turn


@dataclass(frozen=True)
class Options:
    """The user's choices for a thread. Change them with `ThreadService.update_options`."""

    model: str = ""
    effort: str | None = None
    summary: wire.ReasoningSummary | None = None
    personality: wire.Personality | None = None
    mode_instructions: str | None = None
    policy: Policy = field(default_factory=Policy)


@dataclass(eq=False)
class Thread:
    """After changing a stored field, call `ThreadService.save`. Times are in milliseconds."""

    cwd: str
    id: str = field(default_factory=uuid7)
    name: str | None = None
    preview: str = ""
    created_at: int = field(default_factory=now_ms)
    updated_at: int = field(default_factory=now_ms)
    recency_at: int = field(default_factory=now_ms)
    archived: bool = False
    ephemeral: bool = False
    """Never stored: it has no row and no history."""
    internal: bool = False
    """Hidden from the user, such as a thread that generates a title."""
    parent_id: str | None = None
    """Set on subagents, which are archived and deleted with their parent."""
    forked_from_id: str | None = None
    source: wire.SessionSource = "vscode"
    thread_source: str | None = None
    originator: str | None = None
    agent_nickname: str | None = None
    agent_role: str | None = None
    git_info: wire.GitInfo | None = None
    backend: str = ""
    options: Options = field(default_factory=Options)
    base_instructions: str | None = None
    developer_instructions: str | None = None
    usage: wire.ThreadTokenUsage | None = None
    last_turn_id: str | None = None
    checkpoint: Json | None = None
    """The backend's position in the conversation. Each turn stores a copy."""
    branched: bool = False
    """Set by a fork or revert: the backend must start a new conversation that ends at `checkpoint`,
    and then clears this flag.
    """
    data: Json = field(default_factory=dict)
    """Small JSON values that plugins store with the thread, each under its own `ThreadKey`."""

    # The remaining fields are not stored.
    as_stored: Json = field(default_factory=dict)
    """The last stored values of the fields above, for change tracking."""
    config: Json = field(default_factory=dict)
    """The config overrides that the client sent, as nested tables. They may hold secrets."""
    turn: Turn | None = None
    last_turn: Turn | None = None
    unsaved_turns: set[Turn] = field(default_factory=set)
    waiting_on: list[wire.ThreadActiveFlag] = field(default_factory=list)
    subscribers: SubscriberSet = field(default_factory=SubscriberSet)
    stash: Stash = field(default_factory=Stash)

    def flush(self) -> None:
        """Queue writes for the unsaved changes of this thread's turns."""
        for turn in list(self.unsaved_turns):
            turn.save()

    def notify(self, method: str, **params: object) -> None:
        """Send a notification to this thread's subscribers."""
        self.subscribers.notify(method, {"threadId": self.id, **params})
