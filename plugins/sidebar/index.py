"""The search index. It is updated in short transactions and read on its own connection."""

import asyncio
import sqlite3
import time
from contextlib import suppress

import anyio

from claude_codex.core.api import App, Database, Tasks, ThreadQuery, casefold, loads
from claude_codex.plugins.sidebar.purge import list_purge_requests, purge_index
from claude_codex.plugins.sidebar.text import iter_messages

UPDATE_DELAY_SECONDS = 1.0
"""The delay keeps the index update from slowing the start of the next turn."""
STEP_SECONDS = 0.002
"""How long one indexing transaction may block the database worker."""
SHUTDOWN_PURGE_TIMEOUT_SECONDS = 3
MAX_INDEX_HITS = 2000
"""For a term with more hits, scanning the threads in order fills a page faster."""
MAX_PHRASE_CHARS = 64

MATCHING_TURNS_SQL = """turns CROSS JOIN search_text ON search_text.rowid = seq
    WHERE instr(search_text.text, ?) AND thread_id ="""
_LONG_TERM_SQL = "SELECT rowid FROM search_text WHERE search_text MATCH ?"
_SHORT_TERM_SQL = "SELECT DISTINCT doc FROM search_trigrams WHERE term >= ? AND term <= ?"
# For example, an unopened terminal session. Such threads are not in the index.
_THREADS_WITHOUT_TURNS_SQL = f"""SELECT json_group_array(id) FROM threads
    WHERE last_turn_id IS NULL AND {ThreadQuery.TITLE_CONTAINS}"""


class SearchIndex:
    def __init__(self, app: App) -> None:
        self._app = app
        self.reader = Database(app.db.path, app.env.core.state_db_timeout_ms / 1000)
        self._tasks = Tasks()
        self._is_update_scheduled = False
        self._purge_lock = asyncio.Lock()

    def schedule_update(self) -> None:
        async def update_after_delay() -> None:
            await anyio.sleep(UPDATE_DELAY_SECONDS)
            self._is_update_scheduled = False
            await self.update()
            await self._purge_deleted_threads()

        if not self._is_update_scheduled:
            self._is_update_scheduled = True
            self._tasks.spawn(update_after_delay())

    async def update(self) -> None:
        """Index every changed turn. If the disk is full, leave the rest for the next call."""
        try:
            await self._index_stale_turns()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise

    async def _index_stale_turns(self) -> None:
        while await self._app.db.write(_index_batch):  # noqa: ASYNC110
            await anyio.sleep(STEP_SECONDS)  # A request may need the worker several times.

    async def _purge_deleted_threads(self) -> None:
        """Remove the index data of deleted threads."""
        async with self._purge_lock:
            if requests := await list_purge_requests(self._app.db):
                await self._index_stale_turns()
                await purge_index(self._app.db, requests)

    async def filter_query(self, query: ThreadQuery, term: str) -> None:
        """Restrict `query` to the threads that contain the case-folded `term`."""
        await self.update()
        # The index matches only a prefix of a long term; the rest is checked against the text.
        phrase = '"{}"'.format(term[:MAX_PHRASE_CHARS].replace('"', '""'))
        hits_sql, args = (
            (_LONG_TERM_SQL, [phrase])
            if len(term) > 2
            else (_SHORT_TERM_SQL, [term, term + "\U0010ffff"])
        )
        sql = f"""WITH hits(seq) AS ({hits_sql} LIMIT {MAX_INDEX_HITS})
            SELECT count(*), json_group_array(DISTINCT thread_id), ({_THREADS_WITHOUT_TURNS_SQL})
            FROM hits LEFT JOIN turns USING (seq)"""
        ((hit_count, thread_ids, title_match_ids),) = await self.reader.rows(sql, *args, term, term)
        if hit_count < MAX_INDEX_HITS:
            query.where_in("threads.id", loads(thread_ids) + loads(title_match_ids))
        if hit_count >= MAX_INDEX_HITS or len(term) > MAX_PHRASE_CHARS:
            contains_term_sql = f"EXISTS (SELECT 1 FROM {MATCHING_TURNS_SQL} threads.id)"
            query.where(
                f"{contains_term_sql} OR threads.id IN (SELECT value FROM json_each(?))",
                term,
                title_match_ids,
            )

    async def close(self) -> None:
        await self._tasks.close()
        # The next server continues an unfinished purge.
        with (
            suppress(sqlite3.OperationalError),
            anyio.move_on_after(SHUTDOWN_PURGE_TIMEOUT_SECONDS),
        ):
            await self._purge_deleted_threads()
        await self.reader.close()


def _index_batch(db: sqlite3.Connection) -> bool:
    """Index stale turns for up to `STEP_SECONDS`. Return whether more may remain."""
    deadline = time.monotonic() + STEP_SECONDS
    while row := db.execute("SELECT seq FROM search_stale LIMIT 1").fetchone():
        db.execute("DELETE FROM search_stale WHERE seq = ?", row)
        db.execute("DELETE FROM search_text WHERE rowid = ?", row)
        if text := _read_turn_text(db, row["seq"]):
            # The padding lets the last two characters start a trigram, as short terms need.
            padded = casefold(text) + "\x1f\x1f"
            db.execute("INSERT INTO search_text (rowid, text) VALUES (?, ?)", (row["seq"], padded))
        if time.monotonic() > deadline:
            return True
    return False


def _read_turn_text(db: sqlite3.Connection, seq: int) -> str:
    """Return the messages of turn `seq`, plus the thread's name if it is the first turn."""
    name_sql = """SELECT name FROM turns JOIN threads ON threads.id = thread_id WHERE seq = :seq
        AND name IS NOT NULL AND :seq = (SELECT min(seq) FROM turns WHERE thread_id = threads.id)"""
    names = [row["name"] for row in db.execute(name_sql, {"seq": seq})]
    return "\x1f".join([*names, *(text for _, text in iter_messages(db, seq))])
