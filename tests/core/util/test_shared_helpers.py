"""Atomic replacement, pending requests, task draining and cancellation of thread calls."""

import asyncio
import os
import threading

import anyio
import pytest

from claude_codex.core.api import PendingRequests, Tasks, replace_file, stage_replacement
from claude_codex.core.config.file_reader import FileReader
from claude_codex.core.rpc.clients import ClientRegistry
from claude_codex.core.testing import wait_until

pytestmark = pytest.mark.anyio


def test_failed_replacement_keeps_original_and_leaves_no_temporary_file(tmp_path):
    replace_file(path := tmp_path / "file", b"original", 0o640)

    def write_then_fail():
        with stage_replacement(path) as temporary_path:
            temporary_path.write_text("partial")
            raise KeyError

    with pytest.raises(KeyError):
        write_then_fail()

    assert os.listdir(tmp_path) == ["file"]
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("original", 0o640)


async def test_first_response_wins_and_late_responses_are_ignored():
    requests = PendingRequests()
    with requests.track(1) as first, requests.track(2) as second:
        requests.resolve(1, {"value": "response"})
        requests.resolve_all({"value": "exited"})
    requests.resolve(1, {"value": "late"})

    assert [(await first)["value"], (await second)["value"]] == ["response", "exited"]


@pytest.mark.parametrize(("delay", "timeout", "is_cancelled"), [(0, 60, False), (60, 0, True)])
async def test_drain_cancels_only_after_timeout(delay, timeout, is_cancelled):
    tasks = Tasks()
    task = tasks.spawn(anyio.sleep(delay))

    await tasks.drain(timeout)

    assert (task.done(), task.cancelled()) == (True, is_cancelled)


async def test_closing_tasks_waits_for_write_in_worker_thread(tmp_path):
    """Worker threads are daemons, so an abandoned write would be lost at exit."""
    tasks, started, released = Tasks(), threading.Event(), threading.Event()

    def write_when_released():
        started.set()
        released.wait(60)
        (tmp_path / "file").touch()

    task = tasks.spawn(anyio.to_thread.run_sync(write_when_released))
    await wait_until(started.is_set)
    closing = asyncio.create_task(tasks.close())
    await anyio.wait_all_tasks_blocked()
    was_waiting = bool(task.cancelling()) and not closing.done()
    released.set()
    await closing

    assert was_waiting
    assert (tmp_path / "file").exists()


async def test_cancellation_does_not_wait_for_blocked_read():
    tasks, started, released = Tasks(), threading.Event(), threading.Event()
    task = tasks.spawn(
        FileReader(ClientRegistry()).batch(lambda _: (started.set(), released.wait()))
    )
    await wait_until(started.is_set)
    try:
        task.cancel()
        await wait_until(task.done)
    finally:
        released.set()

    assert task.cancelled()
