"""The API of standalone commands. Unlike `claude_codex.core.api`, it imports no server code."""

from claude_codex.core.cli.codex_arguments import CodexArguments
from claude_codex.core.errors import SetupError
from claude_codex.core.installation import PYTHON_COMMAND, get_reported_version
from claude_codex.core.shim import PASSTHROUGH_VARIABLES
from claude_codex.core.shim.script import Shim
from claude_codex.core.transport.daemon import Daemon

__all__ = [
    "PASSTHROUGH_VARIABLES",
    "PYTHON_COMMAND",
    "CodexArguments",
    "Daemon",
    "SetupError",
    "Shim",
    "get_reported_version",
]
