"""Context recovery after Claude Code's transcripts are deleted, on the real Claude Code."""

import asyncio
import errno
import os
import shutil

import pytest

from claude_codex.core.testing import wait_until
from claude_codex.plugins.backends.claude.conversation import checkpoints

pytestmark = pytest.mark.anyio


async def get_context_after_restart(server, model, thread):
    """Restart, and return the model's context. Assert that it is a transcript, not a recap."""
    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    turn = await claude.run(thread, "which words?")
    assert (turn.status, claude.params("warning")) == ("completed", [])
    assert "<earlier_conversation>" not in model.requests[-1].text
    return model.requests[-1].text


@pytest.mark.parametrize("hard_links", [True, False])
async def test_transcript_copy_survives_deletion_of_original(
    server, claude, model, scratch, monkeypatch, hard_links
):
    def fail_link(*paths):
        raise OSError(errno.EXDEV, "another file system")

    if not hard_links:
        monkeypatch.setattr(os, "link", fail_link)
    thread = await claude.start_thread()
    for word in ("aardvark", "bittern"):
        await claude.run(thread, word)

    for _ in range(2):
        await server.stop()
        shutil.rmtree(scratch.claude_home / "projects")
        context = await get_context_after_restart(server, model, thread)

    assert [context.count(word) for word in ("aardvark", "bittern", "which words?")] == [1, 1, 2]


async def test_thread_delete_removes_transcript_copy_but_preserves_fork_context(
    server, claude, model, scratch
):
    thread = await claude.start_thread()
    await claude.run(thread, "aardvark")
    claude = await server.start()
    fork = (await claude.request("thread/fork", threadId=thread))["thread"]["id"]

    await claude.request("thread/delete", threadId=thread)

    await server.stop()
    shutil.rmtree(scratch.claude_home / "projects")
    assert "aardvark" in await get_context_after_restart(server, model, fork)
    await server.clients[-1].request("thread/delete", threadId=fork)
    assert list((scratch.state / "threads").iterdir()) == []


async def test_resumed_thread_reads_transcript_before_prompt(server, claude, mocker):
    thread = await claude.start_thread()
    await claude.run(thread, "aardvark")
    claude, find_resume_point_spy = (
        await server.start(),
        mocker.spy(checkpoints, "find_resume_point"),
    )
    await claude.request("thread/resume", threadId=thread)
    await wait_until(
        lambda: any(session.checkpoints.received_ids for session in server.app.sessions.sessions)
    )

    await claude.run(thread, "which words?")

    assert find_resume_point_spy.call_count == 1


async def test_failed_resume_preserves_session(server, claude, model):
    thread = await claude.start_thread()
    await claude.run(thread, "aardvark")
    broken_client = await server.start(CLI=shutil.which("false"))
    await broken_client.request("thread/resume", threadId=thread)

    assert (await broken_client.run(thread, "bittern")).status == "failed"

    context = await get_context_after_restart(server, model, thread)
    assert (context.count("aardvark"), context.count("bittern")) == (1, 1)


async def test_cleared_context_is_not_restored(server, claude, model):
    thread = await claude.start_thread()
    await claude.run(thread, "aardvark")

    await claude.run(thread, "/clear")

    assert "aardvark" not in await get_context_after_restart(server, model, thread)


async def test_pending_transcript_copy_completes_at_shutdown(server, claude, scratch, monkeypatch):
    update_files = checkpoints.CheckpointTracker._update_files

    async def update_after_exit(*arguments):
        await asyncio.wait([server.app.sessions.sessions[0].process.exited])
        await asyncio.sleep(0.2)
        await update_files(*arguments)

    monkeypatch.setattr(checkpoints.CheckpointTracker, "_update_files", update_after_exit)
    await claude.run(await claude.start_thread(), "aardvark")

    await server.stop()

    mirrors = scratch.state.glob("threads/*/*.jsonl")
    assert ["aardvark" in mirror.read_text() for mirror in mirrors] == [True]
