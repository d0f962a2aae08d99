"""Tests sleep prevention with a script in place of macOS's `caffeinate`."""

import os

import psutil
import pytest

from claude_codex.core.testing import wait_until
from claude_codex.plugins import keep_awake

pytestmark = pytest.mark.anyio


@pytest.fixture
def install_fake_caffeinate(scratch, monkeypatch):
    def install(command):
        call_log = scratch.write("calls")
        script = scratch.write("caffeinate", f'#!/bin/sh\necho "$$ $*" >>{call_log}\n{command}\n')
        script.chmod(0o755)
        monkeypatch.setattr(keep_awake, "CAFFEINATE", str(script))
        monkeypatch.setattr(keep_awake, "POLL_SECONDS", 0.01)
        return call_log

    return install


async def test_caffeinate_runs_only_while_server_is_busy(server, install_fake_caffeinate):
    call_log = install_fake_caffeinate("exec /bin/sleep 600")
    client = await server.start(MOCK=1, PREVENT_IDLE_SLEEP=1)
    thread = await client.start_thread()

    await client.start_turn(thread, "mock: wait")
    await wait_until(call_log.read_text)
    pid, *flags = call_log.read_text().split()

    assert flags == ["-i", "-w", str(os.getpid())]
    assert psutil.pid_exists(int(pid))
    await client.run(thread, "go on")
    await wait_until(lambda: not psutil.pid_exists(int(pid)))


async def test_three_failures_stop_retries_without_failing_turn(
    server, install_fake_caffeinate, caplog
):
    call_log = install_fake_caffeinate("exit 1")
    client = await server.start(MOCK=1, PREVENT_IDLE_SLEEP=1)
    thread = await client.start_thread()

    await client.start_turn(thread, "mock: wait")
    await wait_until(lambda: "keeps failing" in caplog.text)

    assert (await client.run(thread, "go on")).status == "completed"
    assert len(call_log.read_text().splitlines()) == 3


def test_doctor_warns_if_caffeinate_is_missing(monkeypatch):
    monkeypatch.setattr(keep_awake, "CAFFEINATE", "/absent")

    assert [finding.level for finding in keep_awake.doctor_checks()] == ["warn"]
