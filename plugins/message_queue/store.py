"""The table of queued messages."""

import sqlite3
from typing import NamedTuple

from claude_codex.core.api import App, RpcError, Thread, dumps, loads, read_page, wire

MAX_ENTRIES = 100
MIGRATIONS = [
    """
    CREATE TABLE queued_messages (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        position INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX queued_in_order ON queued_messages (thread_id, position);
    """
]


async def delete_sent_entries(app: App) -> None:
    """Delete entries that a killed server had already sent, as items with the same id."""
    await app.db.execute(
        "DELETE FROM queued_messages AS q"
        " WHERE EXISTS (SELECT 1 FROM items WHERE thread_id = q.thread_id AND id = q.id)"
    )


class Queue(NamedTuple):
    """One thread's entries."""

    app: App
    thread: Thread

    def notify_changed(self) -> None:
        self.thread.notify("thread/queue/changed")

    async def list_page(
        self, cursor: str | None, limit: int
    ) -> tuple[list[wire.QueuedSubmission], str | None]:
        page = await self.app.db.read(
            lambda db: read_page(
                db,
                "body",
                "queued_messages WHERE thread_id = ?",
                [self.thread.id],
                keys=["position"],
                descending=False,
                cursor=cursor,
                limit=limit,
            )
        )
        return [loads(row["body"]) for row in page.rows], page.next_cursor

    async def find_first_unsent(self) -> wire.QueuedSubmission | None:
        """Return the first unsent entry. Another server may have died before removing its own."""
        query = "SELECT 1 FROM items WHERE thread_id = ? AND type = 'userMessage' AND id = ?"
        while entries := (await self.list_page(None, 1))[0]:
            if not await self.app.db.fetch_row(query, self.thread.id, entries[0]["id"]):
                return entries[0]
            await self.remove(entries[0]["id"])
            self.notify_changed()
        return None

    async def get(self, entry_id: str) -> wire.QueuedSubmission:
        query = "SELECT body FROM queued_messages WHERE thread_id = ? AND id = ?"
        if (row := await self.app.db.fetch_row(query, self.thread.id, entry_id)) is None:
            raise RpcError(f"queued submission not found: {entry_id}")
        entry: wire.QueuedSubmission = loads(row["body"])
        return entry

    async def add(self, entry: wire.QueuedSubmission) -> None:
        def insert_entry(db: sqlite3.Connection) -> None:
            query = "SELECT count(*), max(position) FROM queued_messages WHERE thread_id = ?"
            count, last_position = db.execute(query, (self.thread.id,)).fetchone()
            if count >= MAX_ENTRIES:
                raise RpcError(f"queue cannot contain more than {MAX_ENTRIES} submissions")
            row = (entry["id"], self.thread.id, (last_position or 0) + 1, dumps(entry).decode())
            db.execute("INSERT INTO queued_messages VALUES (?, ?, ?, ?)", row)

        await self.app.db.write(insert_entry)

    async def replace(self, entry: wire.QueuedSubmission) -> None:
        query = "UPDATE queued_messages SET body = ? WHERE id = ?"
        await self.app.db.execute(query, dumps(entry).decode(), entry["id"])

    async def remove(self, entry_id: str) -> bool:
        query = "DELETE FROM queued_messages WHERE thread_id = ? AND id = ?"
        return bool(await self.app.db.execute(query, self.thread.id, entry_id))

    async def reorder(self, entry_ids: list[str]) -> None:
        def update_positions(db: sqlite3.Connection) -> None:
            query = "SELECT id FROM queued_messages WHERE thread_id = ? ORDER BY id"
            if sorted(entry_ids) != [row["id"] for row in db.execute(query, (self.thread.id,))]:
                raise RpcError("queue reorder must include every queued submission exactly once")
            query = "UPDATE queued_messages SET position = ? WHERE id = ?"
            db.executemany(query, enumerate(entry_ids))

        await self.app.db.write(update_positions)
