"""Which of Claude Code's MCP servers reach the session spec."""

import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings(scratch):
    return {"CLAUDE_CONFIG_DIR": scratch.claude_home, "CLAUDE_MCP_SERVERS": 1}


async def test_local_scope_overrides_and_disables_user_servers(app, scratch, build_spec):
    user_servers = {"a": {"command": "user"}, "b": {"command": "user"}, "invalid": {}}
    project_entry = {"mcpServers": {"a": {"command": "local"}}, "disabledMcpServers": ["b"]}
    state = {"mcpServers": user_servers, "projects": {str(scratch.project): project_entry}}
    scratch.write(app.trust.claude_state_file, state)

    assert (await build_spec()).mcp_servers == {"a": {"command": "local"}}
    (warning,) = app.clients.warnings
    assert "invalid needs a `command` or a `url`" in warning


@pytest.mark.parametrize(
    ("is_trusted", "approver", "expected_names"),
    [(True, "home", ["docs"]), (True, "project", []), (False, "home", [])],
)
async def test_project_server_requires_trust_and_user_approval(
    scratch, build_spec, is_trusted, approver, expected_names
):
    scratch.write(".mcp.json", {"mcpServers": {"docs": {"command": "docs"}}})
    settings_path = getattr(scratch, approver) / ".claude/settings.json"
    scratch.write(settings_path, {"enabledMcpjsonServers": ["docs"]})
    if is_trusted:
        scratch.trust()

    assert list((await build_spec()).mcp_servers) == expected_names
