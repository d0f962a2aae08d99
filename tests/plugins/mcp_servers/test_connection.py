import json

import httpx2
import pytest

pytestmark = pytest.mark.anyio


async def test_request_is_retried_after_server_loses_session(server, origin, report, statuses):
    url, headers = f"{origin}/mcp", {"Authorization": "Bearer sesame"}
    servers = {"remote": {"url": url, "headers": headers}}
    client = await server.start(MOCK=1, MCP_SERVERS=json.dumps(servers))
    thread = await client.start_thread()

    async def end_session():
        session = (await report(client, thread, "remote"))["headers"]["mcp-session-id"]
        async with httpx2.AsyncClient(trust_env=False) as http:
            response = await http.delete(url, headers=headers | {"mcp-session-id": session})
        response.raise_for_status()
        return session

    assert await end_session() != await end_session()
    assert "report" in (await statuses(client))["remote"]["tools"]


async def test_timeout_below_claude_code_minimum_is_ignored(server, probe, report):
    servers = {"probe": probe | {"timeout": 1}}
    client = await server.start(MOCK=1, MCP_SERVERS=json.dumps(servers))

    assert (await report(client, await client.start_thread(), "probe"))["args"] == []
