"""Steers, interrupts and changes of settings, on the real Claude Code."""

import psutil
import pytest

from claude_codex.core.api import RpcError, hookimpl
from claude_codex.core.processes.reaper import is_running
from claude_codex.core.testing import Hold, Use, wait_until

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("extended_timeouts")]

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
WAIT_FOR_GO = Use("Bash", {"command": "echo $$ > pid; until [ -e go ]; do sleep 0.02; done"})


async def steer_turn(client, thread, turn, text, **params):
    user_input = [{"type": "text", "text": text}]
    await client.request(
        "turn/steer", threadId=thread, expectedTurnId=turn, input=user_input, **params
    )


async def wait_for_command(scratch):
    file = scratch.project / "pid"
    await wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
    return psutil.Process(int(file.read_text()))


def get_message_texts(turn):
    return [
        item.get("text") or item["content"][0]["text"]
        for item in turn.items()
        if item["type"] in ("userMessage", "agentMessage")
    ]


@pytest.mark.app_rule("steer-bubble")
async def test_steer_during_tool_call_is_delivered_after_it(
    claude, model, scratch, wait_until_queued
):
    model.script("dig here", WAIT_FOR_GO)
    model.script("dig deeper", "Deeper it is.")
    thread = await claude.start_thread(**FULL_ACCESS)
    id = await claude.start_turn(thread, "dig here")
    await wait_for_command(scratch)

    await steer_turn(claude, thread, id, "dig deeper", clientUserMessageId="bubble")
    await wait_until_queued("dig deeper")
    (scratch.project / "go").touch()

    turn = await claude.finish(thread, id)
    assert get_message_texts(turn) == ["dig here", "dig deeper", "Deeper it is."]
    assert turn.items("userMessage")[1]["clientId"] == "bubble"
    assert model.requests[-1].text.count("dig deeper") == 1
    assert (await claude.history(thread))[0]["items"] == turn.items()


@pytest.mark.app_rule("steer-errors")
async def test_steers_after_final_text_are_answered_in_same_turn(claude, model):
    end_hold = Hold()
    model.script("dig here", ["Dug.", end_hold])
    model.script("and there", "Both dug.")
    thread = await claude.start_thread()
    id = await claude.start_turn(thread, "dig here")
    await claude.next("item/agentMessage/delta")

    await steer_turn(claude, thread, id, "dig deeper")
    assert await claude.start_turn(thread, "and there") == id
    end_hold.release()

    turn = await claude.finish(thread, id)
    assert [
        get_message_texts(turn)[0],
        get_message_texts(turn)[1],
        get_message_texts(turn)[-1],
    ] == ["dig here", "Dug.", "Both dug."]
    assert [model.requests[-1].text.count(text) for text in ("dig deeper", "and there")] == [1, 1]
    assert turn.items("agentMessage")[0]["phase"] == "commentary"
    with pytest.raises(RpcError, match="no active turn to steer"):
        await steer_turn(claude, thread, id, "too late")


@pytest.mark.parametrize("restart", [False, True])
async def test_interrupt_kills_command_and_preserves_pending_steer(
    server, claude, model, scratch, wait_until_queued, restart
):
    model.script("dig here", WAIT_FOR_GO)
    model.script("what now?", "Resting.")
    thread = await claude.start_thread(**FULL_ACCESS)
    id = await claude.start_turn(thread, "dig here")
    command = await wait_for_command(scratch)
    await steer_turn(claude, thread, id, "mind the roots")
    await wait_until_queued("mind the roots")

    await claude.request("turn/interrupt", threadId=thread, turnId=id)

    interrupted_turn = await claude.finish(thread, id)
    assert (interrupted_turn.status, get_message_texts(interrupted_turn)) == (
        "interrupted",
        ["dig here", "mind the roots"],
    )
    await wait_until(lambda: not is_running(command))
    assert len(model.requests) == 1
    if restart:
        claude = await server.start()
        await claude.request("thread/resume", threadId=thread)
    for _ in range(2):
        assert get_message_texts(await claude.run(thread, "what now?")) == ["what now?", "Resting."]
        assert model.requests[-1].text.count("mind the roots") == 1


