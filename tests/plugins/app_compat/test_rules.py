"""Rules that span the core and several plugins, tested with the App's opt-outs."""

import asyncio

import pytest

from claude_codex.core.api import hookimpl
from claude_codex.core.testing import Hold, wait_until
from claude_codex.core.threads import service

pytestmark = pytest.mark.anyio


def make_mode_params(name, effort=None):
    settings = {"model": "mock", "reasoning_effort": effort}
    return {"collaborationMode": {"mode": name, "settings": settings}}


@pytest.mark.app_rule("collaboration-modes", "model-efforts")
async def test_collaboration_mode_overrides_plain_fields_and_persists(server, client, connect_app):
    app = await connect_app()
    thread = await app.start_thread()

    await app.run(thread, "plan it", effort="low", **make_mode_params("plan", "high"))
    await app.run(thread, "with no mode named", model=None, effort="none")

    announced = app.params("thread/settings/updated")[-1]["threadSettings"]
    resumed = await (await server.start(MOCK=1)).request("thread/resume", threadId=thread)
    assert announced["collaborationMode"] == resumed["collaborationMode"]
    assert (resumed["collaborationMode"]["mode"], resumed["reasoningEffort"]) == ("plan", "high")


@pytest.mark.app_rule("prediction-provider")
async def test_responses_never_report_openai_as_provider(client, connect_app):
    app = await connect_app()
    opened = [await app.request("thread/start", modelProvider="openai")]
    thread = opened[0]["thread"]["id"]
    await app.run(thread, "hello")
    for method in ("thread/resume", "thread/fork"):
        opened.append(await app.request(method, threadId=thread, modelProvider="openai"))

    listed = (await app.request("thread/list"))["data"]
    described = [*opened, *(result["thread"] for result in opened), *listed]
    assert {entry["modelProvider"] for entry in described} == {"claude-code"}


@pytest.mark.app_rule("thread-git-info")
async def test_resume_returns_branch_of_last_turn(server, client, connect_app, run_git):
    run_git("init", "-qb", "first")
    app = await connect_app()
    thread = await app.start_thread()
    run_git("checkout", "-qb", "second")
    await app.run(thread, "hello")
    loaded = server.app.threads.loaded[thread]
    await wait_until(lambda: loaded.git_info and loaded.git_info["branch"] == "second")

    resumed = await (await server.start(MOCK=1)).request("thread/resume", threadId=thread)

    assert resumed["thread"]["gitInfo"]["branch"] == "second"


@pytest.mark.app_rule("thread-git-info")
async def test_slow_git_lookup_does_not_restore_stale_branch(server, client, monkeypatch):
    branches, turn_ended, returned_branches = iter(["first", "second"]), asyncio.Event(), []

    async def git_info(env, cwd):
        if (branch := next(branches)) == "first":
            await turn_ended.wait()
        returned_branches.append(branch)
        return {"sha": None, "branch": branch, "originUrl": None}

    monkeypatch.setattr(service, "read_git_info", git_info)
    thread = await client.start_thread()
    await client.run(thread, "hello")

    turn_ended.set()

    await wait_until(lambda: len(returned_branches) == 2)
    assert server.app.threads.loaded[thread].git_info["branch"] == "second"


@pytest.mark.app_rule("continue-turns")
async def test_continue_during_turn_is_no_op(client, connect_app):
    app = await connect_app()
    thread = await app.start_thread()
    turn = await app.start_turn(thread, "mock: wait")
    await app.next("item/agentMessage/delta")

    assert await app.start_turn(thread, input=[]) == turn

    (running,) = await app.history(thread)
    assert (running["status"], len(running["items"])) == ("inProgress", 2)


@pytest.mark.app_rule("turn-notices")
async def test_notices_are_limited_to_five_and_allowed_after_turn(server, connect_app):
    class NoticePlugin:
        @hookimpl
        def turn_completed(self, turn):
            for number in range(7):
                turn.notice(f"Notice {number}")

    generic_client = await server.start(NoticePlugin(), MOCK=1)
    app = await connect_app()
    thread = await app.start_thread()
    await generic_client.request("thread/resume", threadId=thread)

    turn = await app.start_turn(thread, "hello")

    await generic_client.next("warning", message="Notice 6")
    assert (await app.history(thread))[0]["status"] == "completed"
    rows = [(p["turnId"], p["willRetry"], p["error"]["message"]) for p in app.params("error")]
    assert rows == [(turn, True, f"Notice {number}") for number in range(5)]


@pytest.mark.app_rule("compaction-marker", "item-completed-replaces", "feature-gates")
async def test_interrupted_compaction_stays_open_and_failed_one_is_replaced(
    claude, connect_app, model
):
    def is_compaction_marker(params):
        return params["item"]["type"] == "contextCompaction"

    app = await connect_app()
    thread = await app.start_thread()
    # Two gates: the App adds these fields to a heartbeat, and sends audio if a model takes it.
    await app.run(thread, "hello", serviceTierForTurn="priority", turnTrigger="heartbeat")
    models = (await app.request("model/list"))["data"]
    assert all(entry["inputModalities"] == ["text", "image"] for entry in models)
    outcomes = []
    for summary in ([Hold()], []):
        model.script("CRITICAL: Respond with TEXT ONLY", summary)
        await app.request("thread/compact/start", threadId=thread)
        id = (await app.next("item/started", is_compaction_marker))["params"]["item"]["id"]
        if summary:
            await app.request("turn/interrupt", threadId=thread, turnId="")
        turn = await app.finish(thread)
        outcomes.append((turn.status, [item["type"] for item in turn.items() if item["id"] == id]))

    assert outcomes == [("interrupted", []), ("failed", ["reasoning"])]
    assert "contextCompaction" not in str(await app.history(thread))
