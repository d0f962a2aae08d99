"""Diff generation, verified with `git apply`."""

import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_codex.core.api import FileDiff, read_file_snapshot


def apply_diff(directory, name, before, after):
    file = directory / name
    file.unlink(missing_ok=True)
    if before is not None:
        file.write_bytes(before)
    patch = FileDiff(str(file), before, after).to_git_patch(str(directory))
    if patch:
        env = {"PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "apply", "--whitespace=nowarn"]
        subprocess.run(command, input=patch.encode(), cwd=directory, env=env, check=True)
    return read_file_snapshot(str(file))


LINES = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\n", b"d", b"\x0c"]), max_size=40)
CONTENT = st.none() | LINES.map(b"".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(CONTENT, CONTENT)
def test_patch_transforms_old_content_into_new(tmp_path_factory, before, after):
    assert apply_diff(tmp_path_factory.getbasetemp(), "diffed", before, after) == after


@pytest.mark.parametrize("name", ["a b.txt", 'q"\t\n.txt', "é.txt"])
def test_patch_supports_special_characters_in_filename(tmp_path, name):
    assert apply_diff(tmp_path, name, b"1\n", b"2\n") == b"2\n"


def test_non_utf8_filename_is_quoted_like_git():
    assert '+++ "b/\\377"' in FileDiff(os.fsdecode(b"/p/\xff"), b"1", b"2").to_git_patch("/p")


@pytest.mark.parametrize("interval", [2, 50])
def test_large_repetitive_file_with_many_changes_is_diffed(tmp_path, interval):
    """`difflib` alone would need hours."""
    old = [b"%d\n" % (n % 997) for n in range(100_000)]
    new = [b"x\n" if n % interval == 0 else line for n, line in enumerate(old)]
    before, after = b"".join(old), b"".join(new)

    assert apply_diff(tmp_path, "big", before, after) == after
    assert FileDiff("/big", before, after).hunks.count("\n-") == 100_000 // interval


def test_special_file_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    with pytest.raises(OSError, match="not a regular file"):
        read_file_snapshot(str(tmp_path / "pipe"))
