"""Keeps this server's threads consistent with the other servers that share its store."""

import asyncio
import sqlite3
from typing import TYPE_CHECKING

import anyio
import anyio.lowlevel

from claude_codex.core.errors import RpcError
from claude_codex.core.threads.store import RUNNING_ELSEWHERE
from claude_codex.core.threads.thread import Thread

if TYPE_CHECKING:
    from claude_codex.core.app import App

POLL_SECONDS = 1.0
_CONVERSATION_FIELDS = {"checkpoint", "branched", "last_turn_id", "updated_at"}
_STATE = """SELECT archived, last_turn_id,
        ?2 IS NULL OR EXISTS (SELECT 1 FROM turns WHERE thread_id = ?1 AND id = ?2) AS has_turn
    FROM threads WHERE id = ?1 AND id NOT IN (SELECT thread_id FROM pending_deletions)"""
_FAMILY_OWNERS = """WITH RECURSIVE family(id) AS (
        SELECT ? UNION SELECT threads.id FROM threads JOIN family ON parent_id = family.id
    ) SELECT DISTINCT owner FROM turns INDEXED BY turns_running
    WHERE owner IS NOT NULL AND owner != ? AND thread_id IN family"""


class Peers:
    def __init__(self, app: App) -> None:
        self._app = app
        self._polling: asyncio.Task[None] | None = None

    async def synchronize(self, thread: Thread) -> bool:
        """Apply other servers' changes to an idle thread. Return whether its session was stale.

        A stale session is closed. A thread that was deleted or archived is unloaded.
        """
        app = self._app
        if thread.turn or thread.ephemeral:
            return False
        changed = await app.store.reload_thread(thread)
        if changed is None or ("archived" in changed and thread.archived):
            await self._unload(thread, is_deleted=changed is None)
            return True
        if thread.turn or not changed & _CONVERSATION_FIELDS:
            return False
        thread.last_turn = None
        # The caller may be the session's own reader, which must not wait for the process to exit.
        app.tasks.spawn(app.sessions.close(thread))
        await anyio.lowlevel.checkpoint()
        return True

    async def require_no_running_turn(self, thread: Thread) -> None:
        """Raise `RpcError` if another live server runs a turn in ``thread`` or in a subagent."""
        owners = self._app.store.server_locks

        def is_running(db: sqlite3.Connection) -> bool:
            rows = db.execute(_FAMILY_OWNERS, (thread.id, owners.server_id)).fetchall()
            return any(owners.is_lock_held(row["owner"]) for row in rows)

        if await self._app.db.read(is_running):
            raise RpcError(RUNNING_ELSEWHERE)

    async def has_deleted(self, thread: Thread) -> bool:
        return not thread.ephemeral and await self._read_state(thread) is None

    async def has_modified(self, thread: Thread) -> bool:
        """Whether another server has added or dropped a turn that ``thread`` does not reflect."""
        last_turn_id, state = thread.last_turn_id, await self._read_state(thread)
        return state is None or state["last_turn_id"] != last_turn_id

    def start_polling(self) -> None:
        """While threads are loaded, end the sessions of those that another server has removed.

        This also covers background work, and a turn that started during that server's check.
        """
        if self._polling is None or self._polling.done():
            self._polling = self._app.tasks.spawn(self._poll())

    async def _poll(self) -> None:
        app = self._app
        while app.threads.loaded:
            await anyio.sleep(POLL_SECONDS)
            for thread in [session.thread for session in app.sessions.sessions]:
                if not thread.ephemeral and thread.id in app.threads.loaded:
                    await self._stop_if_removed(thread)

    async def _stop_if_removed(self, thread: Thread) -> None:
        app, last_turn_id = self._app, thread.last_turn_id
        state = await self._read_state(thread)
        if thread.id not in app.threads.loaded or thread.last_turn_id != last_turn_id:
            return
        if state is None or state["archived"]:
            await self._unload(thread, is_deleted=state is None)
        elif not state["has_turn"] and state["last_turn_id"] != thread.as_stored["last_turn_id"]:
            if thread.turn:
                await app.turns.interrupt(thread.turn)
            await self.synchronize(thread)
            thread.notify("thread/reverted")

    async def _unload(self, thread: Thread, is_deleted: bool) -> None:
        app = self._app

        async def unload() -> None:
            await app.threads.unload(thread)
            if is_deleted:
                await app.threads.delete_files(thread)
            method = "thread/deleted" if is_deleted else "thread/archived"
            app.clients.broadcast(method, {"threadId": thread.id})

        if thread.id in app.threads.loaded:
            app.tasks.spawn(unload())  # As in `synchronize`, the caller must not wait for it.
            await anyio.lowlevel.checkpoint()

    async def _read_state(self, thread: Thread) -> sqlite3.Row | None:
        return await self._app.db.poll_row(_STATE, thread.id, thread.last_turn_id)
