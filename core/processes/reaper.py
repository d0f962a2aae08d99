"""Terminates process trees. Run as a program, it terminates the children of a dead server.

The server writes `<child id> <pid>` to stdin to register a child, and `<child id>` after the child
exits. When the server exits, for any reason, the pipe closes and the registered children are
terminated. A line that is a JSON array is a command to run after that.

This file is run by its path, so that it imports nothing else from the package. Its argument is the
name of the environment variable that holds each child's id.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

GRACE_SECONDS = 2.0


def find_process(pid: int) -> psutil.Process | None:
    """Return a process handle that is safe against pid reuse, or None."""
    with suppress(psutil.Error):
        return psutil.Process(pid) if pid else None
    return None


def terminate_tree(
    variable: str, child_id: str, root: psutil.Process | None, grace: float, server_died: bool
) -> None:
    """Send SIGTERM to a child, then SIGKILL to what remains of its tree after `grace` seconds.

    A child that exits on SIGTERM keeps the processes that it detached on purpose, such as a tmux
    server. A killed child orphans its commands, which only `child_id` still identifies. With
    `server_died`, the child may still be working, so processes that it starts from now on are
    orphans too.
    """
    preexisting_pids: set[int] = set()
    if root and is_running(root):
        pids, descendants = psutil.pids(), [root]
        with suppress(psutil.Error, ProcessLookupError, PermissionError):
            descendants += root.children(recursive=True)
            os.killpg(root.pid, signal.SIGTERM)
        deadline = time.monotonic() + grace
        while (still_running := is_running(root)) and time.monotonic() < deadline:
            time.sleep(0.005)
        _kill_processes(descendants)
        if not still_running:
            if not server_died:
                return
            preexisting_pids = set(pids) - {process.pid for process in descendants}
    for _ in range(10):  # A command may fork while it is being killed.
        if not (orphans := _find_by_child_id(variable, child_id, preexisting_pids)):
            return
        _kill_processes(orphans)


def is_running(process: psutil.Process) -> bool:
    """Return whether `process` is running. A zombie is not."""
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _find_by_child_id(
    variable: str, child_id: str, excluded_pids: set[int]
) -> list[psutil.Process]:
    """Return the processes with `child_id`, except `excluded_pids` and their descendants."""

    def has_child_id(process: psutil.Process) -> bool:
        with suppress(psutil.Error, OSError):
            return (
                process.uids().real == os.getuid() and process.environ().get(variable) == child_id
            )
        return False

    matches = []
    for process in filter(None, map(find_process, set(psutil.pids()) - excluded_pids)):
        with suppress(psutil.Error):
            if has_child_id(process) and not any(
                parent.pid in excluded_pids and has_child_id(parent) for parent in process.parents()
            ):
                matches += [process, *process.children(recursive=True)]
    return matches


def _kill_processes(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def main(variable: str) -> None:
    watched: dict[str, psutil.Process | None] = {}
    exit_commands: list[list[str]] = []
    for line in sys.stdin:
        if line.startswith("["):
            exit_commands.append(json.loads(line))
            continue
        child_id, *pid = line.split()
        if pid:
            watched[child_id] = find_process(int(pid[0]))
        else:
            watched.pop(child_id, None)
    threads = [
        threading.Thread(target=terminate_tree, args=(variable, *child, GRACE_SECONDS, True))
        for child in watched.items()
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for argv in exit_commands:
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(argv, timeout=GRACE_SECONDS, check=False)


if __name__ == "__main__":
    main(sys.argv[1])
