import asyncio
import os

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import ApiError, Hold, Use

pytestmark = pytest.mark.anyio

WORDS = ["aardvark", "bittern", "caribou"]


async def create_thread_with_turns(client, **params):
    thread = await client.start_thread(**params)
    return thread, [(await client.run(thread, word)).turn["id"] for word in WORDS]


async def fork_thread(client, thread, **params):
    return (await client.request("thread/fork", threadId=thread, **params))["thread"]


async def recall_words(client, model, thread):
    turn = await client.run(thread, "which words?")
    assert (turn.status, turn.params("error")) == ("completed", [])
    assert "<earlier_conversation>" not in model.requests[-1].text
    return [word for word in WORDS if word in model.requests[-1].text]


async def test_fork_copies_requested_turns(client):
    thread, turns = await create_thread_with_turns(client)
    await client.request("thread/name/set", threadId=thread, name="Animals")
    history = await client.history(thread)
    cuts = [{"beforeTurnId": turns[0]}, {"lastTurnId": turns[0]}, {"beforeTurnId": turns[2]}, {}]

    for turn_count, cut in enumerate(cuts):
        forked = await fork_thread(client, thread, **cut)

        assert forked["turns"] == await client.history(forked["id"]) == history[:turn_count]
        assert (forked["forkedFromId"], forked["name"]) == (thread, "Animals")
        started = await client.next(
            "thread/started", lambda p, f=forked: p["thread"]["id"] == f["id"]
        )
        assert started["params"]["thread"]["turns"] == []


@pytest.mark.app_rule("collaboration-modes")
async def test_fork_keeps_sandbox_and_exits_plan_mode(client):
    thread = await client.start_thread(sandbox="read-only")
    await client.run(thread, "a", collaborationMode={"mode": "plan", "settings": {"model": "mock"}})

    forked = await fork_thread(client, thread)

    opened = await client.request("thread/resume", threadId=forked["id"])
    assert opened["sandbox"]["type"] == "readOnly"
    assert opened["collaborationMode"]["mode"] == "default"


async def test_forked_running_turn_is_marked_interrupted(client):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: wait")
    await client.next("item/agentMessage/delta")

    (copy,) = (await fork_thread(client, thread))["turns"]

    assert (copy["status"], copy["items"][-1]["text"]) == ("interrupted", "Waiting.")
    assert (await client.history(thread))[0]["status"] == "inProgress"
    with pytest.raises(RpcError, match="in-progress turn"):
        await fork_thread(client, thread, lastTurnId=turn)


async def test_invalid_requests_change_nothing(client):
    thread, turns = await create_thread_with_turns(client)
    refusals = {
        "turn not found: a": ("fork", {"beforeTurnId": "a"}),
        "turn not found: b": ("revert", {"beforeTurnId": "b"}),
        "cannot be combined": ("fork", {"beforeTurnId": turns[1], "lastTurnId": turns[1]}),
        "requires `excludeTurns": ("fork", {"ephemeral": True}),
        "numTurns": ("rollback", {"numTurns": 0}),
    }

    for message, (method, params) in refusals.items():
        with pytest.raises(RpcError, match=message):
            await client.request(f"thread/{method}", threadId=thread, **params)

    assert len(await client.history(thread)) == 3
    assert len(client.params("thread/started")) == 1


async def test_full_disk_leaves_no_partial_fork_or_revert(server, client, mocker):
    thread, turns = await create_thread_with_turns(client)
    for name in ("copy_turns", "drop_turns"):
        mocker.patch.object(server.app.store, name, side_effect=OSError("disk full"), autospec=True)

    for method in ("thread/fork", "thread/revert"):
        with pytest.raises(RpcError, match="disk full"):
            await client.request(method, threadId=thread, beforeTurnId=turns[1])

    assert [t["id"] for t in (await client.request("thread/list"))["data"]] == [thread]
    assert (await client.run(thread, "mock: recall")).text.split() == WORDS


