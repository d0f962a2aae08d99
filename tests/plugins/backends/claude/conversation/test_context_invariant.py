"""Claude's context holds exactly the accepted turns of the history, on the real Claude Code."""

import json
import re
from itertools import takewhile
from pathlib import Path

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Hold, Text, Use, wait_until
from claude_codex.core.testing.fixtures import Server
from claude_codex.core.threads import peers
from claude_codex.plugins.backends.claude.conversation import checkpoints
from claude_codex.plugins.backends.claude.conversation.resume_point import find_resume_point
from claude_codex.plugins.backends.claude.conversation.transcripts import TranscriptStore

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"sandbox": "danger-full-access", "approvalPolicy": "never"}
BLOCKING_HOOK = """case "$(cat)" in
    *SESAME-exit*) echo refused >&2; exit 2;;
    *SESAME-block*) echo '{"decision":"block","reason":"refused"}';;
    *SESAME-stop*) echo '{"continue":false,"stopReason":"refused"}';;
esac"""


@pytest.fixture
async def other_server(scratch):
    server = Server(scratch)
    yield server
    await server.stop()


def list_words(model):
    return re.findall(r"word\d", model.requests[-1].text)


def find_transcript(scratch):
    return max(scratch.claude_home.glob("projects/*/*.jsonl"), key=lambda p: p.stat().st_mtime_ns)


def tear_prompt(transcript, word):
    """Cut the line of a prompt short and drop its newline, as a write to a full disk does."""
    lines = transcript.read_text().splitlines(keepends=True)
    transcript.write_text("".join(x[:40] if word in x and "parentUuid" in x else x for x in lines))


def truncate_before(transcript, word):
    lines = transcript.read_text().splitlines(keepends=True)
    transcript.write_text("".join(takewhile(lambda line: word not in line, lines)))


async def restart_and_resume(server, thread):
    client = await server.start()
    await client.request("thread/resume", threadId=thread)
    return client


async def test_torn_transcript_is_repaired_once_when_session_opens(server, claude, model, scratch):
    model.script("word1", Use("Bash", {"command": "echo $((6 * 7))tool"}), "Done.")
    thread = await claude.start_thread(**FULL_ACCESS)
    for word in ("word1", "word2", "word3"):
        await claude.run(thread, word)
    await server.stop()
    tear_prompt(find_transcript(scratch), "word2")

    claude = await restart_and_resume(server, thread)
    await claude.run(thread, "word4")

    assert list_words(model) == ["word1", "word2", "word3", "word4"]
    assert "42tool" in model.requests[-1].text  # The intact turn keeps its tool output.
    assert ["lacked the latest turns" in w["message"] for w in claude.params("warning")] == [True]
    claude = await restart_and_resume(server, thread)
    await claude.run(thread, "word5")
    assert list_words(model) == ["word1", "word2", "word3", "word4", "word5"]
    assert claude.params("warning") == []


async def test_damage_is_detected_after_a_turn(server, claude, model, scratch, monkeypatch, mocker):
    check = mocker.spy(checkpoints.CheckpointTracker, "_check_transcript")
    monkeypatch.setattr(checkpoints, "VERIFY_DELAY_SECONDS", 0)
    thread = await claude.start_thread()
    await claude.run(thread, "word1")
    await wait_until(lambda: check.spy_return_list)  # Otherwise that check could find the damage.
    find_transcript(scratch).write_text("")

    await claude.run(thread, "word2")
    await wait_until(lambda: not server.app.sessions.sessions)
    await claude.run(thread, "word3")

    assert list_words(model) == ["word1", "word2", "word3"]
    assert ["rebuilt" in warning["message"] for warning in claude.params("warning")] == [True]


