"""Locates the daemon's socket and connects to it safely.

The proxy loads this module without `site`, so it imports only built-in modules.
"""

import _socket  # Importing `socket` would add 50% to the proxy's startup time.
import fcntl
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

RECORD_SUFFIX = ".pid"
AGENT_SUFFIX = ".a"  # A longer suffix may not fit in a socket address on macOS.


def get_control_socket_path(variables: Mapping[str, str]) -> str:
    """Return the socket of real Codex's daemon, to which its TUI connects automatically."""
    user_home = variables.get("HOME") or os.path.expanduser("~")
    codex_home = os.path.abspath(variables.get("CODEX_HOME") or f"{user_home}/.codex")
    return f"{codex_home}/app-server-control/app-server-control.sock"


def get_default_socket_path(variables: Mapping[str, str]) -> str:
    """Return this daemon's own socket, which real Codex neither binds nor looks for."""
    return f"{os.path.dirname(get_control_socket_path(variables))}/claude-codex.sock"


def get_log_path(variables: Mapping[str, str]) -> str:
    """Return the file to which the App redirects the daemon's output."""
    return f"{os.path.dirname(get_control_socket_path(variables))}/app-server.log"


def get_socket_path(variables: Mapping[str, str], explicit_path: str | None = None) -> str:
    """Return `explicit_path`, else the configured socket path, else the default.

    Version 0.1.0 listens on Codex's socket. It stays reachable there until it exits, so that
    clients can answer its pending approvals and its successor can wait for it.
    """
    if explicit_path:
        return os.path.abspath(explicit_path)
    configured = variables.get("CLAUDE_CODEX_SOCKET_PATH", "").strip()
    if configured and not os.path.isabs(configured):
        raise OSError("CLAUDE_CODEX_SOCKET_PATH: must be an absolute path")
    if configured:
        return configured
    control_path = get_control_socket_path(variables)
    return control_path if is_record_locked(control_path) else get_default_socket_path(variables)


def is_record_locked(path: str) -> bool:
    """Return whether a claude-codex daemon, rather than another server, holds the socket `path`."""
    try:
        with open(os.path.realpath(path) + RECORD_SUFFIX, "rb") as record:
            fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def check_socket_directory(directory: str) -> None:
    """Raise `PermissionError` if another user could replace a socket in `directory`."""
    status = os.stat(directory)
    is_shared = status.st_mode & 0o022 and not status.st_mode & stat.S_ISVTX
    if is_shared or status.st_uid not in (0, os.geteuid()):
        raise PermissionError(
            f"other users can write to {directory}, so it cannot hold the socket: run `chmod go-w` "
            "on it, or set CLAUDE_CODEX_SOCKET_PATH to a path in a directory of your own"
        )


def connect_to_socket(path: str, timeout: float | None = None) -> _socket.socket | None:
    """Connect to a socket owned by this user, or return None if nothing is listening."""
    client_socket = _socket.socket(_socket.AF_UNIX)
    try:
        # Resolve first: the symlink's path may exceed the address limit, or be created
        # concurrently.
        target = os.path.realpath(path, strict=True)
        status = os.stat(target)
        check_socket_directory(os.path.dirname(target))
        if not stat.S_ISSOCK(status.st_mode):
            raise FileExistsError(f"{target} is in the socket's place: move it away")
        if status.st_uid != os.geteuid():
            raise PermissionError(f"the socket {target} belongs to another user")
        client_socket.settimeout(timeout)
        client_socket.connect(target)
    except OSError as error:
        client_socket.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
    return client_socket


def replace_symlink(link: str, target: str) -> None:
    """Atomically make `link` a symlink to `target`."""
    if os.path.islink(link) and os.readlink(link) == target:  # A new link may need disk space.
        return
    temporary_link = f"{link}.{os.urandom(4).hex()}"
    os.symlink(target, temporary_link)
    os.replace(temporary_link, link)


def link_ssh_agent(path: str, variables: Mapping[str, str]) -> str:
    """Point the daemon's agent symlink at this login's SSH agent, and return the symlink.

    Each SSH connection forwards the agent at a new path, but a running process keeps its
    environment. So the daemon's ``SSH_AUTH_SOCK`` is a symlink, which each proxy updates.
    """
    link = os.path.realpath(path) + AGENT_SUFFIX
    agent = variables.get("SSH_AUTH_SOCK", "")
    if agent != link and os.path.exists(agent):
        replace_symlink(link, os.path.abspath(agent))
    return link
