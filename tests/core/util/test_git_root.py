"""Only a repository that git accepts is a project's root."""

import os
import subprocess

import pytest

from claude_codex.core.api import App

pytestmark = pytest.mark.anyio


def run_git(scratch, *args, cwd=None):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *args]
    return subprocess.run(command, cwd=cwd, env=scratch.env, capture_output=True, text=True)


def create_empty_directory(scratch, parent):
    (parent / ".git").mkdir()


def create_empty_directory_in_repository(scratch, parent):
    create_empty_directory(scratch, parent)
    run_git(scratch, "init", scratch.project)


def create_empty_file(scratch, parent):
    (parent / ".git").touch()


def create_dangling_link(scratch, parent):
    (parent / ".git").symlink_to("absent")


def create_repository(scratch, parent):
    run_git(scratch, "init", parent)


def create_separate_git_directory(scratch, parent):
    run_git(scratch, "init", "--separate-git-dir", scratch.root / "storage", parent)


def create_worktree(scratch, parent):
    run_git(scratch, "init", main := scratch.root / "main")
    run_git(scratch, "commit", "--allow-empty", "-m", "first", cwd=main)
    run_git(scratch, "worktree", "add", parent, cwd=main)


@pytest.mark.parametrize(
    ("create_layout", "expected_root"),
    [
        (create_empty_directory, "parent/child"),
        (create_empty_directory_in_repository, ""),
        (create_empty_file, "parent/child"),
        (create_dangling_link, "parent/child"),
        (create_repository, "parent"),
        (create_separate_git_directory, "parent"),
        (create_worktree, "parent"),
    ],
)
async def test_root_agrees_with_git(scratch, create_layout, expected_root):
    (parent := scratch.project / "parent").mkdir()
    create_layout(scratch, parent)
    (child := parent / "child").mkdir()

    project = await App(scratch.env).trust.project(child)

    git_root = run_git(scratch, "rev-parse", "--show-toplevel", cwd=child).stdout.strip()
    assert str(project.root) == (git_root or str(child)) == str(scratch.project / expected_root)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to change a file's owner")
async def test_repository_of_another_user_needs_safe_directory(scratch):
    create_repository(scratch, scratch.root)
    os.chown(scratch.root / ".git", 12345, 12345)
    scratch.write(".claude/settings.local.json", {})
    trust = App(scratch.env).trust

    assert await trust.set_trusted(scratch.project, True) == scratch.project
    assert not (await trust.project(scratch.project)).has_only_user_local_settings
    assert not (await trust.project(scratch.root / "tmp")).trusted

    run_git(scratch, "config", "--global", "safe.directory", scratch.root)
    assert (await trust.project(scratch.project)).root == scratch.root
