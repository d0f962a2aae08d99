"""Helper turns with a Codex model, on the real Claude Code and the real Codex."""

import json

import pytest

from claude_codex.core.testing import Use
from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio

SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
CODEX_MODEL = "gpt-5.6-luna"


async def test_claude_thread_never_reaches_codex_provider(server, scratch, model, codex_model):
    scratch.env["CODEX_REAL"] = str(get_codex_executable())
    model.script("Title for", Use("StructuredOutput", {"title": "Birds"}))
    client = await server.start(HANDOFF=1)
    thread = await client.start_thread()
    await client.run(thread, "pelican")
    await client.request("thread/unsubscribe", threadId=thread)
    fork = await client.request(
        "thread/fork", threadId=thread, ephemeral=True, excludeTurns=True, model=CODEX_MODEL
    )

    for helper, turn_model in (
        (await client.start_thread(ephemeral=True, sandbox="read-only"), CODEX_MODEL),
        (await client.start_thread(ephemeral=True, model=CODEX_MODEL), None),
        (fork["thread"]["id"], None),
    ):
        turn = await client.run(helper, "Title for pelican", outputSchema=SCHEMA, model=turn_model)
        assert json.loads(turn.text) == {"title": "Birds"}
        assert "haiku" in model.requests[-1].body["model"]
        warnings = [w["message"] for w in client.params("warning") if w["threadId"] == helper]
        assert sum("may quote a Claude thread" in message for message in warnings) == 1
    assert codex_model.requests == []

    other_client = await server.connect()
    await other_client.start_thread(model=CODEX_MODEL)
    await other_client.start_thread(ephemeral=True)
    helper = await other_client.start_thread(ephemeral=True)
    await other_client.run(helper, "heron", outputSchema=SCHEMA, model=CODEX_MODEL)
    (request,) = codex_model.requests
    assert "heron" in request.text
    assert "pelican" not in json.dumps(request.body)


async def test_one_shot_requests_with_fixed_model_are_not_helpers(claude, model):
    model.script("Extract", Use("StructuredOutput", {"title": "Birds"}))

    for _ in range(2):
        thread = await claude.start_thread(ephemeral=True, model=CODEX_MODEL)
        await claude.run(thread, "Extract", outputSchema=SCHEMA)

        assert "sonnet" in model.requests[-1].body["model"]
        assert "Bash" in model.requests[-1].tools
