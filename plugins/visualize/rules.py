"""The App's requirements for a visualization file."""

import os
import re
import uuid
from datetime import UTC, datetime
from pathlib import Path

from claude_codex.core.api import is_inside

MAX_FILE_BYTES = 5_000_000
_FILENAME_PATTERN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*\.html")


def get_thread_directory(codex_home: Path, thread_id: str) -> Path | None:
    """Return None unless `thread_id` is a UUIDv7: the App derives the path from its time."""
    id = uuid.UUID(thread_id)
    if id.version != 7:
        return None
    created_at = datetime.fromtimestamp((id.int >> 80) / 1000, UTC)
    return codex_home / "visualizations" / f"{created_at:%Y/%m/%d}" / thread_id


def get_validation_error(path: str, roots: list[str]) -> str | None:
    """Return why the App would reject `path`, or None. ``roots`` must be resolved paths."""
    if not os.path.isabs(path):
        return "the path must be absolute"
    if not _FILENAME_PATTERN.fullmatch(os.path.basename(path)):
        return "the name must be lowercase words joined by hyphens, ending in .html"
    if not os.path.isfile(path):
        return "there is no such file"
    if (real_path := os.path.realpath(path)) != os.path.normpath(path):
        return f"the path must hold no symbolic link; it leads to {real_path}"
    if not is_inside(real_path, roots):
        return f"the file must be in one of {', '.join(dict.fromkeys(roots))}"
    if os.path.getsize(path) > MAX_FILE_BYTES:
        return f"the file must be at most {MAX_FILE_BYTES:,} bytes"
    return None
