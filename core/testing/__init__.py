"""The kit for testing plugins, and for the demo. It needs no account and no network.

The pytest fixtures are in `claude_codex.core.testing.fixtures`.
"""

from claude_codex.core.testing.client import Client, Outcome, wait_until
from claude_codex.core.testing.host import Host
from claude_codex.core.testing.model import (
    ApiError,
    Hold,
    ModelRequest,
    ScriptedModel,
    Text,
    Thinking,
    Use,
)
from claude_codex.core.testing.responses import ScriptedResponses
from claude_codex.core.testing.scratch import Scratch

__all__ = [
    "ApiError",
    "Client",
    "Hold",
    "Host",
    "ModelRequest",
    "Outcome",
    "Scratch",
    "ScriptedModel",
    "ScriptedResponses",
    "Text",
    "Thinking",
    "Use",
    "wait_until",
]
