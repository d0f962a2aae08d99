"""The state that release 0.1.0 stored opens completely, and its threads continue."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

pytestmark = pytest.mark.anyio

FIXTURE_DIRECTORY = Path(__file__).with_name("format_1")
RECORDED_ROOT = "/tmp/claude-codex-stored-state"
SETTINGS = {"ENABLE_FILE_CHECKPOINTING": 1, "TERMINAL_SESSIONS": 1}
# These depend on the current date, time zone or release, not on the stored state.
VOLATILE_KEYS = {"currentStreakDays", "dailyUsageBuckets", "cliVersion"}


def read_fixture(name, root):
    """Read a file with `RECORDED_ROOT` replaced: as a path, a directory name and an SQL blob."""
    text = (FIXTURE_DIRECTORY / name).read_text()
    for encode in (
        str,
        lambda p: re.sub(r"[^a-zA-Z\d]", "-", p),
        lambda p: p.encode().hex().upper(),
    ):
        text = text.replace(encode(RECORDED_ROOT), encode(str(root)))
    return text


@pytest.fixture
def manifest(scratch):
    """Restores the fixture in the scratch home."""
    manifest = json.loads(read_fixture("manifest.json", scratch.root))
    for name, relative_paths in manifest["files"].items():
        original, *links = paths = [scratch.root / path for path in relative_paths]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        original.write_text(read_fixture(name, scratch.root))
        for link in links:
            link.hardlink_to(original)
    size = len(read_fixture("terminal.jsonl", scratch.root).encode())
    dump = read_fixture("threads.sql", scratch.root)
    with closing(sqlite3.connect(scratch.state / "threads.sqlite3")) as connection:
        connection.executescript(dump.replace("{terminal_transcript_size}", str(size)))
    return manifest


def select_recorded_keys(actual, expected):
    """Drop the keys that later releases added, and take `VOLATILE_KEYS` from ``expected``."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        if "sessionId" in expected and "path" in expected:  # 0.1.0 gave a thread no `path`.
            assert actual["path"].endswith(f"sessions/{expected['id']}.jsonl")
            actual = actual | {"path": None}
        return {
            key: expected[key]
            if key in VOLATILE_KEYS
            else select_recorded_keys(value, expected[key])
            for key, value in actual.items()
            if key in expected
        }
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(select_recorded_keys, actual, expected, strict=True))
    return actual


async def continue_thread(client, model, thread):
    """Run a turn. Return the text of its model request's user and assistant messages, by role."""
    await client.request("thread/resume", threadId=thread)
    turn = await client.run(thread, "new message")
    assert turn.status == "completed", turn.error
    request = model.requests[-1]
    assert "new message" in request.text
    return {
        role: json.dumps([message for message in request.messages if message["role"] == role])
        for role in ("user", "assistant")
    }


async def test_read_requests_return_recorded_results(server, manifest):
    for _ in range(2):  # The first start migrates the database; the second opens the result.
        client = await server.start(**SETTINGS)
        for response in manifest["responses"]:
            actual = await client.request(response["method"], **response["params"])
            expected = response["result"]
            assert select_recorded_keys(actual, expected) == expected, response["method"]


@pytest.mark.parametrize(
    ("name", "user_text", "assistant_text", "absent_text"),
    [
        ("tools", "command-output", "Delegated.", "continue in the fork"),
        ("fork", "continue in the fork", "Edited the notes.", "delegate the count"),
        ("unused_fork", "command-output", "Edited the notes.", "delegate the count"),
        ("compacted", "after the compaction", "Scripted reply.", "reverted message"),
        ("sdk", "stored under sdk", "Scripted reply.", "edit the notes"),
        ("terminal", "typed in the terminal", "Scripted reply.", "edit the notes"),
    ],
)
async def test_thread_continues_with_its_context(
    server, model, manifest, name, user_text, assistant_text, absent_text
):
    client = await server.start(**SETTINGS)

    context = await continue_thread(client, model, manifest["threads"][name])

    assert user_text in context["user"]
    assert assistant_text in context["assistant"]  # A recap would be a user message.
    assert absent_text not in context["user"]
    assert client.params("warning") == []


async def test_archived_thread_continues_after_transcript_cleanup(server, model, scratch, manifest):
    shutil.rmtree(scratch.claude_home / "projects")
    client, thread = await server.start(**SETTINGS), manifest["threads"]["archived"]
    await client.request("thread/unarchive", threadId=thread)

    context = await continue_thread(client, model, thread)

    assert "stored under agent-sdk-socket" in context["user"]
    assert "Scripted reply." in context["assistant"]


async def test_queued_message_starts(server, model, manifest):
    client, thread = await server.start(**SETTINGS), manifest["threads"]["queue"]
    await client.request("thread/resume", threadId=thread)

    await client.request("thread/queue/start", threadId=thread)

    assert (await client.finish(thread)).status == "completed"
    for text in ("start a long answer", "Partial answer.", "queued message"):
        assert text in model.requests[-1].text


async def test_undo_journal_restores_file(server, scratch, manifest):
    client, thread = await server.start(**SETTINGS), manifest["threads"]["tools"]
    await client.request("thread/resume", threadId=thread)
    client.decide("accept")

    await client.run(thread, "/rewind")

    assert (scratch.project / "notes.txt").read_text() == "before\n"


async def test_delete_removes_transcripts_and_forks_keep_context(server, model, scratch, manifest):
    def find_files_with_text(text):
        paths = [*scratch.claude_home.rglob("*.json*"), *scratch.state.glob("threads/*/*")]
        return [path for path in paths if text in path.read_text()]

    threads = manifest["threads"]
    (mirror,) = scratch.state.glob(f"threads/{threads['tools']}/*.jsonl")
    (original,) = scratch.claude_home.glob(f"projects/*/{mirror.name}")
    # Release 0.1.0 left such a file for each side thread.
    shutil.copy(original, original.with_stem("00000000-0000-4000-8000-0000c1adc0de"))
    client = await server.start(**SETTINGS)

    for name in ("tools", "terminal"):
        await client.request("thread/delete", threadId=threads[name])

    assert find_files_with_text("delegate the count") == []
    assert list(scratch.claude_home.glob("projects/*/*/subagents")) == []
    assert len(find_files_with_text("typed in the terminal")) == 1
    for name in ("fork", "unused_fork"):
        context = await continue_thread(client, model, threads[name])
        assert "Edited the notes." in context["assistant"]
        await client.request("thread/delete", threadId=threads[name])
    assert find_files_with_text("edit the notes") == []
