import asyncio
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from claude_codex.core.api import RpcError
from claude_codex.plugins.workspace import search, tree, walker
from claude_codex.plugins.workspace.ranking import Shard, rank_paths

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def no_refresh_throttling(monkeypatch):
    """Under load, even a small tree can refresh slowly enough to be throttled."""
    monkeypatch.setattr(search, "MAX_STALENESS_SECONDS", 0)


def create_files(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()


async def search_paths(client, root, query):
    result = await client.request("fuzzyFileSearch", query=query, roots=[str(root)])
    return [file["path"] for file in result["files"]]


@pytest.mark.parametrize(
    ("query", "expected_first", "others"),
    [
        ("config", "src/deep/er/config.py", ["configuration.md", "config/a.py", "c/o/n/f/i/g"]),
        ("readme", "README.md", ["docs/README.md", "thread_meta.py"]),
        ("ucon", "app/UserController.ts", ["app/buffer_icon.ts"]),
        ("src/main", "src/main.rs", ["src/domain.rs", "src/main/old/x.rs"]),
        ("turn test", "tests/test_turn.py", ["core/turn.py", "tests/test_return_value.py"]),
        ("tests/mcp", "tests/plugins/mcp", ["tests/plugins/mcp/probe.py"]),
        ("über", "Übersicht.md", ["uber.md"]),
        ("报告", "文档/报告.md", ["报/纸/告示.md"]),
        ("[id]", "pages/[id].tsx", ["pages/id.tsx"]),
    ],
)
def test_intended_file_ranks_first(query, expected_first, others):
    assert rank_paths(query, [("/", Shard([*others, expected_first]))])[0]["path"] == expected_first


def test_match_indices_count_characters_not_bytes():
    (result,) = rank_paths("é.t", [("/root", Shard(["文档/é.txt", "other/"]))])

    assert result["indices"] == [3, 4, 5]
    assert (result["root"], result["file_name"], result["match_type"]) == ("/root", "é.txt", "file")


async def test_best_match_across_shards_ranks_first(client, scratch, monkeypatch):
    monkeypatch.setattr(tree, "SHARD_SIZE", 70)
    create_files(scratch.project, *(f"my_index_{n}.py" for n in range(200)), "z/index.py")

    paths = await search_paths(client, scratch.project, "index")

    assert (paths[0], len(set(paths))) == ("z/index.py", 50)


async def test_ignored_files_are_excluded_as_rules_change(client, scratch, run_git):
    root = scratch.project
    run_git("init")
    create_files(root, "a.log", "build/b.log", "src/keep.log", ".hidden.log", "src/c.log")
    (root / ".gitignore").write_bytes(b"build/\r\n/a.log\r\n")
    assert sorted(await search_paths(client, root, ".log")) == [
        ".hidden.log",
        "src/c.log",
        "src/keep.log",
    ]
    assert await search_paths(client, root, "HEAD") == []

    (root / "src/.gitignore").write_text("*.log\n!keep.log\n")
    assert sorted(await search_paths(client, root, ".log")) == [".hidden.log", "src/keep.log"]

    create_files(root, "src/new.log")
    assert sorted(await search_paths(client, root, ".log")) == [".hidden.log", "src/keep.log"]

    (root / ".gitignore").write_text(".hidden*\n")
    assert sorted(await search_paths(client, root, ".log")) == [
        "a.log",
        "build/b.log",
        "src/keep.log",
    ]


async def test_new_moved_and_deleted_files_are_seen(client, scratch):
    root = scratch.project
    create_files(root, "old/deep/one.txt")
    (root / "empty").mkdir()
    (root / "loop").symlink_to(root)
    assert await search_paths(client, root, "txt") == ["old/deep/one.txt"]

    create_files(root, "empty/a b.txt", os.fsdecode(b"new/er/caf\xe9.txt"))
    (root / "old").rename(root / "moved")
    expected = ["empty/a b.txt", "moved/deep/one.txt", "new/er/caf\ufffd.txt"]
    assert sorted(await search_paths(client, root, "txt")) == expected

    shutil.rmtree(root / "moved")
    assert await search_paths(client, root, "one") == []


async def test_ignore_rules_above_root_are_applied(client, scratch, run_git):
    root = scratch.project / "src"
    create_files(root, "deep/a.log", "deep/b.log")
    (scratch.project / ".gitignore").write_text("\ufeffa.log\n")
    assert sorted(await search_paths(client, root, ".log")) == ["deep/a.log", "deep/b.log"]

    run_git("init")
    assert await search_paths(client, root, ".log") == ["deep/b.log"]

    scratch.write(".git/info/exclude", "b.log\n")
    assert await search_paths(client, root, ".log") == []


def test_incrementally_updated_index_matches_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "SHARD_SIZE", 4)
    rng, file_tree = random.Random(0), tree.FileTree(str(tmp_path))
    names = ["a", "b", "ü", os.fsdecode(b"\xe9")]
    ctimes = {}  # A fake clock that advances on each change; a real one may be too coarse.
    for module in (tree, walker):
        monkeypatch.setattr(module, "get_ctime_ns", lambda path: ctimes.get(os.path.normpath(path)))
    for step in range(150):
        for _ in range(rng.randint(1, 3)):
            path = tmp_path.joinpath(*rng.choices(names, k=rng.randint(1, 4)))
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                rng.choice([Path.touch, Path.mkdir, Path.unlink, shutil.rmtree])(path)
            ctimes = {p: t for p, t in ctimes.items() if os.path.isdir(p)}
            ctimes |= {str(p): step for p in (path, *path.parents) if p.is_dir()}
        file_tree.refresh()
        on_disk = (f"{p.relative_to(tmp_path)}{'/' * p.is_dir()}" for p in tmp_path.rglob("*"))
        entries = [entry for shard in file_tree.shards for entry in shard.entries]
        assert sorted(entries) == sorted(map(walker.replace_invalid_utf8, on_disk))


