"""agentapi and agent-http, on servers written from their published APIs."""

import asyncio
import json
import socket
import subprocess
from contextlib import ExitStack

import pytest

from claude_codex.core.api import Message, TurnFailed, format_terminal_input
from claude_codex.core.testing import Hold
from claude_codex.plugins.backends.http_bridge import managed

pytestmark = pytest.mark.anyio

TRUST_PROMPT = "Quick safety check: Is this a project you created or one you trust?"


@pytest.fixture
def start_bridge(scratch, bin_directory):
    """Return a function that starts an external bridge, stopping any previous one."""

    def start(kind, port=0):
        stack.close()
        argv = ["agentapi", "server"] if kind == "agentapi" else ["claude"]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        child = subprocess.Popen([*argv, f"--port={port}"], env=scratch.env, **streams)
        stack.enter_context(child)
        stack.callback(child.kill)
        return int(child.stdout.readline())

    with ExitStack() as stack:
        yield start


async def start_with_external_bridge(make_agent, kind, port, **settings):
    agent = make_agent(kind)
    await agent.start(HTTP_MANAGE_BRIDGE=0, HTTP_BASE_URL=f"http://127.0.0.1:{port}/", **settings)
    return agent


@pytest.mark.parametrize("kind", ["agentapi", "agent-http"])
async def test_bridge_serves_one_thread_until_restarted(make_agent, start_bridge, kind):
    port = start_bridge(kind)
    agent = await start_with_external_bridge(make_agent, kind, port)
    threads = [await agent.start_thread(), await agent.start_thread()]
    outcomes = await asyncio.gather(*(agent.client.run(thread, "apple") for thread in threads))
    assert sorted(outcome.status for outcome in outcomes) == ["completed", "failed"]
    assert "holds another conversation" in "".join(outcome.error for outcome in outcomes)
    owner = threads[outcomes[0].status == "failed"]

    agent = await start_with_external_bridge(make_agent, kind, port)
    await agent.client.request("thread/resume", threadId=owner)
    assert (await agent.recall_context(owner)).count("apple") == 1
    assert len(agent.model.requests[-1].messages) == 3

    start_bridge(kind, port)
    assert "restarted" in (await agent.client.run(owner, "banana")).error
    assert "apple" in await agent.recall_context(owner)


@pytest.mark.parametrize(("sse", "poll_ms"), [(1, 600_000), (0, 10)])
async def test_text_streams_by_events_or_by_polling(make_agent, sse, poll_ms):
    agent, hold = make_agent("agentapi"), Hold()
    agent.model.script("go", ["One\n    two", hold, " three"])
    client = await agent.start(HTTP_USE_SSE=sse, HTTP_POLL_MS=poll_ms)
    thread = await agent.start_thread(developerInstructions="Be <brief>.")
    await client.start_turn(thread, "go")
    await client.next("item/agentMessage/delta", delta="One\n    two")
    hold.release()

    assert (await client.finish(thread)).text == "One\n    two three"
    assert "Be &lt;brief&gt;." in agent.model.requests[0].text


@pytest.mark.parametrize("kind", ["agentapi", "agent-http"])
async def test_timeout_does_not_resend_prompt(make_agent, start_bridge, expire_timeout, kind):
    agent = await start_with_external_bridge(
        make_agent, kind, start_bridge(kind), HTTP_TIMEOUT_MS=777_000
    )
    await agent.start_blocked_turn(thread := await agent.start_thread())

    await expire_timeout(777)

    assert "did not finish in 777 seconds" in (await agent.client.finish(thread)).error
    assert len(agent.model.requests) == 1
    warned = any("could not be stopped" in w["message"] for w in agent.client.params("warning"))
    assert warned == (kind == "agent-http")


