"""What forks, reverts and deletions leave in the context and on disk, on the real Claude Code."""

import re
import subprocess
from pathlib import Path

import anyio
import pytest

from claude_codex.core.api import SessionSpec, create_managed_session_id
from claude_codex.core.testing import Use, wait_until
from claude_codex.plugins.backends.claude.conversation import checkpoints
from claude_codex.plugins.backends.claude.conversation.retention import Sweep
from claude_codex.plugins.backends.claude.process import launch

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"sandbox": "danger-full-access", "approvalPolicy": "never"}
PLAN_MODE = {"collaborationMode": {"mode": "plan", "settings": {"model": "sonnet"}}}


@pytest.fixture(autouse=True)
def verify_immediately(monkeypatch):
    monkeypatch.setattr(checkpoints, "VERIFY_DELAY_SECONDS", 0)


def find_files_with_text(text, *directories):
    paths = (path for directory in directories for path in directory.rglob("*") if path.is_file())
    return [path for path in paths if text.encode() in path.read_bytes()]


def list_agent_directories(scratch):
    return scratch.claude_home, scratch.state / "threads", scratch.root / "tmp"


def measure_transcript_bytes(scratch):
    directories = (scratch.claude_home, scratch.state / "threads")
    stats = [path.stat() for directory in directories for path in directory.rglob("*.jsonl")]
    return sum({stat.st_ino: stat.st_size for stat in stats}.values())


def script_plan(model, cue, text):
    def write_plan(request):
        path = re.findall(r"/\S+/plans/[\w-]+\.md", request.text)[-1]
        return Use("Write", {"file_path": path, "content": text})

    model.script(cue, write_plan, Use("ExitPlanMode"), "Planned.")


async def test_revert_restores_plan_of_retained_turn(claude, model, scratch):
    script_plan(model, "PLAN#1", "retained-plan")
    script_plan(model, "PLAN#2", "dropped-plan")
    model.script("NEXT#", "Done.")
    thread = await claude.start_thread()
    await claude.run(thread, "PLAN#1", **PLAN_MODE)
    dropped = await claude.run(thread, "PLAN#2", **PLAN_MODE)
    assert dropped.items("plan")[0]["text"] == "dropped-plan"

    await claude.request("thread/revert", threadId=thread, beforeTurnId=dropped.turn["id"])
    await claude.run(thread, "NEXT#", **PLAN_MODE)

    assert "dropped-plan" not in str(model.requests[-1].body)
    assert find_files_with_text("dropped-plan", *list_agent_directories(scratch)) == []
    plan_path = re.search(r"/[\w./-]+/plans/[\w-]+\.md", str(model.requests[-1].messages))[0]
    assert Path(plan_path).read_text() == "retained-plan"
    await claude.request("thread/delete", threadId=thread)
    assert list(scratch.claude_home.glob("plans/*")) == []


async def test_edits_and_side_threads_do_not_accumulate(server, claude, model, scratch):
    thread = await claude.start_thread()
    await claude.run(thread, "first " + "x" * 300_000)
    second = await claude.run(thread, "second")
    edited = await claude.run(thread, "edit")
    live_bytes = measure_transcript_bytes(scratch)

    for _ in range(3):
        await claude.request("thread/revert", threadId=thread, beforeTurnId=edited.turn["id"])
        edited = await claude.run(thread, "edit")
        await wait_until(lambda: not list(scratch.state.glob("threads/*/until-*")))
        assert measure_transcript_bytes(scratch) < 1.2 * live_bytes
    side = await claude.request("thread/fork", threadId=thread, ephemeral=True, excludeTurns=True)
    await claude.run(side["thread"]["id"], "side-question")
    assert "second" in model.requests[-1].text
    # This turn's checkpoint names a session that has since been removed.
    await claude.request("thread/revert", threadId=thread, beforeTurnId=second.turn["id"])
    await claude.run(thread, "last")
    await server.stop()

    assert re.findall(r"^(first|second|edit|last)\b", model.requests[-1].text, re.M) == [
        "first",
        "last",
    ]
    assert claude.params("warning") == []
    assert find_files_with_text("side-question", *list_agent_directories(scratch)) == []
    assert [path.name for path in scratch.state.glob("threads/*")] == [thread]


