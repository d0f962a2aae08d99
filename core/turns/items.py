"""Item helpers: constructors, delta accumulation, and the state of an unfinished item."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

import re
import shlex
from dataclasses import dataclass, field
from typing import Any, cast

from claude_codex.core.protocol import types as wire
from claude_codex.core.util.ids import now_ms, uuid7
from claude_codex.core.util.jsonio import Json

MAX_OUTPUT_CHARS = 20_000


def create_agent_message(
    text: str = "", phase: wire.MessagePhase | None = None, id: str | None = None
) -> wire.AgentMessageThreadItem:
    return {
        "type": "agentMessage",
        "id": id or uuid7(),
        "text": text,
        "phase": phase,
        "memoryCitation": None,
        "delivery": None,
        "questions": None,
    }


def format_command_line(script: str) -> str:
    """Format `script` for the ``command`` field of an item or approval request.

    Clients split and requote that field unless it is a shell invocation. Command actions keep the
    bare script.
    """
    return script if re.fullmatch(r"[\w@%+=:,./ -]*", script) else f"bash -c {shlex.quote(script)}"


def copy_item(item: wire.ThreadItem, **changes: Any) -> wire.ThreadItem:
    """Return a shallow copy of `item` with `changes` applied."""
    return cast("wire.ThreadItem", {**item, **changes})


def mark_item_unfinished(item: wire.ThreadItem) -> wire.ThreadItem:
    """Return the final state of an item whose turn ended before it completed."""
    return copy_item(item, status="failed") if item.get("status") == "inProgress" else item


@dataclass(eq=False)
class ItemEntry:
    item: wire.ThreadItem
    position: int
    provisional: bool = False
    announced: bool = False
    started_at: int = field(default_factory=now_ms)
    completed_at: int | None = None
    deltas: list[str] = field(default_factory=list)
    channel: tuple[str, Json] | None = None
    """The method and fixed params of its deltas."""

    def fold_deltas(self) -> wire.ThreadItem:
        """Apply the pending deltas to `item` and return it."""
        if self.deltas:
            self.item = copy_item(
                self.item, **_append_delta_fields(self.item, "".join(self.deltas))
            )
            self.deltas.clear()
        return self.item


def get_delta_channel(item: wire.ThreadItem) -> tuple[str, Json]:
    if item["type"] == "reasoning":
        if summary := item.get("summary"):
            return "item/reasoning/summaryTextDelta", {"summaryIndex": len(summary) - 1}
        return "item/reasoning/textDelta", {"contentIndex": 0}
    if item["type"] == "commandExecution":
        return "item/commandExecution/outputDelta", {}
    return f"item/{item['type']}/delta", {}


def _append_delta_fields(item: wire.ThreadItem, text: str) -> Json:
    if item["type"] == "reasoning":
        if summary := item.get("summary"):
            return {"summary": [*summary[:-1], summary[-1] + text]}
        return {"content": ["".join(item.get("content", [])) + text]}
    if item["type"] == "commandExecution":
        output = (item.get("aggregatedOutput") or "") + text
        if len(output) > MAX_OUTPUT_CHARS:
            output = "[output truncated]\n" + output[-MAX_OUTPUT_CHARS:]
        return {"aggregatedOutput": output}
    return {"text": f"{item.get('text', '')}{text}"}
