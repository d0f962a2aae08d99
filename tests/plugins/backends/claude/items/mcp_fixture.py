"""A stdio MCP server whose tools succeed, fail, or request a form or URL elicitation."""

import json
import sys

FORM_SCHEMA = {"type": "object", "title": "Who", "properties": {"name": {"type": "string"}}}
ELICITATIONS = {
    "ask": {"requestedSchema": FORM_SCHEMA},
    "link": {"mode": "url", "url": "https://127.0.0.1/in", "elicitationId": "1"},
}


def send_message(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call_tool(name):
    if name in ELICITATIONS:
        send_message(
            id="e", method="elicitation/create", params={"message": "?", **ELICITATIONS[name]}
        )
        return {"content": [], "structuredContent": json.loads(sys.stdin.readline())["result"]}
    return {"content": [{"type": "text", "text": name}], "isError": name == "fail"}


for line in sys.stdin:
    request = json.loads(line)
    match request.get("method"):
        case "initialize":
            server_info = {
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "f", "version": "1"},
            }
            send_message(id=request["id"], result=request["params"] | server_info)
        case "tools/list":
            names = ("say.it", "fail", *ELICITATIONS)
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
            send_message(id=request["id"], result={"tools": tools})
        case "tools/call":
            send_message(id=request["id"], result=call_tool(request["params"]["name"]))
        case _ if "id" in request:
            send_message(id=request["id"], error={"code": -32601, "message": "method not found"})
