"""The message graph of one transcript, as Claude Code would load it.

Claude Code follows ``parentUuid`` from the newest message and stops silently at a missing parent,
so one corrupt line hides every earlier turn. Reading blocks: use a worker thread.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from claude_codex.core.api import Json, loads
from claude_codex.plugins.backends.claude.process.launch import FIXED_ENV

OWN_ENTRYPOINT = FIXED_ENV["CLAUDE_CODE_ENTRYPOINT"]


@dataclass(slots=True, eq=False)
class Node:
    uuid: str
    parent: Node | None = field(repr=False)
    end_offset: int
    """The byte offset of the end of its line."""
    is_rooted: bool
    """Whether no ancestor since the latest compaction is missing."""
    is_assistant: bool
    compaction_offset: int
    """The `end_offset` of the latest compaction boundary up to this node, or 0."""


class TranscriptIndex:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.nodes: dict[str, Node] = {}
        """By uuid. A steer is also listed under the id of its message."""
        self.leaf: Node | None = None
        self.relocated_ids: set[str] = set()
        """Messages that this file holds only as the preserved tail behind a compaction summary."""
        self.answered_prompt_offset = 0
        """The `Node.end_offset` of the newest prompt from this server that a model answered."""
        self.has_external_messages = False
        """Whether another program, such as Claude Code in a terminal, wrote any message."""
        self.has_torn_tail = False
        self.compacted_at: str | None = None
        """The ISO timestamp of the latest compaction boundary."""
        self._prompt_offset = 0
        self._read_offset = 0
        self.read_appended()

    def read_appended(self) -> None:
        """Index the complete lines added since the last call. A missing file has none."""
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            file.seek(self._read_offset)
            for line in file:
                self.has_torn_tail = not line.endswith(b"\n")
                if self.has_torn_tail:
                    return
                self._read_offset += len(line)
                if b'"parentUuid"' in line:
                    # Claude Code skips a malformed line too.
                    with suppress(ValueError, KeyError, TypeError, AttributeError):
                        self._add_entry(loads(line))

    def get_rooted(self, message_id: str) -> Node | None:
        """The node of ``message_id``, if Claude Code can load the whole conversation up to it."""
        node = self.nodes.get(message_id)
        return node if node and node.is_rooted else None

    def _add_entry(self, entry: Json) -> None:
        parent_id, uuid = entry["parentUuid"], entry["uuid"]
        if entry.get("isSidechain"):
            return
        compaction_offset = self.leaf.compaction_offset if self.leaf else 0
        if entry.get("subtype") == "compact_boundary":
            compaction_offset, self.compacted_at = self._read_offset, entry.get("timestamp")
            preserved = entry.get("compactMetadata", {}).get("preservedMessages", {})
            self.relocated_ids.update(set(preserved.get("uuids", ())).difference(self.nodes))
        parent = self.nodes.get(parent_id)
        if parent:
            is_rooted = parent.is_rooted or parent.end_offset < compaction_offset
        else:
            is_rooted = parent_id is None
        is_assistant = entry["type"] == "assistant"
        node = Node(uuid, parent, self._read_offset, is_rooted, is_assistant, compaction_offset)
        self.leaf = self.nodes[uuid] = node
        if steer_id := entry.get("attachment", {}).get("source_uuid"):
            self.nodes[steer_id] = node
        if entry.get("entrypoint", OWN_ENTRYPOINT) != OWN_ENTRYPOINT:
            self.has_external_messages = True
            return
        if entry.get("origin", {}).get("kind") == "human":
            self._prompt_offset = node.end_offset
        elif is_assistant and entry["message"].get("model") != "<synthetic>":
            self.answered_prompt_offset = self._prompt_offset


def iter_ancestry(node: Node | None) -> Iterator[Node]:
    """Yield ``node``, then its ancestors."""
    while node:
        yield node
        node = node.parent
