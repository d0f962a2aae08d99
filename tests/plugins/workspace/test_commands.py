import asyncio
import base64
import os
import shutil
import socket
import stat
import sys
from contextlib import suppress

import psutil
import pytest

from claude_codex.core.api import RpcError, dumps, loads
from claude_codex.core.testing import Client, wait_until

pytestmark = pytest.mark.anyio
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

FULL_ACCESS_POLICY = {"type": "dangerFullAccess"}
WORKSPACE_WRITE_POLICY = {
    "type": "workspaceWrite",
    "excludeSlashTmp": True,
    "excludeTmpdirEnvVar": True,
}


def exec_script(client, script, sandboxPolicy=FULL_ACCESS_POLICY, **params):
    command = ["sh", "-c", script]
    return client.request("command/exec", command=command, sandboxPolicy=sandboxPolicy, **params)


def spawn_script(client, script, **params):
    command = ["sh", "-c", script]
    return client.request("process/spawn", command=command, cwd="/", processHandle="h", **params)


def encode_base64(data):
    return base64.b64encode(data).decode()


def get_streamed_output(client, family="process"):
    return b"".join(
        base64.b64decode(p["deltaBase64"]) for p in client.params(f"{family}/outputDelta")
    )


def list_open_pipes_and_terminals():
    """List this process's pipes and terminals. The log thread may open a file at any time."""
    descriptors = set()
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISFIFO(status.st_mode) or os.isatty(descriptor):
                descriptors.add((descriptor, status.st_ino))
    return descriptors


async def wait_for_output(client, text):
    await client.next("process/outputDelta", lambda _: text in get_streamed_output(client))
    return get_streamed_output(client)


async def test_command_returns_exit_code_and_both_streams(client, scratch):
    (scratch.project / "a b").mkdir()
    script = r'echo "$PWD $ONE ${LANG-unset}"; printf "\351" >&2; exit 3'

    result = await exec_script(client, script, cwd="a b", env={"ONE": "1", "LANG": None})

    assert result == {"exitCode": 3, "stdout": f"{scratch.project}/a b 1 unset\n", "stderr": "�"}


async def test_shell_environment_policy_filters_variables(server):
    policy = 'shell_environment_policy={exclude=["anthropic_*"], set={ONE="1"}}'
    client = await server.start(MOCK=1, overrides=[policy])

    assert (await exec_script(client, 'echo "$ONE$ANTHROPIC_API_KEY"'))["stdout"] == "1\n"


async def test_timeout_kills_process_tree_and_keeps_output(client, wait_for_process_exit):
    result = await exec_script(client, "sleep 60 & echo $!; wait", timeoutMs=700)

    assert result["exitCode"] == 124
    assert await wait_for_process_exit(int(result["stdout"]))


async def test_output_is_capped_and_command_continues(client):
    result = await exec_script(client, "head -c 3000000 /dev/zero | tr '\\0' a; echo done >&2")

    assert (len(result["stdout"]), result["stderr"]) == (1 << 20, "done\n")


async def test_stdin_written_immediately_keeps_order(client):
    chunks = [bytes([number]) * 100_000 for number in range(20)]
    options = {"streamStdin": True, "streamStdoutStderr": True, "disableOutputCap": True}

    result, *_ = await asyncio.gather(
        exec_script(client, "cat", processId="p", **options),
        *(
            client.request("command/exec/write", processId="p", deltaBase64=encode_base64(c))
            for c in chunks
        ),
        client.request("command/exec/write", processId="p", closeStdin=True),
    )

    assert result == {"exitCode": 0, "stdout": "", "stderr": ""}
    assert get_streamed_output(client, "command/exec") == b"".join(chunks)


async def test_command_with_blocked_stdin_can_be_terminated(client):
    result, write, _ = await asyncio.gather(
        exec_script(client, "sleep 60", processId="p", streamStdin=True),
        client.request(
            "command/exec/write", processId="p", deltaBase64=encode_base64(bytes(1 << 20))
        ),
        client.request("command/exec/terminate", processId="p"),
        return_exceptions=True,
    )

    assert result["exitCode"] == 137
    assert str(write) == "stdin is already closed"


async def test_terminal_handles_resize_and_ctrl_c(client):
    script = "trap 'stty size' WINCH; trap 'exit 7' INT; stty size; while :; do sleep 0.02; done"
    await spawn_script(client, script, tty=True, size={"rows": 10, "cols": 20})
    await wait_for_output(client, b"10 20")

    await client.request("process/resizePty", processHandle="h", size={"rows": 30, "cols": 90})
    await wait_for_output(client, b"30 90")
    await client.request(
        "process/writeStdin", processHandle="h", deltaBase64=encode_base64(b"\x03")
    )

    assert (await client.next("process/exited"))["params"]["exitCode"] == 7


