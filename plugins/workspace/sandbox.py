"""Confines a client's command to a sandbox policy with bubblewrap, or refuses it."""

import errno
import os
import platform
import shutil
import struct
import sys
import threading
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio

from claude_codex.core.api import (
    INTERNAL_ERROR,
    App,
    PathRules,
    RpcError,
    git_pointer,
    is_inside,
    list_rule_paths,
    list_symlinks,
    wire,
)
from claude_codex.plugins.workspace.params import require_absolute_path
from claude_codex.plugins.workspace.path_mounts import build_mounts

# Write access to these would let a command run code outside the sandbox later.
PROTECTED_NAMES = (".codex", ".agents", ".claude", ".git", ".mcp.json")
PIN_SYMLINKS_COMMAND = (
    sys.executable,
    "-I",
    "-S",
    str(Path(__file__).with_name("pin_symlinks.py")),
)
# By architecture: its audit code and its `socket` syscall number.
SECCOMP_ARCHITECTURES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}


def is_confined(policy: wire.SandboxPolicy) -> bool:
    return policy["type"] in ("readOnly", "workspaceWrite")


def build_command_prefix(
    app: App,
    policy: wire.SandboxPolicy,
    path_rules: PathRules,
    cwd: str,
    config_directories: list[Path],
    filter_fd: int,
) -> list[str]:
    """Return the bubblewrap arguments to prepend to a command. Blocks."""
    program = shutil.which("bwrap", path=app.env.variables.get("PATH"))
    if not program:
        raise _build_unavailable_error("bubblewrap (`bwrap`) is not installed")
    argv = [program, "--die-with-parent", "--unshare-user", "--unshare-pid", "--unshare-ipc"]
    argv += ["--cap-drop", "ALL", "--seccomp", str(filter_fd)]
    argv += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    if not policy.get("networkAccess"):
        argv += ["--unshare-net", "--setenv", "CODEX_SANDBOX_NETWORK_DISABLED", "1"]
    roots = _list_writable_roots(app, policy)
    protected, links = _find_protected_paths(
        roots, [app.env.home, *list_rule_paths(config_directories)]
    )
    for root in roots:
        argv += ["--bind-try", root, root]
    parent_mounts, masks = build_mounts(path_rules, roots, [*protected, *links])
    argv += parent_mounts
    for path in protected:
        argv += ["--ro-bind-try", path, path]
    argv += [*masks, "--chdir", cwd]
    if links:
        return [*argv, "--cap-add", "CAP_SYS_ADMIN", "--", *PIN_SYMLINKS_COMMAND, *links, "--"]
    return [*argv, "--"]


def _find_protected_paths(roots: list[str], settings: list[Path]) -> tuple[list[str], list[str]]:
    """Return the paths in ``roots`` to keep read-only, and the writable symlinks to them."""
    paths = [*settings, *(Path(root, name) for root in roots for name in PROTECTED_NAMES)]
    paths += filter(None, (git_pointer(Path(root, ".git"), "gitdir:") for root in roots))
    # Other paths are already read-only, and a link to `/` must not expose the host's `/proc`.
    targets = sorted(
        {p for p in map(os.path.realpath, paths) if p not in roots and is_inside(p, roots)}
    )
    links = {link for path in paths for link in list_symlinks(path)}
    return targets, sorted(p for p in links if is_inside(p, roots) and not is_inside(p, targets))


