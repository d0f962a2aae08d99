"""Maps sessions to threads. A thread is created from only the head and tail of a transcript."""

import asyncio
import logging
import sqlite3
from dataclasses import dataclass, replace

import anyio

from claude_codex.core.api import (
    IMPORTED_ONLY_KEY,
    MANAGED_SESSION_SUFFIX,
    App,
    Options,
    Thread,
    uuid7,
)
from claude_codex.plugins.backends.claude.models import ModelCatalog
from claude_codex.plugins.backends.claude.terminal import reader, replay, sdk_sessions
from claude_codex.plugins.backends.claude.terminal.reader import SessionSummary, TranscriptFile

log = logging.getLogger(__name__)

BACKEND = "agent-sdk-sidecar"
PREVIEW_CHARS = 200
BATCH_SIZE = 25
"""Sessions indexed per transaction. Clients are notified of the newest batch only."""
MIGRATIONS = [
    """
    CREATE TABLE terminal_sessions (
        session TEXT PRIMARY KEY,
        -- Outlives its thread, which keeps a deleted thread hidden. Empty: the session is our own.
        -- Null: its thread went another way, having read it up to `read_to`.
        thread_id TEXT,
        path TEXT,
        listed_size INTEGER,
        title TEXT,
        read_to INTEGER NOT NULL DEFAULT 0,
        forked_at TEXT
    );
    CREATE INDEX terminal_sessions_by_thread ON terminal_sessions (thread_id);
    """
]
_HANDED_OVER_QUERY = f"""SELECT session FROM terminal_sessions
    WHERE session LIKE '%{MANAGED_SESSION_SUFFIX}' AND thread_id IS NOT ''"""


@dataclass(frozen=True)
class SessionLink:
    """A session whose new turns are synced to a thread."""

    session: str
    path: str | None
    read_to: int
    forked_at: str | None
    """For a session that `claude-codex resume` forked from the thread: the fork's entry uuid."""

    def is_active_for(self, thread: Thread) -> bool:
        """Return False once `thread` has diverged from the session by a fork or a revert."""
        if (checkpoint := thread.checkpoint) is None:
            return not thread.branched and self.read_to == 0
        if checkpoint.get("session") == self.session:
            return not thread.branched
        return self.forked_at is not None and checkpoint.get("at") == self.forked_at


async def find_link(app: App, thread_id: str) -> SessionLink | None:
    query = "SELECT session, path, read_to, forked_at FROM terminal_sessions WHERE thread_id = ?"
    return SessionLink(*row) if (row := await app.db.fetch_row(query, thread_id)) else None


async def link_session(app: App, thread: Thread, link: SessionLink) -> None:
    await unlink_session(app, thread)
    await app.db.execute(
        "INSERT INTO terminal_sessions VALUES (?, ?, ?, 0, NULL, ?, ?) ON CONFLICT DO UPDATE SET"
        " thread_id = excluded.thread_id, read_to = excluded.read_to, forked_at = NULL,"
        " listed_size = coalesce(listed_size, 0)",
        *(link.session, thread.id, link.path, link.read_to, link.forked_at),
    )


async def unlink_session(app: App, thread: Thread) -> None:
    """Unlink the thread's session. If it continues in the terminal, it becomes a new thread."""
    query = "UPDATE terminal_sessions SET thread_id = NULL WHERE thread_id = ?"
    await app.db.execute(query, thread.id)


async def mark_session_managed(app: App, session: str) -> None:
    query = "INSERT OR IGNORE INTO terminal_sessions (session, thread_id) VALUES (?, '')"
    await app.db.execute(query, session)


