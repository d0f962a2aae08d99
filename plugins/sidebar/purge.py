"""Removes deleted threads' trigrams from the search index.

FTS5 only marks a row as deleted, and its text can be rebuilt from the index until every segment
has been merged. The ``secure-delete`` option would avoid the merge, but it rewrites a page for
each trigram: 30 turns cost as much as merging an index of 10,000.
"""

import sqlite3
from functools import partial

from claude_codex.core.api import Database

MERGE_STEP_PAGES = 32


async def list_purge_requests(db: Database) -> list[tuple[str]]:
    return [tuple(row) for row in await db.rows("SELECT thread_id FROM search_purges")]


async def purge_index(db: Database, requests: list[tuple[str]]) -> None:
    """Merge the index in short transactions. Remove the deleted turns from it first."""
    page_count = -MERGE_STEP_PAGES  # A negative count starts a merge of all segments.
    while await db.write_with_reserve(partial(_merge_step, page_count=page_count)):
        page_count = MERGE_STEP_PAGES
    query = "DELETE FROM search_purges WHERE thread_id = ?"
    await db.write_with_reserve(lambda connection: connection.executemany(query, requests).rowcount)
    await db.reclaim_space()


def _merge_step(db: sqlite3.Connection, page_count: int) -> bool:
    """Write about ``page_count`` merged pages. Return whether there was anything to merge."""
    change_count = db.total_changes
    db.execute("INSERT INTO search_text (search_text, rank) VALUES ('merge', ?)", (page_count,))
    return db.total_changes - change_count > 1
