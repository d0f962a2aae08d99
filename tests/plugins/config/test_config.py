import asyncio
import tomllib

import pytest

from claude_codex.core.api import App, RpcError, SetupError, hookimpl
from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio


@pytest.fixture
def user_file(scratch):
    return scratch.codex_home / "config.toml"


async def write_config(client, edits, strategy="replace", **params):
    edits = [{"keyPath": k, "value": v, "mergeStrategy": strategy} for k, v in edits.items()]
    return await client.request("config/batchWrite", edits=edits, **params)


async def read_config(client, **params):
    return (await client.request("config/read", **params))["config"]


async def test_saved_values_survive_restart_and_user_file_is_unchanged(
    server, client, user_file, scratch
):
    original = b'\xef\xbb\xbf# mine\r\npersonality = "friendly"  # why\r\n[tui]\r\ntheme = "x"\r\n'
    user_file.write_bytes(original)
    await write_config(
        client, {"personality": "pragmatic", "tui.theme": None, 'desktop."a.b"': [1]}
    )

    config = await read_config(await server.start(MOCK=1))

    assert (config["personality"], config["tui"]) == ("pragmatic", {})
    assert config["desktop"] == {"a.b": [1]}
    assert user_file.read_bytes() == original
    assert (scratch.state / "config.toml").stat().st_mode & 0o777 == 0o600


async def test_deleted_value_reappears_when_user_file_changes(client, user_file):
    user_file.write_text('personality = "friendly"')
    await write_config(client, {"personality": None})
    assert "personality" not in await read_config(client)
    user_file.write_text('personality = "pragmatic"')
    assert (await read_config(client))["personality"] == "pragmatic"


@pytest.mark.parametrize(("strategy", "expected"), [("replace", "b"), ("upsert", "ab")])
async def test_user_table_is_replaced_or_merged(client, user_file, strategy, expected):
    user_file.write_text("[desktop]\na = 1")
    await write_config(client, {"desktop": {"b": 1}}, strategy)
    assert (await read_config(client))["desktop"] == dict.fromkeys(expected, 1)


async def test_concurrent_writes_with_same_version_conflict(server, client):
    version = (await write_config(client, {"desktop.a": 0}))["version"]
    writers = enumerate([client, await server.connect()], 1)
    results = await asyncio.gather(
        *(write_config(c, {"desktop.a": n}, expectedVersion=version) for n, c in writers),
        return_exceptions=True,
    )
    (conflict,) = [result for result in results if isinstance(result, RpcError)]
    assert conflict.data == {"config_write_error_code": "configVersionConflict"}


@pytest.mark.app_rule("settings-write-errors")
@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("model_verbosity", "low", "model_verbosity is not supported for Claude threads: Claude"),
        ("service_tier", "fast", "no service tiers"),
        ("profiles.a.model", "x", "a profile is a file"),
        ("web_search", "cached", "live web"),
        ("model", "gpt-5.5", "pick a listed model"),
        ("claude_codex.plugins", None, "own records"),
        ("sandbox_mode", "all", "`sandbox_mode` should be 'read-only'"),
        ("sandbox_workspace_write.network_access", "no", "network_access` should be a valid bool"),
        ("sandbox_workspace_write", {"writable_roots": ["/a", "b"]}, "should be absolute paths"),
        ("model_reasoning_effort", "", "`model_reasoning_effort` String should have at least"),
        ("project_doc_max_bytes", -1, "greater than or equal to 0"),
        ("shell_environment_policy.inherit", "Core", "inherit` should be 'all', 'core' or"),
        ("desktop.b", [None], "null"),
    ],
)
async def test_one_invalid_edit_rejects_whole_batch(client, key, value, reason):
    with pytest.raises(RpcError, match=reason):
        await write_config(client, {"desktop.a": 1, key: value})
    assert "desktop" not in await read_config(client)


async def test_no_op_values_can_be_saved(client):
    result = await write_config(client, {"service_tier": "default", "model_verbosity": None})
    assert result["status"] == "ok"