async def test_delete_removes_all_files_and_fork_keeps_its_context(server, claude, model, scratch):
    def print_long_output(word):
        return Use("Bash", {"command": f"yes {word} | head -20000"})

    agent = {"description": "d", "prompt": "later-text for the agent", "run_in_background": False}
    task = {"subject": "later-text", "description": "d"}
    model.script("FIRST#", print_long_output("early-text"), "Done.")
    model.script(
        "SECOND#",
        *(print_long_output("later-text"), Use("Agent", agent), Use("TaskCreate", task), "Done."),
    )
    model.script("NEXT#", "Done.")
    directories = list_agent_directories(scratch)
    thread = await claude.start_thread(**FULL_ACCESS)
    first = await claude.run(thread, "FIRST#")
    await claude.run(thread, "SECOND# later-text")
    await claude.run(thread, "/clear")
    await claude.run(thread, "NEXT# later-text")
    assert len(find_files_with_text("later-text", *directories)) >= 6
    forked = await claude.request("thread/fork", threadId=thread, lastTurnId=first.turn["id"])
    fork = forked["thread"]["id"]
    assert find_files_with_text("later-text", scratch.state / "threads" / fork) == []

    await claude.request("thread/delete", threadId=thread)

    assert find_files_with_text("later-text", *directories) == []
    await claude.run(fork, "NEXT#")
    output_path = re.search(r"/\S+/tool-results/\w+\.txt", model.requests[-1].text)[0]
    assert Path(output_path).read_text().startswith("early-text")
    assert claude.params("warning") == []
    await claude.request("thread/delete", threadId=fork)
    await server.stop()
    assert find_files_with_text("early-text", *directories) == []
    assert [path for directory in directories for path in directory.rglob("*c1adc0de*")] == []


async def test_start_removes_side_threads_of_dead_server(server, scratch):
    session_id = "00000000-0000-4000-8000-0000c1adc0de"
    transcript = scratch.write(scratch.claude_home / f"projects/p/{session_id}.jsonl", "{}\n")
    marker = scratch.write(scratch.state / f"threads/thread@dead-server/{session_id}.own")

    await server.start()

    await wait_until(lambda: not marker.parent.exists())
    assert not transcript.exists()


@pytest.mark.parametrize("has_terminal_turn", [True, False])
async def test_session_used_in_terminal_survives_revert_and_delete(
    server, claude, scratch, has_terminal_turn
):
    thread = await claude.start_thread()
    await claude.run(thread, "first")
    await server.app.sessions.close_all()
    (transcript,) = scratch.claude_home.glob("projects/*/*.jsonl")
    executable = launch.find_executable(server.app, SessionSpec("/", None, scratch.env))
    command = [executable, "-p", f"--resume={transcript.stem}", "--verbose"]
    command += ["--input-format=stream-json", "--output-format=stream-json"]
    options = {"env": scratch.env, "cwd": scratch.project, "stdout": subprocess.DEVNULL}

    async with await anyio.open_process(command, **options) as terminal:
        if has_terminal_turn:
            await terminal.stdin.send(b'{"type":"user","message":{"role":"user","content":"a"}}\n')
            await terminal.stdin.aclose()
            await terminal.wait()
        else:
            await wait_until(
                lambda: find_files_with_text(transcript.stem, scratch.claude_home / "sessions")
            )
        last = await claude.run(thread, "last")
        await server.app.sessions.close_all()
        expected = transcript.read_bytes()
        await claude.request("thread/revert", threadId=thread, beforeTurnId=last.turn["id"])
        await claude.request("thread/delete", threadId=thread)

        assert transcript.read_bytes().startswith(expected)


def test_prune_skips_sessions_that_are_already_removed(tmp_path, mocker):
    *removed_ids, stored_id = (create_managed_session_id() for _ in range(5))
    task_directory = tmp_path / "tasks" / stored_id
    task_directory.mkdir(parents=True)
    sweep = Sweep(tmp_path / "threads", tmp_path, {}, {})
    list_mirrors = mocker.spy(sweep, "list_mirrors")

    sweep.prune(sweep.open_directory(tmp_path / "threads" / "a"), [], {*removed_ids, stored_id})

    list_mirrors.assert_called_once_with(stored_id)
    assert not task_directory.exists()
