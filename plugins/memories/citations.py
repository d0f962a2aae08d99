"""Tracks the memory files that Claude recalled or read in a turn."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from claude_codex.core.api import Json, Thread, is_inside, parse_markdown, wire


@dataclass
class MemoryDirectories:
    """The directories in which a thread's Claude Code stores memories."""

    paths: list[str] = field(default_factory=list)


class RecalledMemories(list[str]):
    async def build_citation(self) -> wire.MemoryCitation | None:
        if not self:
            return None
        entries = await anyio.to_thread.run_sync(
            lambda: [_read_citation_entry(path) for path in dict.fromkeys(self)]
        )
        file_entries = [entry for entry in entries if entry]
        return {"entries": file_entries, "threadIds": []} if file_entries else None


def track_frame(thread: Thread, frame: Json) -> None:
    if frame.get("subtype") == "init":
        paths = (frame.get("memory_paths") or {}).values()
        thread.stash[MemoryDirectories].paths = [
            os.path.normpath(p) for p in paths if isinstance(p, str)
        ]
    elif thread.turn and frame.get("subtype") == "memory_recall":
        thread.turn.stash[RecalledMemories].extend(
            memory["path"] for memory in frame.get("memories", ())
        )
    elif thread.turn and isinstance(result := frame.get("tool_use_result"), dict):
        file = result.get("file")
        path = file.get("filePath") if isinstance(file, dict) else None
        if path and os.path.isabs(path) and is_inside(path, thread.stash[MemoryDirectories].paths):
            thread.turn.stash[RecalledMemories].append(path)


def _read_citation_entry(path: str) -> wire.MemoryCitationEntry | None:
    try:
        text = Path(path).read_text("utf-8-sig", errors="replace")
    except OSError:  # Not every recalled memory is a file.
        return None
    try:
        note = parse_markdown(text).meta.get("description")
    except ValueError:
        note = None
    line_count = max(1, len(text.splitlines()))
    return {
        "path": path,
        "lineStart": 1,
        "lineEnd": line_count,
        "note": str(note or Path(path).stem),
    }
