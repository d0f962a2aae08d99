"""Ids and timestamps in Codex's formats."""

import time
import uuid

MANAGED_SESSION_SUFFIX = "c1adc0de"
"""Ends the id of each Claude Code session started here, to distinguish terminal sessions."""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def uuid7() -> str:
    """Return a UUID that sorts by its time of creation (RFC 9562)."""
    return str(uuid.uuid7())


def create_managed_session_id() -> str:
    return str(uuid.uuid4())[: -len(MANAGED_SESSION_SUFFIX)] + MANAGED_SESSION_SUFFIX
