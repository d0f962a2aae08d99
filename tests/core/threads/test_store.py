"""Durability with a full disk, a corrupt or newer database, and servers that share a store."""

import asyncio
import sqlite3
from collections import namedtuple
from contextlib import closing

import pytest

from claude_codex.core.api import Message, RpcError, SetupError, create_agent_message, hookimpl
from claude_codex.core.testing.fixtures import Server
from claude_codex.core.threads import database

pytestmark = pytest.mark.anyio


@pytest.fixture
async def other_server(scratch):
    """A second server on the same home."""
    server = Server(scratch)
    yield server
    await server.stop()


def limit_pages(server, pages):
    """Set `max_page_count` to `pages`, so that SQLite fails as it does on a full disk."""
    return server.app.db.rows(f"PRAGMA max_page_count = {pages}")


async def test_thread_reloaded_from_other_server_can_be_modified(server, client, other_server):
    id = await client.start_thread()
    await other_server.start(MOCK=1)
    local_thread, remote_thread = (
        await server.app.threads.get(id),
        await other_server.app.threads.get(id),
    )
    remote_thread.data["fish"] = 1
    await other_server.app.threads.save(remote_thread)
    await server.app.threads.reload_from_store(local_thread)

    local_thread.data["fish"] += 1
    await server.app.threads.save(local_thread)

    await other_server.app.threads.reload_from_store(remote_thread)
    assert remote_thread.data["fish"] == 2


async def test_store_has_private_permissions(server, client, scratch):
    await client.run(await client.start_thread(), "hi")

    assert scratch.state.stat().st_mode & 0o777 == 0o700
    assert {p.stat().st_mode & 0o777 for p in scratch.state.glob("threads.sqlite3*")} == {0o600}


async def test_full_disk_rejects_message_and_recovers(server, client):
    thread = await client.start_thread()
    await limit_pages(server, 1)

    with pytest.raises(RpcError, match=r"could not be saved.*disk is full"):
        await client.start_turn(thread, "x" * 200_000)

    await limit_pages(server, 2**30)
    assert (await client.run(thread, "hi")).status == "completed"
    assert len(await client.history(thread)) == 1


async def test_disk_full_during_turn_fails_turn_without_data_loss(server):
    async def fill_disk(turn):
        await limit_pages(server, 1)
        await turn.say("x" * 200_000)

    class Plugin:
        @hookimpl
        def turn_work(self, message):
            return fill_disk if message.text == "fill" else None

    client = await server.start(Plugin(), MOCK=1)
    thread = await client.start_thread()

    failed = await client.run(thread, "fill")
    await limit_pages(server, 2**30)
    await client.run(thread, "hi")

    assert failed.status == "failed"
    assert "disk is full" in failed.error
    first, second = await client.history(thread)
    assert (first["status"], first["items"]) == ("failed", failed.items())
    assert second["status"] == "completed"


async def test_failed_in_flight_write_at_completion_fails_turn(server):
    class Plugin:
        @hookimpl
        async def turn_work(self):
            await limit_pages(server, 1)
            return lambda turn: turn.say("x" * 200_000)

        @hookimpl(trylast=True)
        def turn_completing(self, turn):
            turn.save()  # The save timer can fire at this point.

    client = await server.start(Plugin(), MOCK=1)

    assert "disk is full" in (await client.run(await client.start_thread(), "fill")).error


async def test_steer_with_in_flight_write_is_stored_as_completed(server):
    class Plugin:
        @hookimpl(trylast=True)
        async def turn_completing(self, turn):
            for _ in range(20):
                steer = Message.from_params({"input": [{"type": "text", "text": "a"}]})
                turn.store_message(steer)
                turn.save()
                await turn.show_message(steer)

    client = await server.start(Plugin(), MOCK=1)

    await client.run(await client.start_thread(), "hi")

    rows = await server.app.db.rows("SELECT completed_at FROM items WHERE type = 'userMessage'")
    assert [bool(completed_at) for (completed_at,) in rows] == [True] * 21


async def test_streaming_text_is_stored_within_one_second(server):
    async def stream_text(turn):
        turn.start_item(item := create_agent_message())
        for _ in range(9):  # Event loop timers fire in order, even under load.
            turn.delta(item["id"], "word ")
            await asyncio.sleep(0.1)
        stored.extend(await turn.app.db.rows("SELECT body FROM items WHERE id = ?", item["id"]))

    class Plugin:
        @hookimpl
        def turn_work(self):
            return stream_text

    client, stored = await server.start(Plugin(), MOCK=1), []

    await client.run(await client.start_thread(), "go")

    assert "word " in stored[0]["body"]


