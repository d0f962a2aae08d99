"""Usage and limits, on the real Claude Code."""

import json
import os
import signal
import subprocess
import sys
import time
from datetime import date
from types import SimpleNamespace

import pytest

from claude_codex.core.testing import ApiError, Use, wait_until
from claude_codex.plugins.usage import auto_resume, limits, store

pytestmark = pytest.mark.anyio

RESET_TIME = int(time.time()) + 86_400


@pytest.fixture
def subscription(scratch):
    del scratch.env["ANTHROPIC_API_KEY"]
    scratch.env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted-model-token"


def set_rate_limit_headers(model, status, utilization):
    values = {"status": status, "reset": RESET_TIME, "representative-claim": "five_hour"}
    values |= {
        "5h-utilization": utilization,
        "5h-reset": RESET_TIME,
        "7d-utilization": 0.02,
        "7d-reset": RESET_TIME,
    }
    if status == "allowed_warning":
        values["5h-surpassed-threshold"] = 0.9
    model.headers = {f"anthropic-ratelimit-unified-{k}": str(v) for k, v in values.items()}


@pytest.fixture
def advance_to_reset(monkeypatch):
    """Return a function that advances the resume scheduler's clock to `RESET_TIME`."""
    monkeypatch.setattr(auto_resume, "POLL_INTERVAL_SECONDS", 0.01)
    return lambda: monkeypatch.setattr(
        auto_resume, "time", SimpleNamespace(time=lambda: RESET_TIME)
    )


@pytest.fixture
def today(monkeypatch):
    """Freeze the usage store's date, so that a test can run across midnight."""
    today = date.today()
    monkeypatch.setattr(store, "date", type("Fixed", (date,), {"today": lambda: today}))
    return today


def script_one_rate_limit(model, trigger):
    def reject_request(request):
        set_rate_limit_headers(model, "rejected", 1)
        model.script(trigger, allow_request)
        return ApiError(429, "rate_limit_error")

    def allow_request(request):
        set_rate_limit_headers(model, "allowed", 0)
        return "Going on."

    model.script(trigger, reject_request)


@pytest.mark.app_rule("rate-limit-banner")
async def test_limit_windows_persist_and_only_threshold_is_announced(subscription, server, model):
    claude = await server.start()
    thread = await claude.start_thread()
    set_rate_limit_headers(model, "allowed", 0.1)
    await claude.run(thread, "one")
    assert claude.params("account/rateLimits/updated") == []

    for utilization in (0.92, 0.93):
        set_rate_limit_headers(model, "allowed_warning", utilization)
        await claude.run(thread, "more")

    assert len(claude.params("account/rateLimits/updated")) == 1
    assert claude.params("warning")[0]["message"].startswith("Claude's 5-hour limit: 92% used")
    claude = await server.start()
    read = (await claude.request("account/rateLimits/read"))["rateLimits"]
    assert read["primary"] == {"usedPercent": 93, "resetsAt": RESET_TIME, "windowDurationMins": 300}
    assert read["secondary"]["usedPercent"] == 2
    assert "\nsubscription " in (await claude.run(await claude.start_thread(), "/usage")).text


def test_window_past_its_reset_is_reported_as_unused():
    info = {"status": "rejected", "rateLimitType": "five_hour", "resetsAt": 1, "utilization": 1}

    snapshot = limits.build_snapshot(info)

    assert (snapshot["primary"]["usedPercent"], snapshot["rateLimitReachedType"]) == (0, None)


async def test_tokens_are_counted_once_across_restarts(server, claude, model, scratch, today):
    thread = await claude.start_thread()
    await claude.run(thread, "one")
    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    await claude.run(thread, "two")

    usage_turn = await claude.run(thread, "/usage")
    read = await claude.request("account/usage/read", threadId=thread)
    command = [sys.executable, "-m", "claude_codex.core", "usage", "--json"]
    cli_report = json.loads(subprocess.check_output(command, env=scratch.env))

    assert len(model.requests) == 2
    assert "API key 250 16% 20 $0.00" in " ".join(usage_turn.text.split())
    assert read["dailyUsageBuckets"] == [{"startDate": today.isoformat(), "tokens": 270}]
    assert read["summary"]["currentStreakDays"] == 1
    assert read["threadUsage"]["estimatedUsageUsdMicros"] > 0
    assert [(p["name"], p["tokens"]) for p in cli_report["project"]] == [
        (str(scratch.project), 270)
    ]
    assert (await claude.request("account/rateLimits/read"))["rateLimits"]["primary"] is None