async def test_immediate_interrupt_does_not_affect_next_turn(claude, model):
    model.script("ramble", Hold())
    model.script("be brief", "Yes.")
    thread = await claude.start_thread()
    for _ in range(4):
        id = await claude.start_turn(thread, "ramble")
        await claude.request("turn/interrupt", threadId=thread, turnId=id)

        assert (await claude.finish(thread, id)).status == "interrupted"
        assert get_message_texts(await claude.run(thread, "be brief")) == ["be brief", "Yes."]


async def test_model_effort_and_mode_change_without_restart(server, claude, model):
    thread = await claude.start_thread(model="sonnet")
    await claude.run(thread, "one", effort="low")
    (session,) = server.app.sessions.sessions
    settings = {"model": "opus", "reasoning_effort": "max", "developer_instructions": None}

    await claude.run(thread, "two", model="opus", effort="max")

    first, second = (request.body for request in model.requests)
    assert ("sonnet" in first["model"], first["output_config"]["effort"]) == (True, "low")
    assert ("opus" in second["model"], second["output_config"]["effort"]) == (True, "max")
    assert server.app.sessions.sessions == [session]

    await claude.run(thread, "three", collaborationMode={"mode": "plan", "settings": settings})

    assert "Plan mode is active" in model.requests[-1].text
    assert server.app.sessions.sessions == [session]


async def test_model_effort_and_policy_change_during_turn(claude, model, scratch):
    model.script("dig here", WAIT_FOR_GO, Use("Bash", {"command": "touch made"}), "Done.")
    claude.decide("decline")
    thread = await claude.start_thread(model="sonnet", **FULL_ACCESS)
    id = await claude.start_turn(thread, "dig here")
    await wait_for_command(scratch)

    await claude.request(
        "turn/settings/update", threadId=thread, turnId=id, model="opus", effort="high"
    )
    await claude.request("thread/settings/update", threadId=thread, approvalPolicy="untrusted")
    (scratch.project / "go").touch()

    turn = await claude.finish(thread, id)
    assert "opus" in model.requests[-1].body["model"]
    assert "cannot change its effort" in claude.params("warning")[0]["message"]
    assert turn.items("commandExecution")[1]["status"] == "declined"
    assert not (scratch.project / "made").exists()
    await claude.run(thread, "one more")
    assert "sonnet" in model.requests[-1].body["model"]


@pytest.mark.app_rule("context-gauge")
async def test_token_usage_updates_after_each_model_call(claude, model):
    model.script("look twice", *[Use("Bash", {"command": "echo"})] * 2, "Seen.")
    thread = await claude.start_thread(**FULL_ACCESS)
    first = await claude.run(thread, "hello")

    second = await claude.run(thread, "look twice")

    updates = [
        update["tokenUsage"]
        for turn in (first, second)
        for update in turn.params("thread/tokenUsage/updated")
    ]
    assert [usage["total"]["totalTokens"] for usage in updates] == [135, 270, 405, 540]
    assert {usage["last"]["totalTokens"] for usage in updates} == {135}
    assert all(usage["modelContextWindow"] for usage in updates)


@pytest.mark.app_rule("context-gauge")
async def test_token_usage_reflects_context_after_compaction(server, model):
    sizes = []

    class Listener:
        @hookimpl(optionalhook=True)
        def claude_frame(self, frame):
            if frame.get("subtype") == "compact_boundary":
                sizes.append(frame["compact_metadata"]["post_tokens"])

    claude = await server.start(Listener())
    thread = await claude.start_thread()
    await claude.run(thread, "hello")

    await claude.request("thread/compact/start", threadId=thread)

    usage = (await claude.finish(thread)).params("thread/tokenUsage/updated")[-1]["tokenUsage"]
    assert [usage["last"]["totalTokens"]] == sizes
    assert usage["total"]["totalTokens"] == 135 * len(model.requests)
