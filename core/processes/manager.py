"""Child processes that never outlive the server, even if it receives SIGKILL."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import anyio

from claude_codex.core.util.ids import uuid7
from claude_codex.core.util.tasks import Tasks, import_in_thread

CHILD_ID_VARIABLE = "CLAUDE_CODEX_CHILD_ID"
"""Holds a child's unique id. The child's descendants inherit it."""


class ProcessManager:
    """Starts each child as a process group leader. A reaper process, started with the first child,
    terminates them all if the server dies.
    """

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.reaper_descriptors: Sequence[int] = ()
        """File descriptors that the reaper keeps open until every child has been terminated."""
        self._variables = variables
        self._running: set[Process] = set()
        self._child_ids = WeakKeyDictionary[Process, str]()
        self._terminations = WeakKeyDictionary[Process, asyncio.Task[None]]()
        self._event_watchers: dict[Process, asyncio.Task[None]] = {}
        self._reaper: Process | None = None
        self._exit_commands: set[str] = set()
        self._reaper_start_lock = asyncio.Lock()
        self._tasks = Tasks()

    async def spawn(self, argv: Sequence[str], env: Mapping[str, str], **options: Any) -> Process:
        """Start a program. ``options`` are those of `asyncio.create_subprocess_exec`."""
        await self._start_reaper()
        child_id = uuid7()
        # Register before spawning: the server may be killed before it knows the pid.
        self._notify_reaper(child_id, 0)
        child = await asyncio.create_subprocess_exec(
            *argv, env={**env, CHILD_ID_VARIABLE: child_id}, start_new_session=True, **options
        )
        self._child_ids[child] = child_id
        self._running.add(child)
        self._notify_reaper(child_id, child.pid)
        self._tasks.spawn(self._monitor_child(child))
        return child

    def add_exit_command(self, argv: Sequence[str]) -> None:
        """Have the reaper run ``argv`` after the server and its children have ended, in any way."""
        if (command := json.dumps(argv)) not in self._exit_commands:
            self._exit_commands.add(command)
            self._notify_reaper(command)

    def terminate_on_event(self, child: Process, event: asyncio.Event) -> None:
        """Terminate `child` and the rest of its process group when `event` is set."""

        async def terminate_when_set() -> None:
            await event.wait()
            await self.end(child)

        self._event_watchers[child] = self._tasks.spawn(terminate_when_set())

    async def end(self, child: Process, grace: float = 2) -> None:
        """Terminate `child` and its descendants: SIGTERM, then SIGKILL after `grace` seconds.

        If `child` has already exited, terminate its remaining descendants.
        """
        if child not in self._terminations:
            self._terminations[child] = self._tasks.spawn(self._terminate_tree(child, grace))
        await asyncio.wait([self._terminations[child]])

    async def close(self) -> None:
        await anyio.gather(*map(self.end, self._running))
        await self._tasks.drain(1)  # An untracked descendant may still hold a child's pipes.
        if self._reaper and self._reaper.stdin:
            self._reaper.stdin.close()
            await self._reaper.wait()

    async def _terminate_tree(self, child: Process, grace: float) -> None:
        # Importing psutil eagerly would slow startup.
        await import_in_thread("claude_codex.core.processes.reaper")
        from claude_codex.core.processes import reaper

        root = reaper.find_process(child.pid) if child.returncode is None else None
        await anyio.to_thread.run_sync(
            partial(
                reaper.terminate_tree,
                CHILD_ID_VARIABLE,
                self._child_ids[child],
                root,
                grace,
                server_died=False,
            )
        )

    async def _monitor_child(self, child: Process) -> None:
        exit_code = await child.wait()
        # A shell reports a signal as 128 plus its number.
        killed = exit_code < 0 or exit_code > 128
        if watcher := self._event_watchers.pop(child, None):
            while not killed and child not in self._terminations:
                # Polled: there is no event for an empty process group.
                if not _is_group_alive(child.pid):
                    break
                await anyio.sleep(1)
            watcher.cancel()
        if killed or child in self._terminations:
            await self.end(child)
        self._running.remove(child)
        self._notify_reaper(self._child_ids[child])

    async def _start_reaper(self) -> None:
        async with self._reaper_start_lock:
            if self._reaper is None or self._reaper.returncode is not None:
                self._reaper = await asyncio.create_subprocess_exec(
                    sys.executable,
                    "-P",
                    Path(__file__).with_name("reaper.py"),
                    CHILD_ID_VARIABLE,
                    cwd="/",
                    env=self._variables,
                    stdin=PIPE,
                    stdout=DEVNULL,
                    stderr=DEVNULL,
                    pass_fds=self.reaper_descriptors,
                    start_new_session=True,
                )
                for child in self._running:
                    self._notify_reaper(self._child_ids[child], child.pid)
                for command in self._exit_commands:
                    self._notify_reaper(command)

    def _notify_reaper(self, *fields: object) -> None:
        if self._reaper and self._reaper.stdin and not self._reaper.stdin.is_closing():
            self._reaper.stdin.write(" ".join(map(str, fields)).encode() + b"\n")


def _is_group_alive(group_id: int) -> bool:
    try:
        os.killpg(group_id, 0)
    except OSError:
        return False
    return True
