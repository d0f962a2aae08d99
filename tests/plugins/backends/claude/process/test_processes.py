"""Lifetime of Claude Code and its commands, and the sizes of input that they accept."""

import os
import sys
from contextlib import suppress

import psutil
import pytest

from claude_codex.core.api import Tool, hookimpl
from claude_codex.core.processes.reaper import GRACE_SECONDS, is_running
from claude_codex.core.testing import Client, Hold, Text, Use, wait_until
from claude_codex.core.threads import server_locks
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.process.stream import EXIT_GRACE_SECONDS

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
SERVER_COMMAND = [sys.executable, "-m", "claude_codex.core", "app-server"]
SIGNAL_IGNORING_COMMAND = "trap '' TERM HUP; echo $$ >> pids; sleep 600"
TWO_COMMANDS = (
    Use("Bash", {"command": SIGNAL_IGNORING_COMMAND, "run_in_background": True}),
    Use("Bash", {"command": SIGNAL_IGNORING_COMMAND}),
)


def get_cmdline(process):
    with suppress(psutil.Error):
        return process.cmdline()


async def wait_for_commands(scratch):
    file = scratch.project / "pids"
    await wait_until(lambda: file.exists() and file.read_text().count("\n") == 2)
    return [psutil.Process(int(pid)) for pid in file.read_text().split()]


@pytest.mark.parametrize("kill_targets", ["server", "claude", "claude and server"])
async def test_sigkill_leaves_no_processes_or_session_files(server, model, scratch, kill_targets):
    model.script("dig here", *TWO_COMMANDS)
    async with Client.stdio(SERVER_COMMAND, scratch.env) as client:
        await client.initialize()
        await client.start_turn(await client.start_thread(**FULL_ACCESS), "dig here")
        claude = (await wait_for_commands(scratch))[0].parent()
        daemon = claude.parent()
        descendants = [claude, *claude.children(recursive=True)]
        if "server" in kill_targets:
            descendants += daemon.children()

        for name in kill_targets.split(" and "):
            {"server": daemon, "claude": claude}[name].kill()

        await wait_until(lambda: not any(map(is_running, descendants)))
    await server.start()
    await wait_until(lambda: not list((scratch.state / "sessions").iterdir()))


async def test_restart_waits_for_orphaned_claude_process(server, model, scratch, mocker):
    class StartObserver:
        @hookimpl(optionalhook=True)
        def claude_started(self):
            overlapped.append(is_running(orphan))

    model.script("who are you?", Use("Bash", {"command": "echo $PPID > claude"}))
    async with Client.stdio(SERVER_COMMAND, scratch.env) as client:
        await client.initialize()
        thread = await client.start_thread(**FULL_ACCESS)
        await client.run(thread, "who are you?")
        orphan, overlapped = psutil.Process(int((scratch.project / "claude").read_text())), []
        (reaper,) = [p for p in orphan.parent().children() if "reaper.py" in str(get_cmdline(p))]
        for suspended in (orphan, reaper):
            suspended.suspend()
        orphan.parent().kill()
    try:
        mocker.patch.object(server_locks, "ORPHAN_TIMEOUT_SECONDS", 60)
        claude = await server.start(StartObserver())
        liveness_spy = mocker.spy(server_locks.ServerLocks, "is_lock_held")
        await claude.request("thread/resume", threadId=thread)
        await wait_until(lambda: overlapped or liveness_spy.call_count > 10)
    finally:
        for suspended in (orphan, reaper):
            suspended.resume()

    assert (await claude.run(thread, "hello")).status == "completed"
    assert overlapped == [False]


def test_grace_periods_fit_five_second_cleanup_limit():
    """The soak test measures the actual cleanup time."""
    assert max(GRACE_SECONDS, EXIT_GRACE_SECONDS) <= 5 / 2


async def test_killed_server_leaves_detached_process_and_reports_lost_subagents(
    server, model, scratch
):
    detach = (
        "import os, time; os.fork() and os._exit(0); os.setsid();"
        "print(os.getpid(), flush=True); time.sleep(600)"
    )
    agent = {"description": "Long", "prompt": "long job", "run_in_background": True}
    command = f'{sys.executable} -c "{detach}" > pid 2>&1; until [ -s pid ]; do sleep 0.02; done'
    command += "; echo $PPID > claude"
    model.script("dig here", Use("Bash", {"command": command}), Use("Agent", agent))
    model.script("long job", Hold())
    model.script("what now?", "Resting.")
    async with Client.stdio(SERVER_COMMAND, scratch.env) as client:
        await client.initialize()
        thread = await client.start_thread(**FULL_ACCESS)
        await client.run(thread, "dig here")
        detached = psutil.Process(int((scratch.project / "pid").read_text()))
        daemon = psutil.Process(int((scratch.project / "claude").read_text())).parent()
        assert daemon.cmdline() == SERVER_COMMAND
        descendants = daemon.children()

        daemon.kill()

        await wait_until(lambda: not any(map(is_running, descendants)))
        assert is_running(detached)
        detached.kill()
    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    for expected in (["interrupted"], []):
        turn = await claude.run(thread, "what now?")
        assert [row["kind"] for row in turn.items("subAgentActivity")] == expected


