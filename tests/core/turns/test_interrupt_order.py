"""`turn/interrupt` waits behind no other request, and still stops the turns sent before it."""

import asyncio

import psutil
import pytest

from claude_codex.core.api import hookimpl
from claude_codex.core.testing import Hold, wait_until
from claude_codex.core.threads import methods
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.conversation import run_tracker
from claude_codex.plugins.backends.claude.process import stream

pytestmark = pytest.mark.anyio


class BlockingPlugin:
    """Blocks the first request of one method until `unblocked` is set."""

    def __init__(self, method):
        self.method = method
        self.blocked, self.unblocked = asyncio.Event(), asyncio.Event()

    @hookimpl
    async def request_received(self, request):
        if request.method == self.method and not self.blocked.is_set():
            self.blocked.set()
            await self.unblocked.wait()


async def test_interrupt_stops_earlier_turn_start_but_not_later_one(server):
    plugin = BlockingPlugin("turn/start")
    client = await server.start(plugin, MOCK=1)
    thread_id = await client.start_thread()
    earlier = asyncio.create_task(client.start_turn(thread_id, "mock: wait"))
    await plugin.blocked.wait()

    await client.request("turn/interrupt", threadId=thread_id, turnId="")
    later = asyncio.create_task(client.start_turn(thread_id, "hello"))
    await asyncio.wait([earlier, later], timeout=0)
    plugin.unblocked.set()
    await client.finish(thread_id, await earlier)
    await client.finish(thread_id, await later)

    assert [t["status"] for t in await client.history(thread_id)] == ["interrupted", "completed"]


async def test_interrupt_pipelined_after_turn_start_stops_that_turn(client):
    thread_id = await client.start_thread()

    await asyncio.gather(
        client.start_turn(thread_id, "mock: wait"),
        client.request("turn/interrupt", threadId=thread_id, turnId=""),
    )

    assert (await client.finish(thread_id)).status == "interrupted"


async def test_interrupt_overtakes_model_change_that_claude_code_does_not_answer(
    server, claude, model, mocker, monkeypatch
):
    monkeypatch.setattr(run_tracker, "INTERRUPT_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(stream, "EXIT_GRACE_SECONDS", 0.1)
    monkeypatch.setattr(methods, "MAX_HOLD_SECONDS", 0.01)
    set_model = mocker.spy(controls, "set_model")
    hold = Hold()
    model.script("think", ["Thinking.", hold])
    thread_id = await claude.start_thread()
    turn_id = await claude.start_turn(thread_id, "think")
    await claude.next("item/agentMessage/delta")
    psutil.Process(server.app.sessions.sessions[0].process.pid).suspend()
    change = claude.request("thread/settings/update", threadId=thread_id, model="haiku")
    changing = asyncio.create_task(change)
    await wait_until(lambda: set_model.called)
    await claude.next("thread/settings/updated")

    await claude.request("turn/interrupt", threadId=thread_id, turnId=turn_id)

    assert not changing.done()
    assert (await claude.finish(thread_id)).status == "interrupted"
    await changing
    hold.release()
    assert (await claude.run(thread_id, "hello")).status == "completed"
