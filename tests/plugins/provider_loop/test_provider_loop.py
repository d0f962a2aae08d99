import json

import pytest

from claude_codex.core.api import RpcError, SetupError

pytestmark = pytest.mark.anyio

STORED_CONFIG = 'provider_loop_provider = "codex"\n'


async def read_provider_config(client):
    response = await client.request("config/read", includeLayers=True)
    assert "provider_loop_provider" not in json.dumps(response).replace(
        "provider_loop_provider:", ""
    )
    return response["config"]["provider_loop_config"]


async def write_setting(client, key, value):
    key = f"provider_loop_{key}"
    await client.request("config/value/write", keyPath=key, value=value, mergeStrategy="replace")


@pytest.mark.parametrize(
    ("settings", "stored", "expected"),
    [
        ({}, "", ["claude-code", "native-claude-code-sdk", "agent-sdk-sidecar", "default"]),
        ({}, STORED_CONFIG, ["codex", "codex-jsonl-proxy", "codex-proxy", "config"]),
        (
            {"AGENT_LOOP": "Native-Claude-Code-SDK"},
            STORED_CONFIG,
            ["claude-code", "native-claude-code-sdk", "agent-sdk-sidecar", "environment"],
        ),
        ({"PROVIDER": "codex"}, "", ["codex", "codex-jsonl-proxy", "codex-proxy", "environment"]),
        (
            {"PROVIDER": "codex", "RUNTIME_TYPE": "claude-p"},
            "",
            [None, None, "claude-p", "legacy-runtime"],
        ),
        ({"MOCK": 1, "RUNTIME_TYPE": "codex-proxy"}, STORED_CONFIG, [None, None, "mock", "mock"]),
    ],
)
async def test_highest_precedence_source_selects_provider(
    server, scratch, settings, stored, expected
):
    (scratch.codex_home / "config.toml").write_text(stored)
    config = await read_provider_config(await server.start(**settings))

    assert list(config["selection"].values()) == expected
    assert [provider["id"] for provider in config["providers"]] == ["claude-code", "codex"]


async def test_client_selection_applies_immediately_and_persists(server):
    client = await server.start()
    await write_setting(client, "provider", "codex")
    assert (await client.request("model/list"))["data"][0]["id"].startswith("gpt-")
    assert (await read_provider_config(await server.start()))["selection"]["providerId"] == "codex"


async def test_invalid_selection_is_reported_without_its_value(server, scratch):
    with pytest.raises(SetupError, match=r"^CLAUDE_CODEX_PROVIDER: use claude-code or codex$"):
        await server.start(PROVIDER="sk-secret")
    with pytest.raises(SetupError, match="the loop of codex is codex-jsonl-proxy"):
        await server.start(PROVIDER="codex", AGENT_LOOP="native-claude-code-sdk")

    (scratch.codex_home / "config.toml").write_text('provider_loop_provider = "sk-secret"\n')
    client = await server.start()
    config = await read_provider_config(client)
    assert [issue["code"] for issue in config["issues"]] == ["unknown-provider"]
    assert config["selection"]["source"] == "default"
    with pytest.raises(RpcError, match="provider_loop_agent_loop: use native"):
        await write_setting(client, "agent_loop", "sk-secret")
    assert "sk-secret" not in json.dumps(client.messages)
