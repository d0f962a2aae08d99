import re

import pytest

from claude_codex.core.api import RpcError, Thread, Turn
from claude_codex.core.testing import Use
from claude_codex.plugins.memories import citations

pytestmark = [pytest.mark.anyio, pytest.mark.app_rule("memories-settings")]

ENABLE_EDIT = {"keyPath": "features.memories", "value": True, "mergeStrategy": "upsert"}


@pytest.fixture
def memory_file(scratch):
    slug = re.sub(r"\W|_", "-", str(scratch.project))
    directory = scratch.claude_home / "projects" / slug / "memory"
    directory.mkdir(parents=True)
    (directory / "MEMORY.md").write_text("- [Birds](birds.md) the pelican index\n")
    (directory / "birds.md").write_text("---\ndescription: Favourite birds\n---\nHerons.\n")
    return directory / "birds.md"


async def get_features(client):
    listed = (await client.request("experimentalFeature/list"))["data"]
    return {feature["name"]: feature["enabled"] for feature in listed}


async def test_feature_is_listed_only_with_plugin_and_persists_across_restart(server, client):
    assert "memories" not in await get_features(client)
    client = await server.start(MOCK=1, MEMORIES=1)
    assert (await get_features(client))["memories"] is False

    await client.request("config/batchWrite", edits=[ENABLE_EDIT])

    client = await server.start(MOCK=1, MEMORIES=1)
    assert (await get_features(client))["memories"] is True
    with pytest.raises(RpcError):
        await client.request("memory/reset")


async def test_settings_control_whether_memories_are_loaded(server, model, memory_file):
    claude = await server.start(MEMORIES=1)

    async def has_memories(thread):
        await claude.run(thread, "hello")
        return "pelican index" in model.requests[-1].text + model.requests[-1].system

    assert not await has_memories(await claude.start_thread())
    await claude.request("experimentalFeature/enablement/set", enablement={"memories": True})
    assert await has_memories(await claude.start_thread())
    assert not await has_memories(await claude.start_thread(ephemeral=True))
    assert not await has_memories(await claude.start_thread(config={"features.memories": False}))
    assert not await has_memories(
        await claude.start_thread(config={"memories.use_memories": False})
    )
    thread = await claude.start_thread()
    await claude.request("thread/memoryMode/set", threadId=thread, mode="disabled")
    assert not await has_memories(thread)


async def test_memory_file_read_by_claude_is_cited(server, model, memory_file, scratch):
    other = scratch.project / "other.md"
    other.write_text("x")
    reads = [Use("Read", {"file_path": str(path)}) for path in (memory_file, other)]
    model.script("which birds", reads, "Herons.")
    claude = await server.start(MEMORIES=1, overrides=["features.memories=true"])
    thread = await claude.start_thread()

    cited, plain = await claude.run(thread, "which birds"), await claude.run(thread, "thanks")

    entry = {"path": str(memory_file), "lineStart": 1, "lineEnd": 4, "note": "Favourite birds"}
    assert cited.items("agentMessage")[0]["memoryCitation"]["entries"] == [entry]
    assert plain.items("agentMessage")[0]["memoryCitation"] is None


async def test_recall_frame_is_cited(server, client, memory_file):
    """The frame is synthetic: Claude Code emits it only under a server-side flag."""
    thread = Thread(cwd="/")
    thread.turn = Turn(server.app, thread, "user", thread.options)
    memories = [{"path": str(memory_file), "scope": "personal"}, {"path": "<synthesis:x>"}]

    citations.track_frame(
        thread, {"type": "system", "subtype": "memory_recall", "memories": memories}
    )

    citation = await thread.turn.stash[citations.RecalledMemories].build_citation()
    assert [entry["path"] for entry in citation["entries"]] == [str(memory_file)]