async def test_every_kind_of_turn_sees_other_servers_turns(claude, other_server, model):
    thread = await claude.start_thread()
    await claude.run(thread, "word0")
    other = await restart_and_resume(other_server, thread)
    target = {"type": "custom", "instructions": "check it"}
    requests = [
        (
            "thread/queue/add",
            {"input": [{"type": "text", "text": "queued"}], "clientUserMessageId": "1"},
        ),
        ("review/start", {"target": target}),
        ("thread/compact/start", {}),
    ]

    for number, (method, params) in enumerate(requests, 1):
        await other.run(thread, f"word{number}")
        # Its `next_turn` hook follows `turn/completed`, and could take the queued message.
        await other_server.app.turns._runners.wait()
        await claude.request(method, threadId=thread, **params)
        await claude.finish(thread)

        assert list_words(model) == [f"word{n}" for n in range(number + 1)], method
    assert claude.params("warning") + other.params("warning") == []


async def test_other_servers_work_refuses_or_follows_removal(
    server, claude, other_server, model, scratch, monkeypatch, wait_for_process_exit
):
    monkeypatch.setattr(peers, "POLL_SECONDS", 0.05)
    command = {"command": "echo $$ > pid; exec sleep 600", "run_in_background": True}
    model.script("word1", Use("Bash", command), [hold := Hold(), "Done."])
    thread = await claude.start_thread(**FULL_ACCESS)
    turn = await claude.start_turn(thread, "word1")
    await wait_until(hold.reached.is_set)
    other = await other_server.start()

    for method, params in (("revert", {"beforeTurnId": turn}), ("delete", {}), ("archive", {})):
        with pytest.raises(RpcError, match="running in another claude-codex server"):
            await other.request(f"thread/{method}", threadId=thread, **params)
    hold.release()
    assert (await claude.finish(thread, turn)).status == "completed"
    await wait_until(lambda: (path := scratch.project / "pid").exists() and path.read_text())
    background_pid = int((scratch.project / "pid").read_text())
    await other.request("thread/delete", threadId=thread)

    await claude.next("thread/deleted", threadId=thread)
    await wait_for_process_exit(background_pid)
    with pytest.raises(RpcError, match="thread not found"):
        await claude.start_turn(thread, "word2")
    await server.stop()
    assert list(scratch.state.glob("threads/*")) == []
    assert list(scratch.claude_home.glob("projects/*/*.jsonl")) == []


async def test_blocked_message_never_reaches_model(server, model, scratch):
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": BLOCKING_HOOK}]}]}
    scratch.write(scratch.claude_home / "settings.json", {"hooks": hooks})
    claude = await server.start()
    thread = await claude.start_thread()
    title_thread = await claude.start_thread(ephemeral=True, threadSource="thread_title")
    first_turn = await claude.start_turn(thread, "my SESAME-block")
    await claude.run(title_thread, "Write a title for: my SESAME-block")
    await claude.finish(thread, first_turn)
    await claude.run(thread, "word1")
    await claude.run(thread, "my SESAME-stop")
    await claude.run(thread, "word2")
    context = {"selection": {"kind": "untrusted", "value": "selected SESAME"}}
    await claude.run(thread, "my SESAME-exit", additionalContext=context)

    fork = (await claude.request("thread/fork", threadId=thread))["thread"]["id"]
    await claude.run(fork, "word3")
    assert (list_words(model), "<earlier_" in model.requests[-1].text) == (
        ["word1", "word2", "word3"],
        False,
    )
    await server.stop()
    for path in scratch.home.rglob("*c1adc0de.jsonl"):
        path.unlink()
    for path in scratch.state.glob("threads/*/*.jsonl"):
        path.unlink()
    claude = await restart_and_resume(server, fork)
    await claude.run(fork, "word4")

    assert list_words(model) == ["word1", "word2", "word3", "word4"]
    assert [r.text for r in model.requests if "SESAME" in json.dumps(r.body)] == []
    assert json.dumps(await claude.history(fork)).count("my SESAME") == 3


