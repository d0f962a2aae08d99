"""Starts and kills a daemon and its descendants, and detects leaked processes."""

import random
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
import psutil

from claude_codex.core.api import Tasks, uuid7
from claude_codex.core.testing import Host, Scratch
from claude_codex.core.testing.host import DAEMON_ARGS
from soak.faults import FaultLog

DAEMON_ID_VARIABLE = "SOAK_DAEMON"
"""Unique to one daemon process. Its descendants inherit it, and keep it when they are orphaned."""
EXIT_TIMEOUT_SECONDS = 5


class DaemonSupervisor(Host):
    """One daemon, on its own socket. Signals go only to its process tree, by process id."""

    def __init__(self, scratch: Scratch, name: str, faults: FaultLog) -> None:
        super().__init__(scratch)
        self.env = dict(self.env)
        self.configure(SOCKET_PATH=scratch.root / f"{name}.sock")
        self.log = scratch.root / f"{name}.log"
        self.last_spawned: subprocess.Popen[bytes]
        self._faults = faults
        self._exit_checks = Tasks()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        _kill_processes(_find_descendants(self._daemon_id))

    def spawn(self, *argv: str | Path, **options: Any) -> subprocess.Popen[bytes]:
        self.last_spawned = super().spawn(*argv, **options)
        return self.last_spawned

    def spawn_daemon(self) -> None:
        self._daemon_id = uuid7()
        env = self.env | {DAEMON_ID_VARIABLE: self._daemon_id}
        self._process = self.spawn(self.shim, *DAEMON_ARGS, env=env)

    def get_resident_megabytes(self) -> float:
        return psutil.Process(self._process.pid).memory_info().rss / (1 << 20)

    def kill_and_restart(self) -> None:
        """Restart as the App does: immediately, while the old daemon's children may still run."""
        self._check_running()
        daemon_id = self._daemon_id
        self._process.kill()
        self._process.wait()
        self._expect_exit("its daemon", lambda: _find_descendants(daemon_id))
        self.spawn_daemon()

    def kill_claude(self, rng: random.Random) -> bool:
        """Kill a random Claude Code. Return False if none is running."""
        with suppress(psutil.Error, IndexError):
            children = psutil.Process(self._process.pid).children()
            target = rng.choice([child for child in children if child.name() == "claude"])
            descendants = target.children(recursive=True)
            target.kill()
            self._expect_exit("its Claude Code", lambda: descendants)
            return True
        return False

    async def shut_down(self) -> None:
        """With every thread idle, no command may be running; after SIGTERM, no process at all."""
        self._check_running()
        self._expect_exit("its turn", self._find_commands)
        await self._exit_checks.wait()
        self._process.terminate()
        spawned = [psutil.Process(child.pid) for child in self._children if child.poll() is None]
        self._expect_exit("the run", lambda: [*spawned, *_find_descendants(self._daemon_id)])
        await self._exit_checks.wait()

    def _check_running(self) -> None:
        if (code := self._process.poll()) is not None:
            self._faults.add("error", f"a daemon exited unexpectedly with code {code}")

    def _expect_exit(self, owner: str, find_processes: Callable[[], list[psutil.Process]]) -> None:
        """In the background, report and kill the processes that outlast `EXIT_TIMEOUT_SECONDS`."""
        deadline = time.monotonic() + EXIT_TIMEOUT_SECONDS

        def kill_leaked() -> list[str]:
            while (
                left := [*filter(_is_running, find_processes())]
            ) and time.monotonic() < deadline:
                time.sleep(0.25)
            descriptions = [str(process) for process in left]
            _kill_processes(left)
            return descriptions

        async def report_leaked() -> None:
            for description in await anyio.to_thread.run_sync(kill_leaked):
                self._faults.add("leak", f"{description} outlived {owner}")

        self._exit_checks.spawn(report_leaked())

    def _find_commands(self) -> list[psutil.Process]:
        """All descendants but the daemon's children and the network relays of their sandboxes."""
        commands = []
        for process in _find_descendants(self._daemon_id):
            with suppress(psutil.Error):
                is_child = self._process.pid in (process.pid, process.ppid())
                if not is_child and process.name() != "socat":
                    commands.append(process)
        return commands


def _find_descendants(daemon_id: str) -> list[psutil.Process]:
    """Include the daemon itself."""
    descendants = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).environ().get(DAEMON_ID_VARIABLE) == daemon_id:
                descendants.append(process)
    return descendants


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _kill_processes(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
