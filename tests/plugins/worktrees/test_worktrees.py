from pathlib import Path

import pytest

from claude_codex.core.testing import Use
from claude_codex.plugins.worktrees import build_worktree_name

pytestmark = pytest.mark.anyio


@pytest.fixture
def repository(scratch, run_git):
    (scratch.project / "a b").mkdir()
    (scratch.project / "a b/file").write_text("committed")
    run_git("init")
    run_git("add", ".")
    run_git("commit", "-m", "first")
    return scratch.project


def test_worktree_name_is_path_safe_and_unique():
    assert build_worktree_name("../a/b").startswith("-a-b-")
    assert build_worktree_name("a/b") != build_worktree_name("a.b")
    assert len(build_worktree_name("x" * 500)) == 65


async def test_thread_stays_in_worktree_when_client_resends_original_paths(
    server, repository, run_git
):
    root, requested_cwd = repository / "trees", str(repository / "a b")
    client = await server.start(MOCK=1, WORKTREE_ROOT=root)
    path_params = {"cwd": requested_cwd, "runtimeWorkspaceRoots": [requested_cwd]}
    started = await client.request("thread/start", **path_params)
    thread, cwd = started["thread"]["id"], Path(started["cwd"])
    assert cwd == root / build_worktree_name(thread) / "a b"
    assert (cwd / "file").read_text() == "committed"
    assert (
        run_git("branch", "--show-current", cwd=cwd)
        == f"claude-codex/{build_worktree_name(thread)}"
    )
    assert run_git("status", "--porcelain", cwd=cwd) == ""

    await client.run(thread, "hello", **path_params)
    client = await server.start(MOCK=1, WORKTREE_ROOT=root)
    resumed = await client.request("thread/resume", threadId=thread, **path_params)
    await client.run(thread, "again", cwd=str(cwd))
    fork = await client.request("thread/fork", threadId=thread, **path_params)

    for response in (started, resumed):
        assert (response["cwd"], response["runtimeWorkspaceRoots"]) == (str(cwd), [str(cwd)])
    fork_cwd = str(root / build_worktree_name(fork["thread"]["id"]) / "a b")
    await client.run(fork["thread"]["id"], "more", **path_params)
    assert (await server.app.threads.get(fork["thread"]["id"])).cwd == fork_cwd
    assert fork["runtimeWorkspaceRoots"] == [fork_cwd]


async def test_side_thread_shares_source_worktree(server, repository):
    client = await server.start(MOCK=1, AUTO_WORKTREE=1)
    started = await client.request("thread/start")
    await client.run(started["thread"]["id"], "hello")
    options = {"ephemeral": True, "excludeTurns": True}
    side_thread = (
        await client.request("thread/fork", threadId=started["thread"]["id"], **options)
    )["thread"]

    await client.run(side_thread["id"], "aside", cwd=str(repository))

    assert (await server.app.threads.get(side_thread["id"])).cwd == started["cwd"]


@pytest.mark.parametrize(
    ("settings", "params"),
    [
        ({"AUTO_WORKTREE": 1}, {"ephemeral": True}),
        ({"AUTO_WORKTREE": 0, "WORKTREE_ROOT": "~/w"}, {}),
    ],
)
async def test_no_worktree_when_ephemeral_or_disabled(server, repository, settings, params):
    client = await server.start(MOCK=1, **settings)

    assert (await client.request("thread/start", **params))["cwd"] == str(repository)


@pytest.mark.parametrize(
    ("directory", "reason"), [("home", "not in a git repository"), ("project", "could not create")]
)
async def test_worktree_failure_warns_once(server, scratch, repository, run_git, directory, reason):
    client = await server.start(MOCK=1, WORKTREE_ROOT=repository / "a b/file")
    thread = await client.start_thread(cwd=str(scratch.root / directory))

    for _ in range(2):
        assert (await client.run(thread, "hello")).status == "completed"

    (warning,) = client.params("warning")
    assert reason in warning["message"]
    assert f"It runs in the original directory, {scratch.root / directory}." in warning["message"]
    assert run_git("branch", "--list", "claude-codex/*") == ""


async def test_repository_hooks_and_filters_do_not_run(server, scratch, repository, run_git):
    program = f"touch {scratch.root}/ran; cat"
    (repository / ".git/info/attributes").write_text("* filter=f\n")
    (repository / ".git/more").write_text(f'[filter "f"]\nsmudge = "{program}"\n')
    run_git("config", "includeIf.onbranch:claude-codex/.path", "more")
    for hook in ("post-checkout", "reference-transaction"):
        (repository / ".git/hooks" / hook).write_text(f"#!/bin/sh\n{program}")
        (repository / ".git/hooks" / hook).chmod(0o755)
    client = await server.start(MOCK=1, AUTO_WORKTREE=1)

    cwd = Path((await client.request("thread/start"))["cwd"])

    assert cwd.parent == scratch.state / "worktrees"
    assert (cwd / "a b/file").read_text() == "committed"
    assert not (scratch.root / "ran").exists()


async def test_thread_and_fork_run_in_separate_worktrees(server, model, repository):
    client = await server.start(AUTO_WORKTREE=1)
    client.decide("accept")
    model.script("make one", Use("Bash", {"command": "touch one"}), "Made the first.")
    model.script("make two", Use("Bash", {"command": "touch two"}), "Done.")
    started = await client.request("thread/start")
    await client.run(started["thread"]["id"], "make one", cwd=str(repository))

    fork = await client.request("thread/fork", threadId=started["thread"]["id"])
    await client.run(fork["thread"]["id"], "make two", cwd=str(repository))

    await server.stop()  # `rglob` fails if a directory disappears, as Claude Code's locks do.
    created_paths = {path for name in ("one", "two") for path in repository.parent.rglob(name)}
    assert created_paths == {Path(started["cwd"], "one"), Path(fork["cwd"], "two")}
    assert "Made the first." in model.requests[-1].text


async def test_symlinked_checkout_paths_are_remapped(server, scratch, repository):
    (link := scratch.root / "link").symlink_to(repository)
    client = await server.start(MOCK=1, AUTO_WORKTREE=1)

    path_params = {"cwd": str(link / "a b"), "runtimeWorkspaceRoots": [str(link)]}
    started = await client.request("thread/start", **path_params)

    worktree = scratch.state / "worktrees" / build_worktree_name(started["thread"]["id"])
    assert (started["cwd"], started["runtimeWorkspaceRoots"]) == (
        str(worktree / "a b"),
        [str(worktree)],
    )


async def test_thread_returns_to_checkout_after_worktree_removal(server, repository, run_git):
    client = await server.start(MOCK=1, AUTO_WORKTREE=1)
    started = await client.request("thread/start")
    thread = started["thread"]["id"]
    await client.run(thread, "hello")
    run_git("worktree", "remove", started["cwd"])

    for text in ("again", "more"):
        assert (await client.run(thread, text, cwd=str(repository))).status == "completed"

    assert (await server.app.threads.get(thread)).cwd == str(repository)
    (notice,) = client.params("warning")
    assert f"runs in the original directory, {repository}" in notice["message"]
