"""Runs threads on Claude Code's terminal, through Coder's agentapi."""

import re

from claude_codex.plugins.backends.http_bridge.backend import BridgeBackend, doctor_checks
from claude_codex.plugins.backends.http_bridge.managed import ANSI_ESCAPE_PATTERN
from claude_codex.plugins.backends.http_bridge.settings import Settings

__all__ = ["BACKEND", "Settings", "doctor_checks"]

FOOTER_PATTERN = re.compile(r"^(?:[✻✽✶✳✢]|[·*] .*…).*(?:\n(?![●⏺]).*)*", re.MULTILINE)
"""Matches the spinner or the turn's duration, and the hints below it."""


class AgentApiBackend(BridgeBackend):
    label = "agentapi"
    supports_keystrokes = True

    def build_command(self, claude_argv: list[str], port: int) -> list[str]:
        executable = self.settings.agentapi_command
        return [executable, "server", "--type=claude", f"--port={port}", "--", *claude_argv]

    def clean_text(self, text: str) -> str:
        """Strip the bullets, padding and footer from `text`, which is a terminal capture."""
        lines = FOOTER_PATTERN.sub("", ANSI_ESCAPE_PATTERN.sub("", text)).splitlines()
        return "\n".join(re.sub(r"^(?:[●⏺] | {2})", "", x.rstrip()) for x in lines).strip("\n")


BACKEND = AgentApiBackend
