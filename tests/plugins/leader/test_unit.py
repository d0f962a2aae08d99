"""Which threads may lead, where they may start threads, and how histories are paged."""

import pytest

from claude_codex.core.api import ToolCall
from claude_codex.plugins import leader
from claude_codex.plugins.leader.reading import MAX_ITEM_CHARS, read_page

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"LEADER_TOOLS": 1}


@pytest.mark.parametrize("is_ephemeral", [False, True])
async def test_only_stored_thread_gets_tools(build_spec, is_ephemeral):
    spec = await build_spec(ephemeral=is_ephemeral)

    assert any(tool.name == "thread_start" for tool in spec.tools) is not is_ephemeral


@pytest.mark.parametrize(
    ("sandbox", "is_outside", "requires_approval"),
    [
        ("workspace-write", False, False),
        ("workspace-write", True, True),
        ("read-only", False, False),
        ("danger-full-access", True, False),
    ],
)
async def test_start_outside_writable_directories_requires_approval(
    app, add_thread, create_turn, sandbox, is_outside, requires_approval
):
    turn = create_turn(await add_thread(sandbox=sandbox))
    arguments = {"cwd": "/usr" if is_outside else turn.thread.cwd}
    call = ToolCall("call", "mcp__codex_leader__thread_start", arguments, "internal")

    verdict = await leader.tool_decision(app, turn, call)

    assert (verdict and verdict.outcome) == ("ask" if requires_approval else None)


def test_pages_return_each_item_once_and_stop_at_open_item():
    items = [{"id": str(i), "type": "agentMessage", "text": str(i) * 5000} for i in range(6)]
    turns = [{"id": "turn", "status": "inProgress", "items": items}]

    first_page = read_page(turns, None, {"5"})
    second_page = read_page(turns, first_page["cursor"], {"5"})

    texts = [i["text"] for page in (first_page, second_page) for i in page["turns"][0]["items"]]
    assert texts == [str(i) * MAX_ITEM_CHARS for i in range(5)]
    assert (first_page["hasMore"], second_page["hasMore"]) == (True, False)
