"""The thread lifecycle: creation, loading, updates, wire descriptions and unloading."""

import asyncio
import logging
import os
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import anyio

from claude_codex.core import hookspecs
from claude_codex.core.config import expand_dotted_keys, merge_tables
from claude_codex.core.errors import RpcError, SetupError, format_error_location
from claude_codex.core.permissions.enforcement import check_thread
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.permissions.resolution import resolve_options
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.connection import Connection
from claude_codex.core.rpc.request import Request
from claude_codex.core.threads import options as wire_options
from claude_codex.core.threads import serialization
from claude_codex.core.threads.deletion import delete_threads
from claude_codex.core.threads.peers import Peers
from claude_codex.core.threads.thread import Options, Thread
from claude_codex.core.util.git import read_git_info
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App

log = logging.getLogger(__name__)

NO_ROLLOUT_MESSAGE = "no rollout found for thread id {}"  # App rule: delete-missing-rollout


def _resolve_cwd(current: str, requested: str | None) -> str:
    return os.path.normpath(os.path.join(current, requested or ""))


class _GitLock(asyncio.Lock):
    """Serializes a thread's git queries, so that a slow one never overwrites a newer result."""


class ThreadService:
    def __init__(self, app: App) -> None:
        self._app = app
        self.loaded: dict[str, Thread] = {}
        self.peers = Peers(app)
        # An identity map, so that concurrent requests never overwrite each other's changes.
        self._in_use: WeakValueDictionary[str, Thread] = WeakValueDictionary()
        self._unload_timers: dict[str, asyncio.TimerHandle] = {}

    # Lookup

    async def find(self, thread_id: str) -> Thread | None:
        """Return a loaded or stored thread, or None."""
        if thread := self.loaded.get(thread_id):
            return thread
        row = await self._app.db.fetch_row("SELECT * FROM threads WHERE id = ?", thread_id)
        return self.from_row(row) if row else None

    async def get(self, thread_id: str, missing_message: str = "thread not found: {}") -> Thread:
        """Like `find`, but raise `RpcError` if the thread does not exist."""
        if thread := await self.find(thread_id):
            return thread
        raise RpcError(missing_message.format(thread_id))

    def get_loaded(self, thread_id: str) -> Thread:
        """Return a thread that was started or resumed, or raise `RpcError`."""
        if thread := self.loaded.get(thread_id):
            return thread
        raise RpcError(f"thread not found: {thread_id}")

    def get_root(self, thread: Thread) -> Thread:
        """Return the top-level ancestor of a subagent, which owns the session, or `thread`
        itself.
        """
        parent = self.loaded.get(thread.parent_id or "")
        return self.get_root(parent) if parent else thread

    def from_row(self, row: sqlite3.Row) -> Thread:
        return self._in_use.get(row["id"]) or self._in_use.setdefault(
            row["id"], serialization.read_tracked_thread(row)
        )

    async def list_children(self, thread: Thread) -> list[Thread]:
        """Return the direct subagents of `thread`, stored or ephemeral."""
        rows = await self._app.db.rows("SELECT * FROM threads WHERE parent_id = ?", thread.id)
        children = {child.id: child for child in map(self.from_row, rows)}
        children |= {id: child for id, child in self.loaded.items() if child.parent_id == thread.id}
        return list(children.values())

    async def list_thread_tree(self, thread: Thread) -> list[Thread]:
        """Return `thread`, followed by its subagents, recursively."""
        tree = [thread]
        for child in await self.list_children(thread):
            tree += await self.list_thread_tree(child)
        return tree

    def get_directory(self, thread: Thread) -> Path:
        """Return the directory for a backend's per-thread state. This does not create it.

        It is deleted with the thread, and a fork gets hard links to its files.
        """
        owner_suffix = f"@{self._app.store.server_locks.server_id}" if thread.ephemeral else ""
        return self._app.env.home / "threads" / (thread.id + owner_suffix)

    async def list_orphaned_directories(self, include_own: bool = False) -> list[Path]:
        """The directories of dead servers' ephemeral threads, and optionally of this server's."""
        owners = self._app.store.server_locks

        def list_directories() -> list[Path]:
            directories = [
                path
                for path in self._app.env.home.glob("threads/*@*")
                if not owners.is_lock_held(owner := path.name.partition("@")[2])
                or (include_own and owner == owners.server_id)
            ]
            if directories:
                owners.wait_for_orphans()
            return directories

        return await anyio.to_thread.run_sync(list_directories)

    async def prune_backends(
        self, thread: Thread, retained: Sequence[Json], dropped: Sequence[Json]
    ) -> None:
        """Call `Backend.prune` on each backend that has run ``thread``. A failure is logged."""
        names = {checkpoint.get("backend") for checkpoint in (*retained, *dropped)}
        for name in filter(None, names | {thread.backend}):
            try:
                await self._app.backends.get(name).prune(thread, retained, dropped)
            except (OSError, RpcError, SetupError) as error:
                log.warning(
                    "backend %s could not prune its files: %s", name, format_error_location(error)
                )

    async def delete(self, thread: Thread) -> list[Thread]:
        """Unload `thread` and its subagents, delete their history and files, and return them.

        Clients are not notified: broadcast `thread/deleted` for those that were announced.
        """
        tree = await self.unload_tree(thread)
        await delete_threads(self._app, tree[::-1])
        return tree

    async def delete_if_empty(self, thread_id: str) -> bool:
        """Delete the row of a thread that has no turn, atomically. Return whether it had none."""
        query = "DELETE FROM threads WHERE id = ? AND last_turn_id IS NULL"
        return bool(await self._app.db.execute(query, thread_id))

    async def delete_files(self, thread: Thread) -> None:
        """Remove an unloaded thread's directory, and the other files that its agents wrote."""
        # Subagents and internal threads have no persistent session.
        if not thread.parent_id and not thread.internal:
            dropped = [thread.checkpoint or {}]
            if not thread.ephemeral:
                dropped += [t.checkpoint for t in await self._app.history.list_checkpoints(thread)]
            await self.prune_backends(thread, [], dropped)
        await anyio.to_thread.run_sync(shutil.rmtree, self.get_directory(thread), True)

    # Creation and updates

    async def build_thread(self, params: Json) -> Thread:
        """Build the thread that `thread/start` with `params` requests, without storing it."""
        thread = Thread(cwd=self._app.env.cwd)
        cwd, overrides = (
            _resolve_cwd(thread.cwd, params.get("cwd")),
            expand_dotted_keys(params.get("config") or {}),
        )
        config = (await self._app.config.load_snapshot(cwd, overrides)).values
        defaults = wire_options.config_to_params(config)
        chosen_by_client = "model" in (params.get("config") or {})
        defaults["model"] = await self._app.backends.get_default_model(
            config.get("model"), chosen_by_client
        )
        unset = Options(policy=Policy(implicit_sandbox=True, auto_allow_eligible=True))
        thread.options = wire_options.merge_options(unset, defaults, config)
        await self.apply_start_params(thread, params)
        return thread

    async def apply_start_params(self, thread: Thread, params: Json) -> None:
        """Apply the params of a start or fork request to a thread that is not yet stored."""
        thread.ephemeral = bool(params.get("ephemeral"))
        thread.thread_source = params.get("threadSource") or None
        thread.cwd, thread.options = await self.resolve_options(thread, params, fall_back=True)
        self.apply_instructions(thread, params)

    def apply_instructions(self, thread: Thread, params: Json) -> None:
        """Apply the instructions and config overrides of a start, resume or fork request."""
        thread.config = merge_tables(thread.config, expand_dotted_keys(params.get("config") or {}))
        thread.base_instructions = params.get("baseInstructions") or thread.base_instructions
        if (instructions := params.get("developerInstructions")) is not None:
            thread.developer_instructions = instructions

    async def resolve_options(
        self, thread: Thread, params: Json, fall_back: bool = False
    ) -> tuple[str, Options]:
        """Return the directory and options that ``params`` request, without applying them.

        With ``fall_back``, allowed permissions replace those that the requirements forbid.
        """
        overrides = expand_dotted_keys(params.get("config") or {})
        cwd = _resolve_cwd(thread.cwd, params.get("cwd"))
        if cwd != thread.cwd and not await anyio.to_thread.run_sync(os.path.isdir, cwd):
            raise RpcError(f"cwd is not a directory: {cwd}")
        return cwd, await resolve_options(self._app, thread, params, cwd, overrides, fall_back)

    async def add_thread(self, thread: Thread, params: Json | None = None) -> None:
        """Store and load a new thread. Call `announce_thread` when clients may see it."""
        app, params = self._app, params or {}
        app.refuse_if_draining()
        await app.hooks.fire(hookspecs.thread_starting, thread=thread, params=params)
        if not thread.parent_id:
            thread.options = await self._validate_options(thread, thread.options)
            await check_thread(app, thread, thread.options.policy)
        if not thread.ephemeral:
            await app.store.add_thread(thread)
        # The unload timer starts at the announcement.
        self.loaded[thread.id] = self._in_use[thread.id] = thread
        await app.hooks.fire(hookspecs.thread_started, thread=thread, params=params)

    async def announce_thread(self, thread: Thread, request: Request | None = None) -> wire.Thread:
        """Broadcast `thread/started`. The client of `request` gets its response first and
        subscribes.
        """
        description = await self.describe(thread)
        if request:
            request.respond_first()
            thread.subscribers.subscribe(request.connection)
        self._app.clients.broadcast("thread/started", {"thread": description})
        self.schedule_unload(thread)
        self._app.sessions.prewarm(thread)
        self.refresh_git_info(thread)
        return description

    async def update_options(
        self, thread: Thread, options: Options, cwd: str | None = None
    ) -> None:
        """Change the options of a thread and its running turn, and notify its subscribers."""
        cwd = cwd or thread.cwd
        if (options, cwd) == (thread.options, thread.cwd):
            return
        if thread.turn and cwd != thread.cwd:
            raise RpcError("cannot change the directory during a turn")
        before, thread.options = thread.options, await self._validate_options(thread, options)
        thread.cwd = cwd
        await self.save(thread)
        thread.notify(
            "thread/settings/updated", threadSettings=wire_options.build_thread_settings(thread)
        )
        if turn := thread.turn:
            changes = {k: v for k, v in vars(thread.options).items() if v != getattr(before, k)}
            await self._app.turns.update_turn_options(turn, replace(turn.options, **changes))

    async def _validate_options(self, thread: Thread, options: Options) -> Options:
        hooks = self._app.hooks
        changed = await hooks.first(hookspecs.options_changing, thread=thread, options=options)
        await self._app.backends.route_thread(thread, (changed or options).model)
        return changed or options

    async def save(self, thread: Thread) -> None:
        if not thread.ephemeral:
            await self._app.store.save_thread(thread)

    async def reload_from_store(self, thread: Thread) -> None:
        """Apply the changes that another server on the same store made to an idle thread."""
        await self.peers.synchronize(thread)

    def refresh_git_info(self, thread: Thread) -> None:
        """Update ``thread.git_info`` in the background. On failure the old value is kept."""

        async def update_git_info() -> None:
            async with thread.stash[_GitLock]:
                info = await read_git_info(self._app.env.variables, thread.cwd)
            if info and info != thread.git_info:
                thread.git_info = info
                await self.save(thread)

        if not thread.ephemeral and not thread.parent_id:
            self._app.tasks.spawn(update_git_info())

    # Client communication

    def get_status(self, thread: Thread) -> wire.ThreadStatus:
        if thread.id not in self.loaded:
            return {"type": "notLoaded"}
        if thread.turn or thread.waiting_on:
            return {"type": "active", "activeFlags": sorted(set(thread.waiting_on))}
        if thread.last_turn and thread.last_turn.status == "failed":
            return {"type": "systemError"}
        return {"type": "idle"}

    def publish_status(self, thread: Thread) -> None:
        thread.subscribers.flush()
        params = {"threadId": thread.id, "status": self.get_status(thread)}
        self._app.clients.broadcast("thread/status/changed", params)

    async def ask_subscribers(
        self, thread: Thread, method: str, params: Json, flag: wire.ThreadActiveFlag | None = None
    ) -> Json:
        """Send a request to the thread's subscribers, with status `flag` set until one responds.

        It survives disconnects. An error response raises `RpcError`; cancellation withdraws it.
        """
        if flag:
            thread.waiting_on.append(flag)
            self.publish_status(thread)
        try:
            params = {"threadId": thread.id, **params}
            return await self._app.clients.send_request(thread.subscribers, method, params)
        finally:
            if flag:
                thread.waiting_on.remove(flag)
                self.publish_status(thread)

    async def describe(self, thread: Thread) -> wire.Thread:
        return (await self.describe_all([thread]))[0]

    async def describe_all(self, threads: Iterable[Thread]) -> list[wire.Thread]:
        """Return `threads` in wire format, without their turns."""
        described = [self._to_wire(thread) for thread in threads]
        await self._app.hooks.fire(hookspecs.threads_described, threads=described)
        return described

    def _to_wire(self, thread: Thread) -> wire.Thread:
        return {
            "id": thread.id,
            "sessionId": thread.id,
            "forkedFromId": thread.forked_from_id,
            "parentThreadId": thread.parent_id,
            "name": thread.name,
            "preview": thread.preview,
            "ephemeral": thread.ephemeral,
            "section": None,
            "sectionEnteredAt": None,
            "projectId": None,
            "historyMode": "paginated",
            "modelProvider": wire_options.MODEL_PROVIDER,
            "model": thread.options.model,
            "reasoningEffort": thread.options.effort,
            "createdAt": thread.created_at // 1000,
            "updatedAt": thread.updated_at // 1000,
            "recencyAt": thread.recency_at // 1000,
            "status": self.get_status(thread),
            "path": None,
            "cwd": thread.cwd,
            "cliVersion": self._app.env.core.compat_version,
            "originator": thread.originator,
            "source": thread.source,
            "canAcceptDirectInput": not thread.parent_id if thread.id in self.loaded else None,
            "threadSource": thread.thread_source,
            "agentNickname": thread.agent_nickname,
            "agentRole": thread.agent_role,
            "gitInfo": thread.git_info,
            "turns": [],
        }

    # Loading and unloading

    def load(self, thread: Thread) -> None:
        """Keep `thread` in memory until its idle timeout expires."""
        self.loaded[thread.id] = self._in_use[thread.id] = thread
        self.schedule_unload(thread)

    def remove_subscriber(self, connection: Connection) -> None:
        for thread in self.loaded.values():
            if connection in thread.subscribers.connections:
                thread.subscribers.connections.remove(connection)
                self.schedule_unload(thread)

    def schedule_unload(self, thread: Thread) -> None:
        """Restart the timer that unloads a thread that has no subscribers and no work."""

        def unload_if_idle() -> None:
            del self._unload_timers[thread.id]
            if thread.turn or self._app.sessions.has_work(thread):
                self.schedule_unload(thread)
            elif not thread.subscribers.connections:
                self._app.tasks.spawn(self.unload(thread))

        if timer := self._unload_timers.pop(thread.id, None):
            timer.cancel()
        if thread.id in self.loaded:
            self.peers.start_polling()
            delay = self._app.env.core.session_idle_ms / 1000
            self._unload_timers[thread.id] = asyncio.get_running_loop().call_later(
                delay, unload_if_idle
            )

    async def unload_tree(self, thread: Thread) -> list[Thread]:
        """Unload `thread` and its subagents, and return them. Raise `RpcError` if another server
        is running a turn of `thread`.
        """
        await self.peers.require_no_running_turn(thread)
        await self.unload(thread)  # First, so that it cannot start more subagents.
        tree = await self.list_thread_tree(thread)
        for member in tree:
            await self.unload(member)
        return tree

    async def unload(self, thread: Thread) -> None:
        """End a thread's turn and session. An ephemeral thread is discarded."""
        if self.loaded.pop(thread.id, None) is None:
            return
        self.schedule_unload(thread)
        if thread.turn:
            await self._app.turns.interrupt(thread.turn)
        await self._app.sessions.close(thread)
        thread.flush()
        if thread.id not in self.loaded:  # Unless a client has resumed it meanwhile.
            self.publish_status(thread)
            thread.subscribers.connections.clear()
            if thread.ephemeral:
                await self.delete_files(thread)
                await self._app.hooks.fire(hookspecs.thread_deleted, thread=thread)
