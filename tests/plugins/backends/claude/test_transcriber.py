"""Thinking, truncated streams, structured output and compaction, on the real Claude Code."""

import json
import threading

import pytest

from claude_codex.core.testing import ApiError, Text, Thinking, Use
from claude_codex.plugins.backends.claude.transcriber import Transcriber

pytestmark = pytest.mark.anyio

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
COMPACTION_PROMPT = "CRITICAL: Respond with TEXT ONLY"


def truncate_first_stream(model):
    """Return a function that drops the connection during the first response's first block."""
    events, should_disconnect = model.generate_events, threading.Event()

    def truncate_events(request, blocks):
        model.generate_events = events
        for event in events(request, blocks):
            yield event
            if event and event["type"] == "content_block_delta":
                yield None
                should_disconnect.wait(60)
                raise ConnectionError

    model.generate_events = truncate_events
    return should_disconnect.set


@pytest.mark.app_rule("reasoning-summary")
@pytest.mark.parametrize(
    ("visible", "summary", "content"), [(1, ["Hm, so."], []), (0, [], ["Hm, so."])]
)
async def test_thinking_is_summary_unless_hidden(server, model, visible, summary, content):
    model.script("think", [Thinking(["Hm, ", "so."]), "Yes."])
    claude = await server.start(REASONING_VISIBLE=visible)

    turn = await claude.run(await claude.start_thread(), "think")

    assert [(i["summary"], i["content"]) for i in turn.items("reasoning")] == [(summary, content)]


async def test_text_from_truncated_stream_is_not_duplicated(claude, model):
    model.script("greet", *[Text(["Hello ", "world."])] * 2)
    disconnect, thread = truncate_first_stream(model), await claude.start_thread()
    await claude.start_turn(thread, "greet")
    await claude.next("item/agentMessage/delta")

    disconnect()

    turn = await claude.finish(thread)

    assert [item["text"] for item in turn.items("agentMessage")] == ["", "Hello world."]


@pytest.mark.parametrize("crash", [False, True])
async def test_file_change_from_truncated_stream_fails(server, claude, model, scratch, crash):
    write = {"file_path": str(scratch.project / "a"), "content": "x" * 900}
    steps = iter([Use("Write", write, pieces=2)])
    model.script("write", lambda request: next(steps, "Done."))
    disconnect, thread = truncate_first_stream(model), await claude.start_thread()
    await claude.start_turn(thread, "write")
    await claude.next("item/fileChange/patchUpdated")

    if crash:
        await server.app.sessions.sessions[0].process.kill()
    disconnect()

    turn = await claude.finish(thread)
    assert [item["status"] for item in turn.items("fileChange")] == ["failed"]


async def test_structured_output_is_final_message(claude, model):
    uses = [Use("StructuredOutput", {"n": n}) for n in ("wrong", 7)]
    model.script("count", uses[0], ["Counting.", uses[1]])

    turn = await claude.run(await claude.start_thread(), "count", outputSchema=SCHEMA)

    assert json.loads(turn.text) == {"n": 7}
    assert [item["phase"] for item in turn.items()[1:]] == ["commentary", "final_answer"]


async def test_structured_turn_without_json_fails(claude):
    turn = await claude.run(await claude.start_thread(), "count", outputSchema=SCHEMA)

    assert turn.status == "failed"
    assert "output schema" in turn.error


@pytest.mark.app_rule("compaction-marker")
@pytest.mark.parametrize(("summary", "marker_count"), [("<summary>Herons.</summary>", 1), ([], 0)])
async def test_only_successful_compaction_leaves_marker(claude, model, summary, marker_count):
    model.script(COMPACTION_PROMPT, summary)
    thread = await claude.start_thread()
    await claude.run(thread, "one")

    turn = await claude.run(thread, "/compact")

    assert "contextCompaction" in [p["item"]["type"] for p in turn.params("item/started")]
    stored = [item["type"] for item in (await claude.history(thread))[-1]["items"]]
    assert len(turn.items("contextCompaction")) == stored.count("contextCompaction") == marker_count
    assert "reasoning" not in stored


async def test_automatic_compaction_marker_is_in_order(claude, model):
    overflow_errors = iter(
        [ApiError(400, "invalid_request_error", "prompt is too long: 9 tokens > 1")]
    )
    model.script("overflow", lambda request: next(overflow_errors, "Done."))
    model.script(COMPACTION_PROMPT, "<summary>Herons.</summary>")
    thread = await claude.start_thread()
    await claude.run(thread, "one")

    turn = await claude.run(thread, "overflow")

    kinds = [item["type"] for item in (await claude.history(thread))[-1]["items"]]
    assert (turn.status, kinds) == (
        "completed",
        ["userMessage", "contextCompaction", "agentMessage"],
    )


async def test_unknown_frames_and_blocks_are_skipped(server, client):
    async def feed_frames(turn):
        transcriber = Transcriber(turn, True)
        for frame in (
            {"type": "novel"},
            {"type": "system", "subtype": "novel"},
            {
                "type": "stream_event",
                "event": {"type": "content_block_delta", "delta": unknown_block},
            },
            {"type": "user", "message": {"content": [unknown_block]}},
            {
                "type": "assistant",
                "message": {"content": [unknown_block, {"type": "text", "text": "Hi"}]},
            },
        ):
            await transcriber.handle_frame(frame)

    unknown_block, thread = {"type": "novel"}, await client.start_thread()
    await server.app.turns.start(server.app.threads.get_loaded(thread), work=feed_frames)

    assert [item["text"] for item in (await client.finish(thread)).items()] == ["Hi"]
