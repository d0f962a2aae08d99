"""Agent tools that plugins implement in this process."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from claude_codex.core.permissions.policy import ToolKind
from claude_codex.core.turns.message import Part
from claude_codex.core.turns.turn import Turn
from claude_codex.core.util.jsonio import Json


class ToolError(Exception):
    """Fails a call of a plugin's tool. The agent reads the message."""


@dataclass(frozen=True)
class ToolUse:
    """One call of a plugin's tool. Its arguments have been checked against the tool's schema."""

    turn: Turn
    id: str
    arguments: Json


@dataclass(frozen=True)
class Tool:
    """A tool that runs in this process. Claude knows it as ``mcp__<server>__<name>``."""

    server: str
    name: str
    description: str
    input_schema: Json
    run: Callable[[ToolUse], Awaitable[str | Sequence[Part]]] = field(compare=False)
    kind: ToolKind = "external"
    """Selects the row of the permission table. An ``internal`` tool never needs approval."""
    read_only: bool = False
    deferred: bool = False
    """The agent must search for the tool first, which keeps its definition out of the prompt."""
    shown: bool = True
    """False hides the call. ``run`` may then add an item of its own, with the call's id."""