async def test_aborted_walk_raises_and_is_retried(client, scratch, mocker):
    create_files(scratch.project, "a")
    mocker.patch.object(walker, "__file__", os.devnull)
    with pytest.raises(RpcError, match="ended early"):
        await search_paths(client, scratch.project, "a")

    mocker.stopall()

    assert await search_paths(client, scratch.project, "a") == ["a"]


async def test_root_is_indexed_up_to_max_entries(client, scratch, monkeypatch):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 5)
    for batch in ("a", "b"):
        create_files(scratch.project, *(f"{batch}/x{number}" for number in range(9)))
        assert 0 < len(await search_paths(client, scratch.project, "x")) < 5


async def test_missing_root_has_no_files_until_created(client, scratch):
    root = scratch.project / "later"
    assert await search_paths(client, root, "a") == []

    create_files(root, "a")

    assert await search_paths(client, root, "a") == ["a"]


async def test_newer_search_cancels_older_with_same_token(client, scratch):
    create_files(scratch.project, "ab")
    params = {"roots": [str(scratch.project)], "cancellationToken": "t"}

    old, new = await asyncio.gather(
        *(client.request("fuzzyFileSearch", query=query, **params) for query in ("a", "ab"))
    )

    assert (len(old["files"]), len(new["files"])) == (0, 1)


async def test_session_answers_queries_until_stopped(client, scratch):
    create_files(scratch.project, "docs/a.md")
    roots = [str(scratch.project)]
    await client.request("fuzzyFileSearch/sessionStart", sessionId="s", roots=roots)
    await client.next("fuzzyFileSearch/sessionCompleted")

    await client.request("fuzzyFileSearch/sessionUpdate", sessionId="s", query="doc")
    await client.next("fuzzyFileSearch/sessionCompleted")

    files = client.params("fuzzyFileSearch/sessionUpdated")[-1]["files"]
    assert [(f["path"], f["match_type"]) for f in files] == [
        ("docs", "directory"),
        ("docs/a.md", "file"),
    ]
    await client.request("fuzzyFileSearch/sessionStop", sessionId="s")
    with pytest.raises(RpcError, match="session not found: s"):
        await client.request("fuzzyFileSearch/sessionUpdate", sessionId="s", query="a")


def test_symlink_to_directory_is_reported_as_directory(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)

    assert rank_paths("link", [(str(tmp_path), Shard(["link"]))])[0]["match_type"] == "directory"


def test_file_created_in_same_clock_tick_as_scan_is_found(tmp_path, mocker):
    for name in ("tree.get_ctime_ns", "walker.get_ctime_ns"):
        mocker.patch(f"claude_codex.plugins.workspace.{name}", return_value=1)
    mocker.patch.object(walker, "time").time_ns.return_value = 2
    file_tree = tree.FileTree(str(tmp_path))
    for _ in range(2):  # The first walk runs in a subprocess, with the real clock.
        file_tree.refresh()

    create_files(tmp_path, "new")
    file_tree.refresh()

    assert [shard.entries for shard in file_tree.shards] == [("new",)]
