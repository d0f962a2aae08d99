"""A tmpfs that can be filled, mounted in a private mount namespace."""

import errno
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NAMESPACE_VARIABLE = "SOAK_IN_MOUNT_NAMESPACE"
CAPACITY = "50%"
"""Of the physical memory. A tmpfs allocates only what its files use."""
HEADROOM_BYTES = 16 << 20


def enter_mount_namespace() -> None:
    """Execute this program again in a private mount namespace, unless it is already in one."""
    if NAMESPACE_VARIABLE not in os.environ:
        argv = ["unshare", "--map-root-user", "--mount", sys.executable, *sys.orig_argv[1:]]
        os.execvpe(argv[0], argv, os.environ | {NAMESPACE_VARIABLE: "1"})


class Disk:
    def __init__(self, mount_point: Path) -> None:
        self._mount_point = mount_point
        self._filler = mount_point / "filler"

    @contextmanager
    def mount(self) -> Iterator[None]:
        """On exit, move the files to the underlying directory, for inspection after a fault."""
        self._mount_point.mkdir()
        self._run_mount(f"size={CAPACITY},mode=700", "-t", "tmpfs", "tmpfs")
        try:
            yield
        finally:
            copy = self._mount_point.with_suffix(".copy")
            subprocess.run(["cp", "-a", self._mount_point, copy], check=True)
            subprocess.run(["umount", "--lazy", self._mount_point], check=True)
            copy.replace(self._mount_point)

    def fill(self) -> None:
        """Shrink the file system first, so that little has to be written."""
        size = shutil.disk_usage(self._mount_point).used + HEADROOM_BYTES
        self._run_mount(f"remount,size={size}")
        with self._filler.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(HEADROOM_BYTES))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self) -> None:
        self._filler.unlink()
        self._run_mount(f"remount,size={CAPACITY}")

    def _run_mount(self, options: str, *arguments: str) -> None:
        # The recorded options can hold a uid that is not mapped in this namespace.
        argv = ["mount", "--options-mode=ignore", "-o", options, *arguments, str(self._mount_point)]
        subprocess.run(argv, check=True)
