"""Records what a Linux sandbox may create, so that `sandbox_cleanup` can remove exactly that.

Claude Code removes its mount points and sockets when it exits, but not when it is killed. One of
them is ``.git/config.lock``, which blocks every later change to the repository's configuration.
"""

import asyncio
import fcntl
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

import anyio
from anyio.to_thread import run_sync

from claude_codex.core.api import App, uuid7
from claude_codex.plugins.backends.claude.permissions import sandbox_cleanup
from claude_codex.plugins.backends.claude.permissions.sandbox_mounts import PROTECTED_NAMES

if TYPE_CHECKING:
    from claude_codex.plugins.backends.claude.context import SessionContext

POLL_SECONDS = 0.5
SOCKET_POLL_SECONDS = 0.05
SOCKET_POLL_COUNT = 100
_GUARDED_NAMES = (*PROTECTED_NAMES, ".mcp.json", ".claude")
_GIT_LOCK_NAMES = ("config.lock", "config.worktree.lock")
_PROXY_SOCKET = re.compile(r".*/claude-(http|socks)-[0-9a-f]+\.sock")


def get_record_directory(app: App) -> Path:
    """Each host has its own, since only that host can see which paths are in use."""
    return app.env.home / "sandboxes" / os.uname().nodename


async def clean_up_abandoned_sandboxes(app: App) -> None:
    """Clean up for dead servers, and wait for paths that a live sandbox still uses."""
    while not await run_sync(sandbox_cleanup.sweep_records, get_record_directory(app)):  # noqa: ASYNC110
        await anyio.sleep(POLL_SECONDS)


class SandboxTracker:
    def __init__(self, context: SessionContext, is_busy: Callable[[], bool]) -> None:
        self._context = context
        self._is_busy = is_busy
        """Whether the thread has a turn or background work, so that a command may be running."""
        self._record = get_record_directory(context.app) / f"{uuid7()}.json"
        self._record_file: IO[bytes] | None = None
        self._recorded_paths: set[str] = set()
        self._mount_points: set[str] = set()
        self._sockets: set[str] = set()
        self._lock = asyncio.Lock()
        self._command_started = asyncio.Event()
        self._is_started = False

    def start_tracking(self) -> None:
        """Call this once the sandbox is enabled: it opens its sockets before any command runs."""
        if sys.platform == "linux" and not self._is_started:
            self._is_started = True
            app = self._context.app
            script = [sys.executable, "-I", "-S", sandbox_cleanup.__file__]
            app.children.add_exit_command([*script, str(self._record.parent)])
            app.tasks.spawn(self._clean_up_after_exit())

    async def record_command(self, writable_roots: Iterable[str], denied: Iterable[str]) -> None:
        """Before a command runs, record the guarded paths that do not exist."""
        self.start_tracking()
        if not self._is_started:
            return
        cwd = self._context.spec.cwd
        project = await self._context.app.trust.project(cwd)
        directories = {project.main, *project.directories, *(Path(cwd, r) for r in writable_roots)}
        denied_paths = [Path(cwd, path) for path in denied]

        def record_guarded_paths() -> None:
            # Another sandbox's mount point may be removed, and then created again by this one.
            records = self._record.parent.glob("*.json")
            recorded = {path for file in records for path in sandbox_cleanup.read_record(file)}
            guarded = set(map(os.path.realpath, _iter_guarded_paths(directories, denied_paths)))
            self._mount_points |= {p for p in guarded if p in recorded or not os.path.lexists(p)}
            self._update_record()

        async with self._lock:
            await run_sync(record_guarded_paths)
        self._command_started.set()

    async def _clean_up_after_exit(self) -> None:
        update_task = self._context.spawn_task(self._keep_record_current())
        try:
            await asyncio.wait([self._context.process.exited])
            update_task.cancel()
            paths = self._mount_points | self._sockets
            while not await run_sync(sandbox_cleanup.remove_unused_paths, paths):  # noqa: ASYNC110
                await anyio.sleep(POLL_SECONDS)
            await run_sync(lambda: self._record.unlink(missing_ok=True))
        finally:
            if self._record_file:
                self._record_file.close()
        await run_sync(sandbox_cleanup.sweep_records, self._record.parent)

    async def _keep_record_current(self) -> None:
        for _ in range(SOCKET_POLL_COUNT):
            async with self._lock:
                await run_sync(self._update_record)
            if any(map(_PROXY_SOCKET.fullmatch, self._sockets)):
                break
            await anyio.sleep(SOCKET_POLL_SECONDS)
        while True:
            await self._command_started.wait()
            await anyio.sleep(POLL_SECONDS)
            async with self._lock:
                if not self._is_busy():
                    self._command_started.clear()
                    await run_sync(self._forget_removed_mount_points)

    def _forget_removed_mount_points(self) -> None:
        """No command runs, so a file that appears at such a path from now on is the user's."""
        self._mount_points = set(filter(os.path.lexists, self._mount_points))
        self._update_record()

    def _update_record(self) -> None:
        self._sockets = self._sockets | _find_sockets(self._context.process.pid)
        if (paths := self._mount_points | self._sockets) == self._recorded_paths:
            return
        with suppress(OSError):  # On a full disk this server still cleans up, from memory.
            if self._record_file is None:
                self._record_file = _create_locked_file(self._record)
            data = json.dumps(sorted(paths)).encode()
            # One padded write, so that a kill cannot leave the end of a longer list behind.
            os.pwrite(self._record_file.fileno(), data.ljust(self._record.stat().st_size), 0)
            self._recorded_paths = paths


def _create_locked_file(path: Path) -> IO[bytes]:
    """Lock the file before it gets its name, or a sweep could remove it as abandoned."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".tmp")
    temporary_path.touch(0o600)
    file = temporary_path.open("wb")
    fcntl.flock(file, fcntl.LOCK_EX)
    temporary_path.rename(path)
    return file


def _iter_guarded_paths(directories: Iterable[Path], denied: Iterable[Path]) -> Iterator[Path]:
    for directory in directories:
        yield from (directory / name for name in _GUARDED_NAMES)
        git_directory = directory / ".git"
        for parent in (directory, git_directory, *git_directory.glob("worktrees/*")):
            if (parent / "HEAD").exists():
                yield from (parent / name for name in _GIT_LOCK_NAMES)
    for path in denied:
        yield from (path, *path.parents)  # The sandbox guards the first missing component.


def _find_sockets(pid: int) -> set[str]:
    """The paths of the sockets that Claude Code and its network proxy listen on."""
    bound_paths, process_ids, paths = sandbox_cleanup.read_unix_sockets(), [str(pid)], set()
    with suppress(OSError):
        process_ids += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    for process_id in process_ids:
        for descriptor in Path("/proc", process_id, "fd").glob("*"):
            with suppress(OSError, KeyError):
                paths.add(bound_paths[os.readlink(descriptor).removeprefix("socket:[")[:-1]])
    return {p for p in paths if _PROXY_SOCKET.fullmatch(p) or p.endswith(f"/cc-socks/{pid}.sock")}
