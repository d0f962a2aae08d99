"""The plugin's tables, and the queries that its modules share."""

import sqlite3
from collections.abc import Callable, Sequence

from claude_codex.core.api import (
    INVALID_PARAMS,
    Json,
    Request,
    RpcError,
    clamp_page_size,
    read_page,
)

PINNED_SECTION_ID = "01984de2-8f74-7c91-a3b2-5c5e937cf318"
"""Clients use this section without listing the sections first."""

MIGRATIONS = [
    f"""
    CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        roots TEXT NOT NULL,
        metadata TEXT NOT NULL,
        position INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL
    );
    CREATE TABLE project_keys (key TEXT PRIMARY KEY, project_id TEXT NOT NULL);
    CREATE TABLE sections (id TEXT PRIMARY KEY, name TEXT NOT NULL, appearance TEXT NOT NULL);
    INSERT INTO sections VALUES ('{PINNED_SECTION_ID}', 'Pinned', 'null');
    CREATE TABLE placements (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
        project_id TEXT REFERENCES projects(id) ON DELETE SET NULL,
        section_id TEXT REFERENCES sections(id) ON DELETE SET NULL,
        position INTEGER,
        entered_at INTEGER,
        daybreak INTEGER
    );
    CREATE INDEX placements_by_project ON placements (project_id, thread_id);
    CREATE INDEX placements_by_section ON placements (section_id, position);
    CREATE TABLE attachments (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        type TEXT NOT NULL,
        key TEXT NOT NULL,
        payload TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        UNIQUE (type, key, thread_id)
    );
    CREATE INDEX attachments_by_thread ON attachments (thread_id, id);
    CREATE TABLE read_states (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
        revision TEXT NOT NULL,
        marked_unread INTEGER NOT NULL,
        first_unread INTEGER REFERENCES turns(seq) ON DELETE SET NULL
    );
    CREATE INDEX read_states_by_turn ON read_states (first_unread);

    -- One row of case-folded text for each turn, under the turn's `seq`. Triggers note the turns
    -- that change in the transaction that changes them, so no crash can leave the index wrong.
    CREATE VIRTUAL TABLE search_text USING fts5(text, tokenize = 'trigram case_sensitive 1');
    CREATE VIRTUAL TABLE search_trigrams USING fts5vocab(search_text, instance);
    CREATE INDEX threads_without_turns ON threads (name, preview, id) WHERE last_turn_id IS NULL;
    CREATE TABLE search_stale (seq INTEGER PRIMARY KEY);
    INSERT INTO search_stale SELECT seq FROM turns;
    CREATE TRIGGER search_item_added AFTER INSERT ON items
    WHEN new.type IN ('userMessage', 'agentMessage') BEGIN
        INSERT INTO search_stale VALUES (new.turn_seq) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_item_changed AFTER UPDATE ON items
    WHEN old.type IN ('userMessage', 'agentMessage') OR new.type != old.type BEGIN
        INSERT INTO search_stale VALUES (new.turn_seq) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_turn_added AFTER INSERT ON turns BEGIN
        INSERT INTO search_stale VALUES (new.seq) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_turn_removed AFTER DELETE ON turns BEGIN
        INSERT INTO search_stale VALUES (old.seq) ON CONFLICT DO NOTHING;
    END;
    CREATE TRIGGER search_thread_renamed AFTER UPDATE OF name ON threads
    WHEN new.name IS NOT old.name BEGIN
        INSERT INTO search_stale SELECT seq FROM turns WHERE thread_id = new.id
        ORDER BY seq LIMIT 1 ON CONFLICT DO NOTHING;
    END;
    """,
    """
    -- Deleted threads whose trigrams may remain in the index. '' stands for all earlier ones.
    CREATE TABLE search_purges (thread_id TEXT PRIMARY KEY);
    INSERT INTO search_purges SELECT '' FROM sqlite_sequence WHERE name = 'turns';
    CREATE TRIGGER search_thread_deleted AFTER DELETE ON threads
    WHEN old.last_turn_id IS NOT NULL OR old.preview != '' BEGIN
        INSERT INTO search_purges VALUES (old.id) ON CONFLICT DO NOTHING;
    END;
    """,
]


def update_placement(db: sqlite3.Connection, thread_id: str, **columns: object) -> bool:
    """Set `columns` in a thread's ``placements`` row. Return whether any value changed."""
    names, placeholders = ", ".join(columns), ", ".join("?" * len(columns))
    db.execute("INSERT OR IGNORE INTO placements (thread_id) VALUES (?)", (thread_id,))
    update_sql = f"""UPDATE placements SET ({names}) = ({placeholders})
        WHERE thread_id = ? AND ({names}) IS NOT ({placeholders})"""
    return db.execute(update_sql, (*columns.values(), thread_id, *columns.values())).rowcount > 0


def require_thread(db: sqlite3.Connection, thread_id: str) -> None:
    if not db.execute("SELECT 1 FROM threads WHERE id = ?", (thread_id,)).fetchone():
        raise RpcError(f"thread not found: {thread_id}", INVALID_PARAMS)


def require_non_blank(text: str, label: str, code: int = INVALID_PARAMS) -> str:
    """Return `text` stripped, or raise an `RpcError` that names `label` if it is blank."""
    if not text.strip():
        raise RpcError(f"{label} must not be empty", code)
    return text.strip()


async def list_page(
    request: Request,
    source: str,
    args: Sequence[object],
    keys: Sequence[str],
    serialize: Callable[[sqlite3.Row], object],
    descending: bool = False,
) -> Json:
    """Return the page of ``SELECT * FROM source`` that `request` selects."""
    cursor, limit = (
        request.params.get("cursor"),
        clamp_page_size(request.params.get("limit"), 100, 200),
    )
    page = await request.app.db.read(
        lambda db: read_page(
            db, "*", source, args, keys=keys, descending=descending, cursor=cursor, limit=limit
        )
    )
    return {"data": [serialize(row) for row in page.rows], "nextCursor": page.next_cursor}