async def test_non_database_file_is_quarantined(server, scratch):
    scratch.state.mkdir()
    (scratch.state / "threads.sqlite3").write_bytes(b"not a database" * 100)

    client = await server.start(MOCK=1)

    (quarantined,) = scratch.state.glob("damaged-*/threads.sqlite3")
    assert quarantined.read_bytes() == b"not a database" * 100
    await client.next("configWarning", lambda warning: str(quarantined) in warning["summary"])
    assert (await client.run(await client.start_thread(), "hi")).status == "completed"


async def test_runtime_corruption_is_quarantined_at_next_start(server, client, scratch):
    await client.run(await client.start_thread(), "hi")
    (root,) = await server.app.db.fetch_row(
        "SELECT rootpage FROM sqlite_schema WHERE name = 'threads'"
    )
    await server.stop()
    with (scratch.state / "threads.sqlite3").open("r+b") as file:
        file.seek((root - 1) * 4096)
        file.write(b"\xff" * 4096)
    client = await server.start(MOCK=1)
    with pytest.raises(RpcError, match="malformed"):
        await client.request("thread/list")

    client = await server.start(MOCK=1)

    assert len(list(scratch.state.glob("damaged-*/threads.sqlite3"))) == 1
    assert (await client.request("thread/list"))["data"] == []


async def test_newer_format_is_rejected_and_unmodified(server, client, scratch):
    await server.stop()
    file = scratch.state / "threads.sqlite3"
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE migrations SET version = 99 WHERE owner = 'core'")
    before = file.read_bytes()

    with pytest.raises(SetupError, match="newer release"):
        await server.start(MOCK=1)

    assert file.read_bytes() == before


async def test_plugin_migrations_run_once_each(server):
    class Plugin:
        def __init__(self, *scripts):
            self.scripts = scripts

        @hookimpl
        def migrations(self):
            return self.scripts

    first = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a;b')"
    await server.start(Plugin(first), MOCK=1)
    await server.start(Plugin(first, "ALTER TABLE notes ADD stars DEFAULT 3"), MOCK=1)

    assert [tuple(row) for row in await server.app.db.rows("SELECT * FROM notes")] == [("a;b", 3)]


@pytest.mark.parametrize(("filesystem_type", "journal_mode"), [("nfs4", "delete"), ("ext4", "wal")])
async def test_wal_is_disabled_on_network_filesystem(
    server, scratch, mocker, filesystem_type, journal_mode
):
    mount = namedtuple("mount", "mountpoint fstype")
    mounts = [
        mount("/", "ext4"),
        mount(str(scratch.home), filesystem_type),
        mount("/elsewhere", "nfs"),
    ]
    mocker.patch("psutil.disk_partitions", autospec=True, return_value=mounts)
    mocker.patch.object(database.os, "major", return_value=0)

    await server.start(MOCK=1)

    assert (await server.app.db.fetch_row("PRAGMA journal_mode"))[0] == journal_mode


async def test_second_server_does_not_affect_running_turn(client, other_server):
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "mock: wait")

    second = await other_server.start(MOCK=1)
    await second.request("thread/resume", threadId=thread)

    assert (await second.history(thread))[0]["status"] == "inProgress"
    with pytest.raises(RpcError, match="running in another claude-codex server"):
        await second.start_turn(thread, "me too")
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    await client.finish(thread)
    assert (await second.run(thread, "now me")).status == "completed"


async def test_servers_alternating_on_thread_share_context(claude, other_server, model):
    thread = await claude.start_thread()
    await claude.run(thread, "first pelican")
    second = await other_server.start()
    await second.request("thread/resume", threadId=thread)
    await second.run(thread, "second heron")
    await second.request("thread/name/set", threadId=thread, name="Birds")

    await claude.run(thread, "third")

    assert "pelican" in model.requests[-1].text
    assert "heron" in model.requests[-1].text
    read = await second.request("thread/read", threadId=thread, includeTurns=True)
    assert len(read["thread"]["turns"]) == 3
    assert (await claude.request("thread/list"))["data"][0]["name"] == "Birds"
