import signal

import psutil
import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.processes.reaper import is_running
from claude_codex.core.testing import wait_until
from claude_codex.plugins import user_shell

pytestmark = pytest.mark.anyio


async def run_shell_command(client, thread, command, **params):
    await client.request("thread/shellCommand", threadId=thread, command=command, **params)
    (item,) = (await client.finish(thread)).items()
    return item


async def test_command_runs_unsandboxed_in_separate_turn(client, scratch):
    thread = await client.start_thread(sandbox="read-only")

    item = await run_shell_command(client, thread, "echo hi | tee made; printf '\\xff' >&2; exit 3")

    assert (item["source"], item["status"], item["exitCode"]) == ("userShell", "failed", 3)
    assert item["aggregatedOutput"].endswith("hi\n\ufffd")
    assert (scratch.project / "made").exists()


async def test_background_process_does_not_block_turn(client, scratch, monkeypatch):
    monkeypatch.setattr(user_shell, "DRAIN_TIMEOUT_SECONDS", 0)

    item = await run_shell_command(client, await client.start_thread(), "sleep 600 & echo $! > pid")

    psutil.Process(int((scratch.project / "pid").read_text())).kill()
    assert item["exitCode"] == 0


async def test_command_does_not_inherit_ignored_signals(host):
    host.configure(MOCK=1)
    daemon_script = 'trap "" HUP INT QUIT; exec codex app-server --listen unix://'
    daemon = host.spawn("sh", "-c", daemon_script)
    await wait_until(host.daemon.is_listening)

    async with host.proxy() as client:
        await client.initialize()
        daemon.send_signal(signal.SIGHUP)
        signal_script = (
            "for s in HUP INT QUIT; do sh -c \"trap 'echo $s' $s; kill -$s \\$\\$\"; done"
        )
        item = await run_shell_command(client, await client.start_thread(), signal_script)

    assert item["aggregatedOutput"].endswith("HUP\nINT\nQUIT\n")


async def test_command_output_reaches_claude_once_with_next_message(claude, model):
    thread = await claude.start_thread()
    await claude.run(thread, "hello")
    await run_shell_command(claude, thread, "echo $((6 * 7))th")

    for text in ("what came out?", "and now?"):
        await claude.run(thread, text)

    assert [request.text.count("42th") for request in model.requests] == [0, 1, 1]


async def test_command_joins_running_turn_and_ends_on_interrupt(client):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: wait")
    await client.request(
        "thread/shellCommand", threadId=thread, command="echo pid $$; exec sleep 99"
    )
    output = await client.next("item/commandExecution/outputDelta", lambda p: "pid" in p["delta"])
    command = psutil.Process(int(output["params"]["delta"].split()[-1]))

    await client.request("turn/interrupt", threadId=thread, turnId=turn)

    assert (await client.finish(thread, turn)).items("commandExecution")[0]["status"] == "failed"
    assert not is_running(command)


async def test_timeout_and_output_limit_are_enforced(client):
    thread = await client.start_thread()

    timed_out_item = await run_shell_command(client, thread, "sleep 99", timeoutMs=50)
    large_output_item = await run_shell_command(client, thread, "seq 2000000")

    assert timed_out_item["exitCode"] == 124
    assert large_output_item["aggregatedOutput"].endswith("1999999\n2000000\n")
    assert (
        sum(len(p["delta"]) for p in client.params("item/commandExecution/outputDelta")) < 2 << 20
    )
    with pytest.raises(RpcError, match="must not be empty"):
        await run_shell_command(client, thread, " ")
