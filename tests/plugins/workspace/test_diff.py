import os

import pytest

from claude_codex.core.api import RpcError

pytestmark = pytest.mark.anyio


@pytest.fixture
def pushed_sha(scratch, run_git):
    """Push one commit to the project's remote, and return its hash."""
    run_git("init", "--bare", scratch.root / "remote")
    run_git("init")
    (scratch.project / "sub").mkdir()
    for name in ("a.txt", "sub/b.txt"):
        (scratch.project / name).write_text("one\n")
    run_git("add", ".")
    run_git("commit", "-m", "first")
    run_git("remote", "add", "origin", scratch.root / "remote")
    run_git("push", "origin", "HEAD")
    return run_git("rev-parse", "HEAD")


async def test_pushed_checkout_has_empty_diff(client, scratch, pushed_sha):
    result = await client.request("gitDiffToRemote", cwd=str(scratch.project))

    assert result == {"sha": pushed_sha, "diff": ""}


@pytest.mark.parametrize("file_content", ["é\n".encode(), b"caf\xe9\n", b"\0\1"])
async def test_patch_reproduces_checkout_from_remote(
    client, scratch, run_git, pushed_sha, file_content
):
    project, clone = scratch.project, scratch.root / "clone"
    run_git("switch", "-c", "unpushed")
    run_git("config", "diff.noprefix", "true")
    (project / "a.txt").write_text("committed\n")
    run_git("commit", "-am", "second")
    files = {
        "sub/b.txt": b"edited\n",
        "new file": file_content,
        os.fsdecode(b"\xff"): b"x",
        "empty": b"",
    }
    for name, content in files.items():
        (project / name).write_bytes(content)
    status = run_git("status", "--porcelain")

    result = await client.request("gitDiffToRemote", cwd=str(project / "sub"))

    assert result["sha"] == pushed_sha
    assert run_git("status", "--porcelain") == status
    run_git("clone", scratch.root / "remote", clone)
    run_git("apply", cwd=clone, input=result["diff"].encode())
    assert {name: (clone / name).read_bytes() for name in files} == files
    assert (clone / "a.txt").read_text() == "committed\n"


async def test_symlinks_are_not_followed(client, scratch, pushed_sha):
    (scratch.home / "b.txt").write_text("private\n")
    (scratch.project / "link").symlink_to(scratch.home / "b.txt")
    (scratch.project / "sub/b.txt").unlink()
    (scratch.project / "sub").rmdir()
    (scratch.project / "sub").symlink_to(scratch.home)

    diff = (await client.request("gitDiffToRemote", cwd=str(scratch.project)))["diff"]

    assert diff.count("new file mode 120000") == 2
    assert "+private" not in diff


async def test_programs_in_repository_config_do_not_run(client, scratch, run_git, pushed_sha):
    program = f"touch {scratch.root}/ran; cat"
    keys = ("filter.a=b.clean", "filter.p.process", "diff.external", "diff.d.textconv")
    for key in (*keys, "core.fsmonitor"):
        run_git("config", key, program)
    run_git("config", "filter.a=b.required", "true")
    (scratch.project / ".gitattributes").write_text("*.txt filter=a=b diff=d\nnew filter=p\n")
    for name in ("a.txt", "new"):
        (scratch.project / name).write_text("two\n")

    diff = (await client.request("gitDiffToRemote", cwd=str(scratch.project)))["diff"]

    assert diff.count("+two") == 2
    assert not (scratch.root / "ran").exists()


async def test_diff_fails_without_remote(client, scratch, run_git, pushed_sha):
    run_git("remote", "remove", "origin")

    with pytest.raises(RpcError, match=r"failed to compute git diff to remote.*no remote has"):
        await client.request("gitDiffToRemote", cwd=str(scratch.project))
    with pytest.raises(RpcError, match="it is not a directory"):
        await client.request("gitDiffToRemote", cwd="/\0")


async def test_oversized_untracked_file_is_rejected_before_reading(client, scratch, pushed_sha):
    os.truncate(scratch.write("huge"), 1 << 36)

    with pytest.raises(RpcError, match="larger than 32 MiB"):
        await client.request("gitDiffToRemote", cwd=str(scratch.project))


async def test_non_utf8_file_with_diff_driver_gets_binary_patch(
    client, scratch, run_git, pushed_sha
):
    scratch.write(".gitattributes", "*.txt diff=python\nforced diff\n")
    (scratch.project / "a.txt").write_bytes(b"caf\xe9\n")

    diff = (await client.request("gitDiffToRemote", cwd=str(scratch.project)))["diff"]

    run_git("restore", "a.txt")
    run_git("apply", "--include=a.txt", input=diff.encode())
    assert (scratch.project / "a.txt").read_bytes() == b"caf\xe9\n"
    (scratch.project / "forced").write_bytes(b"\xe9")
    with pytest.raises(RpcError, match="attribute set is not UTF-8"):
        await client.request("gitDiffToRemote", cwd=str(scratch.project))


async def test_untracked_file_keeps_mode_with_ignore_stat(client, scratch, run_git, pushed_sha):
    run_git("config", "core.ignoreStat", "true")
    scratch.write("run", "x").chmod(0o755)

    diff = (await client.request("gitDiffToRemote", cwd=str(scratch.project)))["diff"]

    assert "new file mode 100755" in diff
