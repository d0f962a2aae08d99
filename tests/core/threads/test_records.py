"""The methods that plugins use instead of SQL on the core's tables."""

import pytest

from claude_codex.core.api import Thread

pytestmark = pytest.mark.anyio


async def test_records_are_ordered_and_filtered(server, client):
    thread_id = await client.start_thread()
    turn_ids = [(await client.run(thread_id, text)).turn["id"] for text in ("one", "two")]
    await client.run(await client.start_thread(), "another thread")
    history, thread = server.app.history, server.app.threads.loaded[thread_id]

    turns = await history.list_turn_records(thread)
    assert [(turn.id, turn.status) for turn in turns] == [(id, "completed") for id in turn_ids]
    assert await history.list_turn_records(thread, turn_id=turn_ids[1]) == turns[1:]
    assert await history.list_turn_records(thread, running_only=True) == []

    items = await history.list_item_records(thread)
    assert [(record.turn_id, record.item["type"]) for record in items] == [
        (id, item_type) for id in turn_ids for item_type in ("userMessage", "agentMessage")
    ]
    assert await history.list_item_records(thread, turn_id=turn_ids[0]) == items[:2]
    assert await history.list_item_records(thread, types=["userMessage"]) == items[::2]
    assert await history.list_item_records(thread, started_since=items[-1].started_at + 1) == []
    (record,) = await history.list_item_records(
        thread, item_id=items[1].item["id"], omit_fields=["text"], started_since=items[1].started_at
    )
    assert record.item.keys() == items[1].item.keys() - {"text"}


async def test_delete_removes_thread_with_its_subagents(server, client):
    threads = server.app.threads
    parent = threads.loaded[await client.start_thread()]
    await client.run(parent.id, "one")
    child = Thread(cwd=parent.cwd, parent_id=parent.id, backend=parent.backend)
    grandchild = Thread(cwd=parent.cwd, parent_id=child.id, backend=parent.backend)
    await threads.add_thread(child)
    await threads.add_thread(grandchild)

    assert await threads.list_children(parent) == [child]
    assert not await threads.delete_if_empty(parent.id)
    assert await threads.delete(parent) == [parent, child, grandchild]
    assert [await threads.find(t.id) for t in (parent, child, grandchild)] == [None] * 3
    assert await server.app.history.list_item_records(parent) == []
