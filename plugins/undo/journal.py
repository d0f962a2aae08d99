"""Stores the content of each file from before each turn changed it."""

import hashlib
import os
import sqlite3
import zlib
from dataclasses import dataclass

import anyio

from claude_codex.core.api import App, FileDiff, Thread, Turn

MAX_RETAINED_TURNS = 100
MAX_LABEL_CHARS = 60
MIGRATIONS = [
    """
    CREATE TABLE undo_edits (
        seq INTEGER PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        turn_id TEXT NOT NULL,
        started_at INTEGER NOT NULL,
        label TEXT NOT NULL,
        path BLOB NOT NULL,
        digest_before TEXT,
        digest_after TEXT,
        content_before BLOB
    );
    CREATE INDEX undo_edits_by_thread ON undo_edits (thread_id, started_at);
    """
]


@dataclass(frozen=True)
class RestorePoint:
    """A turn that changed files."""

    started_at: int
    label: str
    file_count: int


@dataclass(frozen=True)
class FileHistory:
    """One file's edits since a restore point."""

    path: str
    compressed_original: bytes | None
    last_digest: str | None
    """The digest of the content after the last edit."""
    is_contiguous: bool = True
    """Nothing else changed the file between two of the edits."""

    @property
    def original_content(self) -> bytes | None:
        return self.compressed_original and zlib.decompress(self.compressed_original)


def compute_digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


async def record_edit(turn: Turn, diff: FileDiff) -> None:
    def encode_edit() -> tuple[bytes, str | None, str | None, bytes | None]:
        compressed_original = None if diff.before is None else zlib.compress(diff.before, 1)
        path = os.fsencode(os.path.realpath(diff.path))
        return path, compute_digest(diff.before), compute_digest(diff.after), compressed_original

    def write_rows(db: sqlite3.Connection) -> None:
        update_cursor = db.execute(
            "UPDATE undo_edits SET digest_after = ? WHERE turn_id = ? AND digest_after IS ? AND seq"
            " = (SELECT max(seq) FROM undo_edits WHERE thread_id = ? AND path = ?)",
            (after, turn.id, before, thread_id, path),
        )
        if not update_cursor.rowcount:
            row = (
                thread_id,
                turn.id,
                turn.started_at,
                label,
                path,
                before,
                after,
                compressed_original,
            )
            db.execute("INSERT INTO undo_edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            db.execute(
                "DELETE FROM undo_edits WHERE thread_id = :id AND started_at NOT IN (SELECT"
                " DISTINCT started_at FROM undo_edits WHERE thread_id = :id"
                " ORDER BY 1 DESC LIMIT :limit)",
                {"id": thread_id, "limit": MAX_RETAINED_TURNS},
            )

    prompt_text = turn.messages[0].text[: MAX_LABEL_CHARS * 4] if turn.messages else ""
    thread_id, label = (
        turn.thread.id,
        " ".join(prompt_text.split())[:MAX_LABEL_CHARS] or "(no message)",
    )
    path, before, after, compressed_original = await anyio.to_thread.run_sync(encode_edit)
    await turn.app.db.write(write_rows)


async def copy_edits(app: App, source: Thread, fork: Thread) -> None:
    await app.db.execute(
        "INSERT INTO undo_edits SELECT NULL, ?, turn_id, started_at, label, path, digest_before,"
        " digest_after, content_before FROM undo_edits WHERE thread_id = ?"
        " AND turn_id IN (SELECT id FROM turns WHERE thread_id = ?) ORDER BY seq",
        *(fork.id, source.id, fork.id),
    )


async def list_restore_points(app: App, thread: Thread) -> list[RestorePoint]:
    """Return the restore points of `thread`, newest first."""
    rows = await app.db.rows(
        "SELECT started_at, label, count(DISTINCT path) FROM undo_edits WHERE thread_id = ?"
        " GROUP BY started_at ORDER BY started_at DESC",
        thread.id,
    )
    return [RestorePoint(*row) for row in rows]


async def list_file_histories(app: App, thread: Thread, since: RestorePoint) -> list[FileHistory]:
    def read_histories(db: sqlite3.Connection) -> list[FileHistory]:
        histories: dict[str, FileHistory] = {}
        for raw_path, before, after, compressed_original in db.execute(
            "SELECT path, digest_before, digest_after, content_before FROM undo_edits"
            " WHERE thread_id = ? AND started_at >= ? ORDER BY seq",
            (thread.id, since.started_at),
        ):
            path = os.fsdecode(raw_path)
            previous = histories.get(path) or FileHistory(path, compressed_original, before)
            histories[path] = FileHistory(
                path,
                previous.compressed_original,
                after,
                previous.is_contiguous and previous.last_digest == before,
            )
        return list(histories.values())

    return await app.db.read(read_histories)
