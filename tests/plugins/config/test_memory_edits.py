import pytest

from claude_codex.core.api import Edit, RpcError
from claude_codex.plugins.config.memory_edits import validate_memory_edits

pytestmark = pytest.mark.anyio


async def test_memory_setting_is_refused_without_plugin(client):
    for key, value in [("features.memories", True), ("memories", {"use_memories": False})]:
        with pytest.raises(RpcError, match="needs CLAUDE_CODEX_MEMORIES=1"):
            await client.request(
                "config/value/write", keyPath=key, value=value, mergeStrategy="replace"
            )
    assert not (await client.request("config/read"))["config"].get("memories")


@pytest.mark.parametrize("app_settings", [{"MEMORIES": 1}])
async def test_memory_setting_is_accepted_with_plugin(app):
    assert await validate_memory_edits(app, [Edit(("features", "memories"), True)]) is None
