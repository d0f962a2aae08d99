"""Durations when the system clock is set back during a turn."""

import itertools
import time

import pytest

from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio


def list_durations(value):
    if isinstance(value, dict):
        if value.get("durationMs") is not None:
            yield value["durationMs"]
        value = list(value.values())
    for child in value if isinstance(value, list) else ():
        yield from list_durations(child)


async def test_durations_ignore_clock_set_back(server, model, scratch, monkeypatch):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}
    scratch.write(scratch.claude_home / "settings.json", {"hooks": hooks})
    job = Use("Bash", {"command": "sleep 0.1", "run_in_background": True})
    model.script("run it", job, Use("Bash", {"command": "sleep 0.3"}), "Done.")
    client = await server.start()
    thread = await client.start_thread(approvalPolicy="never", sandbox="danger-full-access")
    seconds = itertools.count(int(time.time()), -60)
    monkeypatch.setattr(time, "time", lambda: next(seconds))
    monkeypatch.setattr(time, "time_ns", lambda: next(seconds) * 10**9)

    turn = await client.run(thread, "run it")
    await client.request("thread/shellCommand", threadId=thread, command="true")
    await client.next("item/completed", lambda params: params["item"].get("source") == "userShell")

    durations = list(list_durations(client.messages))
    assert len(durations) >= 6
    assert all(0 <= duration < 60_000 for duration in durations)
    assert turn.turn["completedAt"] >= turn.turn["startedAt"]
    items = (await client.request("thread/items/list", threadId=thread))["data"]
    assert all(i["completedAtMs"] >= i["startedAtMs"] for i in items if i["completedAtMs"])
