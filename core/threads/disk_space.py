"""Disk-full detection, and the file that reserves space for recovery from a full disk."""

import errno
import os
import sqlite3
import sys
from pathlib import Path

MIN_FREE_BYTES = 256 << 10
BASE_RESERVE_BYTES = 1 << 20
"""Enough write-ahead log for one step of a deletion."""
RESERVE_INCREMENT_BYTES = 256 << 10
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)
# SQLite reports an exceeded quota as SQLITE_IOERR_WRITE.
_DISK_FULL_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_WRITE)


class DiskFullError(sqlite3.OperationalError):
    """The error that SQLite would raise if it had needed the space itself."""

    def __init__(self) -> None:
        super().__init__("database or disk is full")
        self.sqlite_errorcode = sqlite3.SQLITE_FULL


def is_disk_full(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", None) in _DISK_FULL_CODES


def require_free_space(directory: Path, byte_count: int = MIN_FREE_BYTES) -> None:
    """Raise `DiskFullError` unless this user can write ``byte_count`` bytes in ``directory``."""
    usage = os.statvfs(directory)
    free_blocks = usage.f_bavail if os.geteuid() else usage.f_bfree
    # Some virtual file systems report a capacity of 0.
    if usage.f_blocks and free_blocks * usage.f_frsize < byte_count:
        raise DiskFullError


class ReserveFile:
    """Holds disk space that only deletion and crash recovery may use.

    A deletion has to write to the write-ahead log, and a log that is full can be reused only after
    a checkpoint has extended the database file. So the reserve covers that extension too.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def resize(self, pending_bytes: int) -> None:
        """Reserve `BASE_RESERVE_BYTES` plus ``pending_bytes``, or raise `DiskFullError`."""
        size = BASE_RESERVE_BYTES + pending_bytes + -pending_bytes % RESERVE_INCREMENT_BYTES
        try:
            self._set_size(size)
        except OSError as error:
            if error.errno in DISK_FULL_ERRNOS:
                raise DiskFullError from error
            raise

    def release(self) -> None:
        self._set_size(0)

    def _set_size(self, size: int) -> None:
        descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        with open(descriptor, "ab") as file:
            current_size = file.tell()
            if size < current_size:
                file.truncate(size)
            elif size > current_size:
                if sys.platform == "linux":
                    os.posix_fallocate(descriptor, current_size, size - current_size)
                else:
                    file.write(bytes(size - current_size))
