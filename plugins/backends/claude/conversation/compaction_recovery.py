"""Restores the marker of a compaction that finished after its server stopped reading frames."""

from datetime import datetime

from claude_codex.core.api import Json, Thread, ThreadKey, Turn, now_ms, uuid7, wire

DATA_KEY = ThreadKey[int]("claude_compaction_started_at")
"""The Unix milliseconds of a compaction whose end has not been received."""


def track_compaction(turn: Turn, frame: Json) -> None:
    """Call before `frame` is shown, so that the entry is removed in the marker's transaction."""
    if frame.get("status") == "compacting":
        DATA_KEY.set(turn.thread, now_ms())
        turn.save()
    elif frame.get("subtype") == "compact_boundary" or frame.get("compact_result") == "failed":
        DATA_KEY.pop(turn.thread)


def take_missing_markers(thread: Thread, compacted_at: str | None) -> list[wire.ThreadItem]:
    """`compacted_at` is the ISO timestamp of the latest boundary in the resumed transcript."""
    started_at = DATA_KEY.pop(thread)
    if not started_at or not compacted_at:
        return []
    has_finished = datetime.fromisoformat(compacted_at).timestamp() * 1000 >= started_at
    return [{"type": "contextCompaction", "id": uuid7()}] if has_finished else []
