"""Every call of a private function of the Agent SDK. All but `import_sdk` block.

The SDK's public readers support one config directory, drop tool results and stop at a compaction.
It is imported on first use, since that takes about a second.
"""

import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from claude_codex.core.api import Json, import_in_thread

if TYPE_CHECKING:
    from claude_agent_sdk import SDKSessionInfo

SDK_ARGUMENT_COUNTS = {
    "_build_conversation_chain": 1,
    "_extract_last_json_string_field": 2,
    "_parse_session_info_from_lite": 2,
    "_read_session_lite": 1,
}
"""The private SDK functions that this module calls. Any SDK release may change them."""


class IncompatibleSdkError(ValueError):
    """The installed Agent SDK has changed a function in `SDK_ARGUMENT_COUNTS`."""


@dataclass(frozen=True)
class SessionExcerpt:
    """The start and end of a transcript, and the metadata in them."""

    head: str
    tail: str
    info: SDKSessionInfo | None
    """None if the transcript has no message."""


async def import_sdk() -> None:
    """Call this before the other functions. Raises `IncompatibleSdkError`."""
    await import_in_thread("claude_agent_sdk")
    import claude_agent_sdk

    sessions = sys.modules.get("claude_agent_sdk._internal.sessions")
    for name, argument_count in SDK_ARGUMENT_COUNTS.items():
        try:
            inspect.signature(getattr(sessions, name)).bind(*range(argument_count))
        except AttributeError, TypeError:
            raise IncompatibleSdkError(
                f"claude-agent-sdk {claude_agent_sdk.__version__} has no compatible `{name}`, so "
                "terminal sessions cannot be read. Update claude-codex, or install an earlier "
                "claude-agent-sdk."
            ) from None


def read_excerpt(path: str, session_id: str) -> SessionExcerpt | None:
    """Return None if the file at `path` is empty or unreadable."""
    from claude_agent_sdk._internal import sessions

    if (lite := sessions._read_session_lite(Path(path))) is None:
        return None
    info = sessions._parse_session_info_from_lite(session_id, lite)
    return SessionExcerpt(lite.head, lite.tail, info)


def extract_last_field(text: str, key: str) -> str | None:
    """Return the last string value of `key` in `text`, which may be truncated JSON."""
    from claude_agent_sdk._internal import sessions

    return sessions._extract_last_json_string_field(text, key)


def build_conversation_chain(entries: list[Json]) -> list[Json]:
    """Return the entries from the root to the newest leaf."""
    from claude_agent_sdk._internal import sessions

    return sessions._build_conversation_chain(entries)
