"""Record a fixture of stored state: ``PYTHON record.py OUTPUT_DIRECTORY``.

PYTHON has the release to record installed. The fixture holds an SQL dump of the database, the
transcripts, and that release's response to each read request. Caches and logs are omitted.
A committed fixture is never recorded again.
"""

import asyncio
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import chdir, closing
from importlib.util import find_spec
from pathlib import Path

from claude_codex.core.testing import Hold, Scratch, ScriptedModel, Thinking, Use, wait_until
from claude_codex.core.testing.fixtures import Server

RECORDED_ROOT = "/tmp/claude-codex-stored-state"
SETTINGS = {"ENABLE_FILE_CHECKPOINTING": 1, "TERMINAL_SESSIONS": 1}
FULL_ACCESS = {"sandbox": "danger-full-access", "approvalPolicy": "never"}
# The shadow tables hold these rows.
VIRTUAL_TABLE_ROW = re.compile('INSERT INTO "search_(text|trigrams)"')


async def record_edits(client, model, scratch):
    path = scratch.write("notes.txt", "before\n")
    edit = {"file_path": str(path), "old_string": "before", "new_string": "after"}
    model.script(
        "edit the notes",
        [Thinking("Read first."), Use("Read", {"file_path": str(path)})],
        Use("Edit", edit),
        Use("Bash", {"command": "echo command-output"}),
        "Edited the notes.",
    )
    subagent = {"description": "Count", "prompt": "count the lines", "run_in_background": False}
    model.script("delegate the count", Use("Agent", subagent), "Delegated.")
    model.script("count the lines", Use("Bash", {"command": "wc -l notes.txt"}), "One line.")
    thread = await client.start_thread(**FULL_ACCESS)
    first = await client.run(thread, "edit the notes")
    await client.run(thread, "delegate the count")
    child = await client.next("thread/started", lambda p: p["thread"]["parentThreadId"])
    fork = await client.request("thread/fork", threadId=thread, lastTurnId=first.turn["id"])
    await client.run(fork["thread"]["id"], "continue in the fork")
    unused_fork = await client.request("thread/fork", threadId=thread, lastTurnId=first.turn["id"])
    return {
        "tools": thread,
        "subagent": child["params"]["thread"]["id"],
        "fork": fork["thread"]["id"],
        "unused_fork": unused_fork["thread"]["id"],
    }


async def record_queue_and_goal(client, model):
    hold = Hold()
    model.script("start a long answer", ["Partial answer.", hold])
    thread = await client.start_thread(**FULL_ACCESS)
    turn = await client.start_turn(thread, "start a long answer")
    await wait_until(hold.reached.is_set)
    await client.next("item/agentMessage/delta", threadId=thread)
    content = [{"type": "text", "text": "queued message"}]
    await client.request(
        "thread/queue/add", threadId=thread, input=content, clientUserMessageId="q"
    )
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    await client.finish(thread, turn)
    goal = {"objective": "finish the notes", "status": "paused", "tokenBudget": 5000}
    await client.request("thread/goal/set", threadId=thread, **goal)
    return thread


async def record_compaction(client):
    thread = await client.start_thread(**FULL_ACCESS)
    await client.run(thread, "before the compaction")
    await client.request("thread/compact/start", threadId=thread)
    await client.finish(thread)
    await client.run(thread, "after the compaction")
    removed = await client.run(thread, "reverted message")
    await client.request("thread/revert", threadId=thread, beforeTurnId=removed.turn["id"])
    return thread


async def record_terminal_session(client, scratch):
    executable = Path(find_spec("claude_agent_sdk").origin).with_name("_bundled") / "claude"
    argv, env = [executable, "-p", "typed in the terminal"], scratch.env
    await asyncio.to_thread(subprocess.run, argv, env=env, cwd=scratch.project, input=b"")
    await client.request("thread/list")
    started = await client.next("thread/started", lambda p: "terminal" in p["thread"]["preview"])
    thread = started["params"]["thread"]["id"]
    await client.request("thread/resume", threadId=thread)
    return thread


async def record_sidebar(client, scratch, threads):
    thread, roots = threads["tools"], [{"path": str(scratch.project)}]
    project = await client.request("project/create", idempotencyKey="k", name="Notes", roots=roots)
    await client.request(
        "thread/metadata/update", threadId=thread, projectId=project["project"]["id"]
    )
    section = await client.request("threadSection/create", name="Later")
    await client.request("thread/section/move", threadId=thread, sectionId=section["section"]["id"])
    attachment = {"attachmentType": "note", "identityKey": "first", "payload": {"line": 1}}
    await client.request("thread/attachment/add", threadId=thread, **attachment)
    await client.request("thread/name/set", threadId=thread, name="Notes über alles")
    await client.request("thread/archive", threadId=threads["archived"])