async def test_process_reports_cap_and_releases_handle(client):
    await spawn_script(client, "echo abcdef; exit 2", outputBytesCap=4)

    assert (await client.next("process/exited"))["params"] == {
        "processHandle": "h",
        "exitCode": 2,
        "stdout": "abcd",
        "stdoutCapReached": True,
        "stderr": "",
        "stderrCapReached": False,
    }
    with pytest.raises(RpcError, match='no active process for process handle "h"'):
        await client.request("process/kill", processHandle="h")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"command": []}, "command must not be empty"),
        ({"command": ["no-such-program"]}, "failed to spawn command: No such file"),
        ({"command": ["no-such-program"], "processId": "p", "streamStdin": True}, "No such file"),
        ({"command": ["no-such-program"], "processId": "p", "tty": True}, "No such file"),
        ({"command": ["a\0"]}, "null byte"),
        ({"tty": True}, "requires a client-supplied processId"),
        ({"timeoutMs": 1, "disableTimeout": True}, "cannot set both"),
        ({"timeoutMs": -1}, "must be non-negative"),
        ({"size": {"rows": 1, "cols": 1}}, "size requires tty"),
        ({"permissionProfile": ":workspace"}, "cannot be combined"),
        ({"env": {"A": 1}}, "env.A"),
    ],
)
async def test_invalid_command_is_rejected_without_descriptor_leak(client, params, message):
    await exec_script(client, "true")
    before = list_open_pipes_and_terminals()

    with pytest.raises(RpcError, match=message):
        await client.request(
            "command/exec", **{"command": ["true"], "sandboxPolicy": FULL_ACCESS_POLICY} | params
        )

    assert list_open_pipes_and_terminals() <= before


async def test_disconnect_kills_foreground_and_background_processes(
    server, client, wait_for_process_exit
):
    background_pid = int(
        (await exec_script(client, "sleep 60 >/dev/null 2>&1 & echo $!"))["stdout"]
    )
    await spawn_script(client, "echo $$; sleep 60", tty=True)
    running_pid = int(await wait_for_output(client, b"\n"))
    assert psutil.Process(background_pid).status() != psutil.STATUS_ZOMBIE

    await server.disconnect(client)

    assert await wait_for_process_exit(running_pid)
    assert await wait_for_process_exit(background_pid)


async def test_processes_end_when_the_server_is_killed(scratch, wait_for_process_exit):
    argv = [sys.executable, "-m", "claude_codex.core", "app-server"]
    async with Client.stdio(argv, scratch.env | {"CLAUDE_CODEX_MOCK": "1"}) as client:
        await client.initialize()
        await spawn_script(client, "echo $PPID $$; exec sleep 60", streamStdoutStderr=True)
        server, running_pid = map(int, (await wait_for_output(client, b"\n")).split())

        psutil.Process(server).kill()

        assert await wait_for_process_exit(running_pid)


@needs_bubblewrap
async def test_default_sandbox_is_read_only(client, scratch):
    (scratch.project / "old").write_text("seen")

    result = await exec_script(client, "cat old; touch new", sandboxPolicy=None)

    assert result["stdout"] == "seen"
    assert "Read-only file system" in result["stderr"]


@needs_bubblewrap
async def test_workspace_write_is_limited_to_roots_and_excludes_git(client, scratch):
    extra = scratch.root / "extra"
    for directory in (extra, scratch.project / ".git"):
        directory.mkdir()
    (scratch.project / "link").symlink_to(scratch.home)

    script = "touch new .git/new link/new ../new ../extra/new"
    await exec_script(client, script, WORKSPACE_WRITE_POLICY | {"writableRoots": [str(extra)]})

    directories = (scratch.project, scratch.project / ".git", scratch.home, scratch.root, extra)
    assert {directory for directory in directories if (directory / "new").exists()} == {
        scratch.project,
        extra,
    }


@needs_bubblewrap
@pytest.mark.parametrize(
    ("family", "network", "is_reachable"),
    [("AF_INET", False, False), ("AF_INET", True, True), ("AF_UNIX", True, False)],
)
async def test_sandboxed_command_connects_only_as_policy_allows(
    client, family, network, is_reachable
):
    with socket.socket(getattr(socket, family)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else "own.sock")
        listener.listen()
        code = f"from socket import *; socket({family}).connect({listener.getsockname()!r})"
        command = [sys.executable, "-c", code]
        policy = {"type": "readOnly", "networkAccess": network}

        result = await client.request("command/exec", command=command, sandboxPolicy=policy)

    assert (result["exitCode"] == 0) == is_reachable
    assert is_reachable or "Errno" in result["stderr"]


