import asyncio
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

import anyio
import pytest

from claude_codex.core.testing import ApiError, Hold, wait_until
from claude_codex.core.testing.schema import get_codex_executable

FAKES_DIRECTORY = Path(__file__).with_name("fakes")
FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


class BackendHarness:
    """A backend under test. The scripted models accept the mock backend's directives."""

    def __init__(self, server, name, model, settings):
        self.server, self.name, self.model, self.settings = server, name, model, settings
        self.held = Hold()
        model.script("mock: wait", ["Waiting.", self.held])
        model.script("mock: recall", "Recalled.")
        model.script("mock: fail", ApiError(400, "invalid_request_error"))

    async def start(self, *plugins, **settings):
        settings = {"RUNTIME_TYPE": self.name, **self.settings, **settings}
        self.client = await self.server.start(*plugins, **settings)
        backends = self.server.app.backends
        self.lacks = backends.get(await backends.get_selected_name()).lacks
        return self.client

    async def start_thread(self, **params):
        return await self.client.start_thread(**FULL_ACCESS | params)

    async def recall_context(self, thread):
        """Return the agent's whole context for `thread`."""
        outcome = await self.client.run(thread, "mock: recall")
        assert outcome.status == "completed", outcome.error
        return outcome.text if self.name == "mock" else self.model.requests[-1].text

    async def start_blocked_turn(self, thread):
        """Start a turn, and return its id once the agent is blocked in it."""
        turn = await self.client.start_turn(thread, "mock: wait")
        if self.name == "mock":
            await self.client.next("item/agentMessage/delta", turnId=turn)
        else:
            assert await asyncio.to_thread(self.held.reached.wait, 60)
        return turn


@pytest.fixture
def bin_directory(scratch):
    """Put the fake executables on `PATH`, and return their directory."""
    directory = scratch.root / "bin"
    directory.mkdir()
    for name, script in {"agentapi": "bridge", "claude": "bridge", "claude-p": "claude_p"}.items():
        command = shlex.join([sys.executable, str(FAKES_DIRECTORY / f"{script}.py")])
        (directory / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (directory / name).chmod(0o755)
    scratch.env["PATH"] = f"{directory}:{scratch.env['PATH']}"
    return directory


@pytest.fixture
def expire_timeout(monkeypatch):
    """Return a function that expires a timeout by duration. A short one would race setup."""
    timeouts, fail_after = {}, anyio.fail_after

    @contextmanager
    def record_timeout(seconds):
        with fail_after(seconds) as timeouts[seconds]:
            yield timeouts[seconds]

    async def run_out(seconds):
        await wait_until(lambda: seconds in timeouts)
        timeouts[seconds].deadline = anyio.current_time()

    monkeypatch.setattr(anyio, "fail_after", record_timeout)
    return run_out


@pytest.fixture
def installed_codex(scratch, codex_model):
    """Install the real Codex, and return its scripted model."""
    scratch.env["CODEX_REAL"] = str(get_codex_executable())
    return codex_model


@pytest.fixture
def make_agent(request, server, model, bin_directory, scratch):
    def make(name):
        if name == "claude-p":
            scratch.trust()
        scripted_model = (
            request.getfixturevalue("installed_codex") if name == "codex-proxy" else model
        )
        is_bridge = name in ("agentapi", "agent-http")
        return BackendHarness(
            server, name, scripted_model, {"HTTP_MANAGE_BRIDGE": 1} if is_bridge else {}
        )

    return make
