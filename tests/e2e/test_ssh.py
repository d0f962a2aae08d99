"""The App's connection commands, in a login shell, over a real sshd on loopback.

Its `pkill` steps are omitted, since they would affect processes outside the test.
"""

import getpass
import os
import shlex
import shutil
import socket
from pathlib import Path

import pytest

from claude_codex.core.api import RuntimeEnv
from claude_codex.core.installation import COMPAT_VERSION
from claude_codex.core.testing import Use, wait_until

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not SSHD, reason="needs sshd")]

PREAMBLE = 'PATH="${CODEX_INSTALL_DIR:-$HOME/.local/bin}:$PATH"; export PATH; '
BOOTSTRAP = """
control="${CODEX_HOME:-$HOME/.codex}/app-server-control"; mkdir -p "$control"
: >"$control/app-server.log"
nohup codex -c features.code_mode_host=true app-server --listen unix:// \
    >"$control/app-server.log" 2>&1 </dev/null &
"""


@pytest.fixture
async def build_ssh_command(host):
    """Return a function that builds the ssh command that runs a payload as the App does."""
    root, home = host.scratch.root, host.scratch.home
    for name in ("host_key", "user_key"):
        host.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / name)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {root}/host_key
        AuthorizedKeysFile {root}/user_key.pub
        AuthenticationMethods publickey
        PidFile none
        StrictModes no
        PermitUserRC no
        SetEnv HOME={home} SHELL=/bin/bash
        ForceCommand cd && exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"
    """
    if not os.geteuid():
        Path("/run/sshd").mkdir(exist_ok=True)  # sshd needs it; only its service creates it.
    sshd = host.spawn(SSHD, "-D", "-e", "-f", host.scratch.write(root / "sshd_config", config))
    await wait_until(lambda: "Server listening" in host.log.read_text() or sshd.poll())
    RuntimeEnv(host.env).update({k: v for k, v in host.env.items() if k not in ("HOME", "PATH")})
    known_hosts = host.scratch.write(
        root / "known", f"[127.0.0.1]:{port} {(root / 'host_key.pub').read_text()}"
    )

    def command(payload, *flags):
        login = """exec "$SHELL" -l -i -c 'exec /bin/sh -c "$CODEX_REMOTE_PAYLOAD"'"""
        remote = f"export CODEX_REMOTE_PAYLOAD={shlex.quote(PREAMBLE + payload)}; {login}"
        options = [
            "-F",
            "/dev/null",
            "-oBatchMode=yes",
            "-oIdentitiesOnly=yes",
            f"-oUserKnownHostsFile={known_hosts}",
        ]
        target = ["-i", root / "user_key", "-p", str(port), f"{getpass.getuser()}@127.0.0.1"]
        return ["ssh", *options, *flags, *target, remote]

    return command


async def start_ssh_agent(host, name):
    """Start an ssh-agent with one key, and return the client environment that uses it."""
    path = host.scratch.root / name
    env = host.env | {"SSH_AUTH_SOCK": f"{path}.s"}
    host.spawn("ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"])
    host.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", path)
    await wait_until(lambda: host.run("ssh-add", path, env=env).returncode == 0)
    return env


async def test_app_bootstrap_runs_thread_that_survives_reconnect(host, build_ssh_command, model):
    model.script("which keys", Use("Bash", {"command": "ssh-add -l"}), "Listed.")
    proxy = build_ssh_command("exec codex app-server proxy", "-A")
    first_login_env, second_login_env = (
        await start_ssh_agent(host, "monday"),
        await start_ssh_agent(host, "tuesday"),
    )

    async def list_agent_keys(client):
        client.decide("accept")
        turn = await client.run(thread, "which keys")
        return turn.items("commandExecution")[0]["aggregatedOutput"]

    assert host.run(*build_ssh_command("command -v codex")).stdout == f"{host.shim}\n"
    assert host.run(*build_ssh_command("codex --version")).stdout.split()[1] == COMPAT_VERSION
    assert host.run(*build_ssh_command(BOOTSTRAP)).returncode == 0
    async with host.proxy(*proxy, env=first_login_env) as app:
        initialize_result = await app.initialize("codex_desktop", "26.1013")
        assert initialize_result["userAgent"].startswith(f"codex_desktop/{COMPAT_VERSION} ")
        thread = await app.start_thread(cwd=str(host.scratch.project))
        assert "monday" in await list_agent_keys(app)
    first_record = host.daemon.read_record()

    host.run(*build_ssh_command(BOOTSTRAP))  # The App does this even when a daemon runs.
    async with host.proxy(*proxy, env=second_login_env) as app:
        await app.initialize("codex_desktop", "26.1013")
        resumed = await app.request("thread/resume", threadId=thread)
        assert len(resumed["thread"]["turns"]) == 1
        assert "tuesday" in await list_agent_keys(app)
    assert host.daemon.read_record() == first_record
