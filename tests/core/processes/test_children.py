"""Which processes are terminated with a child process."""

import os
import signal
from asyncio.subprocess import PIPE

import psutil
import pytest

from claude_codex.core.processes.manager import ProcessManager
from claude_codex.core.processes.reaper import is_running
from claude_codex.core.testing import wait_until

pytestmark = pytest.mark.anyio


@pytest.fixture
async def children():
    children = ProcessManager({})
    yield children
    await children.close()


async def spawn_shell(children, script):
    """Run `script` in a shell. Return the shell and the process whose pid it prints."""
    child = await children.spawn(["sh", "-c", script], {"PATH": os.defpath}, stdout=PIPE)
    return child, psutil.Process(int(await child.stdout.readline()))


async def test_child_ignoring_sigterm_is_killed_with_descendants(children):
    child, command = await spawn_shell(children, "trap '' TERM; sleep 600 & echo $!; wait")

    await children.end(child, grace=0.1)

    assert await child.wait() == -signal.SIGKILL
    await wait_until(lambda: not is_running(command))


async def test_killing_child_terminates_only_its_orphans(children):
    script = "sleep 600 > /dev/null & echo $!; wait"
    (child, orphan), (_, unrelated) = [await spawn_shell(children, script) for _ in range(2)]

    child.kill()

    await wait_until(lambda: not is_running(orphan))
    assert is_running(unrelated)


async def test_detached_process_outlives_child_until_termination(children):
    child, detached = await spawn_shell(children, "sleep 600 > /dev/null & echo $!")

    assert await child.wait() == 0
    assert is_running(detached)

    await children.end(child)
    await wait_until(lambda: not is_running(detached))
