"""`/rewind`, on the real Claude Code."""

import pytest

from claude_codex.core.api import FileDiff
from claude_codex.core.testing import Use
from claude_codex.plugins.undo import journal

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"sandbox": "danger-full-access", "approvalPolicy": "never"}
APPROVAL_METHOD = "item/fileChange/requestApproval"


@pytest.fixture
async def claude(server):
    return await server.start(ENABLE_FILE_CHECKPOINTING=1)


@pytest.fixture
async def thread(claude, model, scratch):
    """Turn one edits `old` and creates `new`. Turn two edits `old` and runs a command."""
    old, new = scratch.project / "old", scratch.project / "new"
    old.write_bytes(b"zero\r\n")
    old.chmod(0o750)

    def build_edit(before, after):
        return Use("Edit", {"file_path": str(old), "old_string": before, "new_string": after})

    write = Use("Write", {"file_path": str(new), "content": "made"})
    read = Use("Read", {"file_path": str(old)})
    model.script(
        "first step", read, build_edit("zero", "half"), build_edit("half", "one"), write, "Done."
    )
    model.script("second step", read, build_edit("one", "two"), Use("Bash", {"command": "touch t"}))
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.run(thread, "first step")
    return thread


def join_agent_messages(turn):
    return "\n".join(item["text"] for item in turn.items("agentMessage"))


async def test_rewind_restores_files_after_restart_and_can_be_undone(
    server, claude, thread, model, scratch
):
    old, new = scratch.project / "old", scratch.project / "new"
    await claude.run(thread, "second step")
    claude = await server.start(ENABLE_FILE_CHECKPOINTING=1)
    await claude.request("thread/resume", threadId=thread)
    claude.decide("accept")
    request_count = len(model.requests)

    list_turn = await claude.run(thread, " /rewind list")
    rewind_turn = await claude.run(thread, "/rewind 2")

    assert "1. `second step`, files: 1\n2. `first step`, files: 2" in list_turn.text
    assert [
        (c["kind"]["type"], c["diff"]) for c in rewind_turn.items("fileChange")[0]["changes"]
    ] == [
        ("update", "@@ -1 +1 @@\n-two\r\n+zero\r\n"),
        ("delete", "made"),
    ]
    assert "not undone:\n- `touch t`" in join_agent_messages(rewind_turn)
    assert (old.read_bytes(), old.stat().st_mode & 0o777) == (b"zero\r\n", 0o750)
    assert not new.exists()
    assert len(model.requests) == request_count

    await claude.run(thread, "/rewind")
    await claude.run(thread, "what now?")

    assert (old.read_bytes(), new.read_text()) == (b"two\r\n", "made")
    assert "The user undid earlier edits" in model.requests[-1].text


async def test_declined_rewind_changes_nothing(claude, thread, scratch):
    claude.decide("decline")

    turn = await claude.run(thread, "/rewind")
    invalid_turn = await claude.run(thread, "/rewind 7")

    assert turn.items("fileChange")[0]["status"] == "declined"
    assert (scratch.project / "new").exists()
    assert "a number from 1 to 1" in invalid_turn.error


@pytest.mark.parametrize("modification_stage", ["between turns", "afterwards", "during approval"])
async def test_file_modified_by_user_is_skipped_and_reported(
    claude, thread, scratch, modification_stage
):
    old = scratch.project / "old"

    def modify_file_at(stage):
        if stage == modification_stage:
            old.write_bytes(old.read_bytes() + b"mine\r\n")
        return {"decision": "accept"}

    modify_file_at("between turns")
    await claude.run(thread, "second step")
    modify_file_at("afterwards")
    claude.answers[APPROVAL_METHOD] = lambda params: modify_file_at("during approval")

    turn = await claude.run(thread, "/rewind 2")

    assert old.read_bytes() == b"two\r\nmine\r\n"
    assert f"- `{old}`" in join_agent_messages(turn)
    assert not (scratch.project / "new").exists()


async def test_file_replaced_by_symlink_is_not_written(claude, thread, scratch):
    old, link_target = scratch.project / "old", scratch.root / "elsewhere"
    old.rename(link_target)
    old.symlink_to(link_target)
    claude.decide("accept")

    await claude.run(thread, "/rewind")

    assert old.is_symlink()
    assert link_target.read_bytes() == b"one\r\n"


async def test_rewind_without_edits_reports_none(claude):
    assert "edited no file" in (await claude.run(await claude.start_thread(), "/rewind")).text


async def test_unrecorded_edit_is_reported(server, claude, thread, scratch):
    async def edit_as_codex_does(turn):
        change = FileDiff(str(scratch.project / "theirs"), b"a", b"b").to_file_change()
        item = {"type": "fileChange", "id": "edit", "changes": [change], "status": "completed"}
        await turn.complete_item(item)

    await server.app.turns.start(server.app.threads.loaded[thread], work=edit_as_codex_does)
    await claude.finish(thread)
    claude.decide("accept")

    rewind_turn = await claude.run(thread, "/rewind")

    assert (
        f"no earlier copy was stored:\n- `{scratch.project}/theirs`\nFiles taken"
        in join_agent_messages(rewind_turn)
    )


async def test_only_newest_turns_are_retained(claude, thread, monkeypatch):
    monkeypatch.setattr(journal, "MAX_RETAINED_TURNS", 1)
    await claude.run(thread, "second step")

    assert (await claude.run(thread, "/rewind list")).text.endswith("\n1. `second step`, files: 1")


async def test_fork_can_rewind_inherited_turns(claude, thread):
    fork = (await claude.request("thread/fork", threadId=thread))["thread"]["id"]

    assert "1. `first step`, files: 2" in (await claude.run(fork, "/rewind list")).text


async def test_fork_is_notified_of_preceding_rewind(claude, thread, model):
    claude.decide("accept")
    await claude.run(thread, "/rewind")
    fork = (await claude.request("thread/fork", threadId=thread))["thread"]["id"]

    await claude.run(fork, "and now?")

    assert "<files_rewound>" in model.requests[-1].text


async def test_subagent_edits_are_rewound_with_parent_turn(claude, model, scratch):
    created_path = scratch.project / "made"
    task = {"description": "Help", "prompt": "lend a hand", "run_in_background": False}
    model.script("delegate this", Use("Agent", task), "Done.")
    model.script(
        "lend a hand", Use("Write", {"file_path": str(created_path), "content": "x"}), "Made."
    )
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.run(thread, "delegate this")
    assert created_path.exists()
    claude.decide("accept")

    await claude.run(thread, "/rewind")

    assert not created_path.exists()