@pytest.mark.app_rule("permission-presets")
async def test_new_threads_use_reported_permissions(client):
    config, response = await read_config(client), await client.request("thread/start")
    assert config["approval_policy"] == response["approvalPolicy"] == "on-request"
    assert (config["sandbox_mode"], config["sandbox_workspace_write"]) == ("workspace-write", None)
    assert response["sandbox"]["type"] == "workspaceWrite"

    await write_config(client, {"sandbox_workspace_write.network_access": False})
    table = (await read_config(client))["sandbox_workspace_write"]
    assert list(table.values()) == [[], False, False, False]  # Still the App's default preset.

    await write_config(client, {"default_permissions": ":read-only"})
    assert (await read_config(client))["sandbox_mode"] == "read-only"
    assert (await client.request("thread/start"))["sandbox"]["type"] == "readOnly"


@pytest.mark.app_rule("desktop-mcp-servers", "mcp-settings")
async def test_desktop_servers_are_not_stored(client, scratch, user_file):
    secret = {"command": "node", "env": {"TOKEN": "secret"}}
    await write_config(
        client, {"mcp_servers.node_repl": secret, "mcp_servers.cua_repl.enabled": True}
    )
    assert not (scratch.state / "config.toml").exists()
    origin = (await client.request("config/read"))["origins"]["mcp_servers"]
    assert origin["name"] == {"type": "user", "file": str(user_file)}


@pytest.mark.app_rule("config-warnings")
async def test_parse_error_reports_file_and_line(server, user_file):
    user_file.write_text('model = "a"\n\n[broken')
    client = await server.start(MOCK=1)
    warning = (await client.next("configWarning"))["params"]
    assert f"{user_file}:3" in warning["summary"]
    with pytest.raises(RpcError, match=f"{user_file}:3"):
        await client.start_thread()


async def test_malformed_adapter_file_is_not_overwritten(client, scratch):
    (scratch.state / "config.toml").write_text("[desktop")
    with pytest.raises(RpcError, match=r"config\.toml:1"):
        await write_config(client, {"desktop.a": 1})
    assert (scratch.state / "config.toml").read_text() == "[desktop"


@pytest.mark.parametrize("line", ["model_reasoning_effort = 3", 'personality = "rude"'])
async def test_wrongly_typed_value_warns_once_and_turns_still_run(client, user_file, line):
    user_file.write_text(line)
    assert (await client.run(await client.start_thread(), "hi")).status == "completed"
    await read_config(client)
    (warning,) = client.params("configWarning")
    assert f"`{line.split()[0].split('.')[0]}" in warning["summary"]


async def test_writable_roots_resolve_against_file_or_home(client, user_file, scratch):
    user_file.write_text('sandbox_workspace_write.writable_roots = ["~/a", "../b/", "/c"]')
    roots = (await client.request("thread/start"))["sandbox"]["writableRoots"]
    assert roots == [str(scratch.home / "a"), str(scratch.home / "b"), "/c"]


async def test_wrongly_typed_overrides_are_refused(client, scratch):
    with pytest.raises(RpcError, match="should be absolute paths"):
        await client.start_thread(config={"sandbox_workspace_write.writable_roots": ["a"]})
    with pytest.raises(RpcError, match="`sandbox_workspace_write` should be a valid dictionary"):
        await client.start_thread(config={"sandbox_workspace_write": 5})
    with pytest.raises(SetupError, match="-c: `model` should be a valid string"):
        App(scratch.env, ["model=5"])


async def test_thread_overrides_accept_nulls_and_permission_profile(client):
    config = {"mcp_servers.a": None, "sandbox_workspace_write": {"writable_roots": None}}
    response = await client.request("thread/start", config=config)
    assert response["sandbox"]["writableRoots"] == []
    response = await client.request("thread/start", config={"default_permissions": ":read-only"})
    assert response["sandbox"]["type"] == "readOnly"


async def test_invalid_cwd_adds_no_project_layer(client):
    assert await read_config(client, cwd="/no\0where") == await read_config(client)


