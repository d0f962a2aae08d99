"""The cost of a run that ends without a result."""

import os
import signal

import pytest

from claude_codex.core.testing import Use, wait_until
from claude_codex.plugins.usage import store

pytestmark = pytest.mark.anyio


async def read_cost(client, thread):
    response = await client.request("account/usage/read", threadId=thread)
    return response["threadUsage"]["estimatedUsageUsdMicros"]


async def test_killed_run_of_resumed_session_adds_only_its_own_cost(server, claude, model, mocker):
    model.script("create it", Use("Bash", {"command": "touch created"}))
    thread = await claude.start_thread(approvalPolicy="untrusted")
    for _ in range(2):
        await claude.run(thread, "hello")
    cost_per_call = await read_cost(claude, thread) / 2
    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    record_cost = mocker.spy(store, "record_cost")
    await claude.start_turn(thread, "create it")
    await wait_until(lambda: record_cost.called)

    os.kill(server.app.sessions.sessions[0].process.pid, signal.SIGKILL)

    await claude.finish(thread)
    assert await read_cost(claude, thread) == pytest.approx(3 * cost_per_call, abs=100)
