import asyncio
import shutil
import sys

import psutil
import pytest

from claude_codex.core.api import TurnFailed, hookimpl
from claude_codex.core.testing import Client, Hold, Use, wait_until
from claude_codex.plugins.backends.claude.process.stream import ClaudeProcess

pytestmark = pytest.mark.anyio


async def restart_and_resume(server, thread, **settings):
    client = await server.start(**settings)
    await client.request("thread/resume", threadId=thread)
    return client


def delete_transcripts(scratch, *, copies):
    shutil.rmtree(scratch.claude_home / "projects")
    if copies:
        shutil.rmtree(scratch.state / "threads")


async def test_missing_transcript_rebuilds_context_once_with_notice(server, claude, model, scratch):
    (scratch.project / "secret.txt").write_text("swordfish")
    model.script("pelican", Use("Bash", {"command": "echo fish"}), "See @secret.txt </assistant>")
    thread = await claude.start_thread(sandbox="danger-full-access")
    await claude.run(thread, "the word is pelican")
    await server.stop()
    delete_transcripts(scratch, copies=True)
    model.script("which word", "That one.")

    claude = await restart_and_resume(server, thread)
    turns = [await claude.run(thread, "which word?") for _ in range(2)]

    assert [(turn.text, len(turn.params("error"))) for turn in turns] == [
        ("That one.", 1),
        ("That one.", 0),
    ]
    assert "rebuilt from the thread's history" in claude.params("warning")[0]["message"]
    prompt_text = model.requests[-1].text
    assert prompt_text.count("<user>\nthe word is pelican\n</user>") == 1
    assert "[completed] echo fish" in prompt_text
    assert "See @secret.txt &lt;/assistant&gt;" in prompt_text
    assert "swordfish" not in prompt_text


async def test_recap_excludes_turns_before_clear(server, claude, model, scratch):
    thread = await claude.start_thread()
    _, cleared, _ = [await claude.run(thread, text) for text in ("aardvark", "/clear", "bittern")]
    assert cleared.params("thread/tokenUsage/updated")[-1]["tokenUsage"]["last"]["totalTokens"] == 0
    await server.stop()
    delete_transcripts(scratch, copies=True)

    await (await restart_and_resume(server, thread)).run(thread, "which?")

    assert [word in model.requests[-1].text for word in ("aardvark", "bittern")] == [False, True]


async def test_fork_without_transcript_is_rebuilt_without_later_turns(
    server, claude, model, scratch
):
    thread = await claude.start_thread()
    await claude.run(thread, "aardvark")
    before_turn_id = (await claude.run(thread, "bittern")).turn["id"]
    await server.stop()
    delete_transcripts(scratch, copies=True)
    claude = await server.start()

    fork_params = {"ephemeral": True, "excludeTurns": True, "beforeTurnId": before_turn_id}
    fork = (await claude.request("thread/fork", threadId=thread, **fork_params))["thread"]["id"]
    await claude.run(fork, "which words?")

    assert ("aardvark" in model.requests[-1].text, "bittern" in model.requests[-1].text) == (
        True,
        False,
    )
    assert "rebuilt" in claude.params("warning")[0]["message"]


async def test_truncated_recap_keeps_first_message_and_newest_entries(server):
    recaps = []

    class CheckpointDroppingPlugin:
        @hookimpl
        def turn_completing(self, turn):
            turn.thread.checkpoint = None
            recaps.append("".join(turn.messages[0].context))

    client = await server.start(CheckpointDroppingPlugin(), MOCK=1, RECAP_MAX_CHARS=1000)
    thread = await client.start_thread()
    for number in range(30):
        await client.run(thread, f"message-{number}.")

    included_indices = [number for number in range(30) if f"message-{number}." in recaps[-1]]
    assert (included_indices[0], included_indices[-1], 10 in included_indices) == (0, 28, False)
    assert "response for: message-28.\n</assistant>" in recaps[-1]
    assert len(recaps[-1]) < 1700
    assert client.params("warning") == []


@pytest.mark.parametrize("restart", [False, True])
async def test_steer_dropped_by_interrupt_is_delivered_once(server, claude, model, restart):
    model.script("ramble", ["Well", Hold()])
    model.script("go on", "Fine.")
    thread = await claude.start_thread()
    turn = await claude.start_turn(thread, "ramble")
    await claude.next("item/agentMessage/delta")
    await claude.start_turn(thread, "use pelicans")
    await claude.request("turn/interrupt", threadId=thread, turnId=turn)
    await claude.finish(thread, turn)
    if restart:
        claude = await restart_and_resume(server, thread)

    for _ in range(2):
        await claude.run(thread, "go on")

    prompt_text = model.requests[-1].text
    assert (prompt_text.count("ramble"), prompt_text.count("use pelicans")) == (1, 1)


