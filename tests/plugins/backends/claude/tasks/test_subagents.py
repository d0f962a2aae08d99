"""Subagents as child threads, on the real Claude Code."""

import asyncio
import os
import re
import signal

import pytest

from claude_codex.core.api import hookimpl
from claude_codex.core.testing import ApiError, Hold, Thinking, Use, wait_until
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.conversation import run_tracker

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("extended_timeouts")]


def make_agent_use(prompt, background=False, **extra):
    tool_input = {
        "description": prompt.upper(),
        "prompt": prompt,
        "subagent_type": "general-purpose",
    }
    return Use("Agent", tool_input | {"run_in_background": background} | extra)


async def wait_for_child(client, parent):
    started = await client.next("thread/started", lambda p: p["thread"]["parentThreadId"] == parent)
    return started["params"]["thread"]


def find_agent_id(model):
    """Return the subagent id from the requests that `model` received."""
    return re.search(r"agentId: (\w+)", "\n".join(r.text for r in model.requests))[1]


def get_item_kinds(items):
    return [item.get("tool") or item.get("kind") or item["type"] for item in items]


def get_collab_calls(turn, tool):
    return [item for item in turn.items("collabAgentToolCall") if item["tool"] == tool]


@pytest.mark.app_rule("child-prompt", "subagent-titles", "subagent-read", "subagent-completed-kind")
async def test_subagent_runs_in_child_thread(server, claude, model):
    model.script("farm it out", make_agent_use("count sheep"), "They are counted.")
    model.script("count sheep", [Thinking("Hm."), Use("Bash", {"command": "echo 12"})], "Twelve.")
    claude.decide("accept")
    thread = await claude.start_thread()

    turn = await claude.run(thread, "farm it out")

    child = await wait_for_child(claude, thread)
    assert (child["name"], child["agentRole"]) == ("COUNT SHEEP", "general-purpose")
    assert child["source"]["subAgent"]["thread_spawn"]["depth"] == 1
    assert (await claude.finish(child["id"])).turn["rootTurnId"] == turn.turn["id"]
    (wait,) = get_collab_calls(turn, "wait")
    assert wait["status"] == "completed"
    assert wait["agentsStates"] == {child["id"]: {"status": "completed", "message": None}}
    usage = turn.params("thread/tokenUsage/updated")[-1]["tokenUsage"]
    assert (usage["total"]["totalTokens"], usage["last"]["totalTokens"]) == (4 * 135, 135)

    claude = await server.start()
    expected_kinds = ["userMessage", "spawnAgent", "started", "completed", "wait", "agentMessage"]
    assert get_item_kinds((await claude.history(thread))[0]["items"]) == expected_kinds
    (child_turn,) = (await claude.request("thread/read", threadId=child["id"]))["thread"]["turns"]
    assert get_item_kinds(child_turn["items"]) == [
        "userMessage",
        "reasoning",
        "commandExecution",
        "agentMessage",
    ]
    assert child_turn["items"][0]["content"][0]["text"] == "count sheep"
    assert child_turn["items"][-1]["text"] == "Twelve."
    assert [listed["id"] for listed in (await claude.request("thread/list"))["data"]] == [thread]


async def test_subagents_have_unique_readable_names(claude, model):
    model.script("farm it out", [make_agent_use("count sheep"), make_agent_use("count sheep")])

    turn = await claude.run(await claude.start_thread(), "farm it out")

    names = [params["thread"]["agentNickname"] for params in claude.params("thread/started")]
    paths = {item["agentPath"] for item in turn.items("subAgentActivity")}
    assert names == [None, "COUNT SHEEP", "COUNT SHEEP 2"]
    assert paths == {"/root/count_sheep", "/root/count_sheep_2"}


async def test_subagent_items_can_be_hidden(server, model, scratch):
    write = Use("Write", {"file_path": str(scratch.project / "n"), "content": "12"})
    model.script("farm it out", make_agent_use("count sheep"))
    model.script("count sheep", ["So.", Use("Bash", {"command": "echo 12"})], write, "Twelve.")
    claude = await server.start(SUBAGENT_ITEMS=0)
    claude.decide("accept")
    thread = await claude.start_thread(approvalPolicy="never", sandbox="danger-full-access")

    await claude.run(thread, "farm it out")

    child_turn = await claude.finish((await wait_for_child(claude, thread))["id"])
    assert get_item_kinds(child_turn.items()) == ["userMessage", "fileChange", "agentMessage"]
    assert (child_turn.items("fileChange")[0]["status"], child_turn.text) == (
        "completed",
        "Twelve.",
    )