async def test_finished_reply_of_killed_turn_is_retold(server, claude, model, scratch):
    sleep = Use("Bash", {"command": "sleep 600"})
    model.script("word1", ["word2", Use("Bash", {"command": "true"})], ["word3", sleep])
    thread = await claude.start_thread(**FULL_ACCESS)
    turn = await claude.start_turn(thread, "word1")
    await claude.next("item/started", lambda params: params["item"].get("command") == "sleep 600")
    await wait_until(
        lambda: "word2" in "".join(map(Path.read_text, scratch.home.rglob("*de.jsonl")))
    )
    await server.app.sessions.sessions[0].process.kill()
    await claude.finish(thread, turn)
    transcript = find_transcript(scratch)
    truncate_before(transcript, "word3")
    model.script("word4", "Done.")

    await claude.run(thread, "word4")

    assert list_words(model) == ["word1", "word2", "word3", "word4"]


async def test_reply_cut_off_by_kill_is_retold(server, claude, model):
    model.script("word1", Text(["word2", " more"], pause=5))
    model.script("word3", "Done.")
    thread = await claude.start_thread()
    await claude.run(thread, "word0")
    turn = await claude.start_turn(thread, "word1")
    await claude.next("item/agentMessage/delta", turnId=turn)
    await wait_until(lambda: "word1" in find_transcript(server.scratch).read_text())
    await server.app.sessions.sessions[0].process.kill()
    await claude.finish(thread, turn)

    await claude.run(thread, "word3")

    assert list_words(model) == ["word0", "word1", "word2", "word3"]


async def test_message_without_hook_verdict_is_withheld(server, model, scratch):
    hook = "if grep -q word2; then touch started; sleep 600; fi"
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": hook}]}]}
    scratch.write(scratch.claude_home / "settings.json", {"hooks": hooks})
    claude = await server.start()
    thread = await claude.start_thread()
    await claude.run(thread, "word1")
    turn = await claude.start_turn(thread, "word2")
    await wait_until((scratch.project / "started").exists)
    await claude.start_turn(thread, "word3")
    await claude.request("turn/interrupt", threadId=thread, turnId=turn)
    await claude.finish(thread, turn)

    for word in ("word4", "word5"):
        await claude.run(thread, word)

    assert list_words(model) == ["word1", "word4", "word5"]
    assert ["was not sent" in warning["message"] for warning in claude.params("warning")] == [True]


async def test_reply_that_only_the_process_has_is_not_retold(claude, model, scratch, monkeypatch):
    monkeypatch.setattr(checkpoints, "VERIFY_DELAY_SECONDS", 600)
    model.script("word1", ["word2", Hold()])
    model.script("word3", "Done.")
    thread = await claude.start_thread()
    turn = await claude.start_turn(thread, "word1")
    await claude.next("item/agentMessage/delta")
    await claude.request("turn/interrupt", threadId=thread, turnId=turn)
    await claude.finish(thread, turn)
    await wait_until(lambda: "word2" in find_transcript(scratch).read_text())
    truncate_before(find_transcript(scratch), "word2")

    await claude.run(thread, "word3")

    assert list_words(model) == ["word1", "word2", "word3"]


async def test_retracted_reply_is_removed_from_history(server, claude, model):
    """Claude Code retracts a response that announces a tool call and has none, and retries."""

    def announce_tool_call(event):
        if event["type"] == "message_delta" and len(model.requests) == 1:
            event["delta"]["stop_reason"] = "tool_use"

    model.edit_event = announce_tool_call
    model.script("word1", lambda _: ["word2", "word3"] if len(model.requests) == 1 else "word4")
    model.script("word5", "Done.")
    thread = await claude.start_thread()
    await claude.run(thread, "word1")

    claude = await restart_and_resume(server, thread)
    await claude.run(thread, "word5")

    shown_words = re.findall(r"word\d", json.dumps(await claude.history(thread)))
    assert shown_words == list_words(model) == ["word1", "word4", "word5"]
    assert claude.params("warning") == []


