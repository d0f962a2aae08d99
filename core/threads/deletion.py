"""Deletes threads in short transactions, which delay no other request and fit on a full disk."""

import sqlite3
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from claude_codex.core import hookspecs
from claude_codex.core.threads.thread import Thread

if TYPE_CHECKING:
    from claude_codex.core.app import App

ROWS_PER_STEP = 32

_MARK_PENDING = "INSERT OR IGNORE INTO pending_deletions SELECT id FROM threads WHERE id = ?"


async def delete_threads(app: App, threads: Sequence[Thread]) -> None:
    """Remove the rows and files of unloaded ``threads``, in order, and reclaim their disk space."""
    for thread in threads:  # Delete files first: on a full disk the next steps need their space.
        await app.threads.delete_files(thread)
    thread_ids = [(thread.id,) for thread in threads]
    await app.db.write_with_reserve(lambda db: db.executemany(_MARK_PENDING, thread_ids).rowcount)
    for thread in threads:
        if not thread.ephemeral:  # Unloading has already deleted an ephemeral thread.
            await _delete_thread(app, thread)
    await app.db.reclaim_space()


async def finish_pending_deletions(app: App) -> None:
    """Complete the deletions that a server began and did not finish."""
    rows = await app.db.rows(
        "SELECT threads.* FROM pending_deletions CROSS JOIN threads ON threads.id = thread_id"
    )
    if rows:
        await delete_threads(app, [app.threads.from_row(row) for row in rows])
    for row in rows:
        app.clients.broadcast("thread/deleted", {"threadId": row["id"]})


async def _delete_thread(app: App, thread: Thread) -> None:
    while await app.db.delete_rows(partial(_delete_next_rows, thread_id=thread.id)):
        pass
    await app.hooks.fire(hookspecs.thread_deleted, thread=thread)


def _delete_next_rows(db: sqlite3.Connection, thread_id: str) -> bool:
    """Delete some items, else some turns, else the thread. Return whether the thread remains."""
    for table in ("items", "turns"):
        row_ids = f"SELECT rowid FROM {table} WHERE thread_id = ? LIMIT {ROWS_PER_STEP}"
        if db.execute(f"DELETE FROM {table} WHERE rowid IN ({row_ids})", (thread_id,)).rowcount:
            return True
    db.execute("DELETE FROM threads WHERE id = ?", (thread_id,))
    return False
