import json

import pytest

from claude_codex.core.api import BackendCapabilities
from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio

SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {"title": {"type": "string"}},
    "required": ["title"],
}
HELPER_PARAMS = {"ephemeral": True, "threadSource": "thread_title", "model": "gpt-6-sol"}
TITLE_OUTPUT = Use("StructuredOutput", {"title": "Herons"})


@pytest.mark.app_rule("helper-thread-model")
async def test_title_uses_summary_model_without_tools_or_instructions(claude, model, scratch):
    (scratch.project / "secret.txt").write_text("swordfish")
    (scratch.project / "AGENTS.md").write_text("project rules")
    (scratch.claude_home / "CLAUDE.md").write_text("user rules")
    model.script("Name it", TITLE_OUTPUT)
    thread = await claude.start_thread(**HELPER_PARAMS)

    turn = await claude.run(thread, "Name it: read @secret.txt", outputSchema=SCHEMA, model=None)

    assert json.loads(turn.text) == {"title": "Herons"}
    (request,) = model.requests
    assert "haiku" in request.body["model"]
    assert set(request.tools) <= {"StructuredOutput", "DeferredToolPlaceholder"}
    for absent in ("swordfish", "project rules", "user rules", "Mermaid"):
        assert absent not in request.system + request.text


async def test_title_turn_fails_without_structured_output(claude):
    turn = await claude.run(
        await claude.start_thread(**HELPER_PARAMS), "Name it", outputSchema=SCHEMA
    )

    assert turn.status == "failed"


async def test_description_fork_receives_source_conversation(claude, model):
    model.script("Describe it", TITLE_OUTPUT)
    thread = await claude.start_thread()
    await claude.run(thread, "the word is pelican")
    helper = HELPER_PARAMS | {"threadSource": "thread_description", "excludeTurns": True}
    fork = (await claude.request("thread/fork", threadId=thread, **helper))["thread"]["id"]

    turn = await claude.run(fork, "Describe it", outputSchema=SCHEMA)

    assert (turn.status, turn.params("error")) == ("completed", [])
    assert "pelican" in model.requests[-1].text
    assert "haiku" in model.requests[-1].body["model"]


async def test_user_structured_turn_keeps_model_and_tools(claude, model):
    model.script("Name it", TITLE_OUTPUT)
    thread = await claude.start_thread(ephemeral=True, model="opus")

    await claude.run(thread, "Name it", outputSchema=SCHEMA)

    assert "opus" in model.requests[0].body["model"]
    assert "Bash" in model.requests[0].tools


async def test_app_structured_ephemeral_turn_uses_summary_model(server):
    await server.start(MOCK=1, SUMMARY_MODEL="small")
    app = await server.connect("codex_desktop")
    thread = await app.start_thread(ephemeral=True)

    await app.run(thread, "Write a commit message", outputSchema=SCHEMA, model="large")

    assert (await app.request("thread/read", threadId=thread))["thread"]["model"] == "small"


async def test_helper_keeps_requested_model_on_codex_backend(server, client, monkeypatch):
    capabilities = BackendCapabilities(applies_codex_config=True)
    monkeypatch.setattr(server.app.backends.get("mock"), "capabilities", capabilities)

    assert (await client.request("thread/start", **HELPER_PARAMS))["model"] == "gpt-6-sol"
