"""Fixtures that run the newest real TUI through the installed shim."""

import shutil

import pytest

from claude_codex.core.testing import wait_until
from claude_codex.core.transport.address import get_control_socket_path
from claude_codex.core.transport.daemon import Daemon, get_symlink_target

TUI_SETTINGS = {"disable_paste_burst": True, "model": "gpt-scripted"}


class Shell:
    """An interactive shell under tmux, in the project directory."""

    def __init__(self, host):
        self.host = host

    def run_tmux(self, *args):
        socket_path = self.host.scratch.root / "tmux"
        return self.host.run("tmux", "-S", socket_path, "-f", "/dev/null", *args).stdout

    def capture_screen(self):
        return self.run_tmux("capture-pane", "-p")

    async def wait_for_text(self, text):
        try:
            await wait_until(lambda: text in self.capture_screen())
        except TimeoutError:
            pytest.fail(f"{text!r} did not appear:\n{self.capture_screen()}")

    async def run_command(self, command, expected_text):
        self.run_tmux("send-keys", f"clear; {command}; echo EXIT=$?", "Enter")
        await self.wait_for_text(expected_text)

    async def submit_text(self, text):
        self.run_tmux("send-keys", "-l", text)
        await self.wait_for_text(f"› {text}")
        self.run_tmux("send-keys", "Enter")

    async def quit_tui(self):
        await self.submit_text("/quit")
        await self.wait_for_text("EXIT=0")
        self.run_tmux("send-keys", "clear", "Enter")
        await wait_until(lambda: "EXIT=0" not in self.capture_screen())


@pytest.fixture
def shell(host, newest_codex):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    host.env["CODEX_REAL"] = str(newest_codex)
    shell = Shell(host)
    shell.run_tmux("new-session", "-d", "-x", "160", "-y", "50", "/bin/sh")
    yield shell
    shell.run_tmux("kill-server")
    tui_home = {"CODEX_HOME": str(host.scratch.codex_home / "claude-codex-tui")}
    get_symlink_target(Daemon(host.env, get_control_socket_path(tui_home)).path).unlink(True)


@pytest.fixture
async def codex_daemon(host, newest_codex, codex_model):
    """Real Codex's daemon, signed in with a dummy key, on a loopback provider."""
    codex_model.configure(host.scratch, **TUI_SETTINGS)
    host.scratch.trust()
    host.scratch.write(host.scratch.codex_home / "auth.json", {"OPENAI_API_KEY": "dummy"})
    process = host.spawn(newest_codex, "app-server", "--listen", "unix://")
    await wait_until(Daemon(host.env, get_control_socket_path(host.env)).is_listening)
    yield process
    assert process.poll() is None


@pytest.fixture
def signed_out_codex(host, codex_model):
    codex_model.configure(host.scratch, **TUI_SETTINGS, model_provider="openai")
    host.scratch.trust()
