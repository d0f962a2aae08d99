"""Verifies a thread's transcripts against its history, and selects the message to resume at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from claude_codex.core.api import TurnCheckpoint
from claude_codex.plugins.backends.claude.conversation.transcript_index import (
    Node,
    TranscriptIndex,
    iter_ancestry,
)
from claude_codex.plugins.backends.claude.conversation.transcripts import TranscriptStore


@dataclass(frozen=True)
class ResumePoint:
    index: TranscriptIndex
    node: Node
    """The last message that Claude will have."""
    is_in_place: bool = False
    """Whether Claude Code can append to this transcript. Otherwise it forks a prefix of it."""
    retained_turn_id: str | None = None
    """Set if later turns are missing from the transcript and must be rebuilt from the history."""


def find_resume_point(
    transcripts: TranscriptStore, turns: Sequence[TurnCheckpoint], is_branched: bool
) -> ResumePoint | None:
    """The newest point whose ancestry matches ``turns`` (newest first), or None. It blocks."""
    load_index = cache(TranscriptIndex)
    list_paths = cache(transcripts.list_candidates)
    original = transcripts.find_original(turns[0].checkpoint["session"])
    if original and not is_branched and (point := _verify_in_place(load_index(original), turns)):
        return point

    gaps: dict[Path, int] = {}  # For each file, the first position in `turns` worth checking.
    for position, turn in enumerate(turns):
        session_id, message_id = turn.checkpoint.get("session"), turn.checkpoint.get("at")
        if not session_id or not message_id:  # Another backend, or /clear.
            break
        if position and not turn.is_answered:  # The transcript may hold only a part of that turn.
            continue
        for path in list_paths(session_id):
            index = load_index(path)
            node = index.get_rooted(message_id)
            if not node or message_id in index.relocated_ids or position < gaps.get(path, 0):
                continue
            if (gap := _find_gap(index, node, turns[position:])) is None:
                return ResumePoint(index, node, retained_turn_id=turn.turn_id if position else None)
            gaps[path] = position + gap
    return None


def _verify_in_place(index: TranscriptIndex, turns: Sequence[TurnCheckpoint]) -> ResumePoint | None:
    """Accept the whole transcript if it holds every answered turn and no unknown one."""
    leaf, newest = index.leaf, turns[0]
    if not leaf or not leaf.is_rooted or _find_gap(index, leaf, turns) is not None:
        return None
    # A session that was killed while it copied its source holds only a part of that source.
    own_turns = (t for t in turns if t.checkpoint.get("session") == newest.checkpoint["session"])
    if not any(t.checkpoint["at"] in index.nodes or t.message_id in index.nodes for t in own_turns):
        return None
    node = index.nodes.get(newest.checkpoint["at"])
    if node and newest.is_final and index.answered_prompt_offset > node.end_offset:
        return None  # The history lost its newest turns, as in a power failure.
    return ResumePoint(index, leaf, is_in_place=not index.has_torn_tail)


def _find_gap(index: TranscriptIndex, leaf: Node, turns: Sequence[TurnCheckpoint]) -> int | None:
    """The position of the oldest answered turn of this session that ``leaf`` does not descend from.

    Turns before the latest compaction are not checked: its summary has replaced them.
    """
    ancestry, session_id, gap = set(iter_ancestry(leaf)), turns[0].checkpoint["session"], None
    for position, turn in enumerate(turns):
        if turn.checkpoint.get("session") != session_id or not turn.checkpoint["at"]:
            break
        node = index.nodes.get(turn.checkpoint["at"])
        if node and node.end_offset < leaf.compaction_offset:
            break
        # The results of parallel tool calls are siblings, so only an answer must be an ancestor.
        if turn.is_answered and (not node or (node.is_assistant and node not in ancestry)):
            gap = position
    return gap
