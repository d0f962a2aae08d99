"""Syncs a thread with its session's transcript, and avoids conflicts with other writers."""

import asyncio
import logging
from collections import defaultdict

import anyio

from claude_codex.core.api import App, Json, Thread, Turn, format_error_location
from claude_codex.plugins.backends.claude.terminal import index, reader, replay, sdk_sessions
from claude_codex.plugins.backends.claude.terminal.index import SessionIndex, SessionLink

log = logging.getLogger(__name__)

FORKED_MESSAGE = (
    "This session is in use by another Claude Code, so the thread goes on in a copy. "
    "What is said there from now on becomes a thread of its own."
)


class TranscriptSync:
    def __init__(self, app: App) -> None:
        self.client_connected = asyncio.Event()
        self._app = app
        self._config_directory = reader.get_config_directory(app)
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._pending_scans = 0

    async def poll_sessions(self, interval: float) -> None:
        """Scan after the change signature changes: scanning thousands of transcripts is slow."""
        app, last_signature = self._app, None
        while True:
            if not any(connection.initialized for connection in app.clients.connections):
                self.client_connected.clear()
                await self.client_connected.wait()
            try:
                if (
                    signature := await anyio.to_thread.run_sync(
                        reader.read_change_signature, self._config_directory
                    )
                ) != last_signature:
                    # The transcript may be written after the signature changes.
                    last_signature, self._pending_scans = signature, 2
                if self._pending_scans:
                    self._pending_scans -= 1
                    if not await app.service(SessionIndex).refresh():
                        self.request_scan()
                    for thread_id in list(app.threads.loaded):
                        await self.sync_thread(thread_id)
            except sdk_sessions.IncompatibleSdkError as error:
                app.clients.warn(str(error))
            except Exception as error:  # Retry at the next poll.
                log.warning(
                    "could not look for terminal sessions: %s", format_error_location(error)
                )
                self.request_scan()
            await anyio.sleep(interval)

    def request_scan(self) -> None:
        self._pending_scans = max(self._pending_scans, 1)

    async def sync_thread(self, thread_id: str) -> None:
        """Append to an idle thread the turns that its session completed since the last sync."""
        app = self._app
        if await index.find_link(app, thread_id) is None:
            return
        async with self._locks[thread_id]:
            thread = await app.threads.find(thread_id)
            if thread is None or thread.turn or app.sessions.has_work(thread):
                return
            await app.threads.reload_from_store(thread)
            if (link := await self._get_active_link(thread)) is None:
                return
            # Checked before and after the read, since a turn may start or end in between.
            was_busy = await self._is_busy(link)
            last_turn_id = thread.last_turn_id
            turns, end_offset = await self._read_new_turns(thread, link)
            unanswered = turns and not replay.is_answered(turns[-1])
            if unanswered and (was_busy or await self._is_busy(link)):
                turns, end_offset = turns[:-1], link.read_to
            for entries in turns:
                if thread.turn or thread.last_turn_id != last_turn_id:
                    return
                await replay.store_turn(app, thread, link.session, entries)
                last_turn_id = thread.last_turn_id
            if turns and not thread.turn:
                await app.sessions.close(thread)  # The agent's context is stale.
            if end_offset != link.read_to and thread.checkpoint:
                query = "UPDATE terminal_sessions SET read_to = ? WHERE session = ?"
                await app.db.execute(query, end_offset, link.session)

    async def has_writer(self, thread: Thread) -> bool:
        link = await self._get_active_link(thread)
        return bool(
            link
            and await anyio.to_thread.run_sync(
                reader.find_external_writer, self._config_directory, link.session
            )
        )

    async def fork_on_conflict(self, turn: Turn) -> None:
        """Continue in a fork if the session has another writer, or turns that the thread lacks."""
        app, thread = self._app, turn.thread
        if (link := await self._get_active_link(thread)) is None:
            return
        writer = await anyio.to_thread.run_sync(
            reader.find_external_writer, self._config_directory, link.session
        )
        if (new_turns := (await self._read_new_turns(thread, link))[0]) or writer:
            await app.sessions.close(thread)
            thread.branched = thread.checkpoint is not None
            await index.unlink_session(app, thread)
            if new_turns:
                app.service(SessionIndex).invalidate_session(link.session)
                self.request_scan()
            turn.notice(FORKED_MESSAGE)

    async def _is_busy(self, link: SessionLink) -> bool:
        writer = await anyio.to_thread.run_sync(
            reader.find_external_writer, self._config_directory, link.session
        )
        return writer is not None and writer.get("status") != "idle"

    async def _get_active_link(self, thread: Thread) -> SessionLink | None:
        link = await index.find_link(self._app, thread.id)
        if link and not link.is_active_for(thread):
            await index.unlink_session(self._app, thread)
            return None
        return link

    async def _read_new_turns(
        self, thread: Thread, link: SessionLink
    ) -> tuple[list[list[Json]], int]:
        def read_turns() -> tuple[list[list[Json]], int]:
            if (
                path := link.path or reader.find_transcript(self._config_directory, link.session)
            ) is None:
                return [], link.read_to
            try:
                entries, end_offset = reader.read_entries(path, link.read_to, checkpoint_id)
            except FileNotFoundError:
                if checkpoint_id is None:
                    raise
                return [], link.read_to  # Claude Code deleted it; the mirror remains.
            return replay.split_into_turns(entries), end_offset

        checkpoint_id = (thread.checkpoint or {}).get("at")
        await sdk_sessions.import_sdk()
        return await anyio.to_thread.run_sync(read_turns)
