"""File change items and the turn's diff, on the real Claude Code."""

import json
import os

import pytest

from claude_codex.core.api import FileDiff
from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.items import edit_diffs, file_changes

pytestmark = pytest.mark.anyio

CELL = {"cell_type": "code", "id": "c", "source": ["1"], "metadata": {}, "outputs": []}
NOTEBOOK = json.dumps({"cells": [CELL], "metadata": {}, "nbformat": 4}, indent=1).encode()


def make_edit(old, new, **extra):
    return "Edit", {"old_string": old, "new_string": new, **extra}


def make_cell_edit(mode, **extra):
    return "NotebookEdit", {"edit_mode": mode, "new_source": "2", **extra}


CASES = {
    "crlf": (b"a\r\nb\r\nc\r\n", make_edit("a\nb", "A\nB")),
    "mixed": (b"a\r\nb\nc\r\nd\r\n", make_edit("c", "C")),
    "no newline": (b"a\nb", make_edit("b", "B")),
    "all": (b"x\n" + b"-\n" * 9 + b"x\n", make_edit("x", "y", replace_all=True)),
    "line gone": (b"a\nb\nc\n", make_edit("b", "")),
    "word gone": (b"a b\nc\n", make_edit(" b", "")),
    "bom": (b"\xef\xbb\xbfa\nb\n", make_edit("a", "A")),
    "utf-16": ("a\nb\n".encode("utf-16"), make_edit("b", "B")),
    "new by edit": (None, make_edit("", "new\n")),
    "new": (None, ("Write", {"content": "new"})),
    "overwritten": (b"a\r\nb\r\n", ("Write", {"content": "a\nb\n"})),
    "cell.ipynb": (NOTEBOOK, ("NotebookEdit", {"cell_id": "c", "new_source": "2"})),
    "gone.ipynb": (NOTEBOOK, make_cell_edit("delete", cell_id="c")),
    "first.ipynb": (NOTEBOOK, make_cell_edit("insert", cell_type="markdown")),
    "after.ipynb": (NOTEBOOK, make_cell_edit("insert", cell_id="c", cell_type="code")),
    "with ids.ipynb": (
        NOTEBOOK.replace(b'"nbformat": 4', b'"nbformat": 4,\n "nbformat_minor": 5'),
        make_cell_edit("insert", cell_id="c", cell_type="code"),
    ),
}


async def test_file_change_preview_matches_result_on_disk(claude, model, scratch):
    reads, calls, previews = [], [], {}
    for name, (before, (tool, arguments)) in CASES.items():
        path = str(scratch.project / name)
        if before is not None:
            (scratch.project / name).write_bytes(before)
            reads.append(Use("Read", {"file_path": path}))
        key = "notebook_path" if tool == "NotebookEdit" else "file_path"
        calls.append(Use(tool, {key: path, **arguments}))
    model.script("edit them", reads, calls, "Done.")
    claude.decide("accept")

    turn = await claude.run(await claude.start_thread(), "edit them")

    for started in turn.params("item/started"):
        for change in started["item"].get("changes", ()):
            previews[change["path"]] = change
    actual_diffs = [
        FileDiff(str(scratch.project / name), before, (scratch.project / name).read_bytes())
        for name, (before, _) in CASES.items()
    ]
    assert all(diff.before != diff.after for diff in actual_diffs)
    changes = [diff.to_file_change() for diff in actual_diffs]
    assert [item["changes"][0] for item in turn.items("fileChange")] == changes
    *predicted, with_ids = previews.values()
    assert predicted == changes[:-1]
    assert '+   "source": "2",' in with_ids["diff"]  # Only the cell's random id is unpredictable.


@pytest.mark.app_rule("file-change-preview")
async def test_file_change_streams_and_is_complete_before_approval(
    claude, model, scratch, monkeypatch
):
    monkeypatch.setattr(file_changes, "PREVIEW_INTERVAL_SECONDS", 0)
    content = "line\n" * 200
    write = {"file_path": str(scratch.project / "long"), "content": content}
    model.script("write it", Use("Write", write, pieces=5), "Done.")
    await claude.start_turn(await claude.start_thread(), "write it")

    await claude.next("item/fileChange/requestApproval")

    streamed_diffs = [
        p["changes"][0]["diff"] for p in claude.params("item/fileChange/patchUpdated")
    ]
    assert len(streamed_diffs) >= 4
    assert streamed_diffs == sorted(set(streamed_diffs))
    assert (
        streamed_diffs[-1]
        == claude.params("item/started")[-1]["item"]["changes"][0]["diff"]
        == content
    )


async def test_turn_diff_includes_only_successful_edits(claude, model, scratch):
    file = scratch.project / "a.txt"
    file.write_text("one\n")
    steps = [make_edit("one", "two"), make_edit("absent", "x"), make_edit("two", "three")]
    uses = [Use(name, {"file_path": str(file), **arguments}) for name, arguments in steps]
    model.script("count up", Use("Read", {"file_path": str(file)}), *uses, "Done.")
    claude.decide("accept")

    turn = await claude.run(await claude.start_thread(), "count up")

    assert [i["status"] for i in turn.items("fileChange")] == ["completed", "failed", "completed"]
    assert turn.params("turn/diff/updated")[-1]["diff"] == (
        "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+three\n"
    )


def test_special_file_is_previewed_without_reading(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    predicted, change = edit_diffs.predict_diff(str(tmp_path / "pipe"), "Write", {"content": "x\n"})

    assert predicted is None
    assert (change["kind"]["type"], change["diff"]) == ("update", "@@ -0,0 +1 @@\n+x\n")


def test_user_edit_during_approval_is_not_attributed_to_claude(tmp_path):
    file = tmp_path / "a"
    file.write_bytes(b"A\r\nmine\r\n")
    predicted = FileDiff(str(file), b"a\r\n", b"A\r\n")

    assert (
        edit_diffs.read_actual_diff(predicted, {"originalFile": "a\nmine\n"}).before
        == b"a\r\nmine\r\n"
    )