@pytest.mark.app_rule("nested-subagent")
async def test_nested_subagent_is_child_of_its_spawner(claude, model):
    model.script("farm it out", make_agent_use("go outer"))
    model.script("go outer", make_agent_use("go inner"), "Outer done.")
    model.script("go inner", "Inner done.")
    thread = await claude.start_thread()

    turn = await claude.run(thread, "farm it out")

    outer = await wait_for_child(claude, thread)
    inner = await wait_for_child(claude, outer["id"])
    child_turn = await claude.finish(outer["id"])
    assert inner["source"]["subAgent"]["thread_spawn"]["depth"] == 2
    assert get_collab_calls(child_turn, "spawnAgent")[0]["receiverThreadIds"] == [inner["id"]]
    assert child_turn.items("subAgentActivity")[0]["agentPath"].count("/") == 3
    assert len(get_collab_calls(turn, "spawnAgent")) == 1
    assert (await claude.finish(inner["id"])).text == "Inner done."


@pytest.mark.app_rule("completed-wait", "agent-states")
async def test_interrupting_subagent_does_not_affect_sibling(claude, model):
    sibling_hold = Hold()
    model.script(
        "farm it out", [make_agent_use("job one"), make_agent_use("job two")], "Both ended."
    )
    model.script("job one", Hold())
    model.script("job two", [sibling_hold, "Two done."])
    thread = await claude.start_thread()
    await claude.start_turn(thread, "farm it out")
    children = [await wait_for_child(claude, thread), await wait_for_child(claude, thread)]
    one, two = (child["id"] for child in sorted(children, key=lambda child: child["name"]))
    await claude.next("turn/started", threadId=one)
    await claude.next("turn/started", threadId=two)

    await claude.request("turn/interrupt", threadId=one, turnId="")
    await claude.next("item/completed", lambda p: p["item"].get("tool") == "wait")
    sibling_hold.release()

    turn = await claude.finish(thread)
    assert [(w["status"], w["agentsStates"]) for w in get_collab_calls(turn, "wait")] == [
        ("failed", {one: {"status": "interrupted", "message": None}}),
        ("completed", {two: {"status": "completed", "message": None}}),
    ]
    assert (turn.status, turn.text) == ("completed", "Both ended.")


@pytest.mark.app_rule("subagent-failure-reason", "reconnecting-errors")
async def test_subagent_failure_is_reported_in_both_threads(server, model, scratch):
    scratch.env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    model.script("farm it out", make_agent_use("shaky job"), ApiError(400))
    model.script("shaky job", ApiError(500, message="Out of gears"))
    claude = await server.start()
    thread = await claude.start_thread()

    turn = await claude.run(thread, "farm it out")

    child = (await wait_for_child(claude, thread))["id"]
    child_turn = await claude.finish(child)
    assert child_turn.status == "failed"
    assert "Out of gears" in child_turn.error
    assert child_turn.params("error")[0]["error"]["message"] == "Reconnecting... 1/1"
    (spawn,) = get_collab_calls(turn, "spawnAgent")
    assert spawn["agentsStates"][child] == {"status": "errored", "message": child_turn.error}
    assert f"1 subagent failed: {child_turn.error}" in turn.error
    assert [error["willRetry"] for error in turn.params("error")] == [False]


async def test_subagent_launch_failure_shows_failed_spawn(claude, model):
    model.script("farm it out", make_agent_use("x", subagent_type="no-such-role"))

    turn = await claude.run(await claude.start_thread(), "farm it out")

    assert [spawn["status"] for spawn in get_collab_calls(turn, "spawnAgent")] == ["failed"]


async def test_background_fork_requests_approval_and_its_report_starts_turn(
    server, claude, model, scratch
):
    hold = Hold()
    model.script(
        "farm it out", make_agent_use("make a file", True, subagent_type="fork"), "Launched."
    )
    model.script("make a file", [hold, Use("Bash", {"command": "touch made"})], "Made.")
    model.script("<task-notification>", "The fork made it.")
    thread = await claude.start_thread()
    first = await claude.run(thread, "farm it out")
    child = await wait_for_child(claude, thread)
    await server.disconnect(claude)

    hold.release()
    claude = await server.connect()
    await claude.request("thread/resume", threadId=thread)
    approval = await claude.next("item/commandExecution/requestApproval", threadId=child["id"])
    claude.answer(approval, {"decision": "accept"})

    report = await claude.finish(thread)
    assert (first.text, get_collab_calls(first, "wait"), child["agentRole"]) == (
        "Launched.",
        [],
        "fork",
    )
    assert get_item_kinds(report.items()) == ["completed", "agentMessage"]
    assert report.text == "The fork made it."
    assert (scratch.project / "made").exists()


