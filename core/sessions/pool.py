"""The session pool: starts an agent before its prompt, and keeps it between turns."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import anyio

from claude_codex.core import hookspecs
from claude_codex.core.config.read_scope import open_read_scope
from claude_codex.core.errors import RpcError, SetupError, TurnFailed
from claude_codex.core.permissions.enforcement import restrict_session
from claude_codex.core.permissions.environment_policy import fit_environment
from claude_codex.core.protocol import validation
from claude_codex.core.sessions.backend import Session, SessionSpec
from claude_codex.core.sessions.capabilities import (
    adapt_spec_to_backend,
    needs_new_conversation,
    stop_if_policy_unenforceable,
)
from claude_codex.core.sessions.launch_lock import LaunchLock
from claude_codex.core.sessions.tools import Tool
from claude_codex.core.threads.thread import Thread
from claude_codex.core.threads.thread_key import REQUIRED_SWITCHES_KEY
from claude_codex.core.turns.turn import Turn
from claude_codex.core.util.tasks import Tasks

if TYPE_CHECKING:
    from claude_codex.core.app import App


@dataclass(eq=False)
class _Slot:
    thread: Thread
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    session: Session | None = None
    backend: str = ""
    turn: Turn | None = None
    """The turn that the session was last configured for."""
    prewarm_task: asyncio.Task[None] | None = None
    idle_timer: asyncio.TimerHandle | None = None

    @property
    def is_idle(self) -> bool:
        return not self.thread.turn and not (self.session and self.session.has_work)


class SessionPool:
    def __init__(self, app: App) -> None:
        self._app = app
        core = app.env.core
        self.launch_lock = LaunchLock(core.sdk_launch_gate, core.sdk_launch_gate_timeout_ms / 1000)
        self._slots: dict[str, _Slot] = {}  # The least recently used comes first.
        self._closing: dict[str, asyncio.Task[None]] = {}
        self._tasks = Tasks()

    @property
    def sessions(self) -> list[Session]:
        return [slot.session for slot in self._slots.values() if slot.session]

    @property
    def is_busy(self) -> bool:
        return any(session.has_work for session in self.sessions)

    def get(self, thread: Thread) -> Session | None:
        """Return the thread's session, if it is running."""
        slot = self._slots.get(thread.id)
        return slot.session if slot and slot.session and slot.session.alive else None

    def has_work(self, thread: Thread) -> bool:
        session = self.get(thread)
        return session is not None and session.has_work

    async def build_spec(self, thread: Thread) -> SessionSpec:
        """Build the thread's current session spec by calling the plugins' hooks."""
        for switch in REQUIRED_SWITCHES_KEY.get(thread, []):
            if not any(p.module and switch in p.switches for p in self._app.plugins.installed):
                raise TurnFailed(
                    f"This thread needs {switch}: set it again, or start a new thread."
                )
        with open_read_scope():
            return await self._run_spec_hooks(thread)

    async def _run_spec_hooks(self, thread: Thread) -> SessionSpec:
        hooks, turn = self._app.hooks, thread.turn
        texts = await hooks.collect(hookspecs.thread_instructions, thread=thread)
        tools = await hooks.collect_by_plugin(hookspecs.session_tools, thread=thread)
        spec = SessionSpec(
            cwd=thread.cwd,
            options=turn.options if turn else thread.options,
            env=dict(self._app.env.variables),
            instructions="\n\n".join(filter(None, texts)),
            base_instructions=thread.base_instructions,
            tools=[] if thread.internal else _merge_tools(tools),
            output_schema=turn.output_schema if turn else None,
            bare=thread.internal,
        )
        await hooks.fire(hookspecs.session_configure, thread=thread, spec=spec)
        await restrict_session(self._app, thread, spec)
        return spec

    def prewarm(self, thread: Thread) -> None:
        """Start the thread's session in the background, ahead of its next prompt."""

        async def start_session() -> None:
            # Ignore failures: the next turn retries and reports them to the user.
            with suppress(TurnFailed, RpcError, SetupError):
                await self._app.hooks.fire(hookspecs.session_warming, thread=thread)
                async with slot.lock:
                    # Discard a checkpoint only when a message is sent.
                    backend = self._app.backends.get(thread.backend)
                    if not thread.turn and not needs_new_conversation(backend, thread):
                        await self._ensure_session(slot)
            validation.prebuild_validator("turn/start")

        # An internal thread's session depends on its turn's schema; a subagent uses its parent's.
        if thread.turn or thread.internal or thread.parent_id or self._app.draining:
            return
        slot = self._touch_slot(thread)
        if slot.prewarm_task is None or slot.prewarm_task.done():
            slot.prewarm_task = self._tasks.spawn(start_session())
        self.release(thread)

    async def acquire(self, turn: Turn) -> Session:
        """Return the session for `turn`: reused, updated in place, or restarted to match
        its spec.
        """
        slot = self._touch_slot(turn.thread)
        async with slot.lock:
            if slot.turn is turn and slot.session and slot.session.alive:
                return slot.session
            session = await self._ensure_session(slot)
            slot.turn = turn
            return session

    def adopt_turn(self, turn: Turn) -> None:
        """Record that the session started `turn` itself, so that a steer does not restart it."""
        self._touch_slot(turn.thread).turn = turn

    async def apply_turn_options(self, turn: Turn) -> None:
        if slot := self._slots.get(turn.thread.id):
            async with slot.lock:
                if slot.turn is turn and slot.session and slot.session.alive:
                    backend = self._app.backends.get(slot.backend)
                    stop_if_policy_unenforceable(backend, turn, slot.session.spec.options.policy)
                    spec = await self.build_spec(turn.thread)
                    if not slot.session.spec.path_rules.includes(spec.path_rules):
                        turn.stop(TurnFailed("The new permission profile needs a new turn."))
                    await slot.session.update(spec)

    def release(self, thread: Thread) -> None:
        """Restart the thread's idle timer, and close idle sessions beyond `max_idle_sessions`."""
        core = self._app.env.core
        if slot := self._slots.get(thread.id):
            if slot.idle_timer:
                slot.idle_timer.cancel()
            loop = asyncio.get_running_loop()
            slot.idle_timer = loop.call_later(
                core.session_idle_ms / 1000, self._evict_if_idle, slot
            )
        idle = [slot for slot in self._slots.values() if slot.is_idle]
        for slot in idle[: max(0, len(idle) - core.max_idle_sessions)]:
            self._evict_if_idle(slot)

    async def close(self, thread: Thread) -> None:
        """Close a thread's session, including its background work. The next turn starts a
        new one.
        """
        if slot := self._slots.get(thread.id):
            self._evict(slot)
        if closing := self._closing.get(thread.id):
            await asyncio.wait([closing])

    async def close_all(self) -> None:
        for slot in list(self._slots.values()):
            self._evict(slot)
        await self._tasks.wait()

    def _touch_slot(self, thread: Thread) -> _Slot:
        slot = self._slots.pop(thread.id) if thread.id in self._slots else _Slot(thread)
        self._slots[thread.id] = slot
        return slot

    async def _ensure_session(self, slot: _Slot) -> Session:
        # Capture the name: outside a turn, the thread's backend can change during the awaits.
        thread, name = slot.thread, slot.thread.backend
        backend = self._app.backends.get(name)
        discards_checkpoint = needs_new_conversation(backend, thread)
        spec = await self.build_spec(thread)
        adapt_spec_to_backend(backend, spec)
        await fit_environment(self._app, thread, backend, spec)
        if session := slot.session:
            if session.alive and slot.backend == name:
                if session.spec != spec:
                    await session.update(spec)
                if session.spec == spec:
                    return session
            if session.alive and session.has_work:
                return _reuse_busy_session(session, spec, slot.backend)
            slot.session = None
            self._schedule_close(thread, session)
        if closing := self._closing.get(thread.id):  # Two agents must never share a transcript.
            await asyncio.wait([closing])
        if thread.checkpoint:
            await anyio.to_thread.run_sync(
                self._app.store.server_locks.wait_for_orphans, abandon_on_cancel=True
            )
        slot.backend = name
        if discards_checkpoint:
            thread.checkpoint, thread.branched = None, False
        slot.session = await backend.open(thread, spec)
        return slot.session

    def _evict_if_idle(self, slot: _Slot) -> None:
        if slot.is_idle and self._slots.get(slot.thread.id) is slot:
            self._evict(slot)

    def _evict(self, slot: _Slot) -> None:
        del self._slots[slot.thread.id]
        if slot.idle_timer:
            slot.idle_timer.cancel()
        if slot.prewarm_task:
            slot.prewarm_task.cancel()
        self._schedule_close(slot.thread, slot.session, slot.prewarm_task)

    def _schedule_close(
        self, thread: Thread, session: Session | None, start: asyncio.Task[None] | None = None
    ) -> None:
        pending_tasks = [task for task in (self._closing.get(thread.id), start) if task]

        async def close_session() -> None:
            try:
                if session:
                    await session.close()
                if pending_tasks:
                    await asyncio.wait(pending_tasks)
            finally:
                if self._closing[thread.id] is task:
                    del self._closing[thread.id]

        task = self._closing[thread.id] = self._tasks.spawn(close_session())


def _merge_tools(tools_by_plugin: Mapping[str, Iterable[Tool]]) -> list[Tool]:
    owners: dict[str, str] = {}
    offered = [(plugin, tool) for plugin, tools in tools_by_plugin.items() for tool in tools]
    for plugin, tool in offered:
        name = f"{tool.server}.{tool.name}"
        if (owner := owners.setdefault(name, plugin)) != plugin:
            raise TurnFailed(f"{owner} and {plugin} both offer the tool {name}: switch one off.")
    return [tool for _, tool in offered]


def _reuse_busy_session(session: Session, requested: SessionSpec, backend: str) -> Session:
    """Reuse a session that needs a restart but has background work, if the change can wait."""
    current, thread = session.spec, session.thread
    actual = (current.cwd, current.options.policy, current.output_schema, backend)
    expected = (requested.cwd, requested.options.policy, requested.output_schema, thread.backend)
    if actual != expected or not current.path_rules.includes(requested.path_rules):
        raise TurnFailed(
            "This change needs the agent to restart, which would end its background work. "
            "Wait for that work or stop it, then send the message again."
        )
    if thread.turn:
        thread.turn.notice("Changed settings apply once this thread's background work has ended.")
    return session
