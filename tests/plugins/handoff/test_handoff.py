import asyncio

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Hold
from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio

CODEX, CLAUDE = "gpt-5.5", "sonnet"
WORDS = ("apple", "banana", "cherry", "damson")


@pytest.fixture
async def client(server, scratch, codex_model):
    scratch.env["CODEX_REAL"] = str(get_codex_executable())
    return await server.start(HANDOFF=1)


def count_prompt_words(model):
    """Return the count of each of `WORDS` in the last request to `model`."""
    return [model.requests[-1].text.count(word) for word in WORDS]


def list_handoff_notices(client):
    return [w["message"].split(",")[0] for w in client.params("warning") if "recap" in w["message"]]


async def test_thread_switches_to_codex_and_back(server, client, model, codex_model):
    model.script("apple", "Noted, the code is 4711.")
    thread = await client.start_thread()
    await client.run(thread, "apple")
    await client.request("thread/settings/update", threadId=thread, model=CODEX)
    await client.run(thread, "banana")
    await client.run(thread, "cherry")
    assert count_prompt_words(codex_model) == [1, 1, 1, 0]
    assert "4711" in codex_model.requests[-1].text
    assert list_handoff_notices(client) == ["This thread now runs on Codex"]

    client = await server.start(HANDOFF=1)
    await client.request("thread/resume", threadId=thread)
    await client.run(thread, "damson", model=CLAUDE)
    assert count_prompt_words(model) == [1, 1, 1, 1]
    assert [turn["status"] for turn in await client.history(thread)] == ["completed"] * 4
    assert list_handoff_notices(client) == ["This thread now runs on Claude"]


async def test_fork_and_revert_work_across_handoff(client, model, codex_model):
    thread = await client.start_thread()
    first = (await client.run(thread, "apple")).turn["id"]
    second = (await client.run(thread, "banana", model=CODEX)).turn["id"]

    async def fork_thread(**params):
        return (await client.request("thread/fork", threadId=thread, **params))["thread"]["id"]

    await client.run(await fork_thread(lastTurnId=first), "cherry")
    assert count_prompt_words(codex_model) == [1, 0, 1, 0]
    await client.run(await fork_thread(lastTurnId=first, model=CLAUDE), "cherry")
    assert count_prompt_words(model) == [1, 0, 1, 0]
    await client.run(await fork_thread(model=CLAUDE), "cherry")
    assert count_prompt_words(model) == [1, 1, 1, 0]

    await client.request("thread/revert", threadId=thread, beforeTurnId=second)
    await client.run(thread, "damson")
    assert count_prompt_words(codex_model) == [1, 0, 0, 1]


async def test_resuming_on_other_backend_keeps_conversation(server, client, model):
    thread = await client.start_thread()
    await client.run(thread, "apple")
    await client.request("thread/settings/update", threadId=thread, model=CODEX)
    client = await server.start(HANDOFF=1)
    await client.request("thread/resume", threadId=thread)
    await server.app.sessions._slots[thread].prewarm_task

    await client.run(thread, "banana", model=CLAUDE)

    assert (count_prompt_words(model), list_handoff_notices(client)) == ([1, 1, 0, 0], [])


async def test_handoff_is_deferred_until_next_message(client, model, codex_model):
    thread = await client.start_thread()
    await client.run(thread, "apple")
    assert (await client.request("thread/resume", threadId=thread, model=CODEX))["model"] == CLAUDE
    for name in (CODEX, CLAUDE):
        await client.request("thread/settings/update", threadId=thread, model=name)
    await client.run(thread, "banana")

    assert count_prompt_words(model) == [1, 1, 0, 0]
    assert (codex_model.requests, list_handoff_notices(client)) == ([], [])


async def test_handoff_is_rejected_during_turn(client, model):
    model.script("wait", hold := Hold())
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "wait")
    await asyncio.to_thread(hold.reached.wait, 60)
    with pytest.raises(RpcError, match="during a turn"):
        await client.request("thread/settings/update", threadId=thread, model=CODEX)
    hold.release()
    assert (await client.finish(thread, turn)).status == "completed"
