import json

import pytest
import tomli_w

from claude_codex.core.api import CHILD_ID_VARIABLE, RpcError, hookimpl
from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"sandbox": "danger-full-access", "approvalPolicy": "never"}


def write_config(directory, servers, **extra_config):
    directory.mkdir(exist_ok=True)
    text = tomli_w.dumps({"mcp_servers": servers, **extra_config})
    (directory / "config.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")


def save_server_setting(client, key, value):
    edit = {"keyPath": f"mcp_servers.{key}", "value": value, "mergeStrategy": "replace"}
    return client.request("config/batchWrite", edits=[edit])


async def get_session_spec(server):
    thread = await server.clients[-1].start_thread()
    return await server.app.sessions.build_spec(await server.app.threads.get(thread))


async def get_server_commands(server):
    entries = (await get_session_spec(server)).mcp_servers.items()
    return {name: [entry["command"], *entry.get("args", ())][-1] for name, entry in entries}


def parse_report(turn):
    return json.loads(turn.items("mcpToolCall")[-1]["result"]["content"][0]["text"])


async def test_highest_precedence_source_wins_name_conflict(server, scratch):
    class ClaudeConfig:
        @hookimpl
        def session_configure(self, spec):
            spec.mcp_servers |= {name: {"command": "claude"} for name in "bcd"}

    write_config(scratch.codex_home, {name: {"command": "codex"} for name in "abcd"})
    variable = '{"d": {"command": "variable"}}'
    switches = {"CODEX_MCP_SERVERS": 1, "APP_MCP_SERVERS": 1, "MCP_SERVERS": variable}
    client = await server.start(ClaudeConfig(), MOCK=1, **switches)
    for name in "cd":
        await save_server_setting(client, name, {"command": "app"})

    assert await get_server_commands(server) == {
        "a": "codex",
        "b": "claude",
        "c": "app",
        "d": "variable",
    }


async def test_each_switch_enables_only_its_servers(server, scratch):
    write_config(scratch.codex_home, {"filed": {"command": "x"}, "off": {"command": "x"}})
    client = await server.start(MOCK=1, APP_MCP_SERVERS=1)
    await save_server_setting(client, "saved", {"command": "x"})
    await save_server_setting(client, "off.enabled", False)
    assert list(await get_server_commands(server)) == ["saved"]

    await server.start(MOCK=1, CODEX_MCP_SERVERS=1)

    assert list(await get_server_commands(server)) == ["filed"]


@pytest.mark.parametrize(("level", "names"), [("trusted", ["own"]), ("untrusted", [])])
async def test_project_servers_require_trust(server, scratch, level, names):
    write_config(scratch.project / ".codex", {"own": {"command": "x"}})
    write_config(scratch.codex_home, {}, projects={str(scratch.project): {"trust_level": level}})
    await server.start(MOCK=1, CODEX_MCP_SERVERS=1)

    assert list(await get_server_commands(server)) == names


async def test_invalid_server_is_reported_once_and_others_load(server, scratch):
    servers = {"bad": {"command": "x", "args": "private"}, "good": {"command": "x"}}
    write_config(scratch.codex_home, servers)
    client = await server.start(MOCK=1, CODEX_MCP_SERVERS=1)

    assert list(await get_server_commands(server)) == ["good"]
    await client.run(await client.start_thread(), "hello")

    (warning,) = client.params("configWarning")
    assert "config.toml: `mcp_servers.bad.args" in warning["summary"]
    assert "private" not in warning["summary"]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("__proto__", {"command": "x"}, "may contain only"),
        ("a", {"command": "x", "url": "http://localhost"}, "exactly one of"),
        ("a.enabled", True, "exactly one of"),
        ("a", {"command": "x", "tool_timeout_sec": "1"}, "mcp_servers.a.tool_timeout_sec"),
    ],
)
async def test_invalid_server_config_write_is_rejected(server, key, value, message):
    client = await server.start(MOCK=1, APP_MCP_SERVERS=1)

    with pytest.raises(RpcError, match=message):
        await save_server_setting(client, key, value)


@pytest.mark.app_rule("desktop-mcp-servers")
@pytest.mark.parametrize("switch", [0, 1])
async def test_desktop_servers_are_not_passed_to_claude(server, switch):
    client = await server.start(MOCK=1, APP_MCP_SERVERS=switch)

    for name in ("node_repl", "cua_repl"):
        assert (await save_server_setting(client, name, {"command": "x"}))["status"] == "ok"

    assert await get_server_commands(server) == {}


@pytest.mark.parametrize(("limits", "ms"), [([90, 5], "90000"), ([5], "5000"), ([5, 0], "30000")])
async def test_longest_startup_timeout_applies(server, scratch, limits, ms):
    entries = [{"command": "x"} | ({"startup_timeout_sec": s} if s else {}) for s in limits]
    write_config(scratch.codex_home, {f"s{number}": e for number, e in enumerate(entries)})
    await server.start(MOCK=1, CODEX_MCP_SERVERS=1)

    assert (await get_session_spec(server)).env["MCP_TIMEOUT"] == ms


