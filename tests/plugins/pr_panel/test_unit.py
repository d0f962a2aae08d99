"""Which servers of an App plugin are hosted, and with which environment."""

import pytest

from claude_codex.plugins.mcp_servers.hookspecs import host_mcp_servers

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"APP_PLUGIN_MCP": 1}


@pytest.fixture
def list_hosted_servers(app, scratch):
    async def list_servers(declared_servers):
        directory = scratch.codex_home / "plugins/cache/market/code-review/1.0"
        scratch.write(directory / ".mcp.json", {"mcpServers": declared_servers})
        scratch.write(directory / ".codex-plugin/plugin.json", {})
        scratch.write(scratch.codex_home / "config.toml", '[plugins."code-review@market"]')
        return (await app.hooks.collect_by_plugin(host_mcp_servers))["pr_panel"]

    return list_servers


async def test_credentials_are_not_inherited(list_hosted_servers):
    entry = {"command": "serve", "env_vars": ["ANTHROPIC_API_KEY", "CODEX_HOME"]}

    server = (await list_hosted_servers({"review": entry}))["review"]

    assert server["pluginId"] == "code-review@market"
    assert server["env"].keys() & set(entry["env_vars"]) == {"CODEX_HOME"}


async def test_blocked_disabled_and_external_servers_are_omitted(list_hosted_servers):
    declared_servers = {
        "review": {"command": "serve"},
        "browser_use": {"command": "serve"},
        "disabled": {"command": "serve", "enabled": False},
        "external": {"command": "serve", "cwd": ".."},
    }

    assert list(await list_hosted_servers(declared_servers)) == ["review"]
