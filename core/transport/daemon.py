"""Acquires the daemon's socket, and finds, starts and stops the daemon that holds it.

The daemon locks a record file next to the socket while it runs. SIGKILL, which the App uses for
restarts, also releases the lock, so the pid in a locked record is always the daemon's.
"""

import errno
import fcntl
import hashlib
import json
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from claude_codex.core.errors import SetupError
from claude_codex.core.installation import PYTHON_COMMAND, compute_build_id
from claude_codex.core.transport import address

PROBE_CLIENT_NAME = "codex_app_server_daemon"
"""The client name of status probes, which do not affect the daemon's idle timer."""
IDLE_SHUTDOWN_SIGNAL = signal.SIGUSR1
MAX_PATH_BYTES = 103 if sys.platform == "darwin" else 107
START_TIMEOUT_SECONDS = 60


class DaemonRecord(NamedTuple):
    pid: int
    host: str
    build: str

    @property
    def is_outdated(self) -> bool:
        """Whether the daemon's build differs from the installed one."""
        return self.build != compute_build_id()


def get_symlink_target(link: Path) -> Path:
    """Return the socket to which Codex requires the symlink `link` to point."""
    name = hashlib.sha256(bytes(link.parent.resolve() / link.name)).hexdigest()
    return Path("/tmp").resolve() / f"codex-daemon-{os.geteuid()}" / name


