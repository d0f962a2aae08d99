"""``codex app-server proxy``: copies bytes between standard input and output and the daemon.

The App waits for it at every connection. The shim therefore loads this directory as a package of
its own, without `site`: imports here are relative, or built into Python.
"""

import _socket
import _thread
import os
import sys
import time

from . import address

CONNECT_TIMEOUT_SECONDS = 3.0
"""Short, since on a reconnect the App starts a daemon only after the proxy has failed."""
BOOTSTRAP_TIMEOUT_SECONDS = 25.0
DRAIN_TIMEOUT_SECONDS = 2.0
CHUNK_BYTES = 1 << 16


def main(explicit_path: str | None = None) -> int:
    try:
        _relay_streams(*_wait_for_daemon(explicit_path))
    except OSError as error:
        print(f"claude-codex: {error}", file=sys.stderr)
        return 1
    return 0


def _wait_for_daemon(explicit_path: str | None) -> tuple[_socket.socket, str]:
    """Return a connection and its path. Only `explicit_path` may lead to another server."""
    started_at = time.monotonic()
    while True:
        path = address.get_socket_path(os.environ, explicit_path)
        if daemon_socket := address.connect_to_socket(path):
            if explicit_path or address.is_record_locked(path):
                return daemon_socket, path
            daemon_socket.close()
        if time.monotonic() - started_at > (
            BOOTSTRAP_TIMEOUT_SECONDS if _is_daemon_starting() else CONNECT_TIMEOUT_SECONDS
        ):
            problem = "another server is listening" if daemon_socket else "no daemon is running"
            raise ConnectionError(f"{problem} at {path}: {_format_remedy()}")
        time.sleep(0.1 if daemon_socket else 0.005)


def _is_daemon_starting() -> bool:
    """The App truncates the log when it starts a daemon, and a daemon that fails writes to it."""
    try:
        log = os.stat(address.get_log_path(os.environ))
    except OSError:
        return False
    return not log.st_size and time.time() - log.st_mtime < BOOTSTRAP_TIMEOUT_SECONDS


def _relay_streams(daemon_socket: _socket.socket, path: str) -> None:
    """Copy both ways until either side ends."""
    agent = None
    if os.path.exists(os.path.realpath(path) + address.RECORD_SUFFIX):
        agent = address.link_ssh_agent(path, os.environ)
    finished = _thread.allocate_lock()
    finished.acquire()
    input_ended = answered = False
    for descriptor in (0, 1):
        os.set_blocking(descriptor, True)

    def copy_input() -> None:
        nonlocal input_ended
        _copy_stream(0, daemon_socket.fileno())
        input_ended = True
        try:  # noqa: SIM105
            daemon_socket.shutdown(_socket.SHUT_WR)
        except OSError:
            pass

    def copy_output() -> None:
        nonlocal answered
        answered = _copy_stream(daemon_socket.fileno(), 1)
        finished.release()

    _thread.start_new_thread(copy_input, ())
    _thread.start_new_thread(copy_output, ())
    while not finished.acquire(timeout=1):
        if input_ended:
            finished.acquire(timeout=DRAIN_TIMEOUT_SECONDS)
            return
        # A later login replaced the symlink and has since disconnected.
        if agent and not os.path.exists(agent):
            address.link_ssh_agent(path, os.environ)
    if not answered and not input_ended:
        raise ConnectionError(f"the daemon ended before it answered: {_format_remedy()}")


def _format_remedy() -> str:
    return f"see {address.get_log_path(os.environ)}, or run `claude-codex doctor`"


def _copy_stream(source: int, sink: int) -> bool:
    """Copy until EOF, and return whether any data was read."""
    copied = False
    try:
        while data := os.read(source, CHUNK_BYTES):
            copied = True
            while data:
                data = data[os.write(sink, data) :]
    except OSError:
        pass  # Treat an abrupt disconnect as EOF.
    return copied