async def test_input_tokens_of_killed_turn_are_counted(server, claude, model):
    model.script("dig deep", ["On it.", Use("Bash", {"command": "touch x"})])
    thread = await claude.start_thread(model="sonnet[1m]")
    await claude.start_turn(thread, "dig deep")
    await claude.next("item/commandExecution/requestApproval")
    await wait_until(lambda: server.app.threads.loaded[thread].stash[store.ProvisionalUsage])
    os.kill(server.app.sessions.sessions[0].process.pid, signal.SIGKILL)
    await claude.finish(thread)

    await claude.run(thread, "/cost")
    model.script("shallow", "Done.")
    await claude.run(thread, "stay shallow")

    groups = (await claude.request("account/usage/read", threadId=thread))["threadUsage"]["groups"]
    assert sum(group["inputTokens"] for group in groups) == 250
    assert all(group["inputTokens"] for group in groups)


async def test_rate_limited_turn_resumes_after_reset_and_restart(
    subscription, server, model, advance_to_reset
):
    script_one_rate_limit(model, "dig deep")
    claude = await server.start(CONTINUE_AFTER_LIMIT=1)
    thread = await claude.start_thread()
    assert (await claude.run(thread, "dig deep")).status == "failed"

    claude = await server.start(CONTINUE_AFTER_LIMIT=1)
    await claude.request("thread/resume", threadId=thread)

    advance_to_reset()
    assert (await claude.finish(thread)).text == "Going on."
    assert "dig deep" in model.requests[-1].text


async def test_reset_during_drain_is_left_to_next_server(server, advance_to_reset):
    client = await server.start(MOCK=1, CONTINUE_AFTER_LIMIT=1)
    thread = await client.start_thread()
    turn = (await client.run(thread, "dig deep")).turn["id"]
    await server.app.db.execute(
        "INSERT INTO usage_waits VALUES (?, ?, ?)", thread, turn, RESET_TIME
    )
    await server.start(MOCK=1, CONTINUE_AFTER_LIMIT=1)

    server.app.draining = True
    advance_to_reset()
    await wait_until(lambda: not any(is_needed() for is_needed in server.app.keep_alive_checks))

    assert await server.app.db.rows("SELECT * FROM usage_waits")


async def test_new_message_cancels_resume_but_usage_command_does_not(subscription, server, model):
    script_one_rate_limit(model, "dig deep")
    claude = await server.start(CONTINUE_AFTER_LIMIT=1)
    thread = await claude.start_thread()
    await claude.run(thread, "dig deep")

    assert "5-hour limit: 100% used" in (await claude.run(thread, "/usage")).text
    assert any(is_needed() for is_needed in server.app.keep_alive_checks)
    assert not server.app.is_busy  # A pending resume must not delay a daemon upgrade.
    await claude.run(thread, "never mind")
    assert not any(is_needed() for is_needed in server.app.keep_alive_checks)
    assert not await server.app.db.rows("SELECT * FROM usage_waits")


async def test_rate_limited_goal_is_reactivated_after_reset(
    subscription, server, model, advance_to_reset
):
    script_one_rate_limit(model, "dig deep")
    claude = await server.start(CONTINUE_AFTER_LIMIT=1)
    thread = await claude.start_thread()

    await claude.request("thread/goal/set", threadId=thread, objective="dig deep")

    assert (await claude.finish(thread)).status == "failed"
    advance_to_reset()
    assert (await claude.finish(thread)).status == "completed"
    statuses = [p["goal"]["status"] for p in claude.params("thread/goal/updated")]
    assert "active" in statuses[statuses.index("usageLimited") :]