async def test_unflushed_reply_is_not_verified_by_earlier_timer(server, claude, mocker):
    thread = await claude.start_thread()
    mocker.patch.object(checkpoints, "VERIFY_DELAY_SECONDS", 600)
    await claude.run(thread, "word1")
    tracker = server.app.sessions.sessions[0].checkpoints
    first_timer = tracker._verify_timer

    await claude.run(thread, "word2")

    assert (first_timer.cancelled(), tracker._verify_timer.cancelled()) == (True, False)


async def test_session_without_any_transcript_keeps_its_context(
    server, claude, model, scratch, mocker
):
    scratch.write(scratch.claude_home / "projects", "Not a directory.")
    verify = mocker.spy(checkpoints.CheckpointTracker, "_check_transcript")
    thread = await claude.start_thread()
    await claude.run(thread, "word1")

    await wait_until(lambda: verify.spy_return_list)

    assert verify.spy_return_list == [True]


async def test_fork_does_not_show_running_command_as_completed(claude, model):
    model.script("word1", Use("Bash", {"command": "sleep 600", "run_in_background": True}), "Done.")
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.run(thread, "word1")

    fork = (await claude.request("thread/fork", threadId=thread))["thread"]

    histories = fork["turns"], await claude.history(thread)
    statuses = [
        item["status"] for (turn,) in histories for item in turn["items"] if "status" in item
    ]
    assert statuses == ["failed", "completed"]


async def test_blocked_message_is_removed_while_background_command_runs(server, model, scratch):
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": BLOCKING_HOOK}]}]}
    scratch.write(scratch.claude_home / "settings.json", {"hooks": hooks})
    model.script("word1", Use("Bash", {"command": "sleep 600", "run_in_background": True}), "Done.")
    claude = await server.start()
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.run(thread, "word1")
    transcript = find_transcript(scratch)
    context = {"selection": {"kind": "untrusted", "value": "selected SESAME"}}

    await claude.run(thread, "my SESAME-stop")
    await claude.run(thread, "my SESAME-block", additionalContext=context)
    fork = (await claude.request("thread/fork", threadId=thread))["thread"]["id"]
    await claude.request("thread/delete", threadId=fork)
    assert transcript.exists()
    await claude.run(thread, "word2")

    assert (await claude.request("thread/backgroundTerminals/list", threadId=thread))["data"]
    claude = await restart_and_resume(server, thread)
    await claude.run(thread, "word3")
    assert (list_words(model), claude.params("warning")) == (["word1", "word2", "word3"], [])
    assert [r.text for r in model.requests if "SESAME" in json.dumps(r.body)] == []


async def test_no_ordinary_turn_needs_repair_on_resume_or_fork(server, claude, model, scratch):
    model.script("CRITICAL: Respond with TEXT ONLY", "<summary>Summary.</summary>")
    model.script("EMPTY#", [])
    model.script("PARALLEL#", [Use("Bash", {"command": f"echo {n}"}) for n in range(2)], "Done.")
    model.script(
        "AGENT#",
        Use("Agent", {"description": "d", "prompt": "PLAIN#", "run_in_background": False}),
        "Done.",
    )
    model.script("PLAIN#", "Done.")
    prompts = ["PLAIN#", "/context", "/unknown", "EMPTY#", "PARALLEL#", "/compact", "AGENT#"]
    thread = server.app.threads.loaded[await claude.start_thread(**FULL_ACCESS)]
    for prompt in prompts:
        assert (await claude.run(thread.id, prompt)).status == "completed"
    await server.app.sessions.close_all()

    turns = await server.app.history.list_checkpoints(thread)
    transcripts = TranscriptStore(server.app.threads.get_directory(thread), scratch.claude_home)

    assert len(turns) >= len(prompts)
    assert find_resume_point(transcripts, turns, is_branched=False).is_in_place
    for index, turn in enumerate(turns):
        point = find_resume_point(transcripts, turns[index:], is_branched=True)
        assert (point.node.uuid, point.retained_turn_id) == (turn.checkpoint["at"], None)