async def test_crash_fails_running_subagents(server, claude, model):
    model.script("farm it out", make_agent_use("long job", True))
    model.script("long job", Hold())
    thread = await claude.start_thread()
    await claude.run(thread, "farm it out")
    (session,) = server.app.sessions.sessions

    os.kill(session.process.pid, signal.SIGKILL)

    assert "signal 9" in (await claude.finish((await wait_for_child(claude, thread))["id"])).error
    assert "background work ended" in (await claude.next("warning"))["params"]["message"]
    await wait_until(lambda: not server.app.is_busy)


async def test_report_starts_turn_in_ephemeral_thread(claude, model):
    hold = Hold()
    model.script("farm it out", make_agent_use("long job", True))
    model.script("long job", [hold, "Done."])
    model.script("<task-notification>", "It is done.")
    thread = await claude.start_thread(ephemeral=True)
    await claude.run(thread, "farm it out")

    hold.release()

    assert get_item_kinds((await claude.finish(thread)).items()) == ["completed", "agentMessage"]


async def test_policy_change_applies_to_running_background_subagent(claude, model, scratch):
    hold = Hold()
    write = Use("Write", {"file_path": str(scratch.project / "made"), "content": ""})
    model.script("farm it out", make_agent_use("make a file", True))
    model.script("make a file", [hold, write])
    thread = await claude.start_thread(approvalPolicy="never", sandbox="danger-full-access")
    await claude.run(thread, "farm it out")

    await claude.request(
        "thread/settings/update", threadId=thread, sandboxPolicy={"type": "readOnly"}
    )
    hold.release()

    child_turn = await claude.finish((await wait_for_child(claude, thread))["id"])
    assert child_turn.items("fileChange")[0]["status"] == "declined"
    assert not (scratch.project / "made").exists()


async def test_interrupt_stops_only_subagents_of_its_turn_and_starts_no_turn(
    claude, model, monkeypatch
):
    # Any wait for a reaction now hangs.
    monkeypatch.setattr(run_tracker, "FOLLOW_UP_TIMEOUT_SECONDS", None)
    early_hold = Hold()
    model.script("kick off", make_agent_use("early job", True))
    model.script("early job", [early_hold, "Early done."])
    model.script("press on", make_agent_use("late job", True), make_agent_use("waited job"))
    model.script("late job", Hold())
    model.script("waited job", Hold())
    model.script("what now?", "Here.")
    thread = await claude.start_thread()
    await claude.run(thread, "kick off")
    second = await claude.start_turn(thread, "press on")
    early, late, waited = [(await wait_for_child(claude, thread))["id"] for _ in range(3)]

    await claude.request("turn/interrupt", threadId=thread, turnId=second)

    for stopped in (thread, late, waited):
        assert (await claude.finish(stopped)).status == "interrupted"
    assert (await claude.run(thread, "what now?")).text == "Here."
    early_hold.release()
    assert (await claude.finish(early)).text == "Early done."
    await claude.finish(thread)
    assert len(await claude.history(thread)) == 4


@pytest.mark.parametrize("late", ["init", "result"])
async def test_stopping_background_subagent_starts_no_turn(server, model, late):
    class FrameDelayPlugin:
        """Delays a frame of Claude's reaction to the stop until after the next message."""

        stopped = False

        @hookimpl(optionalhook=True)
        async def claude_frame(self, frame):
            self.stopped |= frame.get("status") == "stopped"
            if self.stopped and late in (frame["type"], frame.get("subtype")):
                self.stopped = False
                await claude.next("turn/started", threadId=thread)
                await asyncio.sleep(0.1)

    claude = await server.start(FrameDelayPlugin())
    model.script("farm it out", make_agent_use("long job", True))
    model.script("long job", Hold())
    model.script("what now?", "Here.")
    thread = await claude.start_thread()
    await claude.run(thread, "farm it out")
    await claude.next("turn/started", threadId=thread)
    child = (await wait_for_child(claude, thread))["id"]

    await claude.request("turn/interrupt", threadId=child, turnId="")
    await claude.next("item/completed", lambda p: p["item"].get("kind") == "interrupted")

    after = await claude.run(thread, "what now?")
    assert [message["text"] for message in after.items("agentMessage")] == ["Here."]
    assert len(await claude.history(thread)) == 2


