"""The directory that holds one process's settings and MCP servers, which may include secrets."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from claude_codex.core.api import App, Json, dumps


def create_config_directory(app: App, files: Mapping[str, Json]) -> Path:
    parent = app.env.home / "sessions"
    parent.mkdir(0o700, exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}@{os.uname().nodename}@", dir=parent))
    for name, content in files.items():
        (directory / name).touch(0o600)
        (directory / name).write_bytes(dumps(content))
    return directory


def remove_stale_directories(app: App) -> None:
    """Remove the directories of this host's dead servers."""
    for directory in (app.env.home / "sessions").glob(f"[0-9]*@{os.uname().nodename}@*"):
        try:
            os.kill(int(directory.name.partition("@")[0]), 0)
        except ProcessLookupError, PermissionError:
            shutil.rmtree(directory, ignore_errors=True)
