"""OpenAI's Python SDK returns only the last message of a turn."""

import os

from openai_codex import Codex, CodexConfig


def test_continued_answer_is_returned_whole(host, model, mocker):
    stop_reasons = iter(["max_tokens"])

    def truncate_first_response(event):
        if event["type"] == "message_delta":
            event["delta"]["stop_reason"] = next(stop_reasons, "end_turn")

    mocker.patch.dict(os.environ, host.env, clear=True)  # The SDK passes on its own environment.
    model.script("count up", "One, ", "two.")
    model.edit_event = truncate_first_response

    with Codex(CodexConfig(str(host.shim))) as codex:
        result = codex.thread_start(cwd=str(host.scratch.project)).run("count up")

    assert result.final_response == "One, two."
