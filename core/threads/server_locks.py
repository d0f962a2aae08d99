"""Tracks which servers on a shared store are alive. Each holds a lock until it exits."""

import fcntl
import time
from contextlib import ExitStack
from pathlib import Path

from claude_codex.core.util.ids import uuid7

CHILDREN_LOCK_SUFFIX = ".children"
ORPHAN_TIMEOUT_SECONDS = 5


class ServerLocks:
    """Unlike a process id, a file lock is valid on every host that shares the directory."""

    def __init__(self, directory: Path) -> None:
        self.server_id = uuid7()
        self._directory = directory
        self._locks = ExitStack()

    def acquire_locks(self) -> int:
        """Acquire this server's lock, and remove the lock files of dead servers.

        Returns the descriptor of a second lock, which the reaper holds until all children have
        exited.
        """
        self._directory.mkdir(0o700, exist_ok=True)
        for path in self._directory.iterdir():
            if not self.is_lock_held(path.name):
                path.unlink(missing_ok=True)
        self._lock_file(self._directory / self.server_id)
        return self._lock_file(self._directory / (self.server_id + CHILDREN_LOCK_SUFFIX))

    def release_locks(self) -> None:
        self._locks.close()

    def wait_for_orphans(self) -> None:
        """Block until a killed server's agents have exited: until then they may write
        transcripts.
        """
        deadline = time.monotonic() + ORPHAN_TIMEOUT_SECONDS
        for path in self._directory.glob(f"*{CHILDREN_LOCK_SUFFIX}"):
            if not self.is_lock_held(path.stem):
                while self.is_lock_held(path.name) and time.monotonic() < deadline:
                    time.sleep(0.005)

    def is_lock_held(self, owner: str) -> bool:
        try:
            with (self._directory / owner).open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def _lock_file(self, path: Path) -> int:
        path.touch(0o600)
        lock = self._locks.enter_context(path.open("wb"))
        self._locks.callback(path.unlink, missing_ok=True)
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock.fileno()
