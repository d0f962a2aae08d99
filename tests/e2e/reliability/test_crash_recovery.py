"""What clients see after the daemon is killed with SIGKILL."""

import signal
import sqlite3
from contextlib import closing

import pytest

from claude_codex.core.testing import ApiError, Hold, Use, wait_until

pytestmark = pytest.mark.anyio


def kill_daemon(daemon):
    daemon.kill()
    daemon.wait()


async def test_background_command_goal_and_cost_after_sigkill(host, connect, model):
    job = Use("Bash", {"command": "sleep 600", "run_in_background": True})
    model.script("start the job", job, "Started.")
    model.script("Ship the release", Use("Bash", {"command": "ls"}), Hold())
    daemon = host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread(approvalPolicy="never", sandbox="danger-full-access")
        await client.run(thread, "start the job")

        async def read_cost():
            response = await client.request("account/usage/read", threadId=thread)
            return response["threadUsage"]["estimatedUsageUsdMicros"]

        cost_per_call = await read_cost() / 2
        await client.request("thread/goal/set", threadId=thread, objective="Ship the release")
        with closing(sqlite3.connect(host.scratch.state / "threads.sqlite3")) as store:
            query = "SELECT sum(cost_usd) * 1e6 FROM usage_tokens"
            await wait_until(lambda: store.execute(query).fetchone()[0] > 2.5 * cost_per_call)

        kill_daemon(daemon)

    model.script("continue please", Hold())
    host.start_daemon()
    async with connect() as client:
        first_turn, _ = await client.history(thread)
        assert [item["status"] for item in first_turn["items"] if "status" in item] == ["failed"]
        assert await read_cost() == pytest.approx(3 * cost_per_call, abs=50)

        await client.request("thread/resume", threadId=thread)
        await client.next("warning", lambda params: "goal is not running" in params["message"])
        goal = (await client.request("thread/goal/get", threadId=thread))["goal"]
        assert goal["status"] == "paused"
        await client.start_turn(thread, "continue please")
        await wait_until(lambda: "continue please" in model.requests[-1].text)
        goal = (await client.request("thread/goal/get", threadId=thread))["goal"]
        assert goal["status"] == "active"


async def test_announced_compaction_marker_survives_sigkill(host, connect, model):
    model.script("CRITICAL: Respond with TEXT ONLY", "<summary>Herons.</summary>")
    daemon = host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread()
        await client.run(thread, "hello")
        too_long = iter(
            [ApiError(400, "invalid_request_error", "prompt is too long: 9 tokens > 1")]
        )
        model.script("overflow", lambda request: next(too_long, Hold()))
        await client.start_turn(thread, "overflow")
        await client.next("item/completed", lambda p: p["item"]["type"] == "contextCompaction")

        kill_daemon(daemon)

    host.start_daemon()
    async with connect() as client:
        assert (await client.history(thread))[-1]["items"][-1]["type"] == "contextCompaction"


@pytest.mark.parametrize("has_finished", [True, False])
async def test_unreported_compaction_is_marked_in_next_turn(host, connect, model, has_finished):
    def has_summary():
        transcripts = host.scratch.claude_home.glob("projects/*/*.jsonl")
        return any("<local-command-stdout>" in path.read_text() for path in transcripts)

    hold = Hold()
    model.script("CRITICAL: Respond with TEXT ONLY", [hold, "<summary>Herons.</summary>"])
    daemon = host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread()
        await client.run(thread, "hello")
        await client.request("thread/compact/start", threadId=thread)
        await client.next("item/started", lambda p: p["item"]["type"] == "contextCompaction")
        await client.history(thread)  # Waits for the queued write.
        if has_finished:
            daemon.send_signal(signal.SIGSTOP)
            hold.release()
            await wait_until(has_summary)

        kill_daemon(daemon)

    host.start_daemon()
    async with connect() as client:
        await client.request("thread/resume", threadId=thread)
        await client.run(thread, "next")
        types = [item["type"] for turn in await client.history(thread) for item in turn["items"]]
    assert ("Herons" in model.requests[-1].text) == has_finished
    assert types.count("contextCompaction") == has_finished