async def test_sandboxed_command_is_rejected_without_bubblewrap(server, scratch):
    scratch.env["PATH"] = str(scratch.home)
    client = await server.start(MOCK=1)

    with pytest.raises(RpcError, match="cannot enforce its sandbox policy"):
        await client.request(
            "command/exec", command=["/bin/sh", "-c", ">new"], sandboxPolicy=WORKSPACE_WRITE_POLICY
        )

    assert not (scratch.project / "new").exists()


async def test_output_too_large_for_a_response_is_an_error(client):
    with pytest.raises(RpcError, match="exited with code 0, but its output exceeded the 24 MiB"):
        await exec_script(client, "head -c 30000000 /dev/zero", disableOutputCap=True)


async def test_slow_client_applies_backpressure_without_data_loss(server, client, mocker):
    size, start = 16 << 20, {"clientInfo": {"name": "slow", "version": "1"}}
    run = {"command": ["head", "-c", str(size), "/dev/zero"], "sandboxPolicy": FULL_ACCESS_POLICY}
    run |= {"processId": "p", "streamStdoutStderr": True, "disableOutputCap": True}
    received = 0
    async with server.app.rpc.connect() as connection:
        drain_spy = mocker.spy(connection, "wait_until_drained")
        server.app.rpc.receive(
            connection, dumps({"id": 1, "method": "initialize", "params": start})
        )
        async for batch in connection.iter_outgoing_batches():
            assert sum(map(len, batch)) < 4 << 20
            messages = [*map(loads, batch)]
            deltas = [
                m["params"] for m in messages if m.get("method") == "command/exec/outputDelta"
            ]
            received += sum(len(base64.b64decode(delta["deltaBase64"])) for delta in deltas)
            if any(message.get("id") == 1 for message in messages):
                request = {"id": 2, "method": "command/exec", "params": run}
                server.app.rpc.receive(connection, dumps(request))
                # Stop reading until a call of `wait_until_drained` blocks.
                await wait_until(lambda: drain_spy.call_count > len(drain_spy.spy_return_list))
            if any(message.get("id") == 2 for message in messages):
                break

    assert received == size


async def test_zero_cap_is_reached_only_by_stream_with_output(client):
    await spawn_script(client, "echo out", outputBytesCap=0, streamStdoutStderr=True)

    exited = (await client.next("process/exited"))["params"]

    (delta,) = client.params("process/outputDelta")
    assert (delta["stream"], delta["deltaBase64"], delta["capReached"]) == ("stdout", "", True)
    assert (exited["stdoutCapReached"], exited["stderrCapReached"]) == (True, False)


@needs_bubblewrap
async def test_sandboxed_command_cannot_create_config_directories(client, scratch):
    script = "for d in .codex .claude .agents ok; do mkdir -p $d; touch $d/new; done"
    streams = {"processId": "p", "streamStdin": True, "streamStdoutStderr": True}
    long_command = asyncio.create_task(
        exec_script(client, f"echo; read _; {script}", WORKSPACE_WRITE_POLICY, **streams)
    )
    await client.next("command/exec/outputDelta")

    await exec_script(client, script, WORKSPACE_WRITE_POLICY)
    await client.request("command/exec/write", processId="p", closeStdin=True)
    await long_command

    assert set(scratch.project.rglob("*")) == {scratch.project / "ok", scratch.project / "ok/new"}


@needs_bubblewrap
async def test_separate_git_directory_stays_read_only(client, scratch):
    config = scratch.write(".bare/config", "kept")
    scratch.write(".git", "gitdir: ./.bare\n")

    result = await exec_script(
        client, "echo changed > .bare/config; touch new", WORKSPACE_WRITE_POLICY
    )

    assert (result["exitCode"], config.read_text()) == (0, "kept")


async def test_relative_writable_root_is_rejected(client):
    with pytest.raises(RpcError, match="without a base path"):
        await exec_script(client, "true", WORKSPACE_WRITE_POLICY | {"writableRoots": ["relative"]})


@needs_bubblewrap
async def test_gitdir_pointer_cannot_affect_mounts_outside_root(client, scratch):
    scratch.write(".git", "gitdir: /\n")

    result = await exec_script(client, "echo > /dev/null && touch new", WORKSPACE_WRITE_POLICY)

    assert (result["exitCode"], result["stderr"]) == (0, "")
