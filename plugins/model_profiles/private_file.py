"""Reads a file that routes prompts and credentials, after checking its owner and mode."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from claude_codex.core.api import FileError, parse_file

MAX_BYTES = 1 << 20
OTHERS_WRITE, OTHERS_ANY = 0o022, 0o077


def read_private_file[T](path: Path, forbidden_mode: int, parse: Callable[[str], T]) -> T:
    """Read and parse `path`, which must have no bit of `forbidden_mode` set. Blocks."""
    if os.path.islink(path):
        raise FileError(path, "is a symbolic link: name the file itself")
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            before = os.fstat(file.fileno())
            if not stat.S_ISREG(before.st_mode) or before.st_uid != os.geteuid():
                raise FileError(path, "must be a regular file that you own")
            if before.st_mode & forbidden_mode:
                raise FileError(path, "is accessible to other users: run chmod 600 on it")
            if before.st_size > MAX_BYTES:
                raise FileError(path, "is larger than 1 MiB")
            data, after = file.read(MAX_BYTES), os.stat(path)
    except OSError as error:
        raise FileError(path, error.strerror or "cannot be read") from None
    if _get_file_version(before) != _get_file_version(after):
        raise FileError(path, "changed while it was being read: try again")
    return parse_file(path, data, parse)


def _get_file_version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
