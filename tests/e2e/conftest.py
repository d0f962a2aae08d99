import asyncio
import re
import shlex
import shutil
from contextlib import suppress

import pytest
from websockets.asyncio.server import unix_serve
from websockets.exceptions import ConnectionClosed

from claude_codex.core.testing import wait_until
from claude_codex.core.testing.schema import find_schema_violation, load_codex_schema
from claude_codex.core.util.jsonio import loads

TUI_CONFIG = """
check_for_update_on_startup = false
disable_paste_burst = true  # Or an Enter that it reads together with text is part of a paste.
analytics.enabled = false
"""


class SchemaChecker:
    """Validates a server's messages to a third-party client against Codex's schema."""

    def __init__(self):
        self.methods = {}
        self.violations = []
        self.checked_count = 0
        self.pending = set()
        """The requests and turns whose completion the client has not received."""
        self.has_thread = False
        self.use_schema(None)

    def use_schema(self, codex):
        self.codex = codex
        # Loading is slow, and must not count against client timeouts.
        load_codex_schema(codex=codex)

    def record_client_message(self, data, connection=None):
        if {"id", "method"} <= (message := loads(data)).keys():
            self.methods[connection, message["id"]] = message["method"]
            self.pending.add((connection, message["id"]))

    def check_server_message(self, data, connection=None):
        message = loads(data)
        self.checked_count += 1
        if "method" not in message:
            self.pending.discard((connection, message["id"]))
            self.has_thread |= "approvalPolicy" in message.get("result", {})
        elif message["method"] == "turn/started":
            self.pending.add(message["params"]["turn"]["id"])
        elif message["method"] == "turn/completed":
            self.pending.discard(message["params"]["turn"]["id"])
        if error := find_schema_violation(
            message, self.methods.get((connection, message.get("id"))), self.codex
        ):
            self.violations.append(error)


@pytest.fixture
def schema_checker():
    checker = SchemaChecker()
    yield checker
    assert checker.checked_count
    assert checker.violations == []


class Terminal:
    def __init__(self, host, codex, remote, schema_checker):
        self.host, self.schema_checker = host, schema_checker
        home = host.scratch.write(host.scratch.root / "tui" / "config.toml", TUI_CONFIG).parent
        variables = [f"CODEX_HOME={home}", f"CODEX_REAL={codex}"]
        self.command = ["env", *variables, "codex", "--remote", remote, "--no-alt-screen"]

    def run_tmux(self, *args):
        socket = self.host.scratch.root / "tmux"
        return self.host.run("tmux", "-S", socket, "-f", "/dev/null", *args).stdout

    async def open(self):
        self.run_tmux("new-session", "-d", "-x", "120", "-y", "45", "/bin/sh")
        await self.start()

    async def start(self):
        self.schema_checker.pending, self.schema_checker.has_thread = set(), False
        self.run_tmux("send-keys", f"clear; {shlex.join(self.command)}; echo EXIT=$?", "Enter")
        await wait_until(lambda: self.schema_checker.has_thread)
        await self.wait_for_text("Sonnet")

    def capture_screen(self):
        return self.run_tmux("capture-pane", "-p")

    async def wait_for_text(self, text):
        try:
            await wait_until(lambda: text in self.capture_screen())
        except TimeoutError:
            pytest.fail(f"{text!r} never showed:\n{self.capture_screen()}")

    async def type_text(self, text):
        """Type `text` word by word, each while no request or turn is pending.

        Until the TUI has received a key while idle, it drops the first keys at any prompt.
        """
        for word in re.finditer(r" ?\S+", text):
            await wait_until(lambda: not self.schema_checker.pending)
            self.run_tmux("send-keys", "-l", word[0])
            await self.wait_for_text(f"› {text[: word.end()]}")
        await wait_until(lambda: not self.schema_checker.pending)

    async def submit_text(self, text):
        await self.type_text(text)
        self.run_tmux("send-keys", "Enter")


@pytest.fixture(params=["oldest_codex", "newest_codex"])
def tui_codex(request):
    """The Codex whose TUI the `terminal` runs."""
    return request.getfixturevalue(request.param)


@pytest.fixture
async def terminal(host, schema_checker, tui_codex):
    """The real TUI, started through the shim and connected to a daemon through the proxy."""
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")

    async def forward_messages(source, sink, observe, connection):
        with suppress(ConnectionClosed):
            async for data in source:
                observe(data, connection)
                await sink.send(data)
        await sink.close()

    async def relay(tui):
        async with host.connect_proxy() as daemon:
            await asyncio.gather(
                forward_messages(tui, daemon, schema_checker.record_client_message, tui),
                forward_messages(daemon, tui, schema_checker.check_server_message, tui),
            )

    schema_checker.use_schema(tui_codex)
    host.start_daemon()
    host.daemon.send_request()  # Wait for startup, since the TUI would time out.
    path = host.scratch.root / "tap"
    async with unix_serve(relay, str(path), max_size=None):
        terminal = Terminal(host, tui_codex, f"unix://{path}", schema_checker)
        yield terminal
        terminal.run_tmux("kill-server")
