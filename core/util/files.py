"""Atomic file replacement."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from claude_codex.core.util.ids import uuid7


@contextmanager
def stage_replacement(path: Path) -> Iterator[Path]:
    """Yield an unused path beside `path`. The file created there replaces `path` on success.

    A symlink at `path` is replaced, not followed.
    """
    temporary_path = path.with_name(f".{uuid7()}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def replace_file(path: Path, content: str | bytes, mode: int) -> None:
    """Replace `path` atomically with `content`, which is on disk before the rename."""
    with (
        stage_replacement(path) as temporary_path,
        open(temporary_path, "xb", opener=partial(os.open, mode=0o600)) as file,
    ):
        file.write(os.fsencode(content))
        file.flush()
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
