"""The daemon and its proxy, as real processes behind the installed shim."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.cli import app_server, daemon_commands
from claude_codex.core.installation import COMPAT_VERSION
from claude_codex.core.testing import wait_until
from claude_codex.core.testing.schema import get_codex_executable
from claude_codex.core.transport.address import AGENT_SUFFIX, RECORD_SUFFIX, get_control_socket_path
from claude_codex.core.transport.daemon import Daemon

pytestmark = pytest.mark.anyio

APP_RESTART_PATTERN = "codex.* app-server.* --listen"


@pytest.fixture(autouse=True)
def mock_backend(host):
    host.configure(MOCK=1)


async def wait_for_exit(child):
    await wait_until(lambda: child.poll() is not None)
    return child.returncode


async def start_blocking_turn(client):
    await client.initialize()
    thread = await client.start_thread()
    await client.start_turn(thread, "mock: wait")
    await client.next("item/agentMessage/delta")
    return thread


async def test_proxy_waits_for_starting_daemon(host):
    host.daemon.log_path.parent.mkdir()
    host.daemon.log_path.touch()
    connecting = host.connect_proxy()
    host.start_daemon(wait=False)

    async with connecting as link, host.client(link) as client:
        await client.initialize()
        assert (await client.run(await client.start_thread(), "hello")).status == "completed"


async def test_socket_is_bound_before_slow_imports(host):
    audit_script = """
import sys
def watch(event, args):
    if event == "socket.bind":
        print(sorted({"asyncio", "pydantic", "websockets"} & set(sys.modules)), flush=True)
        __import__("os")._exit(0)
