"""The capabilities implied by the desktop App's build number."""

import re

from claude_codex.core.api import Connection

KNOWN_BUILDS = ("26.930.21537", "26.1013.40934")
"""The builds whose documented behaviour `rules.toml` follows."""
COMPLETED_KIND_SINCE = (26, 930)


def has_completed_kind(connection: Connection) -> bool:
    """App rule: subagent-completed-kind. Other clients follow the schema, which has the kind."""
    kinds = connection.capabilities.get("subAgentActivityKinds")
    build = tuple(map(int, re.findall(r"[0-9]+", connection.client["version"][:80])))
    return (
        not connection.is_desktop_app
        or build >= COMPLETED_KIND_SINCE
        or connection.capabilities.get("subAgentActivityCompleted") is True
        or (isinstance(kinds, list) and "completed" in kinds)
    )
