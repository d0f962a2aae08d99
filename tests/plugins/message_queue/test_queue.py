import json

import pytest

from claude_codex.core.api import RpcError

pytestmark = pytest.mark.anyio


def make_input(text):
    return [{"type": "text", "text": text, "text_elements": []}]


async def enqueue_message(client, thread, words):
    added = await client.request(
        "thread/queue/add",
        threadId=thread,
        input=make_input(words),
        clientUserMessageId=f"c-{words}",
    )
    return added["queuedSubmission"]["id"]


async def list_queued_texts(client, thread, **params):
    response = await client.request("thread/queue/list", threadId=thread, **params)
    return [entry["input"][0]["text"] for entry in response["data"]]


async def start_busy_thread(client):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: wait")
    await client.next("item/agentMessage/delta")
    return thread, turn


async def test_idle_thread_starts_queued_message_immediately(client):
    thread = await client.start_thread()

    await enqueue_message(client, thread, "now")

    (message,) = (await client.finish(thread)).items("userMessage")
    assert (message["clientId"], message["content"]) == ("c-now", make_input("now"))
    assert await list_queued_texts(client, thread) == []
    assert len(client.params("thread/queue/changed")) == 2


async def test_edited_entries_run_in_new_order_after_turn(client):
    thread, turn = await start_busy_thread(client)
    a, b, c = [await enqueue_message(client, thread, text) for text in "abc"]

    await client.request("thread/queue/reorder", threadId=thread, queuedSubmissionIds=[c, b, a])
    await client.request(
        "thread/queue/update", threadId=thread, queuedSubmissionId=a, input=make_input("A")
    )
    deletions = [
        await client.request("thread/queue/delete", threadId=thread, queuedSubmissionId=b)
        for _ in range(2)
    ]
    assert deletions == [{"deleted": True}, {"deleted": False}]
    page = await client.request("thread/queue/list", threadId=thread, limit=1)
    assert await list_queued_texts(client, thread, cursor=page["nextCursor"]) == ["A"]

    await client.request("turn/steer", threadId=thread, expectedTurnId=turn, input=make_input("go"))
    await client.finish(thread, turn)
    assert [(await client.finish(thread)).text[-1] for _ in range(2)] == ["c", "A"]


async def test_interrupt_pauses_queue_across_restart(server, client):
    thread, turn = await start_busy_thread(client)
    await enqueue_message(client, thread, "a")
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    await client.finish(thread)
    second = await enqueue_message(client, thread, "b")

    client = await server.start(MOCK=1)
    await client.request("thread/resume", threadId=thread)
    assert await list_queued_texts(client, thread) == ["a", "b"]

    await client.request("thread/queue/start", threadId=thread, queuedSubmissionId=second)
    assert [(await client.finish(thread)).text[-1] for _ in range(2)] == ["b", "a"]


async def test_queue_continues_after_failed_turn(client):
    thread, turn = await start_busy_thread(client)
    await enqueue_message(client, thread, "next")

    await client.start_turn(thread, "mock: fail")

    assert (await client.finish(thread, turn)).status == "failed"
    assert (await client.finish(thread)).text.endswith("next")


async def test_unloaded_thread_sends_queue_on_resume(server, client):
    thread = await client.start_thread()
    await client.run(thread, "hello")
    client = await server.start(MOCK=1)
    await enqueue_message(client, thread, "later")
    with pytest.raises(RpcError, match="resume the thread before"):
        await client.request("thread/queue/start", threadId=thread)

    await client.request("thread/resume", threadId=thread)

    assert (await client.finish(thread)).text.endswith("later")


async def test_entry_stored_before_crash_is_not_sent_twice(server, client):
    thread = await client.start_thread()
    entry = await enqueue_message(client, thread, "once")
    await client.finish(thread)
    await server.app.db.execute("INSERT INTO queued_messages VALUES (?, ?, 1, '{}')", entry, thread)

    assert await list_queued_texts(await server.start(MOCK=1), thread) == []


async def test_queued_message_keeps_plan_mode(server, client):
    thread = await client.start_thread()
    plan = {"mode": "plan", "settings": {"model": "mock"}}
    await client.run(thread, "plan it", collaborationMode=plan, approvalPolicy="never")

    await enqueue_message(client, thread, "mock: approval")

    assert (await client.finish(thread)).items("commandExecution")[0]["status"] == "declined"


async def test_rejected_requests_leave_queue_unchanged(client):
    thread, _ = await start_busy_thread(client)
    entry = await enqueue_message(client, thread, "a")
    ephemeral, idle = await client.start_thread(ephemeral=True), await client.start_thread()
    requests_by_error = {
        "active or pending turn": ("start", thread, {}),
        "queue is empty": ("start", idle, {}),
        "exactly once": ("reorder", thread, {"queuedSubmissionIds": [entry, entry]}),
        "not found: x": ("update", thread, {"queuedSubmissionId": "x", "input": make_input("b")}),
        "only user input": ("update", thread, {"queuedSubmissionId": entry, "input": []}),
        "ephemeral thread": ("list", ephemeral, {}),
    }

    for message, (method, thread_id, params) in requests_by_error.items():
        with pytest.raises(RpcError, match=message):
            await client.request(f"thread/queue/{method}", threadId=thread_id, **params)

    assert await list_queued_texts(client, thread) == ["a"]


async def test_queue_rejects_entries_over_limit(client):
    thread, _ = await start_busy_thread(client)
    for number in range(100):
        await enqueue_message(client, thread, str(number))

    with pytest.raises(RpcError, match="more than 100"):
        await enqueue_message(client, thread, "one more")


async def test_entry_that_a_dead_server_sent_is_skipped_without_a_restart(server, client):
    thread = await client.start_thread()
    entry_id = await enqueue_message(client, thread, "once")
    await client.finish(thread)
    body = json.dumps({"id": entry_id, "input": make_input("once"), "clientUserMessageId": "c"})
    query = "INSERT INTO queued_messages VALUES (?, ?, 1, ?)"
    await server.app.db.execute(query, entry_id, thread, body)

    await enqueue_message(client, thread, "next")

    assert (await client.finish(thread)).items("userMessage")[0]["content"] == make_input("next")
    assert await list_queued_texts(client, thread) == []
