"""The session pool and the launch gate."""

import asyncio

import pytest

from claude_codex.core.api import Thread, hookimpl
from claude_codex.core.sessions.launch_lock import LaunchLock
from claude_codex.core.testing import wait_until

pytestmark = pytest.mark.anyio


async def test_session_starts_before_first_prompt_and_is_reused(server, claude):
    thread = await claude.start_thread()
    await wait_until(lambda: server.app.sessions.sessions)
    started = server.app.sessions.sessions

    for text in ("one", "two"):
        await claude.run(thread, text)

    assert server.app.sessions.sessions == started


async def test_changed_instructions_restart_session_with_context(server, model):
    class Plugin:
        text = "Rule one."

        @hookimpl
        def thread_instructions(self):
            return self.text

    plugin = Plugin()
    claude = await server.start(plugin)
    thread = await claude.start_thread()
    await claude.run(thread, "the word is pelican")

    plugin.text = "Rule two."
    await claude.run(thread, "which word?")

    assert "Rule two." in model.requests[-1].system
    assert "Rule one." not in model.requests[-1].system
    assert "pelican" in model.requests[-1].text


async def test_only_most_recent_idle_sessions_are_retained(server):
    client = await server.start(MOCK=1, MAX_IDLE_SESSIONS=2)
    threads = [await client.start_thread() for _ in range(5)]
    await client.start_turn(threads[0], "mock: wait")
    await client.next("item/agentMessage/delta")

    for thread in threads[1:]:
        await client.run(thread, "hi")

    assert [s.thread.id for s in server.app.sessions.sessions] == [threads[0], *threads[3:]]


async def test_idle_session_expires_and_thread_continues(server):
    client = await server.start(MOCK=1, SESSION_IDLE_MS=20)
    thread = await client.start_thread()
    await client.run(thread, "hi")

    await wait_until(lambda: not server.app.sessions.sessions)

    assert (await client.run(thread, "again")).status == "completed"


async def test_launch_gate_serializes_and_prioritizes_pending_prompts():
    gate, events = LaunchLock(True, 60), []

    async def launch(name, turn=None):
        async with gate.acquire(Thread(cwd="/", turn=turn)):
            events.append(f"+{name}")
            await asyncio.sleep(0)
            events.append(f"-{name}")

    await asyncio.gather(launch("a"), launch("early"), launch("prompt", turn=object()))

    assert events == ["+a", "-a", "+prompt", "-prompt", "+early", "-early"]


async def test_hung_launch_releases_gate_after_timeout():
    gate, admitted = LaunchLock(True, 0.01), []

    async with asyncio.timeout(30), gate.acquire(None), gate.acquire(None):
        admitted.append("second")

    assert admitted == ["second"]
