"""Reads the files that users write: JSON, TOML, and Markdown with front matter.

A BOM or CRLF changes nothing, an error gives the file and line but none of the text (which may
hold a secret), and an unchanged file costs one ``stat``.
"""

import os
import stat
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import anyio

from claude_codex.core.config.parsers import PROSE_PARSERS, ParseError
from claude_codex.core.errors import SetupError
from claude_codex.core.rpc.clients import ClientRegistry

MAX_BYTES = 64 << 20
MAX_CACHED_FILES = 4096
MIN_CACHEABLE_AGE_NS = 2_000_000_000  # A newer file can change again without a change of timestamp.


class FileError(SetupError):
    """A file exists but cannot be read or parsed."""

    def __init__(self, path: Path, reason: str, line: int | None = None) -> None:
        super().__init__(f"{path}{f':{line}' if line else ''}: {reason}")
        self.path, self.reason, self.line = path, reason, line


def parse_file[T](path: Path, data: bytes, parse: Callable[[str], T]) -> T:
    """Decode and parse the bytes of ``path``, or raise `FileError`."""
    errors = "replace" if parse in PROSE_PARSERS else "strict"
    try:
        return parse(data.decode("utf-8-sig", errors).replace("\r\n", "\n").replace("\r", "\n"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, "not UTF-8 text: save it as UTF-8", line) from None
    except ParseError as error:
        raise FileError(path, str(error), error.line) from None
    except RecursionError:
        raise FileError(path, "nested too deeply") from None


class ReadFunction(Protocol):
    def __call__[T](self, path: Path, parse: Callable[[str], T]) -> T | None: ...


class FileReader:
    """Reads and parses files, with a cache keyed by path and parser.

    `parse` is ``str``, `parse_json`, `parse_toml`, `parse_markdown` or another module-level
    function. A missing file gives None. Results are shared: do not mutate them.
    """

    def __init__(self, clients: ClientRegistry) -> None:
        self._clients = clients
        self._cache: dict[tuple[Path, object], tuple[tuple[int, ...], Any]] = {}

    async def load[T](self, path: Path, parse: Callable[[str], T]) -> T | None:
        """Read one file. An invalid file gives None, and clients get a `configWarning`."""
        return await self.batch(lambda read: read(path, parse))

    async def batch[T](self, operation: Callable[[ReadFunction], T]) -> T:
        """Run ``operation(read)`` in a worker thread. ``read`` is the blocking form of `load`."""
        started_at, problems = time.monotonic_ns(), dict[Path, list[str]]()

        def read(path: Path, parse: Callable[[str], Any]) -> Any:
            problems[path] = []
            try:
                return self.read(path, parse)
            except FileError as error:
                problems[path] = [f"{error}. The file was ignored."]
                return None

        result = await anyio.to_thread.run_sync(operation, read, abandon_on_cancel=True)
        for path, warnings in problems.items():
            self._clients.update_file_warnings(str(path), warnings, started_at)
        return result

    def read[T](self, path: Path, parse: Callable[[str], T]) -> T | None:
        """Read one file, or raise `FileError`. Blocking: call it in a worker thread."""
        try:
            status = os.stat(path)
            version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            cached = self._cache.get((path, parse))
            if cached and cached[0] == version:
                cached_value: T = cached[1]
                return cached_value
            if not stat.S_ISREG(status.st_mode):  # A repository can contain a symlink to a device.
                raise FileError(path, "not a regular file")
            if status.st_size > MAX_BYTES:
                raise FileError(path, f"larger than {MAX_BYTES >> 20} MiB")
            value = parse_file(path, path.read_bytes(), parse)
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            raise FileError(path, error.strerror or "cannot be read") from None
        if time.time_ns() - status.st_ctime_ns > MIN_CACHEABLE_AGE_NS:
            if len(self._cache) >= MAX_CACHED_FILES:
                self._cache.clear()
            self._cache[path, parse] = version, value
        return value