async def test_idle_processes_are_capped_and_evicted_thread_resumes(server, claude, model):
    threads, preexisting_children = [], set(psutil.Process().children())
    for index in range(30):
        threads.append(await claude.start_thread())
        if index % 5 == 0:
            await claude.run(threads[-1], f"the word is pelican{index}")

    def is_claude(child):
        with suppress(psutil.NoSuchProcess):  # An exiting process, or a short-lived git.
            return child.name() == "claude"

    def list_claude_processes():
        return list(filter(is_claude, set(psutil.Process().children()) - preexisting_children))

    await wait_until(lambda: len(server.app.sessions.sessions) == len(list_claude_processes()) == 4)
    assert (await claude.run(threads[0], "which word?")).status == "completed"
    assert "the word is pelican0" in model.requests[-1].text


async def test_large_and_special_text_is_delivered_outside_command_line(server, model, scratch):
    special_text = "line\u2028next\u0085nul\x00end"
    instructions = "Speak like a heron. " * 10_000

    async def dump(use):
        return "x" * (20 << 20)

    class Plugin:
        @hookimpl
        def thread_instructions(self):
            return instructions

        @hookimpl
        def session_tools(self):
            return [Tool("demo", "dump", "Dump it.", {"type": "object"}, dump, "internal")]

        @hookimpl
        def session_configure(self, spec):
            spec.settings["env"] = {"DEMO_TOKEN": "hunter2"}

    large_output_use = Use("Bash", {"command": "head -c 20000000 /dev/zero | tr '\\0' x"})
    model.script(
        "pour it", Use("mcp__demo__dump"), large_output_use, Text([special_text, "half \ud83d"])
    )
    claude = await server.start(Plugin())

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), f"pour it {special_text}")

    assert (turn.status, turn.text) == ("completed", f"{special_text}half \ufffd")
    assert [item["status"] for item in turn.items() if "status" in item] == ["completed"] * 2
    assert instructions.strip() in model.requests[0].system
    assert special_text in model.requests[0].text
    (session,) = server.app.sessions.sessions
    command_line = " ".join(psutil.Process(session.process.pid).cmdline())
    key = scratch.env["ANTHROPIC_API_KEY"]
    assert [word for word in ("heron", "pour it", "hunter2", key) if word in command_line] == []
    assert {os.stat(f).st_mode & 0o077 for f in (scratch.state / "sessions").rglob("*")} == {0}


async def test_twenty_megabyte_frame_is_read(claude, model, scratch):
    file = scratch.project / "big.txt"
    model.script("write it", Use("Write", {"file_path": str(file), "content": "y" * (20 << 20)}))

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "write it")

    assert turn.items("fileChange")[0]["status"] == "completed"
    assert file.stat().st_size == 20 << 20


@pytest.mark.usefixtures("extended_timeouts")
async def test_context_left_by_interrupt_starts_no_turn(server, claude, mocker):
    """Replay a race that cannot be provoked: the context runs and its message is cancelled."""
    thread = await claude.start_thread()
    await claude.run(thread, "hello")
    (session,) = server.app.sessions.sessions
    held_frames, write = [], session.process.write_frame
    mocker.patch.object(
        session.process,
        "write_frame",
        lambda f: held_frames.append(f) if f["type"] == "user" else write(f),
    )
    context = {"page": {"kind": "application", "value": "pelican"}}
    turn = await claude.start_turn(thread, "look", additionalContext=context)
    await wait_until(lambda: held_frames)
    context_frame, message_frame = (
        {"type": "command_lifecycle", "command_uuid": f["uuid"]} for f in held_frames
    )
    await claude.request("turn/interrupt", threadId=thread, turnId=turn)

    for frame in (
        context_frame | {"state": "started"},
        message_frame | {"state": "cancelled"},
        {"type": "system", "subtype": "init", "model": "sonnet"},
        {"type": "result", "subtype": "success", "is_error": False, "result": ""},
        context_frame | {"state": "completed"},
    ):
        await session.on_frame(frame)

    await claude.finish(thread, turn)
    assert [t["status"] for t in await claude.history(thread)] == ["completed", "interrupted"]
    assert session.alive


async def test_thread_without_turn_sends_no_api_request(server, claude, model):
    await claude.start_thread()
    await wait_until(lambda: server.app.sessions.sessions)

    await controls.warm_up(server.app.sessions.sessions[0].process)

    assert (model.requests, model.token_counts) == ([], 0)