@pytest.mark.parametrize("caller", ["agent", "reaction"])
async def test_tool_call_racing_with_stop_is_refused(claude, model, scratch, mocker, caller):
    def was_refused():
        return any("The user stopped this work." in request.text for request in model.requests)

    hold, touch = Hold(), Use("Bash", {"command": "touch made"})
    model.script("farm it out", make_agent_use("long job", True))
    model.script("long job", [hold, touch], Hold())
    model.script("<task-notification>", touch, Hold())
    thread = await claude.start_thread(approvalPolicy="never", sandbox="danger-full-access")
    await claude.run(thread, "farm it out")
    child = (await wait_for_child(claude, thread))["id"]
    mocker.patch.object(
        controls, "stop_task" if caller == "agent" else "send_interrupt", autospec=True
    )

    await claude.request("turn/interrupt", threadId=child, turnId="")
    await claude.finish(child)
    hold.release()
    await wait_until(lambda: was_refused() or (scratch.project / "made").exists())

    assert not (scratch.project / "made").exists()
    assert "commandExecution" not in [p["item"]["type"] for p in claude.params("item/started")]


async def test_claude_messages_and_stops_running_subagent(claude, model):
    model.script("farm it out", make_agent_use("long job", True))
    model.script("long job", Hold())
    thread = await claude.start_thread()
    await claude.run(thread, "farm it out")
    child = await wait_for_child(claude, thread)
    id = find_agent_id(model)
    message_use = Use("SendMessage", {"to": id, "message": "Hurry.", "summary": "hurry"})
    model.script("hurry it", message_use, Use("TaskStop", {"task_id": id}), "Stopped.")

    turn = await claude.run(thread, "hurry it")

    assert get_item_kinds(turn.items())[1:-1] == [
        "sendInput",
        "interacted",
        "interrupted",
        "closeAgent",
    ]
    assert get_collab_calls(turn, "sendInput")[0]["receiverThreadIds"] == [child["id"]]
    child_turn = await claude.finish(child["id"])
    assert child_turn.status == "interrupted"
    assert child_turn.items("userMessage")[1]["content"][0]["text"] == "Hurry."


async def test_message_after_restart_continues_subagent_thread(server, claude, model):
    model.script("farm it out", make_agent_use("first job"))
    model.script("second job", "Second done.")
    thread = await claude.start_thread()
    await claude.run(thread, "farm it out")
    child = await wait_for_child(claude, thread)
    extra = {"to": find_agent_id(model), "message": "second job", "summary": "more"}
    model.script("ask again", Use("SendMessage", extra))

    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    await claude.run(thread, "ask again")

    assert (await claude.finish(child["id"])).text == "Second done."
    assert len(await claude.history(child["id"])) == 2


async def test_watchdog_fails_turn_with_inactive_subagent(server, model):
    background_hold = Hold()
    model.script("farm it out", make_agent_use("side job", True), make_agent_use("stuck job"))
    model.script("side job", [background_hold, "Side done."])
    model.script("stuck job", Hold())
    claude = await server.start(SUBAGENT_TIMEOUT_MS=500)
    thread = await claude.start_thread()

    turn = await claude.run(thread, "farm it out")

    side, stuck = [(await wait_for_child(claude, thread))["id"] for _ in range(2)]
    assert turn.error == "Subagent did not publish a terminal result within 0.5 seconds."
    assert (await claude.finish(stuck)).status == "interrupted"
    background_hold.release()
    assert (await claude.finish(side)).text == "Side done."


async def test_watchdog_pauses_during_approval(claude, model, advance_watchdog):
    model.script("farm it out", make_agent_use("make a file"), "Done.")
    model.script("make a file", Use("Bash", {"command": "touch made"}))
    thread = await claude.start_thread()
    await claude.start_turn(thread, "farm it out")
    approval = await claude.next("item/commandExecution/requestApproval")

    advance_watchdog(2)
    claude.answer(approval, {"decision": "accept"})

    assert (await claude.finish(thread)).status == "completed"
