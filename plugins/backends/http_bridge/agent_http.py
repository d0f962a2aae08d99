"""Runs threads on Claude Code's channels, through agent-http."""

from claude_codex.core.api import dumps
from claude_codex.plugins.backends.http_bridge.backend import BridgeBackend, doctor_checks
from claude_codex.plugins.backends.http_bridge.settings import Settings

__all__ = ["BACKEND", "Settings", "doctor_checks"]


class AgentHttpBackend(BridgeBackend):
    label = "agent-http"

    def build_command(self, claude_argv: list[str], port: int) -> list[str]:
        """Return Claude Code's argv. It starts this bridge itself, as an MCP server."""
        directory = self.settings.agent_http_dir or self.app.env.user_home / "agent-http"
        server = {"command": "bun", "args": [str(directory / "http.ts"), "--port", str(port)]}
        return [
            *claude_argv,
            f"--mcp-config={dumps({'mcpServers': {'http-router': server}}).decode()}",
            "--strict-mcp-config",
            "--dangerously-load-development-channels=server:http-router",
        ]


BACKEND = AgentHttpBackend
