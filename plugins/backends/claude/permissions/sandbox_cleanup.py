"""Removes the mount points and sockets of a Linux sandbox whose Claude Code was killed.

A record file lists, as JSON, the paths that one process's sandbox may create. Its server holds a
lock on it. The reaper runs this file by its path, so it imports only the standard library.
"""

import fcntl
import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

MOUNT_POINT_MODE = stat.S_IFREG | 0o444
CLEANUP_TIMEOUT_SECONDS = 1


def remove_unused_paths(paths: Iterable[str]) -> bool:
    """Remove the sandbox files among ``paths``. Return False if any is still in use."""
    if not (candidates := set(filter(_is_sandbox_file, paths))):
        return True
    # Unlinking a mount point would detach the mount, and with it another sandbox's protection.
    used_paths = {*_iter_mount_points(), *read_unix_sockets().values()}
    for path in candidates - used_paths:
        with suppress(OSError):
            os.unlink(path)
    return candidates.isdisjoint(used_paths)


def sweep_records(directory: Path) -> bool:
    """Clean up for each record that no server holds. Return False if a path is still in use."""
    is_complete = True
    for record in directory.glob("*.json"):
        with suppress(FileNotFoundError, BlockingIOError), record.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            if remove_unused_paths(read_record(record)):
                record.unlink()
            else:
                is_complete = False
    return is_complete


def read_record(record: Path) -> list[str]:
    """A record that is missing or incomplete lists no paths."""
    with suppress(FileNotFoundError, ValueError):
        return list(json.loads(record.read_bytes()))
    return []


def read_unix_sockets() -> dict[str, str]:
    """The path of each bound Unix socket, by inode number."""
    lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n")
    rows = (line.split(maxsplit=7) for line in lines[1:])
    return {row[6]: row[7] for row in rows if len(row) == 8}


def _is_sandbox_file(path: str) -> bool:
    """Whether ``path`` is a socket, or an empty file that is unchanged since bubblewrap made it."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    is_mount_point = (
        status.st_mode == MOUNT_POINT_MODE
        and status.st_size == 0
        and status.st_mtime_ns == status.st_ctime_ns
    )
    is_socket = stat.S_ISSOCK(status.st_mode) and path.endswith(".sock")
    return status.st_uid == os.geteuid() and (is_mount_point or is_socket)


def _iter_mount_points() -> Iterator[str]:
    """The mount points of all visible processes, and those that bubblewrap is about to use."""
    seen_namespaces = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "comm").read_bytes() == b"bwrap\n":
                yield from os.fsdecode((process / "cmdline").read_bytes()).split("\0")
            if (namespace := os.readlink(process / "ns/mnt")) not in seen_namespaces:
                for line in (process / "mountinfo").read_bytes().splitlines():
                    yield _decode_octal_escapes(line.split(b" ")[4])
                seen_namespaces.add(namespace)


def _decode_octal_escapes(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), field))


if __name__ == "__main__":
    deadline = time.monotonic() + CLEANUP_TIMEOUT_SECONDS  # Killed processes take time to exit.
    while not sweep_records(Path(sys.argv[1])) and time.monotonic() < deadline:
        time.sleep(0.05)
