"""Daemon exits and disconnects during a turn on the real Claude Code."""

import asyncio
import signal
import sqlite3
from contextlib import closing

import psutil
import pytest

from claude_codex.core.processes.reaper import is_running
from claude_codex.core.testing import Hold, Text, Use, wait_until

pytestmark = pytest.mark.anyio

APPROVAL = "item/commandExecution/requestApproval"
DELTA = "item/agentMessage/delta"


def make_text_input(words):
    return [{"type": "text", "text": words}]


def get_user_texts(turns):
    items = [item for turn in turns for item in turn["items"]]
    return [item["content"][0]["text"] for item in items if item["type"] == "userMessage"]


async def kill_daemon(daemon):
    """SIGKILL `daemon`, and assert that all its descendants exit within five seconds."""
    descendants = psutil.Process(daemon.pid).children(recursive=True)
    daemon.kill()
    daemon.wait()
    await asyncio.wait_for(wait_until(lambda: not any(map(is_running, descendants))), 5)


@pytest.mark.parametrize("kill_point", ["accepted", "text", "card", "command"])
async def test_sigkill_during_turn_preserves_messages(host, connect, model, scratch, kill_point):
    command = Use("Bash", {"command": "trap '' TERM HUP; touch began; sleep 600"})
    model.script(
        "dig here", ["Digging.", Hold() if kill_point in ("accepted", "text") else command]
    )
    model.script("go deeper", Hold())
    model.script("where were we", "At the hole.")
    daemon = host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread()
        turn = await client.start_turn(thread, "dig here")
        if kill_point != "accepted":
            received = await client.next(DELTA if kill_point == "text" else APPROVAL)
        if kill_point == "command":
            client.answer(received, {"decision": "accept"})
            await wait_until((scratch.project / "began").exists)
        steer = {"expectedTurnId": turn, "input": make_text_input("go deeper")}
        await client.request("turn/steer", threadId=thread, **steer)
        queued_params = {"clientUserMessageId": "later", "input": make_text_input("then fill it")}
        await client.request("thread/queue/add", threadId=thread, **queued_params)

        await kill_daemon(daemon)

    host.start_daemon()
    async with connect() as client:
        (interrupted_turn,) = (await client.request("thread/resume", threadId=thread))["thread"][
            "turns"
        ]
        assert (interrupted_turn["status"], get_user_texts([interrupted_turn])) == (
            "interrupted",
            ["dig here", "go deeper"],
        )
        assert "inProgress" not in [item.get("status") for item in interrupted_turn["items"]]
        assert (await client.run(thread, "where were we")).text == "At the hole."
        await client.finish(thread)
        messages = ["dig here", "go deeper", "where were we", "then fill it"]
        assert get_user_texts(await client.history(thread)) == messages
        assert [model.requests[-1].text.count(message) for message in messages] == [1] * 4


async def test_sigkill_preserves_stored_streaming_text(host, connect, model):
    """`test_streaming_text_is_stored_within_one_second` covers the save interval."""
    words = [f"{n}, " for n in range(5000)]
    model.script("count up", Text(words, pause=0.02))
    daemon, stored_prefix = host.start_daemon(), "".join(words[:30])
    async with connect() as client:
        thread = await client.start_thread()
        await client.start_turn(thread, "count up")
        with closing(sqlite3.connect(host.scratch.state / "threads.sqlite3")) as store:
            query = "SELECT 1 FROM items WHERE instr(body, ?)"  # A request would force a save.
            await wait_until(lambda: store.execute(query, [stored_prefix]).fetchall())

        await kill_daemon(daemon)

    host.start_daemon()
    async with connect() as client:
        (interrupted_turn,) = (await client.request("thread/resume", threadId=thread))["thread"][
            "turns"
        ]
        assert interrupted_turn["status"] == "interrupted"
        assert interrupted_turn["items"][-1]["text"].startswith(stored_prefix)
        await client.run(thread, "how far did you get?")
        assert model.requests[-1].text.count(stored_prefix) == 1


async def test_sigterm_completes_turn_and_leaves_no_processes(host, connect, model):
    model.script("dig here", ["Digging.", hold := Hold(), " Done."])
    daemon = host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread()
        await client.start_turn(thread, "dig here")
        await client.next(DELTA)
        descendants = psutil.Process(daemon.pid).children(recursive=True)

        daemon.terminate()
        await wait_until(lambda: host.daemon.send_request("claudeCodex/status")["draining"])
        hold.release()

        assert (await client.finish(thread)).status == "completed"
    await wait_until(lambda: daemon.poll() is not None)
    assert (daemon.returncode, [*filter(is_running, descendants)]) == (0, [])