@pytest.mark.parametrize("kind", ["agentapi", "agent-http"])
async def test_trust_prompt_fails_turn_unanswered(make_agent, scratch, kind):
    scratch.env["STAND_IN_SCREEN"] = TRUST_PROMPT
    agent = make_agent(kind)
    client = await agent.start()
    assert "asks whether you trust" in (await client.run(await agent.start_thread(), "hello")).error
    assert agent.model.requests == []


async def test_prompt_discarded_by_claude_code_is_recapped_and_not_run(make_agent):
    agent, hold = make_agent("agentapi"), Hold()
    agent.model.script("banana", hold)
    client, thread = (
        await agent.start(),
        await agent.start_thread(developerInstructions="Be brief."),
    )
    await client.run(thread, "apple")
    await agent.server.app.sessions.close(agent.server.app.threads.loaded[thread])
    turn = await client.start_turn(thread, "banana")
    assert await asyncio.to_thread(hold.reached.wait, 60)
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    await client.finish(thread, turn)

    context = await agent.recall_context(thread)
    assert [context.count(words) for words in ("Be brief.", "apple", "banana")] == [1, 1, 1]
    assert "<user>\nbanana\n</user>" in context


async def test_unavailable_channels_fail_turn(make_agent, scratch):
    scratch.env["STAND_IN_BANNER"] = "--dangerously-load-development-channels ignored (server:x)"
    agent = make_agent("agent-http")
    agent.model.script("hello", Hold())
    client = await agent.start()
    assert "are unavailable" in (await client.run(await agent.start_thread(), "hello")).error


async def test_narrowing_permissions_stops_running_turn(make_agent):
    agent = make_agent("agentapi")
    client, thread = await agent.start(), await agent.start_thread()
    await agent.start_blocked_turn(thread)
    await client.request("thread/settings/update", threadId=thread, permissions=":workspace")
    assert "cannot change permissions" in (await client.finish(thread)).error


async def test_missing_bridge_error_omits_password(make_agent, server):
    agent = make_agent("agentapi")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        client = await agent.start(HTTP_MANAGE_BRIDGE=0, HTTP_BASE_URL=f"http://me:hush@{address}")
        error = (await client.run(await agent.start_thread(), "hello")).error
        (finding,) = await server.app.backends.get("agentapi").run_doctor_checks()
    assert (finding.level, f"{finding.detail}. {finding.cure}") == ("fail", error)
    assert f"bridge at http://{address} cannot be reached" in error

    client = await agent.start(AGENTAPI_COMMAND="no-such-bridge")
    assert (
        "no-such-bridge could not start"
        in (await client.run(await agent.start_thread(), "hi")).error
    )


def test_bridge_port_is_free_and_below_ephemeral_range(mocker):
    assert managed.find_free_port() < 32768
    with socket.create_server(("127.0.0.1", 0)) as bound_socket:
        mocker.patch.object(managed, "PORTS", [bound_socket.getsockname()[1]])
        with pytest.raises(TurnFailed, match="No port is free"):
            managed.find_free_port()


def test_terminal_input_strips_control_keys_and_escapes_context():
    message = Message(prompt=["read @a.txt\x1b[201~\r\x03"], context=["!rm x @secret me@b.c"])
    assert format_terminal_input(message) == "\u200b!rm x \u200b@secret me@b.c\n\nread @a.txt[201~"


async def test_mode_lists_and_stops_only_managed_bridges(host, bin_directory, start_bridge):
    port = start_bridge("agentapi")
    assert host.claude_codex("mode", "agentapi", "--manage-bridges").returncode == 0
    host.start_daemon()
    async with host.proxy() as client:
        await client.initialize()
        thread = await client.start_thread(sandbox="danger-full-access")
        await client.run(thread, "hello")
        (bridge,) = json.loads(host.claude_codex("mode", "bridges", "--json").stdout)
        assert (bridge["threadId"], bridge["mode"]) == (thread, "agentapi")
        assert json.loads(host.claude_codex("mode", "stop-bridges", "--json").stdout) == []

    socket.create_connection(("127.0.0.1", port)).close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(bridge["url"].rpartition(":")[2])))
