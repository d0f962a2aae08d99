import subprocess

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Use
from claude_codex.plugins.review.findings import format_review

pytestmark = pytest.mark.anyio

FINDING = {"title": "Bug", "body": "Bad.", "priority": 1, "file": "a.txt", "start_line": 1}


async def run_review(client, thread, **target):
    started = await client.request("review/start", threadId=thread, target=target)
    return await client.finish(thread, started["turn"]["id"])


def test_findings_use_codex_format():
    blocking_finding = FINDING | {
        "title": "Two\nlines",
        "body": "A\nB",
        "priority": 0,
        "end_line": 4,
    }

    assert format_review("Fine.", [], "/x") == "Fine."
    assert format_review("One bug.", [FINDING], "/x") == (
        "One bug.\n\nReview comment:\n\n- [P1] Bug — /x/a.txt:1-1\n  Bad."
    )
    assert format_review("Two.", [FINDING, blocking_finding], "/x") == (
        "Two.\n\nFull review comments:\n\n- [P0] Two lines — /x/a.txt:1-4\n  A\n  B\n\n"
        "- [P1] Bug — /x/a.txt:1-1\n  Bad."
    )


async def test_review_reports_findings_and_declines_edits(claude, model, scratch):
    fix = Use("Write", {"file_path": str(scratch.project / "fix.txt"), "content": "x"})
    model.script("[mend it]", fix)
    model.script(
        "started a code review",
        fix,
        Use("Agent", {"description": "Mend", "prompt": "[mend it]", "run_in_background": False}),
        Use("mcp__codex_review__submit_review", {"summary": "One bug.", "findings": [FINDING]}),
        "Reviewed.",
    )
    thread = await claude.start_thread(sandbox="danger-full-access")

    turn = await run_review(claude, thread, type="uncommittedChanges")

    entered, user_message, *_, exited, answer = turn.items()
    assert (entered["type"], entered["review"]) == ("enteredReviewMode", "current changes")
    assert user_message["type"] == "userMessage"
    assert (
        exited["review"]
        == answer["text"]
        == format_review("One bug.", [FINDING], str(scratch.project))
    )
    assert not (scratch.project / "fix.txt").exists()
    assert turn.items("mcpToolCall") == []
    edits = [p["item"] for p in claude.params("item/completed") if "changes" in p["item"]]
    assert [edit["status"] for edit in edits] == ["declined", "declined"]
    stored = (await claude.history(thread))[0]["items"]
    assert sorted(stored, key=str) == sorted(turn.items(), key=str)

    await claude.run(thread, "[mend it]")

    assert (scratch.project / "fix.txt").exists()


async def test_git_targets_are_resolved_or_rejected(client, scratch):
    def run_git_command(*args):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args]
        return subprocess.check_output(command, env=scratch.env, text=True).strip()

    run_git_command("init", "-qb", "main")
    run_git_command("commit", "-qm", "First", "--allow-empty")
    sha, thread = run_git_command("rev-parse", "HEAD"), await client.start_thread()

    branch = await run_review(client, thread, type="baseBranch", branch="main")
    commit = await run_review(client, thread, type="commit", sha=sha[:9], title="First")

    assert f"`git diff {sha}`" in branch.items("exitedReviewMode")[0]["review"]
    assert commit.items("enteredReviewMode")[0]["review"] == f"commit {sha[:7]}: First"
    for target in ({"type": "baseBranch", "branch": "--all"}, {"type": "commit", "sha": "nope"}):
        with pytest.raises(RpcError, match="git finds no commit"):
            await run_review(client, thread, **target)


async def test_review_rejects_steer_and_exits_review_mode_on_interrupt(client):
    thread = await client.start_thread()
    target = {"type": "custom", "instructions": "mock: wait"}
    with pytest.raises(RpcError, match="detached review"):
        await client.request("review/start", threadId=thread, target=target, delivery="detached")
    await client.request("review/start", threadId=thread, target=target)
    await client.next("item/agentMessage/delta")

    with pytest.raises(RpcError, match="cannot steer a review turn"):
        await client.start_turn(thread, "more")
    await client.request("turn/interrupt", threadId=thread, turnId="")

    last = (await client.finish(thread)).items()[-1]
    assert (last["type"], last["review"]) == (
        "exitedReviewMode",
        "Reviewer failed to output a response.",
    )