async def test_fork_tolerates_concurrently_deleted_file(server, client, scratch, monkeypatch):
    def link_after_deletion(original, copy, link=os.link):
        temporary_file.unlink(missing_ok=True)
        link(original, copy)

    thread, _ = await create_thread_with_turns(client)
    directory = server.app.threads.get_directory(server.app.threads.loaded[thread])
    temporary_file, _ = (scratch.write(directory / name) for name in ("draft", "kept"))
    monkeypatch.setattr(os, "link", link_after_deletion)

    forked = await fork_thread(client, thread)

    assert os.listdir(directory.with_name(forked["id"])) == ["kept"]


async def test_revert_interrupts_turn_and_keeps_subscribers(server, client):
    thread, turns = await create_thread_with_turns(client)
    other = await server.connect()
    await other.request("thread/resume", threadId=thread)
    running = await client.start_turn(thread, "mock: wait")

    response = await client.request("thread/revert", threadId=thread, beforeTurnId=turns[1])

    assert (await client.finish(thread, running)).status == "interrupted"
    await other.next("thread/reverted", threadId=thread)
    page = await client.request(
        "thread/turns/list", threadId=thread, cursor=response["turnsBackwardsCursor"]
    )
    assert [turn["id"] for turn in page["data"]] == turns[:1]
    next_turn = await client.start_turn(thread, "again")
    assert (await other.finish(thread, next_turn)).status == "completed"


async def test_turn_lineage_is_kept_and_copied(client):
    thread = await client.start_thread()
    explicit_root = await client.run(thread, "a", rootTurnId="root", parentTurnId="parent")
    blank_root = await client.run(thread, "b", rootTurnId=" ")

    roots = [turn["rootTurnId"] for turn in (await fork_thread(client, thread))["turns"]]

    assert (
        roots
        == ["root", blank_root.turn["id"]]
        == [t.turn["rootTurnId"] for t in (explicit_root, blank_root)]
    )


async def test_fork_context_survives_restart(server, claude, model):
    thread, turns = await create_thread_with_turns(claude)
    side = await fork_thread(claude, thread, ephemeral=True, excludeTurns=True)
    assert await recall_words(claude, model, side["id"]) == WORDS
    partial = (await fork_thread(claude, thread, beforeTurnId=turns[2]))["id"]
    usage = await claude.next("thread/tokenUsage/updated", threadId=partial)
    assert usage["params"]["tokenUsage"]["total"]["totalTokens"] == 2 * 135

    claude = await server.start()
    await claude.request("thread/resume", threadId=partial)
    assert await recall_words(claude, model, partial) == WORDS[:2]
    await claude.request("thread/resume", threadId=thread)
    assert await recall_words(claude, model, thread) == WORDS
    assert model.requests[-1].text.count("which words?") == 1


async def test_revert_and_rollback_truncate_claude_context(server, claude, model):
    thread, turns = await create_thread_with_turns(claude)
    await claude.request("thread/revert", threadId=thread, beforeTurnId=turns[2])

    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    assert await recall_words(claude, model, thread) == WORDS[:2]

    rolled = await claude.request("thread/rollback", threadId=thread, numTurns=2)
    assert [turn["id"] for turn in rolled["thread"]["turns"]] == turns[:1]
    assert await recall_words(claude, model, thread) == WORDS[:1]

    await claude.request("thread/rollback", threadId=thread, numTurns=9)
    assert await recall_words(claude, model, thread) == []


async def test_fork_can_end_on_steer(claude, model, wait_until_queued):
    hold = Hold()
    model.script("aardvark", [hold, Use("Bash", {"command": "echo hi"})])
    model.script("bittern", ApiError(400))
    thread = await claude.start_thread(sandbox="danger-full-access")
    turn = await claude.start_turn(thread, "aardvark")
    await claude.next("item/completed")
    await asyncio.to_thread(hold.reached.wait, 60)
    await claude.start_turn(thread, "bittern")
    await wait_until_queued("bittern")
    hold.release()
    await claude.finish(thread, turn)
    model.script("bittern", "Fine.")

    assert await recall_words(claude, model, (await fork_thread(claude, thread))["id"]) == WORDS[:2]
