"""Behaviour common to all `claude-codex` commands."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from claude_codex.core.api import RuntimeEnv
from claude_codex.core.installation import PYTHON_COMMAND


def test_no_arguments_lists_commands_without_importing_sdk(host):
    python, *rest = PYTHON_COMMAND

    result = host.run(python, "-X", "importtime", *rest)

    assert "check this host" in result.stdout
    assert "claude_codex.core.app" in result.stderr
    assert "claude_agent_sdk" not in result.stderr


def test_closed_stdout_pipe_causes_no_traceback(host):
    reader, writer = os.pipe()
    os.close(reader)

    child = host.spawn(*PYTHON_COMMAND, "status", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)

    assert (child.communicate()[1], child.returncode) == (b"", 141)


@pytest.mark.parametrize("command", ["codex", "claude_codex"])
def test_runtime_env_can_unset_login_variable(host, command):
    (file := RuntimeEnv(host.env)).update({})
    file.path.write_text("unset CLAUDE_CODEX_COMPAT_VERSION\n")
    host.configure(COMPAT_VERSION="9.9.9")

    result = getattr(host, command)("app-server", "--print-startup-config")

    assert "appServerVersion" in result.stdout
    assert "9.9.9" not in result.stdout


def test_paths_are_utf8_in_any_locale(host, scratch):
    directory = scratch.write("Zoë 日本/file").parent
    ascii_env = host.env | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    python = PYTHON_COMMAND[: PYTHON_COMMAND.index("-m")]

    result = host.run(
        Path(sys.executable).with_name("claude-codex"), "trust", directory, env=ascii_env
    )

    assert (result.returncode, result.stderr) == (0, "")
    assert str(directory) in (scratch.state / "config.toml").read_text()
    assert host.run(*python, "-c", "import sys; print(sys.flags.utf8_mode)").stdout == "1\n"


@pytest.mark.anyio
async def test_server_survives_deletion_of_working_directory(server, scratch, monkeypatch):
    monkeypatch.chdir(deleted_directory := scratch.write("gone/file").parent)
    client = await server.start(MOCK=1)
    shutil.rmtree(deleted_directory)

    turn = await client.run(await client.start_thread(cwd=str(scratch.project)), "hello")
    exec_result = await client.request("command/exec", command=["pwd"], cwd=str(scratch.project))

    assert (turn.status, exec_result["stdout"]) == ("completed", f"{scratch.project}\n")
