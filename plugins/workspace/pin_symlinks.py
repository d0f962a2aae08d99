"""Runs inside bubblewrap: ``pin_symlinks.py LINK... -- COMMAND...``.

A mount point cannot be removed or renamed, but bubblewrap follows a link that it mounts on. This
script mounts each link on itself, drops its capabilities, and executes the command.
"""

import ctypes
import os
import signal
import sys

# These numbers are the same on x86-64 and arm64.
SYS_OPEN_TREE, SYS_MOVE_MOUNT = 428, 429
AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100
OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH = 1, 4
CAPABILITY_VERSION = 0x2008_0522
CANNOT_EXECUTE_EXIT_CODE = 126


def check_result(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def pin_symlinks(links: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "linux":
        os.unshare(os.CLONE_NEWNS)
    for link in map(os.fsencode, links):
        flags = OPEN_TREE_CLONE | AT_SYMLINK_NOFOLLOW
        mount_fd = check_result(libc.syscall(SYS_OPEN_TREE, AT_FDCWD, link, flags))
        check_result(
            libc.syscall(SYS_MOVE_MOUNT, mount_fd, b"", AT_FDCWD, link, MOVE_MOUNT_F_EMPTY_PATH)
        )
        os.close(mount_fd)
    # bubblewrap has set no_new_privs, so the command cannot regain them.
    header, empty_sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    check_result(libc.capset(header, empty_sets))


def exec_command(argv: list[str]) -> None:
    """Undo what Python's startup changed: ignored signals, and ``LC_CTYPE`` in the C locale."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0") if entry]
    os.execvpe(argv[0], argv, {name: value for name, _, value in entries})


if __name__ == "__main__":
    separator_index = sys.argv.index("--")
    links, command = sys.argv[1:separator_index], sys.argv[separator_index + 1 :]
    try:
        pin_symlinks(links)
        exec_command(command)
    except OSError as error:
        print(f"Cannot run {command[0]} with {links} protected: {error}", file=sys.stderr)
        sys.exit(CANNOT_EXECUTE_EXIT_CODE)