async def test_codex_servers_start_with_codex_semantics(
    server, scratch, model, probe, origin, statuses
):
    scratch.env |= {"WORD": "sesame"}
    (scratch.codex_home / "a b").mkdir()
    local = probe | {"cwd": "a b", "env": {"AS_WRITTEN": "${HOME}"}, "env_vars": ["WORD"]}
    local |= {"required": True, "enabled_tools": ["report", "hang"], "disabled_tools": ["hang"]}
    remote = {"url": f"{origin}/mcp", "bearer_token_env_var": "WORD"}
    write_config(scratch.codex_home, {"local": local, "remote": remote})
    client = await server.start(CODEX_MCP_SERVERS=1)
    thread = await client.start_thread(**FULL_ACCESS)
    model.script("near", Use("mcp__local__crash"), Use("mcp__local__report"), "Done.")
    model.script("far", Use("mcp__remote__report"), "Done.")

    local_report, remote_report = (
        parse_report(await client.run(thread, "near")),
        parse_report(await client.run(thread, "far")),
    )

    assert local_report["cwd"] == str(scratch.codex_home / "a b")
    assert (local_report["env"]["AS_WRITTEN"], local_report["env"]["WORD"]) == ("${HOME}", "sesame")
    assert remote_report["headers"]["authorization"] == "Bearer sesame"
    assert "not among local's enabled_tools" in model.requests[-1].text
    assert "mcp__local__hang" not in json.dumps(model.requests[0].body)
    assert "mcp__remote__hang" in json.dumps(model.requests[0].body)
    assert [b"sesame" in f.read_bytes() for f in scratch.state.rglob("mcp.json")] == [False]
    assert list((await statuses(client, serverName="local"))["local"]["tools"]) == ["report"]


async def test_required_server_startup_failure_fails_turn(server, scratch, model):
    silent = {"command": "sleep", "args": ["60"], "required": True, "startup_timeout_sec": 0.3}
    write_config(scratch.codex_home, {"silent": silent})
    client = await server.start(CODEX_MCP_SERVERS=1)

    turn = await client.run(await client.start_thread(), "hello")

    assert "The required MCP server silent did not start" in turn.error
    assert model.requests == []


async def test_required_server_does_not_affect_other_backend(server, scratch):
    write_config(scratch.codex_home, {"needed": {"command": "true", "required": True}})
    client = await server.start(MOCK=1, CODEX_MCP_SERVERS=1)

    assert (await client.run(await client.start_thread(), "hello")).status == "completed"


@pytest.mark.app_rule("mcp-settings")
async def test_server_saved_in_app_works_until_disabled(server, model, probe):
    await save_server_setting(await server.start(APP_MCP_SERVERS=1), "probe", probe)
    client = await server.start(APP_MCP_SERVERS=1)
    assert "probe" in (await client.request("config/read"))["config"]["mcp_servers"]
    thread = await client.start_thread(**FULL_ACCESS)
    model.script("look", Use("mcp__probe__report"), "Done.")
    assert "pid" in parse_report(await client.run(thread, "look"))

    await save_server_setting(client, "probe.enabled", False)
    turn = await client.run(thread, "look")

    assert turn.items("mcpToolCall")[0]["status"] == "failed"


async def test_server_gets_only_default_and_configured_variables(
    server, scratch, model, probe, report
):
    scratch.env |= {"DATABASE_PASSWORD": "secret", "FORWARDED": "1", "TZ": "UTC"}
    scratch.write(scratch.claude_home / "settings.json", {"env": {"FROM_SETTINGS": "secret"}})
    entry = probe | {"env": {"a.b": "$(x) 'y'"}, "env_vars": ["FORWARDED", "UNSET"]}
    write_config(scratch.codex_home, {"probe": entry | {"required": True}})
    model.script("report now", Use("mcp__probe__report", {}), "Done.")
    client = await server.start(CODEX_MCP_SERVERS=1)
    thread = await client.start_thread(**FULL_ACCESS)

    started_by_claude = parse_report(await client.run(thread, "report now"))
    started_by_server = await report(client, thread, "probe")

    names = ("HOME", "PATH", "SHELL", "LANG", "TMPDIR", "TZ", "FORWARDED")
    expected = {name: scratch.env[name] for name in names} | {"a.b": "$(x) 'y'"}
    for result in (started_by_claude, started_by_server):
        assert result["env"].pop(CHILD_ID_VARIABLE)
        assert result["env"] == expected


async def test_claude_code_allow_and_deny_lists_match_configured_command(
    server, scratch, model, probe
):
    scratch.env["DATABASE_PASSWORD"] = "secret"
    argv = [probe["command"], *probe["args"]]
    lists = {
        "allowedMcpServers": [{"serverCommand": argv}, {"serverCommand": [*argv, "denied"]}],
        "deniedMcpServers": [{"serverCommand": [*argv, "denied"]}],
    }
    scratch.write(scratch.claude_home / "settings.json", lists)
    denied = probe | {"args": [*probe["args"], "denied"]}
    write_config(scratch.codex_home, {"probe": probe | {"required": True}, "denied": denied})
    model.script("report now", Use("mcp__probe__report", {}), "Done.")
    client = await server.start(CODEX_MCP_SERVERS=1)

    result = parse_report(await client.run(await client.start_thread(**FULL_ACCESS), "report now"))

    assert (result["env"]["DATABASE_PASSWORD"], result["env"]["HOME"]) == ("", str(scratch.home))
    assert list(await get_server_commands(server)) == ["probe"]


async def test_thread_config_restricts_configured_servers(server, scratch):
    write_config(scratch.codex_home, {name: {"command": "codex"} for name in "ab"})
    client = await server.start(MOCK=1, CODEX_MCP_SERVERS=1, APP_MCP_SERVERS=1)
    await save_server_setting(client, "c", {"command": "app"})
    servers = {"a": {"enabled": False}, "b": {"disabled_tools": ["drop"]}, "c": {"enabled": False}}

    thread = await client.start_thread(config={"mcp_servers": servers})

    spec = await server.app.sessions.build_spec(await server.app.threads.get(thread))
    assert list(spec.mcp_servers) == ["b"]
    assert spec.mcp_servers["b"]["disabledTools"] == ["drop"]