class SessionIndex:
    def __init__(self, app: App) -> None:
        self._app = app
        self._sizes: dict[str, int | None] = {}
        self._lock = asyncio.Lock()

    async def refresh(self) -> bool:
        """Index new sessions, and update those that changed or were deleted.

        Returns False if some were deferred to a later call.
        """
        async with self._lock:
            app = self._app
            query = "SELECT session, listed_size FROM terminal_sessions WHERE path NOT NULL"
            sizes = self._sizes = self._sizes or {s[0]: s[1] for s in await app.db.rows(query)}
            handed_over = {row[0] for row in await app.db.rows(_HANDED_OVER_QUERY)}
            files = await anyio.to_thread.run_sync(
                reader.scan_transcripts, reader.get_config_directory(app), handed_over
            )
            for session in sizes.keys() - {file.session for file in files} if files else ():
                await self._remove_session(session)
            changed = [file for file in files if file.size not in (0, sizes.get(file.session))]
            if not changed:
                return True
            new = {file.session for file in changed} - sizes.keys()
            # After /clear, a thread's new transcript appears before the frame that reports its
            # session id.
            possibly_managed = (
                new if any(thread.turn for thread in app.threads.loaded.values()) else set()
            )
            if new:
                await self._mark_managed_sessions()
            options = await self._get_default_options()
            await sdk_sessions.import_sdk()
            for start in range(0, len(changed), BATCH_SIZE):
                await self._index_files(
                    changed[start : start + BATCH_SIZE], options, possibly_managed, not start
                )
            return all(sizes.get(file.session) == file.size for file in changed)

    def invalidate_session(self, session: str) -> None:
        self._sizes[session] = None

    async def _remove_session(self, session: str) -> None:
        """Handle a transcript that Claude Code deleted. Its thread is deleted if it was never
        opened.
        """
        app = self._app
        del self._sizes[session]
        query = "SELECT thread_id FROM terminal_sessions WHERE session = ? AND read_to = 0"
        row = await app.db.fetch_row(query, session)
        if row and await app.threads.delete_if_empty(thread_id := row["thread_id"]):
            query = "DELETE FROM terminal_sessions WHERE session = ? AND thread_id = ?"
            await app.db.execute(query, session, thread_id)
            app.clients.broadcast("thread/deleted", {"threadId": thread_id})

    async def _mark_managed_sessions(self) -> None:
        """Mark the sessions whose ids Claude Code chose for a thread while this plugin was off."""
        await self._app.db.execute(
            "INSERT OR IGNORE INTO terminal_sessions (session, thread_id) SELECT DISTINCT"
            " json_extract(checkpoint, '$.session'), '' FROM turns"
            " WHERE json_extract(checkpoint, '$.session') IS NOT NULL"
        )

    async def _get_default_options(self) -> Options:
        """Return the user's default options, with a Claude model."""
        options = (await self._app.threads.build_thread({"cwd": "/"})).options
        selected = await self._app.backends.get_selected()
        models = []
        if selected.name == BACKEND:  # A plugin may have replaced the picker's entries.
            picker_models = await self._app.backends.list_models()
            models = [model for model in picker_models if selected.supports_model(model["id"])]
        models = models or await self._app.service(ModelCatalog).list_picker_models()
        if all(model["id"] != options.model for model in models):
            return replace(options, model=max(models, key=lambda model: model["isDefault"])["id"])
        return options

    async def _index_files(
        self,
        files: list[TranscriptFile],
        options: Options,
        possibly_managed: set[str],
        announce: bool,
    ) -> None:
        app = self._app
        query = "SELECT session, read_to FROM terminal_sessions WHERE thread_id IS NULL"
        released = {row[0]: row[1] for row in await app.db.rows(query)}
        summaries = await anyio.to_thread.run_sync(_read_summaries, files, released)
        deferred = [
            f for f, s in summaries.items() if s.is_from_sdk and f.session in possibly_managed
        ]
        self._sizes.update((file.session, file.size) for file in files if file not in deferred)
        ready = [(file, summary) for file, summary in summaries.items() if file not in deferred]

        # Insert the row first, so that servers on one store agree on the thread's id.
        claims = await app.db.write(
            lambda db: [_claim_session(db, file, file.session in released) for file, _ in ready]
        )
        new: list[Thread] = []
        rows: list[tuple[int, str | None, str]] = []
        for (file, summary), claim in zip(ready, claims, strict=True):
            if claim is None:
                self.invalidate_session(file.session)
                continue
            thread_id, listed, title = claim
            rows.append((file.size, summary.title, file.session))
            if thread_id and listed is None:
                new.append(_build_thread(thread_id, file, summary, options))
            elif thread := await app.threads.find(thread_id):
                await self._update_thread(thread, file, summary, title)
        await app.store.add_missing_threads(new)
        for wire_thread in await app.threads.describe_all(new) if announce else ():
            app.clients.broadcast("thread/started", {"thread": wire_thread})
        query = "UPDATE terminal_sessions SET listed_size = ?, title = ? WHERE session = ?"
        await app.db.write(lambda db: db.executemany(query, rows))

    async def _update_thread(
        self, thread: Thread, file: TranscriptFile, summary: SessionSummary, title: str | None
    ) -> None:
        if summary.title != title and thread.name == title:  # Unless the user has named it.
            thread.name = summary.title
            names = {"threadId": thread.id, "threadName": thread.name}
            self._app.clients.broadcast("thread/name/updated", names)
        thread.updated_at = max(thread.updated_at, file.modified_ms)
        thread.recency_at = max(thread.recency_at, file.modified_ms)
        await self._app.threads.save(thread)


def _read_summaries(
    files: list[TranscriptFile], released: dict[str, int]
) -> dict[TranscriptFile, SessionSummary]:
    summaries = {}
    for file in files:
        try:
            if file.session in released and not _was_continued_in_terminal(
                file, released[file.session]
            ):
                continue
            if summary := reader.read_summary(file):
                summaries[file] = summary
        except (OSError, ValueError) as error:
            log.warning("skipped the terminal session %s: %s", file.path, error)
    return summaries


def _was_continued_in_terminal(file: TranscriptFile, read_to: int) -> bool:
    """A transcript also grows by the thread's own turns, and whenever a process closes it."""
    turns = replay.split_into_turns(reader.read_entries(file.path, read_to, None)[0])
    return any(turn[0].get("entrypoint") != reader.ENTRYPOINT for turn in turns)


def _claim_session(
    db: sqlite3.Connection, file: TranscriptFile, was_continued: bool
) -> sqlite3.Row | None:
    """Return the session's row, or None if it was unlinked after the check for continuation."""
    rows = db.execute(
        "INSERT INTO terminal_sessions (session, thread_id, path) VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET path = excluded.path,"
        " thread_id = coalesce(thread_id, excluded.thread_id),"
        " listed_size = iif(thread_id IS NULL, NULL, listed_size),"
        " read_to = iif(thread_id IS NULL, 0, read_to)"
        " WHERE thread_id NOT NULL OR ? RETURNING thread_id, listed_size, title",
        (file.session, uuid7(), file.path, was_continued),
    ).fetchall()
    return next(iter(rows), None)


def _build_thread(
    thread_id: str, file: TranscriptFile, summary: SessionSummary, options: Options
) -> Thread:
    return Thread(
        id=thread_id,
        cwd=summary.cwd,
        name=summary.title,
        preview=(replay.extract_typed_text(summary.preview) or summary.preview)[:PREVIEW_CHARS],
        created_at=summary.created_ms,
        updated_at=file.modified_ms,
        recency_at=file.modified_ms,
        source="cli",
        git_info={"sha": None, "branch": summary.branch, "originUrl": None},
        backend=BACKEND,
        options=options,
        data={IMPORTED_ONLY_KEY.name: True},
    )
