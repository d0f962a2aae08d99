import json

import pytest

from claude_codex.core.api import App, RpcError, SetupError

pytestmark = pytest.mark.anyio

FLAG = "plugins.code-review@openai-bundled.mcp_servers.code-review.enabled=true"


@pytest.fixture
def install_plugin(scratch, probe):
    """Return a function that writes a plugin to Codex's cache, as the App does."""

    def write_plugin(plugin="code-review", name="code-review", **entry):
        directory = scratch.codex_home / "plugins/cache/openai-bundled" / plugin / "1.0.0"
        (directory / ".codex-plugin").mkdir(parents=True)
        (directory / ".codex-plugin/plugin.json").write_text('{"mcpServers": "./.mcp.json"}')
        servers = {"mcpServers": {name: {"command": "./launch", "cwd": ".", **entry}}}
        (directory / ".mcp.json").write_text(json.dumps(servers), encoding="utf-8-sig")
        (directory / "launch").write_text(
            f'#!/bin/sh\nexec "{probe["command"]}" "{probe["args"][0]}"'
        )
        (directory / "launch").chmod(0o755)
        with (scratch.codex_home / "config.toml").open("a") as config:
            config.write(f'[plugins."{plugin}@openai-bundled"]\nenabled = true\n')
        return directory

    return write_plugin


@pytest.mark.app_rule("code-review-plugin-server")
async def test_panel_server_is_shared_restarts_after_crash_and_is_hidden_from_claude(
    server, scratch, model, install_plugin, report, statuses
):
    scratch.env |= {"GH_HOST": "h", "GH_TOKEN": "t", "my_key": "k", "OTHER": "o"}
    scratch.env["CODEX_MCP_NODE_PATH"] = "/opt/node"
    forwarded_names = ["GH_HOST", "GH_TOKEN", "my_key"]
    directory = install_plugin(
        enabled=False, env_vars=forwarded_names, env={"OWN": "1"}, startup_timeout_sec=60
    )
    client = await server.start(APP_PLUGIN_MCP=1, overrides=[FLAG])
    thread, other = await client.start_thread(), await client.start_thread(cwd=str(scratch.home))

    status = (await statuses(client))["code-review"]
    first = await report(client, thread, "code-review")
    read = await client.request(
        "mcpServer/resource/read", server="code-review", uri="ui://probe/page"
    )

    assert status["serverInfo"]["name"] == "probe"
    assert status["pluginId"] == "code-review@openai-bundled"
    assert status["tools"]["report"]["_meta"] == {"panel": "pulls"}
    assert status["tools"]["report"]["annotations"] == {"readOnlyHint": True}
    assert read["contents"][0]["mimeType"] == "text/html"
    assert (first["cwd"], first["meta"]) == (str(directory), {"threadId": thread})
    assert {name: first["env"][name] for name in first["env"].keys() & scratch.env.keys()} == {
        name: scratch.env[name]
        for name in ("HOME", "PATH", "SHELL", "LANG", "TMPDIR", "GH_HOST", "CODEX_MCP_NODE_PATH")
    }
    assert first["env"]["OWN"] == "1"
    with pytest.raises(SetupError, match="may not start a second app-server"):
        App(first["env"])
    assert (await report(client, other, "code-review"))["pid"] == first["pid"]

    with pytest.raises(RpcError, match="the connection closed"):
        await client.request(
            "mcpServer/tool/call", threadId=thread, server="code-review", tool="crash"
        )
    assert (await report(client, thread, "code-review"))["pid"] != first["pid"]

    await client.run(thread, "hello")
    assert "mcp__code-review" not in json.dumps(model.requests[0].body)


@pytest.mark.parametrize(
    ("switch", "plugin", "listed"),
    [
        ("0", {}, False),
        ("TRUE", {}, True),
        ("1", {"enabled": False}, False),
        ("1", {"cwd": ".."}, False),
        ("1", {"name": "codex_app"}, False),
        ("1", {"plugin": "notes"}, False),
        ("code-review, notes", {"plugin": "notes"}, True),
        ("browser-use", {"plugin": "browser-use"}, False),
    ],
)
async def test_only_enabled_servers_run(server, install_plugin, statuses, switch, plugin, listed):
    install_plugin(command="true", **plugin)
    client = await server.start(MOCK=1, APP_PLUGIN_MCP=switch)

    assert bool(await statuses(client)) == listed


async def test_invalid_manifest_is_reported(server, install_plugin, statuses):
    directory = install_plugin(args="not a list")
    client = await server.start(MOCK=1, APP_PLUGIN_MCP=1)

    assert await statuses(client) == {}
    assert (
        f"{directory}/.mcp.json:1: `code-review.args`"
        in client.params("configWarning")[0]["summary"]
    )
