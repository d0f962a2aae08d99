"""Basic turn behaviour on the real Claude Code."""

import pytest

from claude_codex.core.api import Tool, hookimpl
from claude_codex.core.testing import Hold, Text, Thinking, Use

pytestmark = pytest.mark.anyio


async def test_thinking_and_text_stream_and_are_stored(claude, model):
    model.script("greet", [Thinking("Hm."), Text(["Hello ", "world."])])
    thread = await claude.start_thread()

    turn = await claude.run(thread, "greet")

    assert [item["type"] for item in turn.items()] == ["userMessage", "reasoning", "agentMessage"]
    assert "".join(p["delta"] for p in turn.params("item/agentMessage/delta")) == "Hello world."
    assert turn.items("reasoning")[0]["summary"] == ["Hm."]
    assert turn.items("agentMessage")[0]["phase"] == "final_answer"
    assert (await claude.history(thread))[0]["items"] == turn.items()
    usage = turn.params("thread/tokenUsage/updated")[-1]["tokenUsage"]
    assert usage["last"]["totalTokens"] == 135
    assert usage["modelContextWindow"] >= 200_000
    assert "Claude" in model.requests[0].system


@pytest.mark.app_rule("declined-tool-items")
@pytest.mark.parametrize(
    ("decision", "item_status", "turn_status"),
    [
        ("accept", "completed", "completed"),
        ("decline", "declined", "completed"),
        ("cancel", "declined", "interrupted"),
    ],
)
async def test_command_runs_only_when_accepted(
    claude, model, scratch, decision, item_status, turn_status
):
    model.script("make it", Use("Bash", {"command": "touch made"}), "Done.")
    claude.decide(decision)

    turn = await claude.run(await claude.start_thread(), "make it")

    assert turn.params("item/commandExecution/requestApproval")[0]["command"] == "touch made"
    assert turn.items("commandExecution")[0]["status"] == item_status
    assert turn.status == turn_status
    assert (scratch.project / "made").exists() == (decision == "accept")


async def test_file_change_shows_diff_against_disk(claude, model, scratch):
    file = scratch.project / "a.txt"
    file.write_text("one\ntwo\n")
    edit = {"file_path": str(file), "old_string": "two", "new_string": "2"}
    model.script("fix it", Use("Read", {"file_path": str(file)}), Use("Edit", edit), "Done.")
    claude.decide("accept")

    turn = await claude.run(await claude.start_thread(), "fix it")

    (change,) = turn.items("fileChange")
    assert change["changes"][0]["diff"] == "@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
    assert turn.params("item/fileChange/requestApproval")[0]["itemId"] == change["id"]
    assert file.read_text() == "one\n2\n"


async def test_turn_after_interrupt_gets_own_reply(claude, model):
    model.script("ramble", ["Well", Hold(), "never said"])
    model.script("be brief", "Yes.")
    thread = await claude.start_thread()
    first = await claude.start_turn(thread, "ramble")
    await claude.next("item/agentMessage/delta")

    await claude.request("turn/interrupt", threadId=thread, turnId=first)

    interrupted_turn = await claude.finish(thread, first)
    assert (interrupted_turn.status, interrupted_turn.text) == ("interrupted", "Well")
    assert (await claude.run(thread, "be brief")).text == "Yes."


async def test_context_survives_restart(server, claude, model):
    thread = await claude.start_thread()
    await claude.run(thread, "the word is pelican")

    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    turn = await claude.run(thread, "which word?", model="opus", effort="high")

    assert turn.status == "completed"
    assert "the word is pelican" in model.requests[-1].text
    assert "opus" in model.requests[-1].body["model"]
    assert model.requests[-1].body["output_config"]["effort"] == "high"


async def test_plugins_add_instructions_context_and_tools(server, model):
    async def uppercase_word(use):
        return use.arguments["word"].upper()

    class Plugin:
        @hookimpl
        def thread_instructions(self):
            return "Speak like a heron."

        @hookimpl
        def turn_input(self, message):
            message.context.append("The tide is out.")

        @hookimpl
        def session_tools(self):
            return [
                Tool(
                    "demo", "shout", "Shout a word.", {"type": "object"}, uppercase_word, "internal"
                )
            ]

    model.script("shout it", Use("mcp__demo__shout", {"word": "fish"}), "Done.")
    claude = await server.start(Plugin())

    turn = await claude.run(await claude.start_thread(), "shout it")

    assert turn.text == "Done."
    assert "Speak like a heron." in model.requests[0].system
    assert "The tide is out." in model.requests[0].text
    assert "mcp__demo__shout" in model.requests[0].tools
    assert "FISH" in model.requests[-1].text
