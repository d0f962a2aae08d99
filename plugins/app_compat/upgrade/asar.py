"""Reads files out of an Electron archive, without unpacking it."""

import os
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from claude_codex.core.api import SetupError, loads

# Two nested Chromium pickles: 4, the header size, the header size minus 4, and the JSON length.
PREFIX = struct.Struct("<4I")
MAX_INDEX_BYTES = 64 << 20
MAX_PATH_CHARS = 4096


def read_files(path: Path, path_filter: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file that matches `path_filter`.

    Links and unpacked files are skipped, since the archive has no content for them.
    """
    with path.open("rb") as file:
        try:
            yield from _read_archive(file, os.fstat(file.fileno()).st_size, path_filter)
        except (ValueError, struct.error) as error:
            raise SetupError(f"{path} is not a readable asar archive: {error}") from None


def _read_archive(
    file: BinaryIO, archive_size: int, path_filter: Callable[[str], bool]
) -> Iterator[tuple[str, bytes]]:
    if archive_size < PREFIX.size:
        raise ValueError("it is too short")
    magic, header_size, _, index_size = PREFIX.unpack(file.read(PREFIX.size))
    data_offset = 8 + header_size
    if magic != 4 or not PREFIX.size + index_size <= data_offset <= archive_size:
        raise ValueError("its header is damaged")
    if index_size > MAX_INDEX_BYTES:
        raise ValueError(f"its index is over {MAX_INDEX_BYTES >> 20} MiB")
    spans: dict[tuple[int, int], str] = {}  # Identical files may share a span.
    for name, offset, size in _iter_file_entries(loads(file.read(index_size))):
        if data_offset + offset + size > archive_size:
            raise ValueError(f"{name!r} is out of bounds")
        if path_filter(name):
            spans.setdefault((offset, size), name)
    if sum(size for _, size in spans) > archive_size:
        raise ValueError("its files overlap")
    for (offset, size), name in sorted(spans.items()):
        file.seek(data_offset + offset)
        yield name, file.read(size)


def _iter_file_entries(index: object) -> Iterator[tuple[str, int, int]]:
    pending = [("", index)]
    while pending:
        path, node = pending.pop()
        if len(path) > MAX_PATH_CHARS:
            raise ValueError(f"a path is over {MAX_PATH_CHARS} characters long")
        match node:
            case {"files": dict(children)}:
                pending += [(f"{path}/{name}", child) for name, child in children.items()]
            case {"link": _} | {"unpacked": True}:
                pass
            case {"offset": str(offset), "size": int(size)} if offset.isdecimal() and size >= 0:
                yield path[1:], int(offset), size
            case _:
                raise ValueError(f"its index has an invalid entry at {path or '/'!r}")
