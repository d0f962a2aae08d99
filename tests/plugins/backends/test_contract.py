"""The contract that every backend implements, or declares unsupported."""

import json

import psutil
import pytest

from claude_codex.core.api import hookspecs
from claude_codex.core.processes.reaper import is_running
from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio

BACKENDS = ("agent-sdk-sidecar", "codex-proxy", "agent-http", "agentapi", "claude-p", "mock")
PIXEL_DATA_URL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGA"
    "hKmMIQAAAABJRU5ErkJggg=="
)
SCHEMA = {
    "type": "object",
    "properties": {"title": {"type": "string"}},
    "required": ["title"],
    "additionalProperties": False,
}


@pytest.fixture(params=BACKENDS)
async def agent(request, make_agent):
    agent = make_agent(request.param)
    await agent.start()
    return agent


async def test_responds_retains_context_and_isolates_threads(agent):
    client, answer = agent.client, "Claude Code adapter mock response for: apple\npie"
    agent.model.script("apple", answer)
    first, second = await agent.start_thread(), await agent.start_thread()
    outcome = await client.run(first, "apple\npie")
    await client.run(second, "banana")

    assert (outcome.status, outcome.text) == ("completed", answer)
    assert "".join(p["delta"] for p in outcome.params("item/agentMessage/delta")) == answer
    stored = (await client.history(first))[0]["items"]
    assert [item["type"] for item in stored] == ["userMessage", "agentMessage"]
    context = await agent.recall_context(first)
    assert "apple" in context
    assert "banana" not in context


async def test_fork_and_revert_truncate_context_and_restart_preserves_it(agent):
    client, thread = agent.client, await agent.start_thread()
    retained_turn = await client.run(thread, "apple")
    dropped_turn = await client.run(thread, "banana")
    fork = await client.request("thread/fork", threadId=thread, lastTurnId=retained_turn.turn["id"])
    contexts = [await agent.recall_context(fork["thread"]["id"])]
    await client.request("thread/revert", threadId=thread, beforeTurnId=dropped_turn.turn["id"])
    await client.run(thread, "cherry")
    await (await agent.start()).request("thread/resume", threadId=thread)
    contexts.append(await agent.recall_context(thread))

    recalled_words = [
        [word for word in ("apple", "banana", "cherry") if word in m] for m in contexts
    ]
    assert recalled_words == [["apple"], ["apple", "cherry"]]


async def test_interrupt_stops_turn_and_steer_is_delivered(agent):
    client, thread = agent.client, await agent.start_thread()
    turn = await agent.start_blocked_turn(thread)
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    assert (await client.finish(thread, turn)).status == "interrupted"
    # The model is still blocked, so only an agent that has stopped can respond.
    assert "mock: wait" in await agent.recall_context(thread)

    agent.held.reached.clear()
    turn = await agent.start_blocked_turn(thread)
    steer = [{"type": "text", "text": "and damson"}]
    await client.request("turn/steer", threadId=thread, expectedTurnId=turn, input=steer)
    agent.held.release()
    steered = await client.finish(thread, turn)
    assert (steered.status, len(steered.items("userMessage"))) == ("completed", 2)
    assert "and damson" in await agent.recall_context(thread)


@pytest.mark.parametrize("name", ["codex-proxy", "agentapi", "claude-p"])
async def test_missed_context_is_sent_only_once(make_agent, name):
    agent = make_agent(name)
    client, thread = await agent.start(), await agent.start_thread()
    await client.run(thread, "apple")
    for command in ("echo ban''ana", "true"):
        await client.request("thread/shellCommand", threadId=thread, command=command)
        await client.next("turn/completed", lambda p: not p["turn"]["items"])
        assert (await agent.recall_context(thread)).count("banana") == 1


async def test_declared_capabilities_match_behaviour(agent):
    client, lacks = agent.client, agent.lacks
    agent.model.script("name it", '{"title": "mock"}')
    if agent.name == "agent-sdk-sidecar":
        agent.model.script("name it", Use("StructuredOutput", {"title": "mock"}))
    thread = await agent.start_thread(approvalPolicy="on-request", sandbox="workspace-write")
    guarded = await client.run(thread, "hello")
    if "approvals" in lacks:
        assert "cannot enforce this thread's permissions" in guarded.error
        assert agent.model.requests == []
    else:
        assert guarded.status == "completed"

    thread = await agent.start_thread()
    image = [{"type": "text", "text": "look"}, {"type": "image", "url": PIXEL_DATA_URL}]
    assert (await client.run(thread, input=image)).status == "completed"
    warned = any("takes no images" in warning["message"] for warning in client.params("warning"))
    assert warned == ("images" in lacks)
    if agent.name != "mock":
        assert ("base64" in json.dumps(agent.model.requests[-1].messages)) != warned

    structured = await client.run(thread, "name it", outputSchema=SCHEMA)
    if "structured output" in lacks:
        assert "cannot keep to an output schema" in structured.error
    else:
        assert json.loads(structured.text) == {"title": "mock"}


async def test_error_fails_turn_and_no_process_survives_server(agent, mocker):
    mocker.patch.object(agent.server.app.threads, "refresh_git_info")  # It runs git at any moment.
    before = set(psutil.Process().children(recursive=True))
    failed = await agent.client.run(await agent.start_thread(), "mock: fail")
    assert failed.status == "failed"
    assert failed.error

    await agent.start_blocked_turn(await agent.start_thread())
    started = set(psutil.Process().children(recursive=True)) - before
    await agent.server.stop()
    assert bool(started) == (agent.name != "mock")
    await wait_until(lambda: not any(map(is_running, started)))  # SIGKILL is asynchronous.


@pytest.mark.parametrize("name", ["codex-proxy", "agentapi", "agent-http", "claude-p"])
async def test_doctor_reports_missing_executable(make_agent, server, scratch, name):
    agent = make_agent(name)
    levels = []
    for missing in ({}, {"PATH": "/usr/bin:/bin", "CODEX_REAL": ""}):
        scratch.env |= missing
        await agent.start()
        findings = await server.app.hooks.collect(hookspecs.doctor_checks)
        levels += [(f.level, bool(f.cure)) for group in findings for f in group if f.check == name]
    assert levels == [("ok", False), ("fail", True)]