async def record_responses(client, threads):
    requests = [
        ("thread/list", {}),
        ("thread/list", {"archived": True}),
        ("thread/search", {"searchTerm": "edited the"}),
        ("project/list", {}),
        ("threadSection/list", {}),
        ("thread/goal/get", {"threadId": threads["queue"]}),
        ("thread/queue/list", {"threadId": threads["queue"]}),
        ("thread/attachment/list", {"threadId": threads["tools"]}),
        ("account/usage/read", {"threadId": threads["tools"]}),
        *(("thread/read", {"threadId": id, "includeTurns": True}) for id in threads.values()),
    ]
    return [
        {"method": method, "params": params, "result": await client.request(method, **params)}
        for method, params in requests
    ]


async def record_state(scratch, model):
    server, threads = Server(scratch), {}
    for runtime_type in ("sdk", "agent-sdk-socket"):
        client = await server.start(RUNTIME_TYPE=runtime_type, **SETTINGS)
        threads[runtime_type] = await client.start_thread(cwd=str(scratch.project))
        await client.run(threads[runtime_type], f"stored under {runtime_type}")
    threads["archived"] = threads.pop("agent-sdk-socket")
    client = await server.start(**SETTINGS)
    threads |= await record_edits(client, model, scratch)
    threads["queue"] = await record_queue_and_goal(client, model)
    threads["compacted"] = await record_compaction(client)
    threads["terminal"] = await record_terminal_session(client, scratch)
    await record_sidebar(client, scratch, threads)
    responses = await record_responses(await server.start(**SETTINGS), threads)
    await server.stop()
    return {"threads": threads, "responses": responses}


def strip_transcript(text):
    """Remove Claude Code's system prompt, tool schemas and reminders. Keep the uuid chain."""
    lines = []
    for entry in map(json.loads, text.splitlines()):
        if entry["type"] == "attachment":
            entry = {key: value for key, value in entry.items() if not key.startswith("rendered")}
            entry["attachment"] = {"type": "session_context", "context": {}}
        if not entry["type"].startswith("api-request"):
            lines.append(json.dumps(entry, separators=(",", ":"), ensure_ascii=False) + "\n")
    return "".join(lines)


def write_fixture(scratch, manifest, output_directory):
    """Files are stored flat. The manifest maps each to its paths, which are hard links."""
    output_directory.mkdir()
    with closing(sqlite3.connect(scratch.state / "threads.sqlite3")) as connection:
        statements = (s for s in connection.iterdump() if not VIRTUAL_TABLE_ROW.match(s))
        dump = "\n".join(statements) + "\n"
        query = "SELECT read_to FROM terminal_sessions WHERE path NOT NULL"
        (offset,) = connection.execute(query).fetchone()
    # The transcript's size changes with the length of the root that it is restored to.
    dump = re.sub(rf"\b{offset}\b", "{terminal_transcript_size}", dump)
    (output_directory / "threads.sql").write_text(dump)
    paths_by_inode = {}
    for directory in (scratch.claude_home / "projects", scratch.state / "threads", scratch.project):
        for path in sorted(directory.rglob("*")):
            if path.is_file() and "model-calls" not in path.parts:
                paths_by_inode.setdefault(path.stat().st_ino, []).append(path)
    manifest["files"] = {}
    for index, paths in enumerate(paths_by_inode.values()):
        name, text = f"{index:02}{paths[0].suffix}", paths[0].read_text()
        if name.endswith(".jsonl"):
            text = strip_transcript(text)
        if "sdk-cli" in text:
            name = "terminal.jsonl"
        (output_directory / name).write_text(text)
        manifest["files"][name] = [str(path.relative_to(scratch.root)) for path in paths]
    (output_directory / "manifest.json").write_text(json.dumps(manifest) + "\n")


if __name__ == "__main__":
    output_directory = Path(sys.argv[1]).resolve()
    Path(RECORDED_ROOT).mkdir()
    with ScriptedModel() as model:
        scratch = Scratch(Path(RECORDED_ROOT), model.url)
        with chdir(scratch.project):
            write_fixture(scratch, asyncio.run(record_state(scratch, model)), output_directory)
