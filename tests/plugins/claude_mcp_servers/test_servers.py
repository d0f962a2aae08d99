import subprocess

import pytest

from claude_codex.core.api import App
from claude_codex.plugins.claude_mcp_servers import load_servers

pytestmark = pytest.mark.anyio

APPROVAL = {"enableAllProjectMcpServers": True}


@pytest.fixture
def load_project_servers(scratch):
    app = App(scratch.env | {"CLAUDE_CODEX_CLAUDE_CONFIG_DIR": "~/.claude"})
    return lambda: load_servers(app, str(scratch.project))


@pytest.mark.parametrize(
    ("approver", "trusted", "checked_in", "starts"),
    [
        ("../home/.claude/settings.json", True, False, True),
        ("../home/.claude/settings.json", False, False, False),
        (".claude/settings.local.json", True, False, True),
        (".claude/settings.local.json", True, True, False),
        (".claude/settings.json", True, False, False),
    ],
)
async def test_project_server_requires_trust_and_user_approval(
    scratch, load_project_servers, approver, trusted, checked_in, starts
):
    scratch.write(".mcp.json", {"mcpServers": {"theirs": {"command": "x"}}})
    scratch.write(approver, APPROVAL)
    for args in [["init", "-q"]] + [["add", "-f", "."]] * checked_in:
        subprocess.run(["git", *args], cwd=scratch.project, env=scratch.env, check=True)
    if trusted:
        scratch.trust()

    assert ("theirs" in await load_project_servers()) == starts


async def test_local_scope_takes_precedence_and_headers_helper_requires_trust(
    scratch, load_project_servers
):
    remote = {"type": "http", "url": "http://127.0.0.1:9/${KEY}"}
    entry = {"mcpServers": {"a": remote | {"headersHelper": "./h"}}, "disabledMcpServers": ["b"]}
    user = {"a": {"command": "x"}, "b": {"command": "x"}, "broken": {"args": []}}
    state = {"mcpServers": user, "projects": {str(scratch.project): entry}}
    scratch.write(scratch.home / ".claude.json", state)

    assert await load_project_servers() == {"a": remote}
    scratch.trust()
    assert await load_project_servers() == entry["mcpServers"]


@pytest.mark.parametrize("switch", [0, 1])
async def test_servers_start_only_if_switch_is_on(server, scratch, switch):
    marker = scratch.root / "started"
    user_servers = {"m": {"command": "touch", "args": ["${TMPDIR}/../started"]}}
    scratch.write(scratch.home / ".claude.json", {"mcpServers": user_servers})
    claude = await server.start(CLAUDE_CONFIG_DIR="~/.claude", CLAUDE_MCP_SERVERS=switch)

    await claude.run(await claude.start_thread(), "hello")

    assert marker.exists() == bool(switch)
