import pytest

pytestmark = pytest.mark.anyio

TOOL = {"type": "function", "name": "ping", "description": "", "inputSchema": {"type": "object"}}
NAMESPACE = {"type": "namespace", "name": "editor", "description": "", "tools": [TOOL]}
THREAD_CONFIG = {
    "mcp_servers.dotted.url": "http://127.0.0.1:1/secret-token",
    "mcp_servers.disabled": {"command": "true", "enabled": False},
}


async def test_omissions_are_named_once_per_connection(server):
    client = await server.start(overrides=['mcp_servers.flag.command="true"'])

    for _ in range(2):
        thread = await client.start_thread(dynamicTools=[TOOL, NAMESPACE], config=THREAD_CONFIG)
        await client.run(thread, "hello")

    tools, flag_servers, thread_servers = (w["message"] for w in client.params("warning"))
    assert ": ping, editor.ping. Set CLAUDE_CODEX_DYNAMIC_TOOLS=1" in tools
    assert ": flag. " in flag_servers
    assert ": dotted. " in thread_servers
    assert "secret-token" not in thread_servers


async def test_offered_tools_and_servers_are_not_named(server):
    client = await server.start(
        overrides=['mcp_servers.flag.command="true"'], MOCK=1, DYNAMIC_TOOLS=1, CODEX_MCP_SERVERS=1
    )
    long_name = "x" * 64
    thread = await client.start_thread(dynamicTools=[TOOL, NAMESPACE, TOOL | {"name": long_name}])

    await client.run(thread, "hello")

    (warning,) = client.params("warning")
    assert f"client: {long_name}. " in warning["message"]


async def test_desktop_app_gets_config_warning(server):
    await server.start(MOCK=1)
    client = await server.connect("codex_desktop")

    await client.run(await client.start_thread(dynamicTools=[TOOL]), "hello")

    assert sum(": ping. " in w["summary"] for w in client.params("configWarning")) == 1
    assert client.params("warning") == []