def open_seccomp_filter() -> int:
    """Return a file descriptor for the seccomp program, which forbids Unix sockets.

    A read-only mount does not prevent `connect`, and this server itself listens on a socket.
    """
    if sys.platform != "linux" or platform.machine() not in SECCOMP_ARCHITECTURES:
        raise _build_unavailable_error("it needs Linux on x86-64 or arm64")
    architecture, socket_syscall = SECCOMP_ARCHITECTURES[platform.machine()]
    load, if_equal, if_at_least, return_action = 0x20, 0x15, 0x35, 0x06
    program = [  # Opcode, jump offset if true, jump offset if false, operand.
        (load, 0, 0, 4),
        (if_equal, 0, 7, architecture),  # Syscall numbers depend on the architecture.
        (load, 0, 0, 0),
        (if_at_least, 5, 0, 0x4000_0000),  # Deny x32 syscalls.
        (if_equal, 4, 0, 425),  # io_uring_setup: a ring can open sockets.
        (if_equal, 0, 2, socket_syscall),
        (load, 0, 0, 16),
        (if_equal, 1, 0, 1),  # AF_UNIX
        (return_action, 0, 0, 0x7FFF_0000),  # Allow.
        (return_action, 0, 0, 0x0005_0000 | errno.EPERM),
    ]
    reader, writer = os.pipe()
    with open(writer, "wb") as pipe:
        pipe.writelines(struct.pack("HBBI", *instruction) for instruction in program)
    return reader


class _MountPoints:
    """Reference-counted empty directories. Removing one would undo other commands' mounts."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._lock = threading.Lock()
        self._reference_counts: Counter[str] = Counter()

    def acquire(
        self, policy: wire.SandboxPolicy, path_rules: PathRules, acquired_paths: list[str]
    ) -> None:
        workspace_roots = _list_writable_roots(self._app, policy, include_temporary=False)
        paths = [os.path.join(root, name) for root in workspace_roots for name in PROTECTED_NAMES]
        paths += path_rules.list_literal_paths()
        roots = _list_writable_roots(self._app, policy)
        with self._lock:
            # Resolved, since a command could also create the target of a dangling link.
            targets = [Path(os.path.realpath(path)) for path in paths]
            candidates = {str(path) for target in targets for path in (target, *target.parents)}
            for path in sorted(path for path in candidates if is_inside(path, roots)):
                with suppress(OSError):  # It exists, or the command cannot create it either.
                    if not self._reference_counts[path]:
                        os.mkdir(path)
                    self._reference_counts[path] += 1
                    acquired_paths.append(path)

    def release(self, acquired_paths: list[str]) -> None:
        with self._lock:
            self._reference_counts -= Counter(acquired_paths)
            for path in sorted(set(acquired_paths) - self._reference_counts.keys(), reverse=True):
                with suppress(OSError):  # It is no longer empty.
                    os.rmdir(path)


@asynccontextmanager
async def hold_mount_points(
    app: App, policy: wire.SandboxPolicy, path_rules: PathRules
) -> AsyncIterator[None]:
    """Create the missing protected paths, since only an existing path can be mounted.

    Each is an empty directory, which git neither lists nor treats as a repository.
    """
    registry, acquired_paths = app.service(_MountPoints), list[str]()
    try:
        if policy["type"] == "workspaceWrite":
            await anyio.to_thread.run_sync(registry.acquire, policy, path_rules, acquired_paths)
        yield
    finally:
        if acquired_paths:
            await anyio.to_thread.run_sync(registry.release, acquired_paths)


def _list_writable_roots(
    app: App, policy: wire.SandboxPolicy, include_temporary: bool = True
) -> list[str]:
    """As in Codex, the workspace is the server's directory and not the command's."""
    if policy["type"] != "workspaceWrite":
        return []
    roots = [*map(require_absolute_path, policy.get("writableRoots", []))]
    if app.env.cwd != "/":  # Services start in `/`, which is not a workspace.
        roots.append(app.env.cwd)
    if include_temporary and not policy.get("excludeSlashTmp"):
        roots.append("/tmp")
    if include_temporary and not policy.get("excludeTmpdirEnvVar"):
        roots.append(app.env.variables.get("TMPDIR", ""))
    return sorted({os.path.realpath(root) for root in roots if os.path.isabs(root)})


def _build_unavailable_error(reason: str) -> RpcError:
    return RpcError(
        f"command/exec cannot enforce its sandbox policy: {reason}. Nothing was run. "
        "Send sandboxPolicy dangerFullAccess to run the command unconfined.",
        INTERNAL_ERROR,
    )
