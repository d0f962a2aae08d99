"""The core's tables, and every write to them."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from claude_codex.core.errors import RpcError
from claude_codex.core.threads import background_commands, serialization
from claude_codex.core.threads.backend_names import RENAME_BACKENDS
from claude_codex.core.threads.database import Database
from claude_codex.core.threads.disk_space import is_disk_full, require_free_space
from claude_codex.core.threads.serialization import WriteOperation, to_json_text
from claude_codex.core.threads.server_locks import ServerLocks
from claude_codex.core.threads.thread import Thread
from claude_codex.core.turns.items import ItemEntry, mark_item_unfinished
from claude_codex.core.util.jsonio import loads

if TYPE_CHECKING:
    from claude_codex.core.turns.turn import Turn

RUNNING_ELSEWHERE = (
    "this thread has a turn running in another claude-codex server: "
    "wait for it to end, or stop it there"
)
MIGRATIONS = [
    """
    CREATE TABLE threads (
        id TEXT PRIMARY KEY,
        cwd TEXT NOT NULL,
        name TEXT,
        preview TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        recency_at INTEGER NOT NULL,
        archived INTEGER NOT NULL,
        parent_id TEXT,
        originator TEXT,
        last_turn_id TEXT,
        record TEXT NOT NULL
    );
    -- The last two columns let a filtered list pass over rows without fetching them.
    CREATE INDEX threads_by_creation ON threads (archived, created_at, id, cwd, parent_id);
    CREATE INDEX threads_by_update ON threads (archived, updated_at, id, cwd, parent_id);
    CREATE INDEX threads_by_recency ON threads (archived, recency_at, id, cwd, parent_id);
    CREATE INDEX threads_by_parent ON threads (parent_id) WHERE parent_id IS NOT NULL;
    CREATE TABLE turns (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        id TEXT NOT NULL,
        header TEXT NOT NULL,
        checkpoint TEXT,
        usage TEXT,
        owner TEXT,
        UNIQUE (thread_id, id)
    );
    CREATE INDEX turns_by_thread ON turns (thread_id, seq);
    CREATE INDEX turns_running ON turns (owner) WHERE owner IS NOT NULL;
    CREATE TABLE items (
        thread_id TEXT NOT NULL,
        turn_seq INTEGER NOT NULL REFERENCES turns(seq) ON DELETE CASCADE,
        id TEXT NOT NULL,
        position INTEGER NOT NULL,
        type TEXT NOT NULL,
        started_at INTEGER,
        completed_at INTEGER,
        body TEXT NOT NULL,
        UNIQUE (turn_seq, id)
    );
    CREATE INDEX items_in_order ON items (thread_id, turn_seq, position, type);
    """,
    """
    CREATE TABLE pending_deletions (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE
    );
    """,
    RENAME_BACKENDS,
]

_UPSERT_ITEM = """INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (turn_seq, id) DO UPDATE SET position = excluded.position, type = excluded.type,
        completed_at = excluded.completed_at, body = excluded.body"""


def _build_item_rows(entries: Iterable[ItemEntry]) -> list[tuple[object, ...]]:
    return [
        (
            e.item["id"],
            e.position,
            e.item["type"],
            e.started_at,
            e.completed_at,
            to_json_text(e.fold_deltas()),
        )
        for e in entries
    ]


class ThreadStore:
    """Each write captures its values when called, and returns a future for the commit."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.server_locks = ServerLocks(db.path.parent / "owners")

    def add_thread(self, thread: Thread) -> asyncio.Future[object]:
        return self._db.write(serialization.prepare_insert(thread))

    def add_missing_threads(self, threads: Iterable[Thread]) -> asyncio.Future[object]:
        """Insert `threads` in one transaction, skipping those that another server has inserted."""
        inserts = [serialization.prepare_insert(thread, "INSERT OR IGNORE") for thread in threads]
        return self._db.write(lambda db: [insert(db) for insert in inserts])

    def save_thread(self, thread: Thread) -> asyncio.Future[None]:
        return self._save_thread_with(thread, lambda db: None)

    def save_turn(self, turn: Turn, entries: Iterable[ItemEntry]) -> asyncio.Future[None]:
        """Store a turn, the given item `entries` and its thread in one transaction."""
        owner = self.server_locks.server_id if turn.status == "inProgress" else None
        state = (
            to_json_text(turn.to_header()),
            to_json_text(turn.checkpoint),
            to_json_text(turn.usage),
            owner,
        )
        thread_id, items, is_new = turn.thread.id, _build_item_rows(entries), not turn.stored

        def operation(db: sqlite3.Connection) -> None:
            if is_new:
                # The log may still have free frames, but the agent's own writes would fail.
                require_free_space(self._db.path.parent)
                if self._interrupt_abandoned_turns(db, thread_id):
                    raise RpcError(RUNNING_ELSEWHERE)
                query = "INSERT INTO turns (thread_id, id, header) VALUES (?, ?, '')"
                db.execute(query, (thread_id, turn.id))
            # The UPDATE matches nothing if the turn was reverted or deleted meanwhile.
            for (seq,) in db.execute(
                "UPDATE turns SET header = ?, checkpoint = ?, usage = ?, owner = ?"
                " WHERE thread_id = ? AND id = ? RETURNING seq",
                (*state, thread_id, turn.id),
            ).fetchall():
                db.executemany(_UPSERT_ITEM, [(thread_id, seq, *item) for item in items])

        return self._save_thread_with(turn.thread, operation)

    def copy_turns(self, source: Thread, target: Thread, through: int) -> asyncio.Future[None]:
        """Copy the turns of `source`, up to position `through`, to `target`.

        The copy of a running turn is marked interrupted, and that of a running command failed.
        """
        commands = dict(background_commands.RUNNING_COMMANDS_KEY.get(source, {}))

        def operation(db: sqlite3.Connection) -> None:
            db.execute(
                "INSERT INTO turns (thread_id, id, header, checkpoint, usage, owner)"
                " SELECT ?, id, header, checkpoint, usage, owner FROM turns"
                " WHERE thread_id = ? AND seq <= ? ORDER BY seq",
                (target.id, source.id, through),
            )
            db.execute(
                "INSERT INTO items SELECT new.thread_id, new.seq, i.id, i.position, i.type,"
                " i.started_at, i.completed_at, i.body FROM turns new"
                " JOIN turns old ON old.thread_id = ? AND old.id = new.id"
                " JOIN items i ON i.turn_seq = old.seq WHERE new.thread_id = ?",
                (source.id, target.id),
            )
            background_commands.fail_copied_commands(db, commands, target.id)
            query = "SELECT seq, header FROM turns WHERE thread_id = ? AND owner IS NOT NULL"
            for seq, header in db.execute(query, (target.id,)).fetchall():
                _mark_turn_interrupted(db, seq, header)

        return self._db.write(operation)

    def drop_turns(self, thread: Thread, after: int) -> asyncio.Future[None]:
        """Delete the turns after position `after` and save `thread`, in one transaction."""
        query = "DELETE FROM turns WHERE thread_id = ? AND seq > ?"
        return self._save_thread_with(thread, lambda db: db.execute(query, (thread.id, after)))

    async def reload_thread(self, thread: Thread) -> set[str] | None:
        """Apply other servers' changes to an idle thread. Return the fields, or None if deleted."""

        def read_thread(db: sqlite3.Connection) -> list[sqlite3.Row]:
            return db.execute("SELECT * FROM threads WHERE id = ?", (thread.id,)).fetchall()

        stored_before = thread.as_stored
        rows = await self._recover_and_read(thread.id, read_thread)
        if not rows:
            return None
        if thread.as_stored is not stored_before:  # A local write was queued after the read.
            return set() if thread.turn else await self.reload_thread(thread)
        return serialization.apply_stored_changes(thread, rows[0])

    @asynccontextmanager
    async def hold_server_lock(self) -> AsyncIterator[int]:
        """Mark this server's turns as live during the block, and interrupt those of dead servers.

        Yields the descriptor that `ServerLocks.acquire_locks` returns.
        """
        try:
            lock = await self._db.write(lambda db: self.server_locks.acquire_locks())
            await self._recover_and_read(None, lambda db: None)
            yield lock
        finally:
            self.server_locks.release_locks()

    async def _recover_and_read[T](
        self, thread_id: str | None, read: Callable[[sqlite3.Connection], T]
    ) -> T:
        """Interrupt abandoned turns, then run ``read``. A full disk defers the first step."""

        def operation(db: sqlite3.Connection) -> T:
            self._interrupt_abandoned_turns(db, thread_id)
            return read(db)

        try:
            return await self._db.write_with_reserve(operation)
        except sqlite3.OperationalError as error:
            if not is_disk_full(error):
                raise
        return await self._db.read(read)

    def _save_thread_with(
        self, thread: Thread, extra_write: WriteOperation
    ) -> asyncio.Future[None]:
        before, update = thread.as_stored, serialization.prepare_update(thread)
        changed = {name for name, value in thread.as_stored.items() if value != before.get(name)}

        def operation(db: sqlite3.Connection) -> None:
            extra_write(db)
            update(db)

        def restore_on_failure(write: asyncio.Future[None]) -> None:
            # Mark the fields dirty, so that the next save retries.
            if not write.cancelled() and write.exception():
                thread.as_stored = thread.as_stored | {n: before.get(n) for n in changed}

        write = self._db.write(operation)
        write.add_done_callback(restore_on_failure)
        return write

    def _interrupt_abandoned_turns(self, db: sqlite3.Connection, thread_id: str | None) -> bool:
        """Interrupt dead servers' turns, and return whether another live server is running one."""
        query = """SELECT seq, header, owner FROM turns INDEXED BY turns_running
            WHERE owner IS NOT NULL AND owner != ? AND thread_id = coalesce(?, thread_id)"""
        running = db.execute(query, (self.server_locks.server_id, thread_id)).fetchall()
        abandoned = [row for row in running if not self.server_locks.is_lock_held(row["owner"])]
        for seq, header, _ in abandoned:
            _mark_turn_interrupted(db, seq, header)
        return len(abandoned) < len(running)


def _mark_turn_interrupted(db: sqlite3.Connection, seq: int, header: str) -> None:
    interrupted_header = to_json_text(loads(header) | {"status": "interrupted"})
    db.execute("UPDATE turns SET header = ?, owner = NULL WHERE seq = ?", (interrupted_header, seq))
    query = "SELECT rowid, body FROM items WHERE turn_seq = ? AND completed_at IS NULL"
    for rowid, body in db.execute(query, (seq,)).fetchall():
        body = to_json_text(mark_item_unfinished(loads(body)))
        db.execute("UPDATE items SET body = ? WHERE rowid = ?", (body, rowid))
