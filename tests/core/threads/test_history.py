"""A long history is read in batches, and a page's cost is independent of thread length."""

import asyncio

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.threads import history

pytestmark = pytest.mark.anyio


@pytest.fixture
async def thread_with_turns(server, client, monkeypatch):
    monkeypatch.setattr(history, "TURNS_PER_READ", 2)
    thread = await client.start_thread()
    turns = [(await client.run(thread, str(number))).turn["id"] for number in range(5)]
    return server.app.threads.loaded[thread], turns


async def test_batched_read_returns_history_as_of_request(server, client, thread_with_turns):
    thread, turns = thread_with_turns
    pending_read = server.app.history.read_all_turns(thread)
    await client.run(thread.id, "later")

    read_turns = await pending_read

    assert [turn["id"] for turn in read_turns] == turns
    assert [turn["items"][0]["content"][0]["text"] for turn in read_turns] == list("01234")


async def test_revert_between_batches_leaves_no_gap(server, client, thread_with_turns):
    thread, turns = thread_with_turns
    pending_read = server.app.history.read_all_turns(thread)
    await client.request("thread/revert", threadId=thread.id, beforeTurnId=turns[1])

    assert [turn["id"] for turn in await pending_read] == turns[:1]


async def test_cursor_with_integer_overflow_is_invalid(client, thread_with_turns):
    with pytest.raises(RpcError, match="invalid cursor"):
        await client.request(
            "thread/turns/list", threadId=thread_with_turns[0].id, cursor=f"[1,{1 << 63}]"
        )


async def test_cwd_filter_accepts_trailing_slash(client, thread_with_turns):
    assert (
        len((await client.request("thread/list", cwd=f"{thread_with_turns[0].cwd}/"))["data"]) == 1
    )


async def test_page_cost_is_independent_of_thread_length(server, client, thread_with_turns):
    async def count_vm_steps():
        app, progress_calls = server.app, []
        thread.flush()
        await asyncio.gather(  # All are queued at once, so no other job comes between them.
            app.db.read(lambda db: db.set_progress_handler(lambda: progress_calls.append(1), 1)),
            app.history.read_turns_page(thread, {"limit": 2, "itemsView": "full"}),
            app.history.read_turns_page(thread, {"limit": 2}),
            app.history.read_items_page(thread, {"limit": 2}),
            app.db.read(lambda db: db.set_progress_handler(None, 1)),
        )
        return len(progress_calls)

    thread, _ = thread_with_turns
    await count_vm_steps()  # Compiling a statement counts too.
    baseline_steps = await count_vm_steps()
    for _ in range(10):
        await client.run(thread.id, "more")

    assert await count_vm_steps() == baseline_steps
