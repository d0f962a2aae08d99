import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import ApiError, Hold
from claude_codex.core.testing.model import USAGE

pytestmark = pytest.mark.anyio

COMPACTION_PROMPT = "CRITICAL: Respond with TEXT ONLY"


async def create_thread_with_turns(claude):
    thread = await claude.start_thread()
    for prompt in ("the word is pelican", "and then some"):
        await claude.run(thread, prompt)
    return thread


@pytest.mark.app_rule("compaction-marker")
async def test_compaction_persists_across_restart_until_reverted(server, claude, model):
    model.script(COMPACTION_PROMPT, "<summary>We spoke of birds.</summary>")
    thread = await create_thread_with_turns(claude)

    await claude.request("thread/compact/start", threadId=thread)

    turn = await claude.finish(thread)
    assert (turn.status, [item["type"] for item in turn.items()]) == (
        "completed",
        ["contextCompaction"],
    )
    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    await claude.run(thread, "which word?")
    assert "We spoke of birds." in model.requests[-1].text
    assert "pelican" not in model.requests[-1].text

    await claude.request("thread/revert", threadId=thread, beforeTurnId=turn.turn["id"])
    await claude.run(thread, "which word?")
    assert "pelican" in model.requests[-1].text


async def test_full_context_is_compacted_in_next_turn(claude, model, monkeypatch):
    model.script(COMPACTION_PROMPT, "<summary>We spoke of birds.</summary>")
    thread = await create_thread_with_turns(claude)
    with monkeypatch.context() as patch:
        patch.setitem(USAGE, "input_tokens", 975_000)
        await claude.run(thread, "a long story")

    turn = await claude.run(thread, "and now?")

    kinds = [item["type"] for item in turn.items()]
    assert kinds == ["userMessage", "contextCompaction", "agentMessage"]
    assert "We spoke of birds." in model.requests[-1].text
    assert "pelican" not in model.requests[-1].text
    token_counts = [
        p["tokenUsage"]["last"]["totalTokens"] for p in turn.params("thread/tokenUsage/updated")
    ]
    assert max(token_counts) < 100_000


async def test_failed_compaction_fails_turn_and_leaves_no_marker(claude, model):
    model.script(COMPACTION_PROMPT, ApiError(400))
    thread = await create_thread_with_turns(claude)

    await claude.request("thread/compact/start", threadId=thread)

    assert (await claude.finish(thread)).status == "failed"
    assert "contextCompaction" not in str(await claude.history(thread))


async def test_compaction_rejects_steer_and_can_be_interrupted(claude, model):
    model.script(COMPACTION_PROMPT, [Hold(), "never"])
    thread = await create_thread_with_turns(claude)
    await claude.request("thread/compact/start", threadId=thread)
    await claude.next("item/started", lambda p: p["item"]["type"] == "contextCompaction")

    with pytest.raises(RpcError, match="cannot steer a compact turn"):
        await claude.start_turn(thread, "more")
    with pytest.raises(RpcError, match="active or pending turn"):
        await claude.request("thread/compact/start", threadId=thread)
    await claude.request("turn/interrupt", threadId=thread, turnId="")

    assert (await claude.finish(thread)).status == "interrupted"


async def test_backend_without_commands_refuses_compaction(client):
    with pytest.raises(RpcError, match="cannot compact"):
        await client.request("thread/compact/start", threadId=await client.start_thread())
