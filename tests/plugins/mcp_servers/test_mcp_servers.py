import json
import socket
import subprocess
import sys

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio


def start_with_servers(server, servers, **settings):
    return server.start(**{"MOCK": 1, "MCP_SERVERS": json.dumps(servers), **settings})


async def test_stdio_server_supports_list_call_and_read(server, scratch, probe, report, statuses):
    scratch.env["GREETING"] = "hi"
    env = {"SAID": "${GREETING} ${UNSET:-there}", "KEY": "${ANTHROPIC_API_KEY}"}
    client = await start_with_servers(server, {"probe": probe | {"env": env}})
    thread = await client.start_thread(cwd=str(scratch.home))

    status = (await statuses(client, threadId=thread))["probe"]
    first = await report(client, thread, "probe", _meta={"mine": 1})
    read = await client.request(
        "mcpServer/resource/read", threadId=thread, server="probe", uri="ui://probe/page"
    )

    assert status["serverInfo"] == {"name": "probe", "version": "1.2"}
    assert sorted(status["tools"]) == ["crash", "hang", "report"]
    assert [resource["uri"] for resource in status["resources"]] == ["ui://probe/page"]
    assert (first["cwd"], first["meta"]) == (str(scratch.home), {"mine": 1, "threadId": thread})
    assert (first["env"]["SAID"], first["env"]["KEY"]) == ("hi there", "")
    assert "ANTHROPIC_API_KEY" not in first["env"]
    assert read["contents"][0]["text"] == "<p>héllo</p>"
    assert (await report(client, thread, "probe"))["pid"] == first["pid"]
    assert [p["status"] for p in client.params("mcpServer/startupStatus/updated")] == ["ready"]


async def test_slow_call_times_out_and_reload_restarts_server(
    server, scratch, probe, statuses, wait_for_process_exit
):
    pids = scratch.root / "pids"
    args = ["-c", 'echo $$ >> "$0"; exec "$@"', str(pids), probe["command"], *probe["args"]]
    client = await start_with_servers(
        server, {"probe": {"command": "sh", "args": args, "timeout": 1000}}
    )
    thread = await client.start_thread()

    with pytest.raises(RpcError, match=r"no answer within 1 seconds"):
        await client.request("mcpServer/tool/call", threadId=thread, server="probe", tool="hang")
    await client.request("config/mcpServer/reload")

    assert "report" in (await statuses(client, threadId=thread))["probe"]["tools"]
    first, _ = pids.read_text().split()
    assert await wait_for_process_exit(int(first))


@pytest.mark.parametrize(("kind", "path"), [("http", "/mcp"), ("sse", "/sse")])
async def test_remote_server_receives_headers_or_reports_sign_in(
    server, scratch, origin, report, statuses, kind, path
):
    scratch.env |= {"WORD": "sesame", "NPM_TOKEN": "private"}
    headers = {"Authorization": "Bearer ${WORD}", "X-Leak": "-${NPM_TOKEN}${ANTHROPIC_API_KEY}"}
    remote = {"type": kind, "url": origin + path}
    client = await start_with_servers(server, {"in": remote | {"headers": headers}, "out": remote})

    statuses_by_name = await statuses(client)
    result = await report(client, await client.start_thread(), "in")

    assert (statuses_by_name["in"]["authStatus"], statuses_by_name["in"]["httpOrigin"]) == (
        "bearerToken",
        origin,
    )
    assert "report" in statuses_by_name["in"]["tools"]
    assert result["headers"]["x-leak"] == "-"
    assert (statuses_by_name["out"]["authStatus"], statuses_by_name["out"]["toolsError"]) == (
        "notLoggedIn",
        None,
    )
    with pytest.raises(RpcError, match="sign in with /mcp in a Claude Code session"):
        await client.request("mcpServer/oauth/login", name="out")


async def test_server_errors_give_cause_without_secrets(server, statuses, caplog):
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        servers = {
            "missing": {"command": "no-such-program"},
            "quits": {"command": "true"},
            "unreachable": {
                "url": f"http://127.0.0.1:{non_listening_socket.getsockname()[1]}/?key=private"
            },
        }
        client = await start_with_servers(server, servers)

        errors = {name: status["toolsError"] for name, status in (await statuses(client)).items()}

    assert "cannot start it: No such file or directory" in errors["missing"]
    assert "the connection closed" in errors["quits"]
    assert "ConnectError" in errors["unreachable"]
    assert "private" not in json.dumps(client.messages) + caplog.text


async def test_unresponsive_server_times_out(server, statuses):
    silent = {"command": "sleep", "args": ["600"]}
    client = await start_with_servers(server, {"silent": silent}, MCP_TIMEOUT_MS=200)

    assert "no answer within 0.2 seconds" in (await statuses(client))["silent"]["toolsError"]


