"""Fails the items of background commands whose server died before they exited.

Such an item is completed when its command starts, and again when it exits. In between, its
thread's ``data`` records the turn and the server that runs it.
"""

import asyncio
import sqlite3
from typing import TYPE_CHECKING

from claude_codex.core.threads.database import Database
from claude_codex.core.threads.server_locks import ServerLocks
from claude_codex.core.threads.thread import Thread
from claude_codex.core.threads.thread_key import ThreadKey
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.turns.turn import Turn

RUNNING_COMMANDS_KEY = ThreadKey[dict[str, Json]]("background_commands")
_FAIL_ITEM = """UPDATE items SET body = json_set(body, '$.status', 'failed')
    WHERE turn_seq = (SELECT seq FROM turns WHERE thread_id = ? AND id = ?) AND id = ?
    AND json_extract(body, '$.status') = 'completed' AND json_extract(body, '$.exitCode') IS NULL"""


def register_command(turn: Turn, item_id: str) -> None:
    commands = RUNNING_COMMANDS_KEY.setdefault(turn.thread, {})
    commands[item_id] = {"turn": turn.id, "owner": turn.app.store.server_locks.server_id}


def unregister_command(thread: Thread, item_id: str) -> None:
    commands = RUNNING_COMMANDS_KEY.get(thread, {})
    if commands.pop(item_id, None) and not commands:
        RUNNING_COMMANDS_KEY.pop(thread)


def fail_copied_commands(db: sqlite3.Connection, commands: Json, fork_id: str) -> None:
    """Fail a fork's copies of the running `commands`, which report only to its source."""
    db.executemany(_FAIL_ITEM, [(fork_id, entry["turn"], id) for id, entry in commands.items()])


def fail_orphaned_commands(database: Database, owners: ServerLocks, thread: Thread) -> None:
    """Queue the update, so that it precedes a read of `thread`'s history."""
    commands = RUNNING_COMMANDS_KEY.get(thread, {})
    foreign = {id: entry for id, entry in commands.items() if entry["owner"] != owners.server_id}
    if not foreign:
        return

    def fail_items(db: sqlite3.Connection) -> list[str]:
        item_ids = [id for id, entry in foreign.items() if not owners.is_lock_held(entry["owner"])]
        db.executemany(_FAIL_ITEM, [(thread.id, foreign[id]["turn"], id) for id in item_ids])
        return item_ids

    def unregister_items(write: asyncio.Future[list[str]]) -> None:
        if not write.cancelled() and not write.exception():  # Otherwise the next read retries.
            for item_id in write.result():
                unregister_command(thread, item_id)

    database.write_with_reserve(fail_items).add_done_callback(unregister_items)
