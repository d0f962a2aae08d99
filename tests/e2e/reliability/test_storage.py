"""Server processes that share one store, and a server on a full file system."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Client, Hold, Text
from claude_codex.core.testing.schema import find_schema_violation

pytestmark = pytest.mark.anyio

SMALL_HOME_SCRIPT = 'mount -t tmpfs -o size=16m none "$HOME" && echo $$ > "$0" && exec "$@"'


async def test_stdio_server_and_daemon_alternate_on_one_thread(host, connect, model):
    model.script("second heron", ["Wading.", Hold()])
    model.script("third stork", "Standing.")
    daemon = host.start_daemon()
    async with connect() as app, host.stdio() as tui:
        await tui.initialize()
        thread = await tui.start_thread()
        await tui.run(thread, "first pelican")
        await app.request("thread/resume", threadId=thread)
        await app.start_turn(thread, "second heron")
        await app.next("item/agentMessage/delta")
        with pytest.raises(RpcError, match="running in another claude-codex server"):
            await tui.start_turn(thread, "too early")

        daemon.kill()
        daemon.wait()

        assert (await tui.run(thread, "third stork")).text == "Standing."
        statuses = [turn["status"] for turn in await tui.history(thread)]
        assert statuses == ["completed", "interrupted", "completed"]
    model_input = model.requests[-1].text
    assert [model_input.count(word) for word in ("pelican", "heron", "stork", "early")] == [
        1,
        1,
        1,
        0,
    ]


@pytest.fixture
async def small_disk_server(scratch):
    """A client of a server whose home is a small tmpfs, and a function that fills it."""
    if not shutil.which("unshare"):
        pytest.skip("needs a mount namespace")
    pid_file = scratch.root / "pid"
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", SMALL_HOME_SCRIPT, str(pid_file)]
    argv += [sys.executable, "-m", "claude_codex.core", "app-server"]

    def fill_disk():
        filler_file = Path(f"/proc/{int(pid_file.read_text())}/root{scratch.home}/ballast")
        with suppress(OSError):
            filler_file.write_bytes(bytes(17 << 20))
        return filler_file

    async with Client.stdio(argv, scratch.env, find_schema_violation) as client:
        await client.initialize()
        yield client, fill_disk
    assert client.violations == []


async def test_full_disk_fails_turn_with_error_and_recovers(small_disk_server, model):
    (client, fill_disk), hold = small_disk_server, Hold()
    model.script("second heron", ["Wading.", hold, Text("Still wading. " * 2000)])
    model.script("fourth crane", "Dancing.")
    thread = await client.start_thread()
    await client.run(thread, "first pelican")
    await client.start_turn(thread, "second heron")
    await client.next("item/agentMessage/delta", delta="Wading.")

    filler_file = fill_disk()
    hold.release()
    failed = await client.finish(thread)
    with pytest.raises(RpcError, match="disk is full"):
        await client.start_turn(thread, "third stork")
    assert (await client.request("thread/list"))["data"]
    filler_file.unlink()

    assert (failed.status, "disk is full" in failed.error) == ("failed", True)
    assert (await client.run(thread, "fourth crane")).text == "Dancing."
    history = await client.history(thread)
    assert [turn["status"] for turn in history] == ["completed", "failed", "completed"]
    assert history[1]["items"] == failed.items()
    model_input = model.requests[-1].text
    assert [model_input.count(word) for word in ("pelican", "heron", "stork", "crane")] == [
        1,
        1,
        0,
        1,
    ]


async def test_thread_can_be_resumed_on_full_disk(small_disk_server):
    client, fill_disk = small_disk_server
    thread = await client.start_thread()
    await client.run(thread, "first pelican")

    fill_disk()

    assert len((await client.request("thread/resume", threadId=thread))["thread"]["turns"]) == 1
