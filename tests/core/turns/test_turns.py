"""The turn state machine, on the mock backend."""

import asyncio

import pytest

from claude_codex.core.api import RpcError, create_agent_message, hookimpl

pytestmark = pytest.mark.anyio

APPROVAL = "item/commandExecution/requestApproval"


def steer_turn(client, thread, turn, text="more", **params):
    input = [{"type": "text", "text": text}]
    return client.request("turn/steer", threadId=thread, expectedTurnId=turn, input=input, **params)


async def test_turn_notifications_follow_codex_order(client):
    thread = await client.start_thread()
    await client.next("thread/started")
    before = len(client.messages)

    await client.run(thread, "hi")

    methods = [m.get("method", "response") for m in client.messages[before:]]
    assert [method for method in methods if method != "thread/readState/changed"] == [
        *("response", "thread/status/changed", "turn/started", "item/started", "item/completed"),
        *("item/started", "item/agentMessage/delta", "item/completed"),
        *("thread/status/changed", "turn/completed"),
    ]


async def test_failed_turn_reports_error_and_next_turn_succeeds(client):
    thread = await client.start_thread()

    turn = await client.run(thread, "mock: fail")

    assert turn.status == "failed"
    assert turn.params("error")[0]["error"] == turn.turn["error"]
    assert client.params("thread/status/changed")[-1]["status"] == {"type": "systemError"}
    assert (await client.run(thread, "hi")).status == "completed"


@pytest.mark.app_rule("steer-errors", "steer-bubble")
async def test_steer_joins_turn_or_returns_error_text_expected_by_app(client):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: wait")
    with pytest.raises(RpcError, match=f"^expected active turn id `x` but found `{turn}`$"):
        await steer_turn(client, thread, "x")

    assert await client.start_turn(thread, "mock: wait") == turn
    assert await steer_turn(client, thread, turn, clientUserMessageId="c1") == {"turnId": turn}

    messages = (await client.finish(thread, turn)).items("userMessage")
    assert [message["clientId"] for message in messages] == [None, None, "c1"]
    with pytest.raises(RpcError, match=r"^no active turn to steer$"):
        await steer_turn(client, thread, turn)


async def test_interrupt_resolves_approval_and_fails_item(client):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: approval")
    approval = await client.next(APPROVAL)

    await client.request("turn/interrupt", threadId=thread, turnId=turn)

    outcome = await client.finish(thread, turn)
    assert outcome.status == "interrupted"
    assert outcome.items("commandExecution")[0]["status"] == "failed"
    assert client.params("serverRequest/resolved")[0]["requestId"] == approval["id"]


async def test_accept_for_session_requests_approval_once(client):
    client.decide("acceptForSession")
    thread = await client.start_thread()

    turns = [await client.run(thread, "mock: approval") for _ in range(2)]

    assert [turn.items("commandExecution")[0]["status"] for turn in turns] == ["completed"] * 2
    assert len(client.params(APPROVAL)) == 1


async def test_pending_approval_survives_disconnect_and_first_response_wins(server, client):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: approval")
    approval = await client.next(APPROVAL)
    await server.disconnect(client)

    first, second = await server.connect(), await server.connect()
    for other in (first, second):
        resumed = await other.request("thread/resume", threadId=thread)
        assert resumed["thread"]["status"]["activeFlags"] == ["waitingOnApproval"]
        assert await other.next(APPROVAL) == approval
    first.answer(approval, {"decision": "accept"})
    second.answer(approval, {"decision": "cancel"})

    for other in (first, second):
        await other.next("serverRequest/resolved", requestId=approval["id"])
        assert (await other.finish(thread, turn)).status == "completed"


async def test_resume_during_stream_delivers_each_delta_once(server):
    words = [f"{n} " for n in range(3000)]
    resumed = asyncio.Event()

    async def stream_words(turn):
        item = create_agent_message()
        turn.start_item(item)
        for word in words[:-1]:
            turn.delta(item["id"], word)
            await asyncio.sleep(0)
        await resumed.wait()
        turn.delta(item["id"], words[-1])

    class Plugin:
        @hookimpl
        def turn_work(self):
            return stream_words

    client = await server.start(Plugin(), MOCK=1)
    late_client = await server.connect()
    thread = await client.start_thread()
    await client.start_turn(thread, "go")
    await client.next("item/agentMessage/delta")

    snapshot = await late_client.request("thread/resume", threadId=thread)
    resumed.set()

    remaining_deltas = (await late_client.finish(thread)).params("item/agentMessage/delta")
    snapshot_text = snapshot["thread"]["turns"][0]["items"][1]["text"]
    assert snapshot_text + "".join(delta["delta"] for delta in remaining_deltas) == "".join(words)


@pytest.mark.app_rule("turn-notices")
async def test_pending_deltas_are_coalesced_and_notices_deduplicated(server):
    async def emit_burst(turn):
        item = create_agent_message()
        turn.start_item(item)
        for letter in "abc":
            turn.delta(item["id"], letter)
        turn.notice("Mind the gap.")
        turn.notice("Mind the gap.")

    class Plugin:
        @hookimpl
        def turn_work(self):
            return emit_burst

    client = await server.start(Plugin(), MOCK=1)

    turn = await client.run(await client.start_thread(), "go")

    assert [delta["delta"] for delta in turn.params("item/agentMessage/delta")] == ["abc"]
    assert [(e["error"]["message"], e["willRetry"]) for e in turn.params("error")] == [
        ("Mind the gap.", True)
    ]
    assert turn.status == "completed"


async def test_turn_preserves_root_turn_id(client):
    thread = await client.start_thread()

    explicit_root, default_root = [
        await client.run(thread, "hi", rootTurnId=root) for root in ("root", " ")
    ]

    assert explicit_root.turn["rootTurnId"] == "root"
    assert default_root.turn["rootTurnId"] == default_root.turn["id"]


async def test_blank_message_is_rejected_without_affecting_running_turn(client):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: wait")
    blank = {"threadId": thread, "input": [{"type": "text", "text": " \n"}]}

    for method, extra in (("turn/steer", {"expectedTurnId": turn}), ("turn/start", {})):
        with pytest.raises(RpcError, match="input must not be empty"):
            await client.request(method, **blank, **extra)

    assert (await client.run(thread, "go on")).turn["id"] == turn
