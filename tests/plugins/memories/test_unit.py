"""When auto-memory is enabled, and which files an answer cites."""

import pytest

from claude_codex.core.api import hookspecs
from claude_codex.plugins.memories.citations import track_frame

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"MEMORIES": 1}


@pytest.mark.parametrize(
    ("feature", "params", "is_disabled"),
    [
        ("true", {}, False),
        ("false", {}, True),
        ("true", {"ephemeral": True}, True),
        ("true", {"config": {"memories.use_memories": False}}, True),
        ("true", {"config": {"memories.generate_memories": False}}, True),
    ],
)
async def test_any_switch_disables_auto_memory(scratch, build_spec, feature, params, is_disabled):
    scratch.write(scratch.codex_home / "config.toml", f"features.memories = {feature}")

    spec = await build_spec(**params)

    assert ("CLAUDE_CODE_DISABLE_AUTO_MEMORY" in spec.env) is is_disabled


async def test_answer_cites_each_memory_file_once(app, scratch, add_thread, create_turn):
    memory_path = scratch.write("memory/birds.md", "---\ndescription: Birds\n---\nHerons\n")
    thread = await add_thread()
    thread.turn = create_turn(thread)
    track_frame(thread, {"subtype": "init", "memory_paths": {"auto": str(memory_path.parent)}})
    for path in (memory_path, scratch.write("other.md", "text"), memory_path):
        track_frame(thread, {"tool_use_result": {"file": {"filePath": str(path)}}})
    item = {"type": "agentMessage", "id": "answer", "text": "Herons.", "phase": "final_answer"}

    await app.hooks.fire(hookspecs.item_completing, turn=thread.turn, item=item)

    assert item["memoryCitation"]["entries"] == [
        {"path": str(memory_path), "lineStart": 1, "lineEnd": 4, "note": "Birds"}
    ]
