"""Gives each stored thread a `path`, without which clients treat it as unsaved.

The file is a one-line stand-in for Codex's rollout, and is recreated if a client removes it. As in
Codex, it appears with the first turn. It is in the TUI's ``CODEX_HOME``, since the TUI finds a
thread by name only there, and real Codex does not read that directory.
"""

import asyncio
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import anyio

from claude_codex.core.api import App, Request, Thread, Turn, dumps, hookimpl, wire
from claude_codex.plugins.tui.home import DIRECTORY_NAME

log = logging.getLogger(__name__)

SUFFIX = ".jsonl"
_SELECT_THREADS = """SELECT id, archived, last_turn_id IS NOT NULL OR preview != '', cwd, created_at
    FROM threads WHERE id IN (SELECT value FROM json_each(?))"""


class RolloutFiles:
    def __init__(self, app: App) -> None:
        self._app = app
        home = app.env.codex_home.resolve() / DIRECTORY_NAME
        self._directories = (f"{home}/sessions", f"{home}/archived_sessions")
        self._lock = asyncio.Lock()  # A listing must not recreate the file of a deleted thread.

    def get_path(self, thread_id: str, is_archived: bool) -> str:
        return f"{self._directories[is_archived]}/{thread_id}{SUFFIX}"

    def parse_thread_id(self, path: str) -> str | None:
        directory, name = os.path.split(path)
        return name.removesuffix(SUFFIX) if directory in self._directories else None

    async def ensure_files(self, thread_ids: Sequence[str]) -> dict[str, str]:
        """Create the missing files of the stored threads in `thread_ids`. Return their paths."""
        async with self._lock:
            rows = await self._app.db.rows(_SELECT_THREADS, dumps(thread_ids).decode())
            paths = {row["id"]: self.get_path(row["id"], row["archived"]) for row in rows}

            def create_missing_files() -> None:
                for thread_id, _, has_history, cwd, created_at in rows:
                    if has_history and not os.access(paths[thread_id], os.F_OK):
                        self._unlink_files(thread_id)
                        self._write_file(paths[thread_id], thread_id, cwd, created_at)

            try:
                await anyio.to_thread.run_sync(create_missing_files)
            except OSError as error:  # Threads must still be listed on a full disk.
                log.warning("cannot create a rollout file: %s", error.strerror)
        return paths

    async def delete_files(self, thread_id: str) -> None:
        async with self._lock:
            await anyio.to_thread.run_sync(self._unlink_files, thread_id)

    def _unlink_files(self, thread_id: str) -> None:
        for is_archived in (False, True):
            with suppress(FileNotFoundError):
                os.unlink(self.get_path(thread_id, is_archived))

    def _write_file(self, path: str, thread_id: str, cwd: str, created_at_ms: int) -> None:
        timestamp = datetime.fromtimestamp(created_at_ms / 1000, UTC).isoformat()
        payload = {
            "id": thread_id,
            "session_id": thread_id,
            "timestamp": timestamp,
            "cwd": cwd,
            "originator": "claude-codex",
            "cli_version": self._app.env.core.compat_version,
            "history_mode": "paginated",
        }
        line = dumps({"timestamp": timestamp, "type": "session_meta", "payload": payload})
        os.makedirs(os.path.dirname(os.path.dirname(path)), 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with open(path, "wb", opener=partial(os.open, mode=0o600)) as file:
            try:
                file.write(line + b"\n")
                file.flush()
            except OSError:
                os.unlink(path)  # An empty file would never be repaired.
                raise


@hookimpl
async def threads_described(app: App, threads: list[wire.Thread]) -> None:
    files, thread_ids = app.service(RolloutFiles), []
    for description in threads:
        if description["ephemeral"]:
            continue
        thread = app.threads.loaded.get(description["id"])
        if thread and not thread.last_turn_id and not thread.preview:  # No I/O for `thread/start`.
            description["path"] = files.get_path(thread.id, thread.archived)
        else:
            thread_ids.append(description["id"])
    if thread_ids:
        paths = await files.ensure_files(thread_ids)
        for description in threads:
            description["path"] = paths.get(description["id"], description["path"])


@hookimpl
def turn_started(app: App, turn: Turn) -> None:
    if not turn.thread.ephemeral:
        app.tasks.spawn(app.service(RolloutFiles).ensure_files([turn.thread.id]))


@hookimpl
async def thread_deleted(app: App, thread: Thread) -> None:
    if not thread.ephemeral:
        await app.service(RolloutFiles).delete_files(thread.id)


@hookimpl(tryfirst=True)
def request_received(app: App, request: Request) -> None:
    """As in Codex, a `path` takes precedence over `threadId`."""
    params = request.params
    if (
        request.method in ("thread/resume", "thread/fork")
        and params.get("path")
        and (thread_id := app.service(RolloutFiles).parse_thread_id(params["path"]))
    ):
        params["threadId"], params["path"] = thread_id, None
