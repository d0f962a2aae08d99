"""Responses as gateways send them, and answers that reach the output limit."""

import pytest

from claude_codex.core.testing import Text, Thinking, Use
from claude_codex.core.testing.model import DEFAULT_REPLY

pytestmark = pytest.mark.anyio

MISSING = object()
START_USAGE = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 1}


def replace_fields(model, **fields_by_event):
    def edit_event(event):
        target = event.get("message", event)
        for name, value in fields_by_event.get(event["type"], {}).items():
            target[name] = value
            if value is MISSING:
                del target[name]

    model.edit_event = edit_event


def truncate_responses(model, count):
    stop_reasons = iter(["max_tokens"] * count)

    def edit_event(event):
        if event["type"] == "message_delta":
            event["delta"]["stop_reason"] = next(stop_reasons, event["delta"]["stop_reason"])

    model.edit_event = edit_event


def list_messages(turn):
    return [(item["text"], item["phase"]) for item in turn.items("agentMessage")]


async def test_any_usage_gives_one_answer_and_correct_gauge(claude, model):
    thread, expected_total = await claude.start_thread(), 0
    for start, end, expected in [
        (MISSING, {"output_tokens": 10}, 10),
        (None, {"input_tokens": 70, "output_tokens": 5}, 75),
        ({"input_tokens": None, "output_tokens": None}, {"input_tokens": 9}, 9),
        (START_USAGE, MISSING, 121),
        (
            START_USAGE,
            {"input_tokens": 0, "cache_read_input_tokens": None, "output_tokens": 3},
            123,
        ),
        (START_USAGE, None, 121),
        (START_USAGE, {"input_tokens": "12", "output_tokens": 5.0}, 37),
    ]:
        replace_fields(
            model, message_start={"usage": start, "id": MISSING}, message_delta={"usage": end}
        )

        turn = await claude.run(thread, "hello")

        expected_total += expected
        usage = turn.params("thread/tokenUsage/updated")[-1]["tokenUsage"]
        assert list_messages(turn) == [(DEFAULT_REPLY, "final_answer")]
        assert usage["last"]["totalTokens"] == expected
        assert usage["total"]["totalTokens"] == expected_total
    assert not claude.params("warning")


async def test_non_streamed_fallback_with_repeated_id_is_shown_and_counted(claude, model):
    thread = await claude.start_thread()
    replace_fields(
        model,
        message_start={"id": "same"},
        content_block_start={"type": "error", "error": {"type": "api_error", "message": "Failed"}},
        message={"id": "same", "usage": {"input_tokens": 700, "output_tokens": 7}},
    )

    turn = await claude.run(thread, "hello")

    usage = turn.params("thread/tokenUsage/updated")[-1]["tokenUsage"]
    assert list_messages(turn) == [(DEFAULT_REPLY, "final_answer")]
    assert (usage["last"]["totalTokens"], usage["total"]["totalTokens"]) == (707, 707)


async def test_truncated_answer_is_continued_in_same_message(claude, model):
    thread = await claude.start_thread()
    for steps, truncation_count, expected in [
        (["One, ", [Thinking("Next."), "two, "], "three."], 2, ["One, two, three."]),
        (["One, ", Thinking("Next."), "two."], 2, ["One, two."]),
        (["One, ", ["two.", Use("Bash", {"command": "ls"})], "Done."], 1, ["One, two.", "Done."]),
        (["One.", Use("Bash", {"command": "ls"}), "Done."], 1, ["One.", "Done."]),
    ]:
        responses = iter(steps)
        model.script("count up", *[lambda request, responses=responses: next(responses)] * 3)
        truncate_responses(model, truncation_count)

        turn = await claude.run(thread, "count up")

        phases = ["commentary"] * (len(expected) - 1) + ["final_answer"]
        assert list_messages(turn) == list(zip(expected, phases, strict=True))


async def test_disconnect_during_continuation_keeps_first_part(claude, model):
    responses = iter(["One, ", Text(["tw", "DISCONNECT"], pause=0.05), "two."])
    model.script("count up", *[lambda request: next(responses)] * 3)
    truncate_responses(model, 1)
    truncate = model.edit_event

    def disconnect(event):
        if event.get("delta", {}).get("text") == "DISCONNECT":
            raise ConnectionError
        truncate(event)

    model.edit_event = disconnect

    turn = await claude.run(await claude.start_thread(), "count up")

    assert list_messages(turn) == [("One, two.", "final_answer")]


async def test_truncated_subagent_answer_is_one_message(claude, model):
    task = {"description": "Count", "prompt": "count up", "run_in_background": False}
    model.script("delegate it", Use("Agent", task), "Done.")
    model.script("count up", lambda request: truncate_responses(model, 1) or "One, ", "two.")

    turn = await claude.run(await claude.start_thread(), "delegate it")

    child = await claude.finish(turn.items("subAgentActivity")[0]["agentThreadId"])
    assert list_messages(child) == [("One, two.", "final_answer")]


async def test_server_tool_call_is_an_item(claude, model):
    blocks = [
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}},
        {
            "type": "web_search_tool_result",
            "tool_use_id": "srvtoolu_1",
            "content": [{"type": "web_search_result", "title": "Herons", "encrypted_content": "x"}],
        },
    ]

    def edit_event(event):
        if event["type"] == "content_block_start" and event["index"] < len(blocks):
            event["content_block"] = blocks[event["index"]]

    model.script("look it up", [Text([]), Text([]), "Found."])
    model.edit_event = edit_event

    turn = await claude.run(await claude.start_thread(), "look it up")

    (call,) = turn.items("mcpToolCall")
    assert (call["tool"], call["status"], turn.text) == ("web_search", "completed", "Found.")
    assert call["result"]["content"] == [{"type": "text", "text": "Herons"}]
