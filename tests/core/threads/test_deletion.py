"""A deleted thread leaves no text in the state directory, and its disk space is returned."""

import asyncio
import random
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from claude_codex.core.testing import wait_until
from claude_codex.core.threads import database, deletion, peers
from claude_codex.plugins.sidebar import index

pytestmark = pytest.mark.anyio

# Only the deleted thread has these characters. Two in a row are also in each of its trigrams.
SECRET_ALPHABET = "\U00010330\U00010331\U00010332\U00010333"
SECRET_PATTERN = re.compile(rb"(?:\xf0\x90\x8c[\xb0-\xb3]){2}")


def list_files_with_secret(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    return [path.name for path in files if SECRET_PATTERN.search(read_file(path))]


def read_file(path):
    """In another process: closing a file in this one would release SQLite's locks on it."""
    return subprocess.run(["cat", path], capture_output=True).stdout


def get_database_bytes(directory):
    return sum(path.stat().st_size for path in directory.glob("threads.sqlite3*"))


async def create_threads(client):
    """Interleave two threads' rows, of sizes below and above one page."""
    generator = random.Random(1)
    kept, deleted = await client.start_thread(), await client.start_thread()
    for size in [*generator.choices([5, 60, 300, 2000], k=20), 200_000]:
        await client.run(deleted, "".join(generator.choices(SECRET_ALPHABET, k=size)))
        await client.run(kept, "kept " * generator.choice([1, 50]))
    await client.request("thread/name/set", threadId=deleted, name=SECRET_ALPHABET)
    assert (await client.request("thread/search", searchTerm=SECRET_ALPHABET))["data"]
    return kept, deleted


def rewrite_as_first_release(path):
    """Leave stale copies of rows in a file without auto-vacuum, as 0.1.0 did."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("""
            PRAGMA secure_delete=OFF; PRAGMA auto_vacuum=NONE; VACUUM;
            CREATE TABLE copies AS SELECT * FROM items; DROP TABLE copies;
        """)


@pytest.mark.parametrize("is_from_first_release", [False, True])
async def test_delete_removes_text_and_returns_space(
    server, client, scratch, monkeypatch, is_from_first_release
):
    monkeypatch.setattr(index, "UPDATE_DELAY_SECONDS", 0.01)
    kept, deleted = await create_threads(client)
    expected_history = await client.history(kept)
    await server.stop()
    if is_from_first_release:
        rewrite_as_first_release(scratch.state / "threads.sqlite3")
    assert list_files_with_secret(scratch.state)
    assert get_database_bytes(scratch.state) > 2_000_000
    client = await server.start(MOCK=1)

    await client.request("thread/delete", threadId=deleted)

    await wait_until(lambda: get_database_bytes(scratch.state) < 400_000)
    assert list_files_with_secret(scratch.state) == []
    assert await client.history(kept) == expected_history
    found = await client.request("thread/search", searchTerm="kept")
    assert [result["thread"]["id"] for result in found["data"]] == [kept]


async def test_server_purges_search_index_before_exit(server, client, scratch):
    thread_id = await client.start_thread()
    await client.run(thread_id, SECRET_ALPHABET)
    await client.request("thread/search", searchTerm=SECRET_ALPHABET)

    await client.request("thread/delete", threadId=thread_id)
    await server.stop()

    assert list_files_with_secret(scratch.state) == []


@pytest.mark.parametrize("trigger", ["idle", "exit"])
async def test_stale_copies_in_unused_page_bytes_are_removed(
    server, client, scratch, monkeypatch, trigger
):
    monkeypatch.setattr(database, "VACUUM_IDLE_SECONDS", 0.01 if trigger == "idle" else 60)
    thread_id = await client.start_thread()
    await server.app.db.execute("CREATE TABLE notes (text)")
    await server.app.db.rows("PRAGMA secure_delete=OFF")
    await server.app.db.execute("INSERT INTO notes VALUES (?), ('kept')", SECRET_ALPHABET)
    await server.app.db.execute("DELETE FROM notes WHERE text != 'kept'")
    assert list_files_with_secret(scratch.state)

    await client.request("thread/delete", threadId=thread_id)
    if trigger == "exit":
        await server.stop()

    await wait_until(lambda: not (scratch.state / "threads.vacuum").exists())
    assert list_files_with_secret(scratch.state) == []


async def test_polling_for_open_session_does_not_postpone_vacuum(server, scratch, monkeypatch):
    monkeypatch.setattr(database, "VACUUM_IDLE_SECONDS", 0.3)
    monkeypatch.setattr(peers, "POLL_SECONDS", 0.005)
    client = await server.start(MOCK=1)
    await client.run(await client.start_thread(), "hello")

    await client.request("thread/delete", threadId=await client.start_thread())

    await wait_until(lambda: not (scratch.state / "threads.vacuum").exists())
    assert server.app.sessions.sessions


async def test_next_server_finishes_interrupted_delete(server, client):
    thread_id = await client.start_thread()
    await client.run(thread_id, "hello")
    await server.app.db.execute("INSERT INTO pending_deletions VALUES (?)", thread_id)

    client = await server.start(MOCK=1)

    await client.next("thread/deleted", threadId=thread_id)
    assert (await client.request("thread/list"))["data"] == []
    assert await server.app.db.rows("SELECT * FROM items") == []


async def test_other_requests_are_answered_during_delete(client, monkeypatch):
    monkeypatch.setattr(deletion, "ROWS_PER_STEP", 1)
    thread_id = await client.start_thread()
    for _ in range(15):
        await client.run(thread_id, "hello")

    request = asyncio.create_task(client.request("thread/delete", threadId=thread_id))
    response_count = 0
    while not request.done():
        await client.request("thread/list")
        response_count += 1

    assert response_count > 5
