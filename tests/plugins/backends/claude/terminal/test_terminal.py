"""Terminal sessions, written and continued by the real Claude Code."""

import asyncio
import json
import subprocess
import sys
import uuid

import pytest

from claude_codex.core.api import RpcError, SessionSpec
from claude_codex.core.testing import Hold, Use, wait_until
from claude_codex.plugins.backends.claude.process import launch
from claude_codex.plugins.backends.claude.terminal import index, reader
from claude_codex.plugins.backends.claude.terminal.index import SessionIndex

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("extended_timeouts")]

ENABLED_SETTINGS = {"TERMINAL_SESSIONS": 1, "TERMINAL_SESSIONS_POLL_MS": 100}


@pytest.fixture
async def claude(server):
    return await server.start(**ENABLED_SETTINGS)


@pytest.fixture
def run_cli(server, claude, scratch):
    async def run(*args, program=None):
        cli = launch.find_executable(server.app, SessionSpec("/", None, scratch.env))
        await asyncio.to_thread(
            subprocess.run,
            [*(program or [cli]), *args],
            env=scratch.env | {"CLAUDE_CODEX_TERMINAL_SESSIONS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    return run


@pytest.fixture
def list_threads(server):
    async def threads(**params):
        await server.app.service(SessionIndex).refresh()
        return (await server.clients[-1].request("thread/list", **params))["data"]

    return threads


def find_transcript(scratch):
    return next(scratch.claude_home.glob("projects/*/*.jsonl"))


async def get_prompts(client, thread):
    items = [item for turn in await client.history(thread) for item in turn["items"]]
    return [item["content"][0]["text"] for item in items if item["type"] == "userMessage"]


async def test_terminal_session_is_listed_with_history_and_can_continue(
    claude, run_cli, list_threads, model, scratch
):
    subprocess.run(["git", "init", "-qb", "marsh"], env=scratch.env, check=True)
    file = scratch.project / "a"
    file.write_text("one\n")
    edit = Use("Edit", {"file_path": str(file), "old_string": "one", "new_string": "two"})
    declined_use = Use("Bash", {"command": "rm -r /nowhere"})
    model.script("pelican", Use("Read", {"file_path": str(file)}), edit, declined_use, "Done.")
    await list_threads()
    await run_cli("-p", "pelican", "--name=Birds", "--permission-mode=acceptEdits")

    thread = (await claude.next("thread/started"))["params"]["thread"]["id"]
    (listed_thread,) = await list_threads(searchTerm="birds")
    before = find_transcript(scratch).read_bytes()
    (turn,) = (await claude.request("thread/resume", threadId=thread))["thread"]["turns"]

    assert (listed_thread["name"], listed_thread["cwd"]) == ("Birds", str(scratch.project))
    assert listed_thread["gitInfo"]["branch"] == "marsh"
    user_message, read, file_change, command, answer = turn["items"]
    assert (user_message["content"][0]["text"], read["commandActions"][0]["type"]) == (
        "pelican",
        "read",
    )
    assert file_change["changes"][0]["diff"] == "@@ -1,1 +1,1 @@\n-one\n+two\n"
    assert (command["status"], read["durationMs"]) == ("declined", None)
    assert (answer["text"], answer["phase"]) == ("Done.", "final_answer")

    next_turn = await claude.run(thread, "and then?")

    assert next_turn.params("error") == []
    assert "pelican" in model.requests[-1].text
    assert find_transcript(scratch).read_bytes().startswith(before)
    assert await get_prompts(claude, thread) == ["pelican", "and then?"]
    assert len(await list_threads()) == 1


async def test_history_includes_turns_before_compaction(claude, run_cli, list_threads, model):
    model.script("CRITICAL: Respond with TEXT ONLY", "<summary>Birds.</summary>")
    for args in (["one"], ["/compact", "-c"], ["two", "-c"]):
        await run_cli("-p", *args)

    (thread,) = await list_threads()

    assert await get_prompts(claude, thread["id"]) == ["one", "/compact", "two"]
    kinds = [item["type"] for turn in await claude.history(thread["id"]) for item in turn["items"]]
    assert kinds.count("contextCompaction") == 1


async def test_server_threads_are_not_listed_twice(claude, list_threads):
    kept, deleted = await claude.start_thread(), await claude.start_thread()
    for thread in (kept, deleted, await claude.start_thread(ephemeral=True)):
        for text in ("hello", "/clear", "afresh"):
            await claude.run(thread, text)
    await claude.request("thread/delete", threadId=deleted)

    assert [thread["id"] for thread in await list_threads()] == [kept]


@pytest.mark.parametrize("reverted", [False, True])
async def test_thread_continues_in_terminal_and_back(
    claude, run_cli, list_threads, model, reverted
):
    thread = await claude.start_thread()
    await claude.run(thread, "the word is pelican")
    if reverted:
        reverted_turn = await claude.start_turn(thread, "the word is stork")
        await claude.finish(thread, reverted_turn)
        await claude.request("thread/revert", threadId=thread, beforeTurnId=reverted_turn)

    program = [sys.executable, "-m", "claude_codex.core"]
    await run_cli("resume", "PELICAN", "-p", "the number is 47", program=program)
    assert "the word is pelican" in model.requests[-1].text
    assert "stork" not in model.requests[-1].text
    await claude.finish(thread)
    await claude.run(thread, "which?")

    assert "the number is 47" in model.requests[-1].text
    assert await get_prompts(claude, thread) == [
        "the word is pelican",
        "the number is 47",
        "which?",
    ]
    assert len(await list_threads()) == 1


async def test_session_in_use_is_forked_with_notice(
    server, claude, run_cli, list_threads, model, scratch
):
    await run_cli("-p", "pelican")
    path, (thread,) = find_transcript(scratch), await list_threads()
    hold = Hold()
    model.script("ponder", [hold, "At last."])
    cli_task = asyncio.create_task(run_cli("-p", "ponder", "-c"))
    await asyncio.to_thread(hold.reached.wait, 60)
    await claude.request("thread/resume", threadId=thread["id"])
    await server.app.sessions._slots[thread["id"]].prewarm_task
    assert server.app.sessions.sessions == []

    turn = await claude.run(thread["id"], "meanwhile")
    hold.release()
    await cli_task

    assert "goes on in a copy" in turn.params("error")[0]["error"]["message"]
    assert "pelican" in model.requests[-1].text
    assert b"meanwhile" not in path.read_bytes()
    assert sorted(
        [await get_prompts(claude, listed_thread["id"]) for listed_thread in await list_threads()]
    ) == [
        ["pelican", "meanwhile"],
        ["pelican", "ponder"],
    ]


async def test_thread_continued_in_terminal_and_client_is_forked(
    claude, run_cli, list_threads, model
):
    thread = await claude.start_thread()
    await claude.run(thread, "pelican")
    model.script("ponder", [hold := Hold(), "At last."])
    program = [sys.executable, "-m", "claude_codex.core"]
    cli_task = asyncio.create_task(run_cli("resume", thread, "-p", "ponder", program=program))
    await asyncio.to_thread(hold.reached.wait, 60)

    await claude.run(thread, "meanwhile")
    hold.release()
    await cli_task

    assert sorted(
        [await get_prompts(claude, listed_thread["id"]) for listed_thread in await list_threads()]
    ) == [
        ["pelican", "meanwhile"],
        ["pelican", "ponder"],
    ]


async def test_reverted_session_is_relisted_only_after_terminal_continues_it(
    claude, run_cli, list_threads, scratch
):
    await run_cli("-p", "one")
    path, thread = find_transcript(scratch), (await list_threads())[0]["id"]
    await claude.request("thread/resume", threadId=thread)
    reverted_turn = await claude.run(thread, "two")
    await claude.request("thread/revert", threadId=thread, beforeTurnId=reverted_turn.turn["id"])
    await claude.run(thread, "three")
    with path.open("a") as file:  # Claude Code appends this on exit.
        file.write('{"type":"last-prompt"}\n')
    assert [listed_thread["id"] for listed_thread in await list_threads()] == [thread]

    await run_cli("-p", "four", f"--resume={path.stem}")

    assert sorted(
        [await get_prompts(claude, listed_thread["id"]) for listed_thread in await list_threads()]
    ) == [
        ["one", "three"],
        ["one", "two", "four"],
    ]


FILLER, NOTE = "No response requested.", "<system-reminder>Mind this.</system-reminder>"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["one", FILLER, "<task-notification>", FILLER, "two"], [["one"], ["two"]]),
        ([f"{NOTE}\n{NOTE}one", "Yes."], [["one", "Yes."]]),
        ([NOTE, "Unasked.", "one"], [["Unasked."], ["one"]]),
    ],
)
async def test_history_omits_only_synthetic_messages(
    server, list_threads, scratch, texts, expected
):
    entries = [
        {
            "type": ("user", "assistant")[n % 2],
            "message": {"content": [{"type": "text", "text": s}]},
        }
        | {"uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, "cwd": "/"}
        for n, s in enumerate(texts)
    ]
    lines = [json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries]
    scratch.write(scratch.claude_home / f"projects/p/{uuid.uuid4()}.jsonl", "".join(lines))
    client = await server.start(MOCK=1, **ENABLED_SETTINGS)

    turns = await client.history((await list_threads())[0]["id"])

    assert [[i.get("content", [i])[0]["text"] for i in turn["items"]] for turn in turns] == expected


async def test_deleted_session_stays_hidden_and_corrupt_data_is_skipped(
    server, claude, run_cli, list_threads, scratch, caplog
):
    await run_cli("-p", "pelican")
    path = find_transcript(scratch)
    path.with_stem(str(uuid.uuid4())).write_bytes(b"\0\xff not a transcript")
    with path.open("a") as file:
        file.write("[1]\n{broken\n" + json.dumps({"type": "user", "uuid": "u"}) + "\n")
    (thread,) = await list_threads()
    assert await get_prompts(claude, thread["id"]) == ["pelican"]

    await claude.request("thread/delete", threadId=thread["id"])
    await run_cli("-p", "more", f"--resume={path.stem}")
    claude = await server.start(**ENABLED_SETTINGS)

    assert await list_threads() == []
    assert b"pelican" in path.read_bytes()
    assert "it is not JSON Lines" in caplog.text
    with pytest.raises(RpcError):
        await claude.history(thread["id"])


async def test_import_offers_listed_sessions(claude, run_cli, list_threads):
    await run_cli("-p", "pelican")

    (item,) = (await claude.request("externalAgentConfig/detect", includeHome=True))["items"]
    item["details"]["sessions"].append({"cwd": "/", "path": "/etc/hostname"})
    await claude.request("externalAgentConfig/import", migrationItems=[item])

    completion = await claude.next("externalAgentConfig/import/completed")
    (result,) = completion["params"]["itemTypeResults"]
    assert [s["target"] for s in result["successes"]] == [t["id"] for t in await list_threads()]
    assert [failure["source"] for failure in result["failures"]] == ["/etc/hostname"]
    assert (await claude.request("externalAgentConfig/detect", includeHome=True))["items"] == []


async def test_session_with_deleted_transcript_remains_only_if_opened(
    claude, run_cli, list_threads, scratch
):
    for word in ("unopened", "opened"):
        await run_cli("-p", word)
    opened, _ = await list_threads()
    await claude.history(opened["id"])
    paths = list(scratch.claude_home.glob("projects/*/*.jsonl"))
    await run_cli("-p", "fresh")

    for path in paths:
        path.unlink()

    assert [thread["preview"] for thread in await list_threads()] == ["fresh", "opened"]
    assert await get_prompts(claude, opened["id"]) == ["opened"]


async def test_corrupt_line_does_not_affect_other_lines(claude, run_cli, list_threads, scratch):
    await run_cli("-p", "one")
    await run_cli("-p", "two", "-c")
    path = find_transcript(scratch)
    path.write_bytes(path.read_bytes().replace(b'"type":"assistant"', b"\0", 1))

    (thread,) = await list_threads()

    assert await get_prompts(claude, thread["id"]) == ["one", "two"]


async def test_entries_written_by_thread_are_not_reimported(claude, run_cli, list_threads, model):
    model.script("CRITICAL: Respond with TEXT ONLY", "<summary>Birds.</summary>")
    await run_cli("-p", "one")
    thread = (await list_threads())[0]["id"]
    await claude.request("thread/resume", threadId=thread)

    for text in ("two", "/compact", "/context", "three"):
        assert (await claude.run(thread, text)).params("error") == []

    assert await get_prompts(claude, thread) == ["one", "two", "/compact", "/context", "three"]


def write_transcript(scratch, text, entrypoint="cli", **extra):
    path = scratch.claude_home / f"projects/p/{uuid.uuid4()}.jsonl"
    entry = {"type": "user", "message": {"content": text}, "cwd": "/", "entrypoint": entrypoint}
    return scratch.write(path, json.dumps(entry | extra, separators=(",", ":")) + "\n")


@pytest.mark.parametrize(("entrypoint", "thread_count"), [(reader.ENTRYPOINT, 1), ("cli", 2)])
async def test_session_released_during_listing_is_classified_by_entrypoint(
    server, list_threads, scratch, monkeypatch, entrypoint, thread_count
):
    def release_during_listing(file, summarise=reader.read_summary):
        asyncio.run_coroutine_threadsafe(index.unlink_session(server.app, thread), loop).result()
        return summarise(file)

    path, loop = (
        write_transcript(scratch, "one", uuid="u", parentUuid=None),
        asyncio.get_running_loop(),
    )
    client = await server.start(MOCK=1, **ENABLED_SETTINGS)
    thread = await server.app.threads.get((await list_threads())[0]["id"])
    await client.history(thread.id)
    monkeypatch.setattr(reader, "read_summary", release_during_listing)
    extra = {"type": "user", "message": {"content": "two"}, "uuid": "v", "parentUuid": "u"}
    with path.open("a") as file:
        file.write(json.dumps(extra | {"entrypoint": entrypoint}) + "\n")

    await list_threads()

    assert len(await list_threads()) == thread_count


async def test_turn_starting_during_transcript_read_is_not_imported_as_completed(
    server, list_threads, scratch, mocker
):
    write_transcript(scratch, "ponder", uuid="u", parentUuid=None)
    client = await server.start(MOCK=1, **ENABLED_SETTINGS)
    (thread,) = await list_threads()
    read = mocker.spy(reader, "read_entries")
    writer = mocker.patch.object(reader, "find_external_writer")
    writer.side_effect = lambda *_: {"status": "busy" if read.called else "idle"}

    assert await get_prompts(client, thread["id"]) == []

    writer.side_effect = lambda *_: None
    assert await get_prompts(client, thread["id"]) == ["ponder"]


async def test_lone_surrogate_does_not_prevent_listing(server, list_threads, scratch):
    for text in ("whole", "half \ud83d"):
        write_transcript(scratch, text, customTitle=text, gitBranch=text)
    await server.start(MOCK=1, **ENABLED_SETTINGS)

    assert sorted(thread["name"] for thread in await list_threads()) == ["half \ufffd", "whole"]


async def test_unchanged_sessions_are_not_rescanned(server, list_threads, scratch, mocker):
    for session_index in range(60):
        write_transcript(scratch, f"session {session_index}")
    scan, pulse = (
        mocker.spy(reader, "scan_transcripts"),
        mocker.spy(reader, "read_change_signature"),
    )
    client = await server.start(MOCK=1, **ENABLED_SETTINGS | {"TERMINAL_SESSIONS_POLL_MS": 1})
    await wait_until(lambda: pulse.call_count > 10)

    assert (scan.call_count, len(client.params("thread/started"))) == (2, 25)
    write_transcript(scratch, "late")
    await client.next("thread/started", lambda params: params["thread"]["preview"] == "late")
    assert len(await list_threads(limit=100)) == 61


async def test_session_possibly_owned_by_running_thread_is_listed_after_turn(
    server, list_threads, scratch
):
    client = await server.start(MOCK=1, **ENABLED_SETTINGS)
    thread = await client.start_thread()
    await client.start_turn(thread, "mock: wait")
    write_transcript(scratch, "a script's", reader.ENTRYPOINT)
    assert [listed_thread["id"] for listed_thread in await list_threads()] == [thread]

    await client.run(thread, "go on")

    assert len(await list_threads()) == 2


async def test_changed_sdk_function_is_reported(server, scratch, monkeypatch):
    monkeypatch.setattr("claude_agent_sdk._internal.sessions._read_session_lite", lambda: None)
    write_transcript(scratch, "hello")

    await server.start(MOCK=1, TERMINAL_SESSIONS=1, TERMINAL_SESSIONS_POLL_MS=10)

    await wait_until(
        lambda: "no compatible `_read_session_lite`" in str(server.app.clients.warnings)
    )
