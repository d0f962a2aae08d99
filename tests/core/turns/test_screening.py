"""Blocked messages are left out of the prompts that the server builds from the history."""

import json

import pytest

from claude_codex.core.api import hookimpl

pytestmark = pytest.mark.anyio


class Blocker:
    """Blocks each message that starts with SESAME, and has every turn rebuild its memory."""

    def __init__(self):
        self.contexts = []

    @hookimpl
    def turn_completing(self, app, turn):
        message = turn.messages[0]
        self.contexts.append("".join(message.context))
        turn.thread.checkpoint = None
        if message.item["content"][0]["text"].startswith("SESAME"):
            app.screening.mark_blocked(turn, [message.id])


async def test_leader_cannot_read_blocked_message(server):
    async def call_tool(name, **arguments):
        outcome = await client.run(leader, f"mock: tool {name} {json.dumps(arguments)}")
        return json.loads(outcome.text.splitlines()[0])

    client = await server.start(Blocker(), MOCK=1, LEADER_TOOLS=1)
    leader = await client.start_thread()
    child = (await call_tool("thread_start", prompt="SESAME"))["threadId"]
    await client.finish(child)

    page = await call_tool("thread_read", threadId=child)

    assert page["title"] == "[blocked message]"
    assert page["turns"][0]["items"][0] == {"type": "user", "text": ""}


async def test_message_blocked_by_release_0_1_is_not_retold(server):
    client = await server.start(blocker := Blocker(), MOCK=1)
    thread = await client.start_thread()
    await client.run(thread, "accepted")
    blocked = await client.run(thread, "password")
    # That release recorded only this: a completed turn whose checkpoint is its own message.
    checkpoint = json.dumps({"session": "s", "at": blocked.items("userMessage")[0]["id"]})
    query = "UPDATE turns SET checkpoint = ? WHERE id = ?"
    await server.app.db.execute(query, checkpoint, blocked.turn["id"])

    await client.run(thread, "next")

    assert "<user>\naccepted" in blocker.contexts[-1]
    assert "<user>\npassword" not in blocker.contexts[-1]


async def test_title_prompt_with_truncated_quotation_fails(server):
    client = await server.start(Blocker(), MOCK=1)
    text = "SESAME " + "secret " * 40
    await client.run(await client.start_thread(), text)
    title_thread = await client.start_thread(ephemeral=True, threadSource="thread_title")

    outcome = await client.run(title_thread, f"Write a title for: {text[:120]}...")

    assert outcome.error == "The prompt quotes a message that a hook blocked."


async def test_blocked_message_after_a_turn_without_text_is_not_the_preview(server):
    client = await server.start(Blocker(), MOCK=1)
    thread = await client.start_thread()
    await client.run(thread, " ")

    await client.run(thread, "SESAME")

    response = await client.request("thread/read", threadId=thread)
    assert response["thread"]["preview"] == "[blocked message]"
