"""Config behaviour that matches Codex's for the same files and requests."""

import asyncio

import pytest

from claude_codex.core.api import RpcError

pytestmark = pytest.mark.anyio


def write_value(client, key, value, **params):
    edit = {"keyPath": key, "value": value, "mergeStrategy": "replace"}
    return client.request("config/value/write", **edit, **params)


async def test_read_sees_only_earlier_writes(server):
    client = await server.start(MOCK=1, MEMORIES=1)

    _, read, features, _ = await asyncio.gather(
        write_value(client, "features.memories", True),
        client.request("config/read"),
        client.request("experimentalFeature/list"),
        write_value(client, "features.memories", False),
    )

    assert read["config"]["features"] == {"memories": True}
    assert {f["name"]: f["enabled"] for f in features["data"]}["memories"] is True


async def test_user_file_path_may_contain_symlink(client, scratch):
    (scratch.root / "link").symlink_to(scratch.codex_home)

    for directory in (scratch.root / "link", scratch.codex_home / "../.codex"):
        saved = await write_value(client, "desktop.a", 1, filePath=f"{directory}/config.toml")
        assert saved["status"] == "ok"
    for other in (f"{scratch.root}/link/other.toml", "/\0"):
        with pytest.raises(RpcError, match="Only writes to the user config"):
            await write_value(client, "desktop.a", 1, filePath=other)


async def test_feature_must_be_boolean_or_table(client):
    assert (await write_value(client, "features.new", {"enabled": True}))["status"] == "ok"
    with pytest.raises(RpcError, match=r"`features\.memories` should be a valid boolean"):
        await write_value(client, "features.memories", "yes")


async def test_table_replaced_by_scalar_is_not_restored(client, scratch):
    scratch.write(scratch.codex_home / "config.toml", "[desktop.panel]\nold = 1\n")
    edit = {"keyPath": "desktop.panel", "value": False, "mergeStrategy": "upsert"}

    await client.request("config/value/write", **edit)
    await write_value(client, "desktop.panel.new", 2)

    assert (await client.request("config/read"))["config"]["desktop"] == {"panel": {"new": 2}}
