import subprocess
import sys

import psutil
import pytest

from claude_codex.core.api import uuid7
from claude_codex.core.processes import reaper
from claude_codex.core.testing import wait_until

pytestmark = pytest.mark.anyio

# Detaches a server at startup. On SIGTERM, it starts a command and makes the server start one.
CHILD_SCRIPT = """
import os, signal, time

def start(name, work=lambda: None):
    ready, told = os.pipe()
    if not os.fork():
        os.setsid()
        if name == "server" and os.fork():
            os._exit(0)
        print(name, os.getpid(), flush=True)
        os.write(told, b".")
        work()
        time.sleep(600)
    os.read(ready, 1)

def serve():
    os.read(asked, 1)
    start("served")
    os.write(answer, b".")

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
(asked, ask), (answered, answer) = os.pipe(), os.pipe()
start("server", serve)
os.wait()
print("ready 0", flush=True)
signal.sigwait([signal.SIGTERM])
start("late")
os.write(ask, b".")
os.read(answered, 1)
"""


async def test_command_started_during_shutdown_is_killed_but_detached_server_survives():
    tag, started = uuid7(), {}

    def read_pids(count):
        lines = (child.stdout.readline().split() for _ in range(count))
        started.update((name.decode(), reaper.find_process(int(pid))) for name, pid in lines)

    with subprocess.Popen(
        [sys.executable, "-c", CHILD_SCRIPT],
        env={"TAG": tag},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        try:
            read_pids(2)
            reaper.terminate_tree("TAG", tag, psutil.Process(child.pid), grace=60, server_died=True)
            read_pids(2)

            assert reaper.is_running(started["server"])
            assert reaper.is_running(started["served"])
            await wait_until(lambda: not (started["late"] and reaper.is_running(started["late"])))
        finally:
            reaper.terminate_tree("TAG", tag, None, grace=0, server_died=True)
