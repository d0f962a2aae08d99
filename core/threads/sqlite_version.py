"""The minimum version of the SQLite library that Python is linked with."""

import sqlite3

from claude_codex.core.errors import SetupError

MINIMUM_SQLITE_VERSION = (3, 35)
"""The first with `RETURNING`, and with `ON CONFLICT DO UPDATE` without a conflict target."""


def require_minimum_sqlite() -> None:
    """Raise `SetupError` if the library is older than `MINIMUM_SQLITE_VERSION`."""
    if sqlite3.sqlite_version_info < MINIMUM_SQLITE_VERSION:
        found, minimum = (
            ".".join(map(str, version))
            for version in (sqlite3.sqlite_version_info, MINIMUM_SQLITE_VERSION)
        )
        raise SetupError(
            f"this Python uses SQLite {found}, and the minimum is {minimum}: "
            "reinstall claude-codex with `uv tool install --managed-python`, whose Python has a "
            "current SQLite"
        )
