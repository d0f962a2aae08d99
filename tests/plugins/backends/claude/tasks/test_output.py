"""Live command output, on the real Claude Code."""

import os

import pytest

from claude_codex.core.testing import Hold, Use, wait_until
from claude_codex.plugins.backends.claude.tasks.command_output import CommandOutputPoller
from claude_codex.plugins.backends.claude.tasks.tail import read_appended_bytes

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
DELTA = "item/commandExecution/outputDelta"
WAIT_COMMAND = "until [ -e go ]; do sleep 0.02; done"


async def test_output_streams_while_command_runs(claude, model, scratch):
    split_utf8_command = (
        f"printf 'caf\\303'; {WAIT_COMMAND}; rm go; printf '\\251\\n'; {WAIT_COMMAND}"
    )
    model.script("brew", Use("Bash", {"command": split_utf8_command}), "Brewed.")
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.start_turn(thread, "brew")

    for expected in ("caf", "é\n"):
        assert (await claude.next(DELTA))["params"]["delta"] == expected
        (scratch.project / "go").touch()

    (command,) = (await claude.finish(thread)).items("commandExecution")
    assert command["aggregatedOutput"].strip() == "café"


@pytest.mark.app_rule("command-output-after-completion")
async def test_background_command_output_is_appended_to_its_item(claude, model, scratch):
    job = {"command": f"echo early; {WAIT_COMMAND}; echo late; exit 3", "run_in_background": True}
    model.script("brew", Use("Bash", job), "Brewing.")
    model.script("<task-notification>", "It failed.")
    thread = await claude.start_thread(**FULL_ACCESS)
    first = await claude.run(thread, "brew")

    (scratch.project / "go").touch()

    late_delta = (await claude.next(DELTA, lambda params: "late" in params["delta"]))["params"]
    assert (late_delta["turnId"], late_delta["itemId"]) == (
        first.turn["id"],
        first.items()[1]["id"],
    )
    assert (await claude.finish(thread)).text == "It failed."
    stored = (await claude.history(thread))[0]["items"][1]
    assert "early\nlate\n" in stored["aggregatedOutput"]
    assert (stored["status"], stored["exitCode"]) == ("failed", 3)


async def test_background_report_does_not_replace_reply_to_message(claude, model, scratch):
    report_hold = Hold()
    model.script(
        "brew", Use("Bash", {"command": WAIT_COMMAND, "run_in_background": True}), "Brewing."
    )
    model.script("<task-notification>", ["It is ready.", report_hold])
    model.script("what time?", "Noon.")
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.run(thread, "brew")
    (scratch.project / "go").touch()
    await claude.next("item/agentMessage/delta", delta="It is ready.")

    id = await claude.start_turn(thread, "what time?")
    report_hold.release()

    turn = await claude.finish(thread, id)
    assert [item.get("text") for item in turn.items()] == ["It is ready.", None, "Noon."]


@pytest.mark.usefixtures("extended_timeouts")
async def test_pending_report_runs_before_queued_message(claude, model, scratch):
    end_hold = Hold()
    job = Use("Bash", {"command": WAIT_COMMAND, "run_in_background": True})
    model.script("brew", job, ["Brewing.", end_hold])
    model.script("<task-notification>", "It is ready.")
    model.script("what time?", "Noon.")
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.start_turn(thread, "brew")
    await claude.next("item/agentMessage/delta")
    queued = [{"type": "text", "text": "what time?"}]
    await claude.request("thread/queue/add", threadId=thread, input=queued, clientUserMessageId="q")
    (scratch.project / "go").touch()
    for _ in ("launched", "ended"):
        await claude.next("item/completed", lambda p: p["item"]["type"] == "commandExecution")

    end_hold.release()

    turns = [await claude.finish(thread) for _ in range(3)]
    assert [turn.text for turn in turns] == ["Brewing.", "It is ready.", "Noon."]


async def test_pending_command_receives_no_output_of_other_commands(claude, model, mocker):
    poll_spy = mocker.spy(CommandOutputPoller, "_infer_task_id")
    monitor_input = {
        "command": "until [ -e go ]; do echo tick; sleep 0.02; done",
        "description": "Ticks",
    }
    agent = {"description": "Job", "prompt": "long job", "run_in_background": False}
    pending_use = Use("Bash", {"command": "touch made"}, id="toolu_waiting")
    subagent_hold = Hold()
    model.script("brew", Use("Monitor", monitor_input), [Use("Agent", agent), pending_use])
    model.script("long job", [subagent_hold, "Done."])
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.start_turn(thread, "brew")
    await wait_until(subagent_hold.reached.is_set)

    poll_count = poll_spy.call_count
    await wait_until(lambda: poll_spy.call_count >= poll_count + 4)  # An inference takes two polls.

    assert [delta for delta in claude.params(DELTA) if delta["itemId"] == pending_use.id] == []
    terminals = await claude.request("thread/backgroundTerminals/list", threadId=thread)
    assert [job["command"] for job in terminals["data"]] == [monitor_input["command"]]


def test_output_is_read_by_range_from_regular_files_only(tmp_path):
    (tmp_path / "plain").write_bytes(b"0123456789")
    (tmp_path / "link").symlink_to("plain")
    os.mkfifo(tmp_path / "pipe")

    assert read_appended_bytes(tmp_path / "plain", 2, 3) == (2, b"234")
    assert read_appended_bytes(tmp_path / "plain", 2, 3, newest=True) == (7, b"789")
    assert {read_appended_bytes(tmp_path / name, 0, 3) for name in ("link", "pipe", "none")} == {
        (0, b"")
    }
