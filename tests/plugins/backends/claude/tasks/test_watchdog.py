"""The watchdog's inactivity timer."""

import asyncio
import time

import pytest

from claude_codex.core.api import Turn
from claude_codex.core.testing import Hold, Use, wait_until
from claude_codex.plugins.backends.claude.tasks.watchdog import Watchdog

pytestmark = pytest.mark.anyio


async def test_blocked_event_loop_time_is_not_counted(mocker):
    turn = mocker.create_autospec(Turn, instance=True)
    Watchdog(turn, timeout_seconds=0.1, is_waiting_on_user=lambda: False)

    time.sleep(0.2)  # As when the computer sleeps.
    for _ in range(5):
        await asyncio.sleep(0)

    turn.stop.assert_not_called()
    await wait_until(lambda: turn.stop.called)


async def test_nested_subagent_activity_resets_timer(claude, model, advance_watchdog):
    def make_agent_use(prompt):
        return Use("Agent", {"description": "Job", "prompt": prompt, "run_in_background": False})

    model.script("farm it out", make_agent_use("go outer"), "Done.")
    model.script("go outer", make_agent_use("go inner"))
    holds = [Hold() for _ in range(3)]
    model.script("go inner", *([hold, Use("Bash", {"command": "echo"})] for hold in holds))
    # An approval request would also reset the timer.
    thread = await claude.start_thread(approvalPolicy="never", sandbox="danger-full-access")
    await claude.start_turn(thread, "farm it out")
    for _ in ("outer", "inner"):
        await claude.next("item/started", lambda p: p["item"].get("tool") == "wait")

    for hold in holds:
        advance_watchdog(0.6)
        hold.release()
        await claude.next("item/completed", lambda p: p["item"]["type"] == "commandExecution")

    turn = await claude.finish(thread)
    assert (turn.status, turn.text) == ("completed", "Done.")
