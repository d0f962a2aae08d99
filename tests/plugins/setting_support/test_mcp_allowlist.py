"""The ``mcp_servers`` allowlist of Codex's requirements, on the real Claude Code."""

import json
import shlex
import sys

import pytest

from tests.mount_namespace import MountNamespace
from tests.plugins.mcp_servers.conftest import PROBE_SERVER_PATH

pytestmark = pytest.mark.anyio


async def test_only_allowlisted_servers_start(host, scratch, model):
    marker_directory = scratch.root / "started"
    marker_directory.mkdir()

    def build_servers(*names):
        server_command = shlex.join([sys.executable, PROBE_SERVER_PATH])
        script = f"touch {marker_directory}/$0; exec {server_command}"
        return {name: {"command": "sh", "args": ["-c", script, name]} for name in names}

    namespace = MountNamespace(host)
    namespace.write_etc_file(
        "codex/requirements.toml", 'mcp_servers.allowed.identity.command = "sh"'
    )
    host.configure(MCP_SERVERS=json.dumps(build_servers("allowed", "variable")))
    scratch.trust()
    scratch.write(scratch.home / ".claude.json", {"mcpServers": build_servers("user")})
    scratch.write(".mcp.json", {"mcpServers": build_servers("project")})

    async with namespace.start_server() as client:
        thread = await client.start_thread()
        assert (await client.run(thread, "hi")).status == "completed"
        statuses = (await client.request("mcpServerStatus/list", threadId=thread))["data"]

    assert [path.name for path in marker_directory.iterdir()] == ["allowed"]
    assert [status["name"] for status in statuses] == ["allowed"]
