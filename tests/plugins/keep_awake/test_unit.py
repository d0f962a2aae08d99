"""The lifetime of the `caffeinate` process."""

import os

import pytest

from claude_codex.core.api import hookspecs
from claude_codex.core.testing import wait_until
from claude_codex.plugins import keep_awake

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"PREVENT_IDLE_SLEEP": 1}


@pytest.fixture
def install_caffeinate(scratch, monkeypatch):
    def install(script):
        path = scratch.write(scratch.root / "caffeinate", f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setattr(keep_awake, "CAFFEINATE", str(path))
        monkeypatch.setattr(keep_awake, "POLL_SECONDS", 0.01)

    return install


@pytest.fixture
async def running_turn(add_thread, create_turn):
    thread = await add_thread()
    thread.turn = create_turn(thread)
    return thread.turn


async def test_one_process_runs_until_server_is_idle(app, install_caffeinate, running_turn, mocker):
    install_caffeinate("exec sleep 600")
    spawn_spy = mocker.spy(app.children, "spawn")
    for _ in range(2):
        await app.hooks.fire(hookspecs.turn_started, turn=running_turn)
    await wait_until(lambda: spawn_spy.spy_return)

    running_turn.thread.turn = None

    assert await spawn_spy.spy_return.wait() < 0
    spawn_spy.assert_called_once()
    assert spawn_spy.call_args.args[0][1:] == ["-i", "-w", str(os.getpid())]


async def test_failing_process_is_not_restarted_indefinitely(
    app, install_caffeinate, running_turn, mocker, caplog
):
    install_caffeinate("exit 1")
    spawn_spy = mocker.spy(app.children, "spawn")

    await app.hooks.fire(hookspecs.turn_started, turn=running_turn)

    await wait_until(lambda: "keeps failing" in caplog.text)
    assert spawn_spy.call_count == keep_awake.MAX_FAILURES
