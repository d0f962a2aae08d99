"""An MCP server that reports how it was started. With `--socket FD`, it serves HTTP."""

import os
import socket
import sys

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

server = MCPServer("probe", version="1.2")


@server.tool(annotations=ToolAnnotations(read_only_hint=True), meta={"panel": "pulls"})
def report(ctx: Context) -> dict[str, object]:
    request = ctx.request_context
    return {
        "pid": os.getpid(),
        "cwd": os.getcwd(),
        "args": sys.argv[1:],
        "env": dict(os.environ),
        "meta": request.meta,
        "headers": dict(request.request.headers) if request.request else None,
    }


@server.tool()
def crash() -> None:
    os._exit(1)


@server.tool()
async def hang() -> None:
    await anyio.sleep_forever()


@server.resource("ui://probe/page", mime_type="text/html")
def page() -> str:
    return "<p>héllo</p>"


async def require_token(scope, receive, send):
    if scope["type"] == "http" and (b"authorization", b"Bearer sesame") not in scope["headers"]:
        await send({"type": "http.response.start", "status": 401})
        await send({"type": "http.response.body"})
    else:
        await (sse_app if scope.get("path", "/mcp") != "/mcp" else streamable_app)(
            scope, receive, send
        )


if sys.argv[1:2] == ["--socket"]:
    streamable_app, sse_app = server.streamable_http_app(), server.sse_app()
    config = uvicorn.Config(require_token, log_level="critical")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])
else:
    print("a banner that is not JSON", flush=True)
    server.run()
