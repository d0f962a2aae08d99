"""The daemon's exit conditions, on a simulated clock."""

import asyncio
from types import SimpleNamespace

import pytest

from claude_codex.core.api import Thread
from claude_codex.core.transport import shutdown

pytestmark = pytest.mark.anyio


@pytest.fixture
def clock(mocker):
    clock = SimpleNamespace(seconds=1.0, monotonic=lambda: clock.seconds)
    return mocker.patch.object(shutdown, "time", clock)


@pytest.fixture
async def monitor(app, clock, mocker):
    mocker.patch.object(asyncio.get_running_loop(), "add_signal_handler")
    return shutdown.ShutdownMonitor(app, idle_exit_ms=10_000)


def disconnect_client(monitor, name):
    monitor.record_disconnect(SimpleNamespace(client={"name": name}))


def add_busy_thread(app):
    thread = app.threads.loaded["busy"] = Thread(cwd="/", turn=object())
    return thread


async def test_idle_timeout_starts_when_first_client_disconnects(monitor, clock):
    disconnect_client(monitor, shutdown.PROBE_CLIENT_NAME)
    clock.seconds += 60
    assert not monitor._should_exit()

    disconnect_client(monitor, "app")
    clock.seconds += 9
    assert not monitor._should_exit()
    clock.seconds += 1
    assert monitor._should_exit()


async def test_running_turn_restarts_idle_timeout(app, monitor, clock):
    thread = add_busy_thread(app)
    disconnect_client(monitor, "app")
    clock.seconds += 60
    assert not monitor._should_exit()

    thread.turn = None
    assert not monitor._should_exit()
    clock.seconds += 10
    assert monitor._should_exit()


async def test_idle_shutdown_request_waits_for_running_turn(app, monitor, clock):
    thread = add_busy_thread(app)
    monitor._handle_signal(shutdown.IDLE_SHUTDOWN_SIGNAL)
    clock.seconds += 60
    assert not monitor._should_exit()

    thread.turn = None
    assert monitor._should_exit()
