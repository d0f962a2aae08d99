"""How the MCP servers of Codex's config are converted for the session spec."""

import pytest

from claude_codex.plugins.codex_mcp.entries import split_launcher

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"CODEX_MCP_SERVERS": 1}


async def test_token_is_passed_as_reference_and_limits_are_converted(scratch, build_spec):
    config = """[mcp_servers.docs]
    url = "http://127.0.0.1:9/mcp"
    bearer_token_env_var = "ANTHROPIC_API_KEY"
    tool_timeout_sec = 1.5
    """
    scratch.write(scratch.codex_home / "config.toml", config)

    entry = (await build_spec()).mcp_servers["docs"]

    assert entry["headers"] == {"Authorization": "Bearer ${ANTHROPIC_API_KEY}"}
    assert (entry["type"], entry["timeout"]) == ("http", 1500)


async def test_disabled_and_invalid_servers_are_omitted(app, scratch, build_spec):
    config = """[mcp_servers]
    valid = { command = "serve", args = ["--stdio"], cwd = "tools" }
    disabled = { command = "serve", enabled = false }
    "in valid" = { command = "serve" }
    """
    scratch.write(scratch.codex_home / "config.toml", config)

    servers = (await build_spec()).mcp_servers

    assert {name: split_launcher(entry) for name, entry in servers.items()} == {
        "valid": (str(scratch.codex_home / "tools"), ["serve", "--stdio"])
    }
    (warning,) = app.clients.warnings
    assert "`in valid`" in warning
