"""A daemon whose home and socket are on a small tmpfs that fills up."""

import errno
import os
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest

from claude_codex.core.api import RpcError
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

DISK_BYTES = 32 << 20


class SmallDisk:
    """One mount namespace that outlives the servers started in it."""

    def __init__(self, host):
        self.host = host
        mount_point = host.scratch.root / "disk"
        namespace = MountNamespace(host)
        namespace.add_tmpfs(mount_point, DISK_BYTES)
        host.env |= {"CODEX_HOME": str(mount_point), "TMPDIR": str(mount_point)}
        host.env["CLAUDE_CONFIG_DIR"] = str(mount_point / "claude")
        host.configure(SOCKET_PATH=mount_point / "socket")
        command = namespace.wrap_command("sh", "-c", "echo; exec sleep infinity")
        holder = host.spawn(*command, stdout=subprocess.PIPE)
        holder.stdout.readline()
        self.root = Path(f"/proc/{holder.pid}/root{mount_point}")
        self.command = ["nsenter", f"--target={holder.pid}", "--user", "--mount"]
        self.command += ["--preserve-credentials", f"--wd={host.scratch.project}", str(host.shim)]

    def fill(self):
        with (self.root / "filler").open("ab", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(DISK_BYTES))
            except OSError as error:
                assert error.errno == errno.ENOSPC  # noqa: PT017

    def get_free_bytes(self):
        usage = os.statvfs(self.root)
        return usage.f_bavail * usage.f_frsize

    @asynccontextmanager
    async def start_daemon(self):
        """Yield a client and the daemon's process, and stop the daemon afterwards."""
        process = self.host.spawn(*self.command, "app-server", "--listen", "unix://")
        with anyio.fail_after(60):
            while self.host.run(*self.command, "app-server", "daemon", "version").returncode:
                assert process.poll() is None, self.host.log.read_text()
        async with self.host.proxy(*self.command, "app-server", "proxy") as client:
            await client.initialize()
            yield client, process
        process.terminate()
        process.wait()


@pytest.fixture
def disk(host):
    return SmallDisk(host)


async def start_threads(client, count):
    for _ in range(count):
        await client.start_thread(developerInstructions="x" * 50_000)


async def assert_readable(client, thread_id, statuses):
    listed = await client.request("thread/list", limit=100)
    assert thread_id in [thread["id"] for thread in listed["data"]]
    read = await client.request("thread/read", threadId=thread_id, includeTurns=True)
    resumed = await client.request("thread/resume", threadId=thread_id, approvalPolicy="untrusted")
    assert [turn["status"] for turn in resumed["thread"]["turns"]] == statuses
    assert resumed["thread"]["turns"] == read["thread"]["turns"]
    assert resumed["approvalPolicy"] == "untrusted"


@pytest.mark.parametrize("shutdown", ["terminate", "kill"])
async def test_daemon_starts_reads_and_deletes_on_full_disk(disk, host, shutdown):
    host.configure(MOCK=1)
    async with disk.start_daemon() as (client, process):
        kept, large = await client.start_thread(), await client.start_thread()
        for _ in range(3):  # More than 1,000 pages, so the write-ahead log wraps.
            await client.run(large, input=[{"type": "text", "text": "a", "data": "x" * 1_500_000}])
        await client.run(kept, "hello")
        if shutdown == "kill":
            await client.start_turn(kept, "mock: wait")
        disk.fill()
        with pytest.raises(RpcError, match="disk is full"):
            await client.start_turn(large, "refused")
        with pytest.raises(RpcError, match="disk is full"):  # Use up the free frames of the log.
            await start_threads(client, 1000)
        getattr(process, shutdown)()
        process.wait()
    disk.fill()

    async with disk.start_daemon() as (client, process):
        await assert_readable(client, kept, ["completed"] + ["interrupted"] * (shutdown == "kill"))
        assert (await client.request("thread/search", searchTerm="hello"))["data"]
        disk.fill()
        await client.request("thread/delete", threadId=large)

        assert disk.get_free_bytes() > 4_000_000
        assert (await client.run(kept, "hello again")).status == "completed"


async def test_claude_thread_is_resumed_and_deleted_on_full_disk(disk, model):
    async with disk.start_daemon() as (client, _):
        kept, deleted = await client.start_thread(), await client.start_thread()
        await client.run(kept, "first pelican")
        await client.run(deleted, "second heron")
    disk.fill()

    async with disk.start_daemon() as (client, _):
        await assert_readable(client, kept, ["completed"])
        await client.request("thread/delete", threadId=deleted)
        (disk.root / "filler").unlink()

        assert (await client.run(kept, "third stork")).status == "completed"
        assert "first pelican" in model.requests[-1].text