sys.addaudithook(watch)
from claude_codex.core.cli.main import main
main()
"""
    host.configure(SOCKET_PATH=host.scratch.root / "s")

    assert (
        host.run(
            sys.executable, "-c", audit_script, "codex", "app-server", "--listen=unix://"
        ).stdout
        == "[]\n"
    )


async def test_app_restart_pattern_matches_daemon_but_not_proxy(host):
    daemon = host.start_daemon()
    proxy = host.spawn(host.shim, "app-server", "proxy", stdin=subprocess.PIPE)
    await wait_until(lambda: "transport.proxy" in str(psutil.Process(proxy.pid).cmdline()))

    def matches_restart_pattern(child):
        return re.search(APP_RESTART_PATTERN, " ".join(psutil.Process(child.pid).cmdline()))

    assert matches_restart_pattern(daemon)
    assert not matches_restart_pattern(proxy)


async def test_killed_daemon_is_replaced_with_history_intact(host):
    killed = host.start_daemon()
    async with host.proxy() as client:
        thread = await start_blocking_turn(client)
        killed.kill()
        killed.wait()

    host.start_daemon()

    async with host.proxy() as client:
        await client.initialize()
        assert [turn["status"] for turn in await client.history(thread)] == ["interrupted"]


async def test_concurrent_starts_leave_one_daemon(host):
    daemons = [host.start_daemon(wait=False) for _ in range(20)]

    await wait_until(lambda: sum(candidate.poll() is None for candidate in daemons) <= 1)

    assert [candidate.pid for candidate in daemons if candidate.poll() != 0] == [
        host.daemon.read_record().pid
    ]
    assert host.log.read_text().count("already running") == 19
    assert "userAgent" in host.daemon.send_request()


async def test_long_home_path_works_and_files_are_private_with_any_umask(host):
    home = host.scratch.root / ("h" * 150)
    host.env["CODEX_HOME"] = str(home)
    host.spawn(host.shim, "app-server", "--listen", "unix://", umask=0)
    await wait_until(host.daemon.is_listening)

    async with host.proxy() as client:
        await client.initialize()
        assert (await client.run(await client.start_thread(), "hello")).status == "completed"

    private = [*home.rglob("*"), host.daemon.socket.parent]
    assert home / "claude-codex-adapter" / "threads.sqlite3" in private
    assert [path for path in private if path.stat().st_mode & 0o077] == []


async def test_daemon_and_proxy_use_configured_socket(host):
    path = host.scratch.root / "d" / "s"
    host.configure(SOCKET_PATH=path)
    host.start_daemon()

    async with host.proxy() as client:
        assert "userAgent" in await client.initialize()
    del host.env["CLAUDE_CODEX_SOCKET_PATH"]
    async with host.proxy(host.shim, "app-server", "proxy", "--sock", path) as client:
        assert "userAgent" in await client.initialize()
        assert path.is_socket()
        assert not host.daemon.is_listening()
    host.configure(SOCKET_PATH=path)


@pytest.mark.parametrize(
    ("path", "expected_error"),
    [
        ("{root}/open/s", "other users can write to"),
        ("{root}/precious", "is in the socket's place"),
        ("{root}/foreign", "already in use"),
        ("{root}/" + "s" * 110, "bytes long"),
        ("relative", "CLAUDE_CODEX_SOCKET_PATH: must be an absolute path"),
    ],
    ids="abcde",
)
def test_unsafe_or_occupied_socket_path_is_rejected(host, path, expected_error):
    root = host.scratch.root
    (root / "open").mkdir()
    (root / "open").chmod(0o777)
    (root / "precious").write_text("kept")
    env = host.env | {"CLAUDE_CODEX_SOCKET_PATH": path.format(root=root)}

    with socket.create_server(str(root / "foreign"), family=socket.AF_UNIX):
        result = host.codex("app-server", "--listen", "unix://", env=env)

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert expected_error in result.stderr
    assert (root / "precious").read_text() == "kept"
    assert (root / "foreign").is_socket()


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
async def test_hosts_sharing_home_have_separate_daemons(host):
    local_daemon = host.start_daemon()
    private_tmp_args = ["--perms", "0700", "--tmpfs", host.daemon.socket.parent]
    script = "codex app-server daemon start; codex app-server daemon stop"

    remote_result = host.run("bwrap", "--dev-bind", "/", "/", *private_tmp_args, "sh", "-c", script)

    assert [json.loads(line)["status"] for line in remote_result.stdout.splitlines()] == [
        "started",
        "stopped",
    ]
    assert host.daemon.read_record().pid == local_daemon.pid
    async with host.proxy() as client:
        assert "userAgent" in await client.initialize()


async def test_idle_exit_waits_for_first_client_and_running_turn(host):
    host.configure(IDLE_EXIT_MS=1)
    daemon = host.start_daemon()
    host.daemon.send_request()
    async with host.socket() as client:
        thread = await start_blocking_turn(client)

    async with host.socket() as client:
        await client.initialize()
        await client.request("thread/resume", threadId=thread)
        assert (await client.run(thread, "go on")).status == "completed"

    assert await wait_for_exit(daemon) == 0
    assert not host.daemon.socket.exists()


async def test_sigterm_drains_running_turn_and_rejects_new_work(host):
    daemon = host.start_daemon()
    async with host.proxy() as client:
        await client.initialize()
        thread = await client.start_thread(approvalPolicy="untrusted")
        await client.start_turn(thread, "mock: approval")
        approval = await client.next("item/commandExecution/requestApproval")

        daemon.terminate()
        await wait_until(lambda: host.daemon.send_request("claudeCodex/status")["draining"])

        with pytest.raises(RpcError, match="Server is draining"):
            await client.start_thread()
        client.answer(approval, {"decision": "accept"})
        assert (await client.finish(thread)).status == "completed"
        assert await wait_for_exit(daemon) == 0


@pytest.mark.parametrize("uses_control_socket", [False, True], ids=["0.2.0", "0.1.0"])
async def test_outdated_daemon_is_replaced_after_running_turn(host, uses_control_socket):
    path = get_control_socket_path(host.env) if uses_control_socket else ""
    old = host.spawn(host.shim, "app-server", "--listen", f"unix://{path}")
    await wait_until(lambda: host.daemon.is_listening())
    record = host.daemon.socket.with_suffix(RECORD_SUFFIX)
    record.write_text(json.dumps(host.daemon.read_record()._replace(build="earlier")))
    async with host.proxy() as client:
        thread = await start_blocking_turn(client)
        new = host.start_daemon()
        await wait_until(lambda: "before the upgrade" in host.log.read_text())

        assert (await client.run(thread, "go on")).status == "completed"

        assert await wait_for_exit(old) == 0
    await wait_until(lambda: host.daemon.read_record())
    assert host.daemon.read_record().pid == new.pid
    assert host.daemon.path.name == "claude-codex.sock"


@pytest.mark.app_rule("daemon-version")
async def test_daemon_commands_use_codex_output_format(host):
    def daemon(*args):
        return json.loads(host.codex("app-server", "daemon", *args).stdout)

    absent = host.codex("app-server", "daemon", "version")
    assert (absent.returncode, absent.stdout) == (1, "")
    assert "failed to connect to" in absent.stderr
    started = daemon("start")
    assert started["status"] == "started"
    assert daemon("version", "--timeout", "60") == started | {"status": "running"}
    assert started["appServerVersion"] == started["cliVersion"] == COMPAT_VERSION
    assert (
        started["socketPath"] == f"{host.scratch.codex_home}/app-server-control/claude-codex.sock"
    )
    assert daemon("start")["status"] == "alreadyRunning"
    app_env = host.env | {"CODEX_APP_SERVER_USE_LOCAL_DAEMON": "1"}
    probe = host.codex("app-server", "daemon", "version", env=app_env)
    assert (probe.returncode, probe.stdout) == (1, "")
    restarted = daemon("restart")
    assert restarted["status"] == "restarted"
    assert restarted["pid"] != started["pid"]
    async with host.socket() as client:
        await start_blocking_turn(client)
        assert daemon("stop", "--timeout", "0.1")["status"] == "stopped"
    assert daemon("stop")["status"] == "notRunning"


def test_daemon_start_waits_for_starting_daemon(host, mocker):
    host.start_daemon()
    mocker.patch.dict(os.environ, host.env, clear=True)
    mocker.patch.object(daemon_commands, "PROBE_TIMEOUT", 0.001)

    report = daemon_commands.run_daemon_command(
        app_server.parse_arguments(["app-server", "daemon", "start"])
    )

    assert (report["status"], report["appServerVersion"]) == ("alreadyRunning", COMPAT_VERSION)


def test_daemon_start_reports_failure_cause(host):
    host.configure(IDLE_EXIT_MS="soon")

    result = host.codex("app-server", "daemon", "start")

    assert result.returncode == 1
    assert "CLAUDE_CODEX_IDLE_EXIT_MS" in result.stderr


def test_unmanaged_server_is_never_stopped(host):
    host.configure(SOCKET_PATH=host.scratch.root / "s")

    with socket.create_server(str(host.scratch.root / "s"), family=socket.AF_UNIX):
        result = host.codex("app-server", "daemon", "stop")

    assert result.returncode == 1
    assert "not managed by" in result.stderr


async def test_proxy_exits_on_stdin_eof_with_unresponsive_daemon(host):
    daemon = host.start_daemon()
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        assert host.codex("app-server", "proxy").returncode == 0
    finally:
        os.kill(daemon.pid, signal.SIGCONT)


def test_proxy_without_daemon_reports_error_on_stderr_only(host):
    result = host.codex("app-server", "proxy")

    assert (result.returncode, result.stdout) == (1, "")
    assert "no daemon is running" in result.stderr


def test_proxy_reports_log_path_when_daemon_exits_at_startup(host):
    path = str(host.scratch.root / "s")
    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        proxy = host.spawn(host.shim, "app-server", "proxy", "--sock", path, stdin=subprocess.PIPE)
        listener.accept()[0].close()

    assert proxy.wait(60) == 1
    assert f"see {host.daemon.log_path}" in host.log.read_text()


async def test_ssh_agent_symlink_reverts_to_earlier_login(host):
    host.start_daemon()
    link = host.daemon.socket.with_suffix(AGENT_SUFFIX)
    first, second = host.scratch.write("first"), host.scratch.write("second")

    async with host.proxy(env=host.env | {"SSH_AUTH_SOCK": str(first)}):
        async with host.proxy(env=host.env | {"SSH_AUTH_SOCK": str(second)}):
            assert link.resolve() == second
        second.unlink()

        await wait_until(lambda: link.resolve() == first)


async def test_daemon_coexists_with_real_codex_daemon(host, codex_model):
    control = Daemon(host.env, get_control_socket_path(host.env))
    killed = host.spawn(host.shim, "app-server", "--listen", f"unix://{control.path}")
    await wait_until(control.is_listening)
    killed.kill()  # Leaves a record next to Codex's socket, as the App's restart of 0.1.0 does.
    killed.wait()
    codex_daemon = host.spawn(get_codex_executable(), "app-server", "--listen", "unix://")
    await wait_until(control.is_listening)

    assert "failed to connect" in host.codex("app-server", "daemon", "version").stderr
    assert json.loads(host.codex("app-server", "daemon", "start").stdout)["status"] == "started"
    async with host.proxy() as client:
        await client.initialize()
        assert (await client.request("claudeCodex/status"))["draining"] is False
    assert json.loads(host.codex("app-server", "daemon", "stop").stdout)["status"] == "stopped"

    assert codex_daemon.poll() is None
    assert control.is_listening()
    control.socket.with_suffix(RECORD_SUFFIX).unlink()


def test_other_server_on_configured_socket_receives_no_data(host):
    path = host.scratch.root / "s"
    host.configure(SOCKET_PATH=path)

    with socket.create_server(str(path), family=socket.AF_UNIX, backlog=128) as listener:
        proxy = host.codex("app-server", "proxy", input="a prompt")
        version = host.codex("app-server", "daemon", "version")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):  # noqa: PT012
            while True:
                with listener.accept()[0] as connection:
                    assert connection.recv(1) == b""

    for result in (proxy, version):
        assert (result.returncode, result.stdout) == (1, "")
        assert f"another server is listening at {path}" in result.stderr
