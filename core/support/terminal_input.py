"""Helpers for backends that drive Claude Code's terminal UI through another program."""

import re

from claude_codex.core.sessions.backend import Backend, SessionSpec
from claude_codex.core.turns.message import Message
from claude_codex.core.util.ids import create_managed_session_id

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TRIGGERS = re.compile(r"\A(?=\s*[/!#])|(?<!\S)(?=@)")


def build_terminal_flags(
    claude: Backend, spec: SessionSpec, resume: str | None = None
) -> list[str]:
    """Return the flags for the parts of `spec` that other users may see on a command line."""
    flags = [
        "--model",
        claude.get_model_name(spec),
        "--setting-sources",
        ",".join(spec.setting_sources),
    ]
    flags += ["--resume", resume] if resume else ["--session-id", create_managed_session_id()]
    if spec.options.effort in ("low", "medium", "high", "xhigh", "max"):
        flags += ["--effort", spec.options.effort]
    if denied := [*spec.disallowed_tools, *spec.settings.get("permissions", {}).get("deny", ())]:
        flags += ["--disallowedTools", ",".join(denied)]
    return flags


def format_terminal_input(message: Message) -> str:
    """Format `message` as one string, without control characters, which a terminal reads as keys.

    In the context, a zero-width space disables ``@file``, ``/command`` and ``!shell``.
    """
    texts = [_CONTROL_CHARACTERS.sub("", part) for part in message.context if isinstance(part, str)]
    context = [_TRIGGERS.sub("\u200b", text) for text in texts]
    return "\n\n".join(filter(None, [*context, _CONTROL_CHARACTERS.sub("", message.text)]))