async def test_codex_specific_settings_and_secrets_are_hidden(claude, user_file):
    user_file.write_text(
        'model = "gpt-5.5"\nmodel_reasoning_effort = "ultra"\nmodel_provider = "corp"\n'
        'my_token = "s3cret"\ntools.web_search = true\n'
        '[model_providers.corp]\nexperimental_bearer_token = "s3cret"'
    )
    result = await claude.request("config/read")
    assert "s3cret" not in str(result)
    assert "gpt" not in result["config"]["model"]
    assert result["config"]["model_reasoning_effort"] is None
    assert (await claude.run(await claude.start_thread(), "hi")).status == "completed"


async def test_project_file_applies_only_if_trusted(client, scratch):
    (scratch.project / ".codex").mkdir()
    (scratch.project / ".codex/config.toml").write_text(
        'approval_policy = "never"\nnotify = ["x"]\n'
        f'[projects."{scratch.project}"]\ntrust_level = "trusted"'
    )
    before = await client.request("config/read", cwd=".", includeLayers=True)
    assert "trust" in before["layers"][0]["disabledReason"]
    assert (await client.request("thread/start"))["approvalPolicy"] == "on-request"

    await write_config(client, {f'projects."{scratch.project}".trust_level': "trusted"})
    after = await client.request("config/read", cwd=".")
    assert after["origins"]["approval_policy"]["name"]["type"] == "project"
    assert "notify" not in after["config"]
    assert (await client.request("thread/start"))["approvalPolicy"] == "never"


async def test_plugins_validate_saved_config(server, scratch):
    class ConfigValidator:
        @hookimpl
        def config_saving(self, after):
            if after["desktop"].pop("dropped", None) == "refuse":
                raise RpcError("not that")

    client = await server.start(ConfigValidator(), MOCK=1)
    await write_config(client, {"desktop.dropped": 1, "desktop.kept": 2})
    with pytest.raises(RpcError, match="not that"):
        await write_config(client, {"desktop.dropped": "refuse", "desktop.kept": 3})
    assert tomllib.loads((scratch.state / "config.toml").read_text()) == {"desktop": {"kept": 2}}


async def test_config_overrides_client_feature_enablement(server):
    class FeaturePlugin:
        @hookimpl
        def experimental_features(self):
            return [{"name": "zip", "stage": "beta", "enabled": False, "defaultEnabled": False}]

    async def get_enablement():
        features = (await client.request("experimentalFeature/list"))["data"]
        return {feature["name"]: feature["enabled"] for feature in features}

    client = await server.start(FeaturePlugin(), MOCK=1)
    assert await get_enablement() == {"zip": False}
    requested = {"zip": True, "unknown": True}
    accepted = await client.request("experimentalFeature/enablement/set", enablement=requested)
    assert accepted["enablement"] == await get_enablement() == {"zip": True}
    await write_config(client, {"features.zip": False})
    assert await get_enablement() == {"zip": False}


@pytest.mark.app_rule("collaboration-modes")
async def test_collaboration_modes_have_null_model_and_effort(client):
    plan, default = (await client.request("collaborationMode/list"))["data"]
    assert plan == {"name": "Plan", "mode": "plan", "model": None, "reasoning_effort": None}
    assert default["mode"] == "default"


async def test_web_search_tool_matches_reported_capability(server, model, user_file):
    user_file.write_text('web_search = "live"')
    client = await server.start(WEBSEARCH=0)
    for search_enabled in (False, True):
        await client.run(await client.start_thread(), "hi")
        assert ("WebSearch" in str(model.requests[-1].body)) is search_enabled
        assert (await client.request("modelProvider/capabilities/read"))[
            "webSearch"
        ] is search_enabled
        await write_config(client, {"web_search": "live"})


async def test_disabling_web_search_applies_to_loaded_thread(claude, model):
    thread = await claude.start_thread(approvalPolicy="never", sandbox="danger-full-access")
    await claude.run(thread, "hi")
    await write_config(claude, {"web_search": "disabled"})
    model.script("search", Use("WebSearch", {"query": "news"}), "done")
    await claude.run(thread, "search")
    assert "No such tool" in str(model.requests[-1].messages[-2:])
