"""Which threads get a worktree, and how request paths are mapped to it."""

import pytest

from claude_codex.core.api import hookspecs

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings(scratch):
    return {"WORKTREE_ROOT": scratch.root / "worktrees"}


@pytest.fixture
def repository(scratch, run_git):
    scratch.write("src/a.txt", "committed")
    run_git("init")
    run_git("add", ".")
    run_git("commit", "-m", "Initial commit")
    return scratch.project


async def test_paths_in_checkout_are_mapped_to_worktree(
    scratch, repository, add_thread, preprocess_request
):
    thread = await add_thread(cwd=str(repository / "src"))

    params = await preprocess_request(
        "thread/settings/update",
        threadId=thread.id,
        cwd=str(repository / "src"),
        runtimeWorkspaceRoots=[str(repository), str(scratch.home)],
    )

    (worktree,) = (scratch.root / "worktrees").iterdir()
    assert (worktree / "src/a.txt").read_text() == "committed"
    assert params["cwd"] == thread.cwd == str(worktree / "src")
    assert params["runtimeWorkspaceRoots"] == [str(worktree), str(scratch.home)]


async def test_ephemeral_thread_stays_in_checkout(repository, add_thread):
    assert (await add_thread(ephemeral=True)).cwd == str(repository)


async def test_missing_repository_is_reported_once(app, scratch, add_thread, create_turn, mocker):
    turn = create_turn(await add_thread())
    notice = mocker.patch.object(turn, "notice")

    for _ in range(2):
        await app.hooks.fire(hookspecs.turn_started, turn=turn)

    assert turn.thread.cwd == str(scratch.project)
    notice.assert_called_once()
    assert "not in a git repository" in notice.call_args.args[0]
