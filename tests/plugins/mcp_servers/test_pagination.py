"""Paginated lists of an MCP server."""

import json
import sys

import pytest

pytestmark = pytest.mark.anyio

CYCLIC_SERVER_SOURCE = """
import json, sys
for request in map(json.loads, sys.stdin):
    params = request.get("params") or {}
    if request["method"] == "initialize":
        result = dict(protocolVersion=params["protocolVersion"], capabilities=dict(tools={}))
        result["serverInfo"] = dict(name="cyclic", version="1")
    else:
        cursor = params.get("cursor") or "first"
        tools = [dict(name=cursor, inputSchema=dict(type="object"))]
        result = dict(tools=tools, nextCursor="b" if cursor == "a" else "a")
    if "id" in request:
        print(json.dumps(dict(jsonrpc="2.0", id=request["id"], result=result)), flush=True)
"""


async def test_cyclic_cursors_end_list(server, statuses):
    entry = {"command": sys.executable, "args": ["-c", CYCLIC_SERVER_SOURCE]}
    client = await server.start(MOCK=1, MCP_SERVERS=json.dumps({"cyclic": entry}))

    assert set((await statuses(client))["cyclic"]["tools"]) == {"first", "a", "b"}
