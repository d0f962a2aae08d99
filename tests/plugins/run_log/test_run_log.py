import json

import pytest

from claude_codex.core.testing import Hold, Use

pytestmark = pytest.mark.anyio


def read_log_entries(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


async def test_logs_events_without_message_text(server, client, scratch):
    thread = await client.start_thread()
    turn = (await client.run(thread, "private token=hush")).turn["id"]
    await client.run(thread, "mock: fail")
    await client.request("thread/fork", threadId=thread)
    await client.request("thread/resume", threadId=thread)
    await server.stop()

    file = scratch.state / "runs.jsonl"
    assert [line["event"] for line in read_log_entries(file)] == [
        *("thread.started", "turn.started", "turn.completed", "turn.started", "turn.failed"),
        *("thread.forked", "thread.resumed"),
    ]
    assert (
        read_log_entries(file)[2].items()
        >= {"threadId": thread, "turnId": turn, "model": "mock"}.items()
    )
    assert not any(word in file.read_text() for word in ("private", "hush", "asked to fail"))
    assert file.stat().st_mode & 0o777 == 0o600


async def test_records_subagents(server, claude, model, scratch):
    agent_input = {"description": "Look", "prompt": "look around", "run_in_background": True}
    model.script("delegate", Use("Agent", agent_input))
    model.script("look around", [hold := Hold(), "Seen."])
    thread = await claude.start_thread()
    await claude.run(thread, "delegate")
    hold.release()
    await claude.finish(thread)
    await server.stop()

    events = [
        line["event"]
        for line in read_log_entries(scratch.state / "runs.jsonl")
        if "parentThreadId" in line
    ]
    assert events == ["subagent.spawned", "subagent.backgrounded", "subagent.completed"]


@pytest.mark.parametrize(("setting", "files"), [("0", []), ("logs/mine.jsonl", ["mine.jsonl"])])
async def test_setting_relocates_or_disables_log(server, scratch, setting, files):
    await (await server.start(MOCK=1, RUN_LOG=setting)).start_thread()
    await server.stop()
    assert [p.name for p in scratch.root.rglob("*.jsonl") if p.name != "debug.jsonl"] == files


async def test_unwritable_log_only_warns(server, scratch):
    client = await server.start(MOCK=1, RUN_LOG=scratch.project)
    assert (await client.run(await client.start_thread(), "hello")).status == "completed"
    assert "cannot be written" in (await client.next("configWarning"))["params"]["summary"]
