"""Input at and over the limits, while another thread streams from the real Claude Code."""

import asyncio
import os
import sqlite3
from contextlib import closing, suppress

import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from claude_codex.core.api import RpcError
from claude_codex.core.rpc.dispatch import MAX_IN_FLIGHT, MAX_MESSAGE_BYTES, MAX_NESTING
from claude_codex.core.testing import Hold, Text, Use
from claude_codex.core.turns.message import MAX_TEXT_CHARS

pytestmark = pytest.mark.anyio

WORDS = [f"{n} " for n in range(20)]


def make_nested_input(depth):
    """Return text input with a pass-through field, for a request of nesting `depth`.

    The enclosing request contributes four levels.
    """
    extra = []
    for _ in range(depth - 5):
        extra = [extra]
    return [{"type": "text", "text": "hi", "extra": extra}]


async def exceed_message_size(host, client, thread):
    connection = await host.connect_socket()
    with suppress(ConnectionClosed):
        await connection.send(bytes(MAX_MESSAGE_BYTES + 1), text=True)
    await connection.wait_closed()
    assert connection.close_code == CloseCode.MESSAGE_TOO_BIG


async def exceed_text_length(host, client, thread):
    with pytest.raises(RpcError, match="exceeds the maximum length"):
        await client.start_turn(thread, "x" * (MAX_TEXT_CHARS + 1))


async def exceed_nesting_depth(host, client, thread):
    with pytest.raises(RpcError, match="nested too deeply"):
        await client.start_turn(thread, input=make_nested_input(MAX_NESTING + 1))


async def exceed_in_flight_limit(host, client, thread):
    def rename_thread():
        return client.request("thread/name/set", threadId=thread, name="Flood")

    with closing(sqlite3.connect(host.scratch.state / "threads.sqlite3")) as store:
        store.execute("BEGIN IMMEDIATE")  # No rename can finish.
        pending_renames = asyncio.gather(*(rename_thread() for _ in range(MAX_IN_FLIGHT)))
        with pytest.raises(RpcError, match="overloaded"):
            await asyncio.create_task(rename_thread())
    assert await pending_renames == [{}] * MAX_IN_FLIGHT


async def test_other_threads_stream_while_oversized_input_is_rejected(host, connect, model):
    limit_checks = {
        limit_check: Hold()
        for limit_check in (
            exceed_message_size,
            exceed_text_length,
            exceed_nesting_depth,
            exceed_in_flight_limit,
        )
    }
    model.script(
        "count up", [b for hold in limit_checks.values() for b in (hold, Text(WORDS, 0.005))]
    )
    # It must outlast the lock that `exceed_in_flight_limit` holds.
    host.configure(STATE_DB_TIMEOUT_MS=60_000)
    daemon = psutil.Process(host.start_daemon().pid)
    async with connect() as streaming_client, connect() as client:
        streaming_thread, thread = (
            await streaming_client.start_thread(),
            await client.start_thread(),
        )
        await streaming_client.start_turn(streaming_thread, "count up")
        before = daemon.memory_info().rss

        for limit_check, hold in limit_checks.items():
            hold.release()
            streamed = streaming_client.next(
                "item/agentMessage/delta", lambda p: "19" in p["delta"]
            )
            await asyncio.gather(limit_check(host, client, thread), streamed)
            assert daemon.memory_info().rss - before < MAX_MESSAGE_BYTES

        turn = await streaming_client.finish(streaming_thread)
        assert "".join(i["text"] for i in turn.items("agentMessage")) == "".join(WORDS) * 4
        assert await client.history(thread) == []


async def test_input_at_limits_is_processed_and_stored(host, connect, model):
    host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread()
        deepest, longest = (
            make_nested_input(MAX_NESTING),
            "abc " * (MAX_TEXT_CHARS // 4 - 1) + "done",
        )

        await client.run(thread, input=deepest)
        await client.run(thread, longest)

        deep_turn, long_turn = await client.history(thread)
        assert deep_turn["items"][0]["content"][0]["extra"] == deepest[0]["extra"]
        assert (deep_turn["status"], long_turn["status"]) == ("completed", "completed")
        assert longest in model.requests[-1].text


async def test_non_utf8_filename_passes_through_tools(host, connect, model):
    host.scratch.write(os.fsdecode(b"caf\xe9 menu.txt"), "soup")
    tool_uses = Use("Bash", {"command": "ls; cat caf*"}), Use("Glob", {"pattern": "*.txt"})
    model.script("look around", *tool_uses, "Seen.")
    host.start_daemon()
    async with connect() as client:
        client.decide("accept")
        thread = await client.start_thread()

        turn = await client.run(thread, "look around")

        assert turn.text == "Seen."
        assert turn.items("commandExecution")[0]["aggregatedOutput"] == "caf\ufffd menu.txt\nsoup"
        assert (await client.history(thread))[0]["items"] == turn.items()
