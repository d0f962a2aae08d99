"""Background terminals and the quiet heartbeat, on the real Claude Code."""

import psutil
import pytest

from claude_codex.core.api import RpcError, hookimpl
from claude_codex.core.processes.reaper import is_running
from claude_codex.core.testing import Hold, Use, wait_until
from claude_codex.plugins.background import HEARTBEAT

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
BACKGROUND_AGENT_CALL = Use(
    "Agent", {"description": "Long", "prompt": "long job", "run_in_background": True}
)


async def test_background_commands_are_listed_and_stopped(server, model, scratch):
    commands = [f"echo $$ > {name}; sleep 600" for name in "ab"]
    calls = [Use("Bash", {"command": line, "run_in_background": True}) for line in commands]
    model.script("serve both", *calls, "Serving.")
    await server.start()
    claude = await server.connect("codex_desktop")
    thread = await claude.start_thread(**FULL_ACCESS)
    turn = await claude.run(thread, "serve both")
    files = [scratch.project / name for name in "ab"]
    await wait_until(lambda: all(file.exists() and file.read_text() for file in files))
    a, b = (psutil.Process(int(file.read_text())) for file in files)

    async def request_terminals(action, **params):
        return await claude.request(
            f"thread/backgroundTerminals/{action}", threadId=thread, **params
        )

    page = await request_terminals("list", limit=1)
    terminals = page["data"] + (await request_terminals("list", cursor=page["nextCursor"]))["data"]
    assert [(t["itemId"], t["processId"], t["command"]) for t in terminals] == [
        (item["id"], item["processId"], command)
        for item, command in zip(turn.items("commandExecution"), commands, strict=True)
    ]
    assert turn.text == "Serving."

    assert await request_terminals("terminate", processId=terminals[0]["processId"]) == {
        "terminated": True
    }
    await wait_until(lambda: not is_running(a))
    assert is_running(b)

    await request_terminals("clean")
    await wait_until(lambda: not is_running(b) and not server.app.is_busy)
    assert (await request_terminals("list"))["data"] == []
    assert len(await claude.history(thread)) == 1


async def test_revert_warns_of_stopped_background_jobs(claude, model):
    model.script("serve it", Use("Bash", {"command": "sleep 600", "run_in_background": True}))
    thread = await claude.start_thread(**FULL_ACCESS)
    turn = await claude.run(thread, "serve it")

    await claude.request("thread/revert", threadId=thread, beforeTurnId=turn.turn["id"])

    assert (await claude.next("warning"))["params"]["message"].endswith("work: sleep 600")


async def test_resume_after_killed_background_job_starts_no_turn(server, model):
    frames = []

    class FrameRecorder:
        @hookimpl(optionalhook=True)
        def claude_frame(self, frame):
            frames.append(frame["type"])

    model.script("serve it", Use("Bash", {"command": "sleep 600", "run_in_background": True}))
    claude = await server.start()
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.run(thread, "serve it")

    claude = await server.start(FrameRecorder())
    await claude.request("thread/resume", threadId=thread)
    await wait_until(lambda: "result" in frames)
    await claude.run(thread, "still up?")

    assert len(await claude.history(thread)) == 2
    assert "<status>stopped</status>" in model.requests[-1].text


async def test_thread_without_background_jobs_has_no_terminals(client):
    ids = {"threadId": await client.start_thread()}
    method = "thread/backgroundTerminals/"

    assert await client.request(method + "list", **ids) == {"data": [], "nextCursor": None}
    assert not (await client.request(method + "terminate", processId="x", **ids))["terminated"]
    with pytest.raises(RpcError, match="invalid cursor"):
        await client.request(method + "list", cursor="x", **ids)


@pytest.mark.app_rule("quiet-turn-heartbeat")
@pytest.mark.parametrize(
    ("name", "switch", "quiet"),
    [("codex_desktop", 1, True), ("codex_desktop", 0, False), ("codex-tui", 1, False)],
)
async def test_turn_with_running_agent_gets_heartbeat(server, model, name, switch, quiet):
    agent_hold = Hold()
    model.script("farm it out", BACKGROUND_AGENT_CALL, "Launched.")
    model.script("long job", [agent_hold, "Done."])
    model.script("<task-notification>", "It is done.")
    await server.start(QUIET_BACKGROUND_TURNS=switch)
    claude = await server.connect(name)
    thread = await claude.start_thread()

    turn = await claude.run(thread, "farm it out")
    agent_hold.release()

    assert turn.text == "Launched." + f"\n\n{HEARTBEAT}" * quiet
    assert [delta["delta"] for delta in turn.params("item/agentMessage/delta")] == ["Launched."]
    assert (await claude.finish(thread)).text == "It is done."
    assert (await claude.history(thread))[0]["items"][-1]["text"] == turn.text


async def test_heartbeat_is_stripped_from_agent_input(client):
    escaped = HEARTBEAT.replace("<", "&lt;").replace(">", "&gt;")

    turn = await client.run(await client.start_thread(), f"one\n\n{HEARTBEAT} two{escaped}")

    assert turn.text.endswith("one two")