async def test_turn_survives_disconnect_and_approval_is_replayed(host, connect, model):
    hold, command = Hold(), Use("Bash", {"command": "echo once >> ran"})
    model.script("dig here", ["Digging.", hold, command], "Dug.")
    host.start_daemon()
    async with host.connect_proxy() as link, host.client(link) as dropped:
        await dropped.initialize()
        thread = await dropped.start_thread()
        await dropped.start_turn(thread, "dig here")
        await dropped.next(DELTA)
        link.transport.abort()
    hold.release()
    async with connect() as transient_client:
        await transient_client.request("thread/resume", threadId=thread)
        approval = await transient_client.next(APPROVAL)

    async with connect() as one, connect() as other:
        clients = (one, other)
        resumed = [await client.request("thread/resume", threadId=thread) for client in clients]
        assert [await client.next(APPROVAL) for client in clients] == [approval, approval]
        one.answer(approval, {"decision": "accept"})
        await other.next("serverRequest/resolved", requestId=approval["id"])
        other.answer(approval, {"decision": "decline"})  # Ignored: already resolved.

        for client, snapshot in zip(clients, resumed, strict=True):
            assert (await client.finish(thread)).text == "Dug."
            received_items = snapshot["thread"]["turns"][0]["items"]
            received_items += [params["item"] for params in client.params("item/started")]
            (stored,) = await client.history(thread)
            assert [item["id"] for item in received_items] == [
                item["id"] for item in stored["items"]
            ]
    assert (host.scratch.project / "ran").read_text() == "once\n"


async def test_background_job_prevents_idle_exit_until_reported(host, connect, model):
    job = "until [ -e go ]; do sleep 0.02; done"
    model.script("dig here", Use("Bash", {"command": job, "run_in_background": True}))
    model.script("<task-notification>", "It has finished.")
    host.configure(SESSION_IDLE_MS=100, MAX_IDLE_SESSIONS=0, IDLE_EXIT_MS=100)
    daemon = host.start_daemon()
    async with connect() as client:
        client.decide("accept")
        thread = await client.start_thread()
        await client.run(thread, "dig here")
    await asyncio.sleep(0.6)  # Several times each idle timeout.
    assert daemon.poll() is None

    host.scratch.write("go")

    await wait_until(lambda: daemon.poll() is not None)
    async with host.stdio() as client:
        await client.initialize()
        _, report = await client.history(thread)
        assert [item["text"] for item in report["items"]] == ["It has finished."]


async def test_context_recorded_only_by_claude_is_not_resent(host, connect, model):
    """Claude's transcript is ahead of the store by a reply and by two merged steers."""
    model.script("dig here", ['Digging "deep".', hold := Hold()])
    model.script("and wider", "Widened.")
    daemon = host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread()
        await client.run(thread, "hello")
        await client.start_turn(thread, "dig here")
        await client.next(DELTA, lambda params: "deep" in params["delta"])
        for steer in ("go further", "and wider"):
            await client.start_turn(thread, steer)
        await wait_until(lambda: read_transcripts(host).count('"enqueue"') == 4)
        daemon.send_signal(signal.SIGSTOP)
        hold.release()
        await wait_until(lambda: "Widened." in read_transcripts(host))

        await kill_daemon(daemon)

    assert (
        await count_after_restart(host, connect, model, thread, "Digging", "further", "wider")
        == [1] * 3
    )


@pytest.mark.parametrize("last_recorded", ["Hello.", "pelican"])
async def test_context_missing_from_transcript_is_resent_once(host, connect, model, last_recorded):
    """The transcript ends before a recap, or between the recap and its user message."""

    def is_last_recorded(entry):
        return last_recorded in entry and "parentUuid" in entry and entry.endswith("\n")

    model.script("greet me", "Hello.")
    model.script("dig here", ["Digging.", Hold()])
    daemon = host.start_daemon()
    async with connect() as client:
        thread = await client.start_thread()
        await client.run(thread, "greet me")
        await client.request("thread/shellCommand", threadId=thread, command="echo pelican")
        await client.finish(thread)
        await client.start_turn(thread, "dig here")
        await client.next(DELTA, delta="Digging.")
        await client.history(thread)  # This stores the checkpoint.
        await wait_until(
            lambda: any(map(is_last_recorded, read_transcripts(host).splitlines(keepends=True)))
        )

        await kill_daemon(daemon)

    (file,) = host.scratch.claude_home.glob("projects/*/*.jsonl")
    entries = file.read_text().splitlines(keepends=True)
    last_index = next(n for n, entry in enumerate(entries) if is_last_recorded(entry))
    file.write_text("".join(entries[: last_index + 1]))  # As if Claude Code had been killed first.
    assert await count_after_restart(host, connect, model, thread, "echo pelican", "dig here") == [
        1,
        1,
    ]


def read_transcripts(host):
    return "".join(path.read_text() for path in host.scratch.claude_home.glob("projects/*/*.jsonl"))


async def count_after_restart(host, connect, model, thread, *texts):
    """Count each of `texts` in the model request of the first turn after a restart."""
    model.script("where were we", "At the hole.")
    host.start_daemon()
    async with connect() as client:
        await client.request("thread/resume", threadId=thread)
        await client.run(thread, "where were we")
    return [model.requests[-1].text.count(text) for text in texts]
