"""The journal of edits from which `/rewind` restores files."""

import pytest

from claude_codex.core.api import FileDiff
from claude_codex.plugins.backends.claude.hookspecs import claude_edited
from claude_codex.plugins.undo import journal

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"ENABLE_FILE_CHECKPOINTING": 1}


@pytest.fixture
def record_edit(app, scratch):
    async def record(turn, before, after):
        turn.thread.last_turn = turn
        diff = FileDiff(str(scratch.project / "a.txt"), before, after)
        await app.hooks.fire(claude_edited, turn=turn, diff=diff)

    return record


@pytest.mark.parametrize(("second_before", "is_contiguous"), [(b"two", True), (b"user", False)])
async def test_history_keeps_original_and_detects_external_change(
    app, add_thread, create_turn, record_edit, second_before, is_contiguous
):
    turn = create_turn(await add_thread(), "fix\n  the file")
    await record_edit(turn, b"one", b"two")
    await record_edit(turn, second_before, b"three")

    (point,) = await journal.list_restore_points(app, turn.thread)
    (history,) = await journal.list_file_histories(app, turn.thread, point)

    assert (point.label, point.file_count) == ("fix the file", 1)
    assert (history.original_content, history.is_contiguous) == (b"one", is_contiguous)
    assert history.last_digest == journal.compute_digest(b"three")


async def test_only_newest_turns_are_retained(
    app, add_thread, create_turn, record_edit, monkeypatch
):
    monkeypatch.setattr(journal, "MAX_RETAINED_TURNS", 2)
    thread = await add_thread()
    for index in range(3):
        turn = create_turn(thread, f"turn {index}")
        turn.started_at = index
        await record_edit(turn, b"before", b"after")

    points = await journal.list_restore_points(app, thread)

    assert [point.label for point in points] == ["turn 2", "turn 1"]


async def test_ephemeral_thread_records_no_edit(app, add_thread, create_turn, record_edit):
    thread = await add_thread(ephemeral=True)

    await record_edit(create_turn(thread), b"before", b"after")

    assert await journal.list_restore_points(app, thread) == []
