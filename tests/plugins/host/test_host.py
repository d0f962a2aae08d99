import glob
import json
import os

import pytest

from claude_codex.core.api import Methods, RpcError, find_codex_plugins, hookimpl
from claude_codex.core.testing import Use
from claude_codex.core.testing.schema import find_schema_violation
from claude_codex.plugins.host.static_responses import STATIC_RESULTS

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("method", STATIC_RESULTS)
async def test_static_result_matches_schema(method):
    assert find_schema_violation({"result": STATIC_RESULTS[method]}, method) is None


@pytest.mark.app_rule("bedrock-account", "bedrock-auth-status", "bedrock-govcloud")
async def test_account_requires_no_sign_in_or_warning(client):
    account = await client.request("account/read")
    status = await client.request("getAuthStatus", includeToken=True)
    assert account["account"]["type"] == status["authMethod"] == "amazonBedrock"
    assert (account["requiresOpenaiAuth"], status["authToken"]) == (False, None)
    govcloud = await client.request("account/bedrock/checkGovCloudRequirements")
    assert govcloud["isGovCloud"] is False


async def test_login_request_is_rejected(client):
    with pytest.raises(RpcError, match="Claude Code has its own sign-in") as refusal:
        await client.request("account/login/start", type="apiKey", apiKey="key")
    assert refusal.value.code == -32600


async def test_plugin_overrides_static_result(server):
    methods = Methods()

    @methods.add("app/list")
    async def list_apps(request, params):
        return {"data": [{"id": "a", "name": "A"}]}

    class AppsPlugin:
        @hookimpl
        def request_methods(self):
            return methods

    client = await server.start(AppsPlugin(), MOCK=1)
    assert (await client.request("app/list"))["data"][0]["id"] == "a"


@pytest.fixture
def marketplace(scratch):
    root = scratch.root / "bundle"
    (root / "plugins/visualize").mkdir(parents=True)
    (root / ".agents/plugins").mkdir(parents=True)
    sources = {"visualize": "./plugins/visualize", "outside": "./../home", "gone": "./gone"}
    plugins = [{"name": n, "source": {"source": "local", "path": p}} for n, p in sources.items()]
    file = root / ".agents/plugins/marketplace.json"
    file.write_text(json.dumps({"name": "bundled", "plugins": plugins}))
    return file


@pytest.mark.app_rule("inline-visualizations")
async def test_installed_plugin_persists_until_uninstalled(server, client, scratch, marketplace):
    await client.request("plugin/install", marketplacePath=str(marketplace), pluginName="visualize")
    client = await server.start(MOCK=1)
    directory = scratch.root / "bundle/plugins/visualize"
    assert await find_codex_plugins(server.app) == {"visualize@bundled": directory}
    assert "claude_codex" not in (await client.request("config/read"))["config"]

    await client.request("plugin/uninstall", pluginId="visualize@bundled")
    assert await find_codex_plugins(server.app) == {}


@pytest.mark.parametrize("name", ["unlisted", "outside", "gone"])
async def test_plugin_outside_marketplace_is_rejected(client, marketplace, name):
    with pytest.raises(RpcError, match=f"no local plugin `{name}`"):
        await client.request("plugin/install", marketplacePath=str(marketplace), pluginName=name)


async def test_enabled_codex_plugins_resolve_to_newest_version(server, client, scratch):
    cache = scratch.codex_home / "plugins/cache/m"
    for version in ("on/1.9.0", "on/1.10.0", "off/1.0.0"):
        (cache / version).mkdir(parents=True)
    config = '[plugins]\n"on@m".enabled = true\n"off@m".enabled = false'
    (scratch.codex_home / "config.toml").write_text(config)
    assert await find_codex_plugins(server.app) == {"on@m": cache / "on/1.10.0"}


async def test_diagnostics_count_active_turns(client):
    await client.start_turn(await client.start_thread(), "mock: wait")
    report = await client.request("server/diagnostics")
    assert report["process"]["id"] == os.getpid()
    assert {"name": "core.turns.active", "value": 1} in report["gauges"]


async def test_installation_id_is_stable_across_restart(server, client):
    status = await client.request("remoteControl/status/read")
    assert await (await server.start(MOCK=1)).request("remoteControl/disable") == status


async def test_summary_metadata_and_plan_requests_are_supported(client):
    thread = await client.start_thread()
    turn = (await client.run(thread, "hello")).turn["id"]
    summary = (await client.request("getConversationSummary", conversationId=thread))["summary"]
    assert (summary["preview"], summary["timestamp"][-1]) == ("hello", "Z")
    records = await client.request("thread/metadata/list", threadId=thread)
    assert records == {"data": [], "nextCursor": None, "unavailableTurnIds": [turn]}
    plan = await client.request("thread/prepareApprovedPlan", threadId=thread, markdown="1. Go")
    assert plan["prompt"].endswith("\n\n1. Go")


async def test_thread_attachment_is_unsupported(client):
    thread = await client.start_thread()
    await client.run(thread, "hello")
    with pytest.raises(RpcError, match="attachToSource is not available"):
        await client.request("thread/fork", threadId=thread, attachToSource=True)
    assert (await client.request("thread/list", attachedToThreadId=thread))["data"] == []


async def test_thread_has_no_file_or_command_access_until_environment_is_set(
    server, claude, model, scratch
):
    secret, output_file = scratch.write("secret", "swordfish"), scratch.home / "made"
    read, touch = Use("Read", {"file_path": str(secret)}), Use("Bash", {"command": "touch made"})
    model.script(
        "go on", read, touch, Use("Write", {"file_path": str(output_file), "content": ""}), "Ok."
    )
    full_access = {"sandbox": "danger-full-access", "approvalPolicy": "never"}
    thread = await claude.start_thread(environments=[], **full_access)

    await claude.run(thread, "go on")

    assert model.requests[-1].text.count("no access to files or commands") == 3
    # `Path.rglob` fails if a directory is removed during the scan, as Claude Code's locks are.
    assert not glob.glob("**/made", root_dir=scratch.root, recursive=True, include_hidden=True)
    model.script("now here", Use("Bash", {"command": "touch made"}), "Ok.")
    local = {"environmentId": "local", "cwd": str(scratch.home)}
    await claude.run(thread, "now here", environments=[local])
    assert output_file.exists()


async def test_invalid_or_unsupported_environment_is_rejected(client):
    with pytest.raises(RpcError, match="must be an absolute path"):
        await client.start_thread(environments=[{"environmentId": "local", "cwd": "here"}])
    turn = await client.run(await client.start_thread(), "hello", environments=[])
    assert "cannot run a thread without an environment" in turn.error