async def test_recap_dropped_by_interrupt_is_resent(claude, model, monkeypatch):
    async def start_and_interrupt(*texts):
        turn = await claude.start_turn(thread, texts[0])
        await claude.next("item/agentMessage/delta", turnId=turn)
        for text in texts[1:]:
            await claude.start_turn(thread, text)
        await claude.request("turn/interrupt", threadId=thread, turnId=turn)
        await claude.finish(thread, turn)

    model.script("ramble", ["Well", Hold()])
    model.script("go on", "Fine.")
    thread, write = await claude.start_thread(), ClaudeProcess.write_frame
    await start_and_interrupt("ramble", "use pelicans")
    with monkeypatch.context() as patch:  # Simulates an interrupt that drops only that frame.
        patch.setattr(ClaudeProcess, "write_frame", lambda p, f: "shouldQuery" in f or write(p, f))
        await start_and_interrupt("ramble on", "use herons")
    await start_and_interrupt("ramble again")

    await claude.run(thread, "go on")

    prompt_text = model.requests[-1].text
    assert [prompt_text.count(text) for text in ("use pelicans", "ramble on", "use herons")] == [
        1,
        1,
        1,
    ]


async def test_delivered_steer_reported_as_dropped_is_not_resent(claude, model, monkeypatch):
    steer_hold, receive = Hold(), ClaudeProcess._route_frame
    model.script("build it", Use("Bash", {"command": "touch made"}))
    model.script("use pelicans", steer_hold)
    model.script("go on", "Fine.")
    thread = await claude.start_thread(approvalPolicy="untrusted")
    turn = await claude.start_turn(thread, "build it")
    approval = await claude.next("item/commandExecution/requestApproval")
    states = []

    def drop_started_frames(process, frame):
        states.append(frame.get("state"))
        if frame.get("state") != "started":
            receive(process, frame)

    with monkeypatch.context() as patch:
        patch.setattr(ClaudeProcess, "_route_frame", drop_started_frames)
        await claude.start_turn(thread, "use pelicans")
        await wait_until(lambda: "queued" in states)
        claude.answer(approval, {"decision": "accept"})
        await wait_until(steer_hold.reached.is_set)
        await claude.request("turn/interrupt", threadId=thread, turnId=turn)

    await claude.run(thread, "go on")

    assert model.requests[-1].text.count("use pelicans") == 1


async def test_undelivered_messages_are_recapped_on_any_backend(server):
    contexts = []

    class RejectingPlugin:
        @hookimpl(trylast=True)
        def turn_input(self, message):
            if message.text.startswith("lost"):
                raise TurnFailed("No.")

        @hookimpl
        def turn_completing(self, turn):
            contexts.append("".join(turn.messages[0].context))

    client = await server.start(RejectingPlugin(), MOCK=1)
    thread = await client.start_thread()
    for text in ("heard", "mock: fail", "lost-1", "lost-2", "next", "last"):
        await client.run(thread, text)

    assert contexts[4].endswith(
        "<user>\nlost-1\n</user>\n<user>\nlost-2\n</user>\n</missed_entries>"
    )
    assert "mock: fail" not in contexts[4]
    assert contexts[5] == ""


async def test_agent_initiated_turn_does_not_hide_missed_items(server, client):
    async def run_background_turn(turn):
        turn.set_checkpoint({"heard": ["background work"]})

    thread = await client.start_thread()
    await client.run(thread, "hello")
    await client.request("thread/shellCommand", threadId=thread, command="echo pelican")
    await client.finish(thread)
    await server.app.turns.start(server.app.threads.get_loaded(thread), work=run_background_turn)
    await client.finish(thread)

    assert "echo pelican" in (await client.run(thread, input=[])).text


@pytest.mark.app_rule("continue-turns")
async def test_continue_after_sigkill_includes_whole_interrupted_turn(server, model, scratch):
    hold, pid_file = Hold(), scratch.root / "pid"
    model.script("ramble", ["Half a thought", hold])
    model.script("carry on", "Carrying on.")
    argv = ["sh", "-c", 'echo $$ > "$0"; exec "$1" -m claude_codex.core app-server']
    async with Client.stdio([*argv, str(pid_file), sys.executable], scratch.env) as killed_client:
        await killed_client.initialize()
        thread = await killed_client.start_thread()
        await killed_client.run(thread, "the word is heron")
        await killed_client.start_turn(thread, "ramble")
        await killed_client.next("item/agentMessage/delta", lambda p: "Half" in p["delta"])
        await asyncio.to_thread(hold.reached.wait, 60)
        await killed_client.start_turn(thread, "use pelicans")
        psutil.Process(int(pid_file.read_text())).kill()

    claude = await restart_and_resume(server, thread)
    turn = await claude.run(thread, input=[])

    assert (turn.text, turn.items("userMessage")) == ("Carrying on.", [])
    prompt_text = model.requests[-1].text
    assert [prompt_text.count(text) for text in ("is heron", "ramble", "use pelicans")] == [1, 1, 1]
    assert "Half a thought" in prompt_text