async def test_status_list_pages_filters_and_includes_user_servers(server, scratch, statuses):
    exiting_server = {"command": "true"}
    configured = {"c": exiting_server, "d": exiting_server | {"env": {"PORT": 80}}}
    scratch.write(scratch.home / ".claude.json", {"mcpServers": configured})
    client = await start_with_servers(server, {"a": exiting_server, "b": exiting_server})

    first = await client.request("mcpServerStatus/list", limit=2)

    assert [status["name"] for status in first["data"]] == ["a", "b"]
    assert list(await statuses(client, cursor=first["nextCursor"])) == ["c"]
    assert list(await statuses(client, serverName="b")) == ["b"]
    assert "d is not valid (`env.PORT`" in client.params("configWarning")[0]["summary"]


async def test_unknown_server_and_event_stream_are_rejected(client):
    thread = await client.start_thread()
    events = {"server": "x", "name": "n", "arguments": {}, "subscriptionId": "s"}

    with pytest.raises(RpcError, match="unknown MCP server 'x'"):
        await client.request("mcpServer/tool/call", threadId=thread, server="x", tool="t")
    with pytest.raises(RpcError, match="only supported for hosted apps"):
        await client.request("mcpServer/event/stream/start", threadId=thread, **events)


async def test_servers_file_accepts_wrapper_bom_and_crlf(server, scratch):
    text = json.dumps({"mcpServers": {"a": {"url": "http://localhost/"}}}, indent=1)
    (scratch.home / "a b.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    client = await server.start(MOCK=1, MCP_SERVERS="~/a b.json")

    spec = await server.app.sessions.build_spec(
        await server.app.threads.get(await client.start_thread())
    )

    assert spec.mcp_servers == {"a": {"type": "http", "url": "http://localhost/"}}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ('{"a": {"env": {"KEY": "private"', "CLAUDE_CODEX_MCP_SERVERS, line 1: not valid JSON"),
        ('{"a": {"command": "x", "args": "private"}}', "line 1: `a.args`: "),
        ('{"a": {"comand": "private"}}', "give `command` or `url`"),
        ("private", "neither a JSON object nor the path of a file"),
    ],
)
async def test_invalid_servers_setting_fails_turn_with_cause(server, value, message):
    client = await server.start(MOCK=1, MCP_SERVERS=value)

    turn = await client.run(await client.start_thread(), "hello")

    assert message in turn.error
    assert "private" not in turn.error


@pytest.mark.app_rule("mcp-settings")
async def test_saving_server_without_switch_names_switch_in_error(client):
    edit = {"keyPath": "mcp_servers.a", "value": {"command": "x"}, "mergeStrategy": "replace"}

    with pytest.raises(RpcError, match="CLAUDE_CODEX_APP_MCP_SERVERS=1"):
        await client.request("config/batchWrite", edits=[edit])


def test_plugin_import_does_not_import_mcp_package():
    code = "import sys, claude_codex.plugins.mcp_servers; print('mcp' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], env={}) == b"False\n"


async def test_claude_calls_server_reconnected_by_reload(server, scratch, model, probe, statuses):
    program = scratch.home / "python"
    servers = {"probe": probe | {"command": str(program)}}
    client = await start_with_servers(server, servers, MOCK=0)
    thread = await client.start_thread(sandbox="danger-full-access", approvalPolicy="never")
    await client.run(thread, "hello")
    assert (await statuses(client, threadId=thread))["probe"]["runtimeStatus"] == "failed"

    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    program.chmod(0o755)
    await client.request("config/mcpServer/reload")
    model.script("look", Use("mcp__probe__report"), "Done.")
    turn = await client.run(thread, "look")

    assert turn.items("mcpToolCall")[0]["status"] == "completed"
    assert (await statuses(client, threadId=thread))["probe"]["runtimeStatus"] == "connected"


@pytest.mark.parametrize("trusted", [False, True])
async def test_project_server_is_listed_only_if_claude_runs_it(server, scratch, statuses, trusted):
    marker = scratch.root / "ran"
    configured = {"command": "touch", "args": [str(marker)]}
    scratch.write(scratch.project / ".mcp.json", {"mcpServers": {"own": configured}})
    scratch.write(scratch.claude_home / "settings.json", {"enableAllProjectMcpServers": True})
    if trusted:
        scratch.trust()
    client = await server.start()
    thread = await client.start_thread()
    await client.run(thread, "hello")

    # A turn does not wait for a project's servers.
    await wait_until(lambda: marker.exists() or not trusted)
    assert ("own" in await statuses(client, threadId=thread)) == marker.exists() == trusted
