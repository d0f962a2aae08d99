import socket
import subprocess
import sys
from pathlib import Path

import pytest

from claude_codex.core.testing.client import TIMEOUT_SECONDS
from claude_codex.plugins.mcp_servers import native

PROBE_SERVER_PATH = str(Path(__file__).with_name("probe_server.py"))


@pytest.fixture(autouse=True)
def extended_mcp_state_timeout(monkeypatch):
    """Extend the short timeout after which a listing omits Claude Code's connection states."""
    monkeypatch.setattr(native, "STATE_TIMEOUT_SECONDS", TIMEOUT_SECONDS)


@pytest.fixture
def probe():
    """The entry of a real stdio server, valid for both Claude Code and Codex."""
    return {"command": sys.executable, "args": [PROBE_SERVER_PATH]}


@pytest.fixture(scope="session")
def origin():
    """The origin of a real HTTP server with ``/mcp``, ``/sse`` and the token ``sesame``."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, PROBE_SERVER_PATH, "--socket", str(listener.fileno())]
        with subprocess.Popen(command, env={}, pass_fds=[listener.fileno()]) as process:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            process.kill()


@pytest.fixture
def report():
    """Return a function that calls a probe server's ``report`` tool through a client."""

    async def call_report_tool(client, thread, server, **params):
        result = await client.request(
            "mcpServer/tool/call", threadId=thread, server=server, tool="report", **params
        )
        return result["structuredContent"]

    return call_report_tool


@pytest.fixture
def statuses():
    async def list_statuses_by_name(client, **params):
        response = await client.request("mcpServerStatus/list", **params)
        return {status["name"]: status for status in response["data"]}

    return list_statuses_by_name
