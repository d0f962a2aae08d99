"""Reads what another process appends to a file."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def read_appended_bytes(
    path: Path, offset: int, limit: int, newest: bool = False
) -> tuple[int, bytes]:
    """Read up to `limit` bytes after `offset`, the oldest or the `newest`, and their start offset.

    Commands can write to these directories, so anything but a regular file reads as empty.
    """
    with suppress(OSError), open(path, "rb", opener=_open_without_following) as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            start = file.seek(max(offset, status.st_size - limit) if newest else offset)
            return start, file.read(limit)
    return offset, b""


def _open_without_following(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