class Daemon:
    """The daemon that `variables` select, whether running or not. Every method is blocking."""

    def __init__(self, variables: Mapping[str, str], explicit_path: str | None = None) -> None:
        self._variables = variables
        self.path = Path(address.get_socket_path(variables, explicit_path))
        self.log_path = Path(address.get_log_path(variables))
        self.socket = self.path
        control_path = address.get_control_socket_path(variables)
        if str(self.path) in (control_path, address.get_default_socket_path(variables)):
            # The default path is a symlink into /tmp, which is short for any CODEX_HOME and local
            # to each host that shares a home. Codex's sandbox hides the target's directory.
            self.socket = get_symlink_target(self.path)
        self._record_path = Path(f"{self.socket}{address.RECORD_SUFFIX}")

    # Called by other processes

    def check_socket_path(self) -> None:
        """Raise if the socket cannot be created, or would be accessible to other users."""
        if len(bytes(self.socket)) > MAX_PATH_BYTES:
            raise SetupError(f"the socket path {self.socket} is over {MAX_PATH_BYTES} bytes long")
        if self.path != self.socket and self.socket.parent.is_symlink():
            raise SetupError(f"{self.socket.parent} is a link: set CLAUDE_CODEX_SOCKET_PATH")
        with suppress(FileNotFoundError):
            address.check_socket_directory(str(self.socket.parent))

    def is_listening(self) -> bool:
        """Return whether any server, this one or real Codex, listens on the socket."""
        return _accepts_connections(self.path)

    def read_record(self) -> DaemonRecord | None:
        """Return the record of the claude-codex daemon on this host, or None if none is running."""
        with suppress(FileNotFoundError), self._lock_directory():
            return self._read_locked_record() if _accepts_connections(self.socket) else None
        return None

    def send_request(
        self, method: str | None = None, timeout: float = 30, params: Mapping[str, Any] = {}
    ) -> dict[str, Any]:
        """Send `initialize`, then `method` if it is given, and return the last result."""
        from websockets.exceptions import WebSocketException
        from websockets.sync.client import unix_connect

        if not self.is_listening():
            raise SetupError(f"failed to connect to {self.path}")
        if not address.is_record_locked(str(self.path)):
            raise SetupError(f"another server is listening at {self.path}")
        client_info = {"name": PROBE_CLIENT_NAME, "version": "1"}
        requests: list[tuple[str, object]] = [("initialize", {"clientInfo": client_info})]
        requests += [(method, dict(params))] if method else []
        try:
            with unix_connect(str(self.path.resolve()), open_timeout=timeout) as connection:
                for name, values in requests:
                    connection.send(json.dumps({"id": name, "method": name, "params": values}))
                    while (reply := json.loads(connection.recv(timeout))).get("id") != name:
                        pass
                    if "error" in reply:
                        raise SetupError(f"the daemon refused: {reply['error']['message']}")
        except (OSError, WebSocketException) as error:
            raise SetupError(f"the server at {self.path} does not answer: {error}") from None
        return dict(reply["result"])

    def start(self, *flags: str) -> None:
        """Start the daemon in the background, and wait until it responds."""
        import subprocess

        self.log_path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.log_path.touch(0o600)
        with self.log_path.open("ab") as log:
            child = subprocess.Popen(
                [*PYTHON_COMMAND, "codex", "app-server", *flags, "--listen", f"unix://{self.path}"],
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not child.poll() and time.monotonic() < deadline:
            with suppress(SetupError):
                self.send_request(timeout=START_TIMEOUT_SECONDS)
                return
            time.sleep(0.02)
        reason = self.log_path.read_text(errors="replace").strip().rpartition("\n")[2]
        raise SetupError(f"the daemon did not start: {reason.removeprefix('claude-codex: ')}")

    def link_into(self, codex_home: Path) -> Path:
        """Link the control socket of another `codex_home` to this daemon, and return it."""
        link = Path(address.get_control_socket_path({"CODEX_HOME": str(codex_home)}))
        link.parent.mkdir(0o700, exist_ok=True)
        target = get_symlink_target(link)
        target.parent.mkdir(0o700, exist_ok=True)
        address.check_socket_directory(str(target.parent))
        address.replace_symlink(str(target), str(self.socket))
        address.replace_symlink(str(link), str(target))
        return link

    def retire_if_outdated(self) -> None:
        """Let a daemon of another build finish its work, and wait for it to exit.

        The default socket may differ afterwards, so create a new `Daemon`.
        """
        if (record := self.read_record()) and record.is_outdated:
            self.request_idle_shutdown()
            print("waiting for the daemon from before the upgrade to finish", file=sys.stderr)
            self.wait_for_exit(record)

    def stop(self, timeout: float | None = None) -> bool:
        """Drain the daemon and wait for it to exit. Turns are interrupted after `timeout`.

        Returns False if no daemon was running. Another program's server is never signalled.
        """
        if (record := self._send_signal(signal.SIGTERM)) is None:
            if self.is_listening():
                raise SetupError("app server is running but is not managed by claude-codex")
            return False
        for next_signal in (signal.SIGINT, signal.SIGKILL):
            if self.wait_for_exit(record, timeout):
                return True
            self._send_signal(next_signal)
            timeout = 10
        return self.wait_for_exit(record)

    def request_idle_shutdown(self) -> bool:
        """Ask the daemon to exit once it is idle, without waiting. False if none is running."""
        return self._send_signal(IDLE_SHUTDOWN_SIGNAL) is not None

    def wait_for_exit(self, record: DaemonRecord, timeout: float | None = None) -> bool:
        """Wait until the daemon of `record` releases the socket. False on `timeout`."""
        started_at = time.monotonic()
        while True:
            with self._lock_directory():
                if self._read_locked_record() != record:
                    return True
            if timeout is not None and time.monotonic() - started_at > timeout:
                return False
            time.sleep(0.02)

    def _send_signal(self, signal_number: int) -> DaemonRecord | None:
        if record := self.read_record():
            with suppress(ProcessLookupError):
                os.kill(record.pid, signal_number)
        return record

    # Called by the daemon

    def acquire_socket(self) -> SocketLease | DaemonRecord:
        """Bind the socket for this process, or return the record of the daemon that holds it."""
        self._create_directories()
        with self._lock_directory():
            holder = self._read_locked_record()
            if holder and _accepts_connections(self.socket):
                return holder
            if holder and holder.host != socket.gethostname():
                raise SetupError(
                    f"{self.path} is in use on the host {holder.host}: "
                    "set CLAUDE_CODEX_SOCKET_PATH to a path on this host's own disk"
                )
            if self.is_listening():
                raise SetupError(f"app-server control socket is already in use at {self.path}")
            self._remove_files()
            self._record_path.touch(0o600, exist_ok=False)
            lock = self._record_path.open("w")
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._write_record(
                lock, DaemonRecord(os.getpid(), socket.gethostname(), compute_build_id())
            )
            listener = socket.socket(socket.AF_UNIX)
            listener.bind(str(self.socket))
            self.socket.chmod(0o600)  # No client can connect before `listen`.
            listener.listen(socket.SOMAXCONN)
            if self.path != self.socket:
                address.replace_symlink(str(self.path), str(self.socket))
            return SocketLease(self, listener, lock)

    def release_socket(self, lock: IO[str]) -> None:
        """Remove the socket. The symlink to it is kept, since another host may use it."""
        with lock, suppress(FileNotFoundError), self._lock_directory():
            if os.path.samestat(os.fstat(lock.fileno()), self._record_path.stat()):
                self._remove_files()
                Path(f"{self.socket}{address.AGENT_SUFFIX}").unlink(missing_ok=True)

    def _create_directories(self) -> None:
        self.check_socket_path()
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if self.path != self.socket:
            self.path.parent.chmod(0o700)  # The App creates it with the login's umask.
            self.socket.parent.mkdir(0o700, exist_ok=True)

    def _remove_files(self) -> None:
        self.socket.unlink(missing_ok=True)
        for path in [self._record_path, *self._list_fallback_records()]:
            path.unlink(missing_ok=True)

    def _write_record(self, lock: IO[str], record: DaemonRecord) -> None:
        """On a full disk, store ``record`` in the name of an empty file: that needs no block."""
        try:
            os.write(lock.fileno(), json.dumps(record).encode() + b"\n")
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            Path(f"{self._record_path}={record.pid},{record.host},{record.build}").touch(0o600)

    def _list_fallback_records(self) -> list[Path]:
        paths = self._record_path.parent.iterdir()
        return [path for path in paths if path.name.startswith(f"{self._record_path.name}=")]

    def _read_record(self, file: IO[str]) -> DaemonRecord:
        if not (text := file.read()):
            for path in self._list_fallback_records():
                if path.lstat().st_uid == os.geteuid():
                    pid, host, build = path.name.rpartition("=")[2].split(",")
                    return DaemonRecord(int(pid), host, build)
        return DaemonRecord(*json.loads(text))

    @contextmanager
    def _lock_directory(self) -> Iterator[None]:
        """Hold an exclusive lock, as every read or change of the record must."""
        address.check_socket_directory(str(self.socket.parent))
        descriptor = os.open(self.socket.parent, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def _read_locked_record(self) -> DaemonRecord | None:
        with suppress(FileNotFoundError), self._record_path.open() as file:
            if os.fstat(file.fileno()).st_uid != os.geteuid():
                raise SetupError(f"{self._record_path} belongs to another user")
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return self._read_record(file)
        return None


class SocketLease(NamedTuple):
    """A socket that this process listens on."""

    daemon: Daemon
    listener: socket.socket
    lock: IO[str]

    def release(self) -> None:
        if not self.lock.closed:
            self.daemon.release_socket(self.lock)


def _accepts_connections(path: Path) -> bool:
    try:
        connection = address.connect_to_socket(str(path), timeout=1)
    except BlockingIOError, TimeoutError:  # The listen backlog is full.
        return True
    if connection:
        connection.close()
    return connection is not None
