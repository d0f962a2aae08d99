"""Finds the symbolic links that a path depends on."""

import os
from pathlib import Path

MAX_LINK_COUNT = 40
"""The kernel's limit, which also ends a cycle."""


def list_symlinks(path: str | Path) -> list[str]:
    """Return each symlink that is followed to resolve the absolute `path`. Blocking."""
    links: list[str] = []
    current, remaining_parts = "/", [*reversed(Path(path).parts)]
    while remaining_parts and len(links) < MAX_LINK_COUNT:
        candidate = os.path.normpath(os.path.join(current, remaining_parts.pop()))
        try:
            remaining_parts += reversed(Path(os.readlink(candidate)).parts)
            links.append(candidate)
        except OSError:
            current = candidate
    return links
