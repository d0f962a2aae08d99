"""Lists the paths under a directory, except those that git ignores.

An entry is a path relative to the root, and ends in a slash if it is a directory. The root itself
is ``""``. `rignore` holds the GIL even during disk I/O, so a whole tree is scanned in a subprocess.
That runs this file by path, and imports nothing else from the package.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import rignore

BATCH_SIZE = 1024
TIMESTAMP_RESOLUTION_NS = 20_000_000
"""Longer than one tick of the kernel's file timestamp clock."""
IGNORE_FILES = {".gitignore": ".gitignore", ".ignore": ".ignore", ".git": ".git/info/exclude"}
"""The path of each ignore file, by the directory entry that indicates it."""

WalkEntry = tuple[str, int | None]
"""An entry, with its ctime if it is a scanned directory. An absolute path is an ignore file."""


def get_ctime_ns(path: str) -> int | None:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None


def _get_reliable_ctime_ns(path: str) -> int | None:
    """Return the ctime of `path`, or -1 if a further change could get the same timestamp."""
    ctime_ns = get_ctime_ns(path)
    return -1 if ctime_ns and abs(time.time_ns() - ctime_ns) < TIMESTAMP_RESOLUTION_NS else ctime_ns


def replace_invalid_utf8(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def walk_directory(root: str, start_directory: str, recursive: bool) -> Iterator[WalkEntry]:
    """Yield `start_directory` and its contents in pre-order. ``root`` ends in a slash."""
    subdirectories: set[str] = set()

    def visit_directory(directory: str) -> Iterator[WalkEntry]:
        """Supply what `rignore` omits: which names are directories, and non-UTF-8 names."""
        path = root + directory
        yield directory, _get_reliable_ctime_ns(path)
        with suppress(OSError):
            for child in list(os.scandir(path)):
                name = directory + child.name
                if child.is_dir(follow_symlinks=False):
                    subdirectories.add(name)
                if ignore_file := IGNORE_FILES.get(child.name):
                    yield path + ignore_file, get_ctime_ns(path + ignore_file)
                if not name.isascii() and name != replace_invalid_utf8(name):
                    yield from visit_entry(name)

    def visit_entry(name: str) -> Iterator[WalkEntry]:
        if name not in subdirectories:
            yield name, None
        else:
            yield from visit_directory(f"{name}/") if recursive else [(f"{name}/", None)]

    yield from visit_directory(start_directory)
    for name in _iter_unignored_paths(root, start_directory, recursive):
        yield from visit_entry(name)


def walk_in_subprocess(root: str) -> Generator[WalkEntry]:
    """Run a recursive walk in a subprocess. Closing the generator kills it."""
    argv = (sys.executable, "-P", "-E", "-Xutf8", __file__, root)
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, cwd="/") as child:
        assert child.stdout
        try:
            while batch := pickle.load(child.stdout):
                yield from batch
        except EOFError, pickle.UnpicklingError:
            raise OSError(f"the process that was reading {root} ended early") from None
        finally:
            child.kill()


def _iter_unignored_paths(root: str, start_directory: str, recursive: bool) -> Iterator[str]:
    start, root_depth = Path(root, start_directory), len(Path(root).parts)
    depth, start_depth = None if recursive else 1, len(start.parts)
    walker = rignore.walk(start, ignore_hidden=False, overrides=["!.git"], max_depth=depth)
    while True:
        # A name that is not UTF-8, an unreadable directory, or a bad line in an ignore file.
        with suppress(ValueError, OSError):
            for path in walker:
                if len(parts := path.parts) > start_depth:
                    yield "/".join(parts[root_depth:])  # Much quicker than `str`.
            return


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Exit silently when the server does.
    entries = walk_directory(sys.argv[1], "", recursive=True)
    while batch := list(islice(entries, BATCH_SIZE)):
        pickle.dump(batch, sys.stdout.buffer)
    pickle.dump([], sys.stdout.buffer)


if __name__ == "__main__":
    main()
