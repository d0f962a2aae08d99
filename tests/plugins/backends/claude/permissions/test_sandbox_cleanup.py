"""A killed Claude Code leaves none of its sandbox's mount points or sockets behind."""

import json
import os
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from claude_codex.core.testing import Use, wait_until
from claude_codex.plugins.backends.claude.permissions import sandbox_cleanup, sandbox_tracker

pytestmark = pytest.mark.anyio

SANDBOXED = {"approvalPolicy": "never", "sandbox": "workspace-write"}


def list_read_only_empty_files(directory):
    statuses = {path: path.lstat() for path in directory.rglob("*") if os.path.lexists(path)}
    return {p for p, s in statuses.items() if (s.st_mode, s.st_size) == (0o100444, 0)}


def list_sockets(process):
    processes = [process, *process.children()]
    return {Path(c.laddr) for p in processes for c in p.net_connections("unix") if c.laddr}


async def start_command(client, model, directory, name):
    """Start a thread with a command that never ends, and return the thread's id."""
    model.script(f"run {name}", Use("Bash", {"command": f"touch {name}; sleep 600"}))
    thread_id = await client.start_thread(**SANDBOXED, cwd=str(directory))
    await client.start_turn(thread_id, f"run {name}")
    await wait_until((directory / name).exists)
    return thread_id


async def test_files_are_kept_until_last_sandbox_is_killed(
    server, claude, model, scratch, run_git, mocker
):
    run_git("init")
    own_file = scratch.project / ".bashrc"
    own_file.touch(0o444)
    first = await start_command(claude, model, scratch.project, "first")
    second = await start_command(claude, model, scratch.project, "second")
    processes = [psutil.Process(s.process.pid) for s in server.app.sessions.sessions]
    sockets = [list_sockets(process) for process in processes]
    mount_points = list_read_only_empty_files(scratch.project)
    assert scratch.project / ".git/config.lock" in mount_points
    assert [len(paths) for paths in sockets] == [2, 2]
    remove = mocker.spy(sandbox_cleanup, "remove_unused_paths")

    processes[0].kill()
    await claude.finish(first)
    await wait_until(lambda: remove.spy_return_list and not any(map(Path.exists, sockets[0])))
    assert list_read_only_empty_files(scratch.project) == mount_points
    assert all(map(Path.exists, sockets[1]))

    processes[1].kill()
    await claude.finish(second)
    await wait_until(lambda: not list(sandbox_tracker.get_record_directory(server.app).iterdir()))
    assert list_read_only_empty_files(scratch.project) == {own_file}
    assert not any(map(Path.exists, sockets[1]))
    run_git("remote", "add", "origin", "../elsewhere")


@pytest.mark.parametrize("is_warden_killed", [False, True])
async def test_files_are_removed_after_daemon_is_killed(
    host, model, scratch, run_git, is_warden_killed
):
    run_git("init")
    run_git("commit", "--allow-empty", "-m", "First")
    directory = scratch.project
    if is_warden_killed:
        directory = scratch.root / "worktree"
        run_git("worktree", "add", directory)
    daemon = psutil.Process(host.start_daemon().pid)
    async with host.socket() as client:
        await client.initialize()
        await start_command(client, model, directory, "started")
        (claude,) = [child for child in daemon.children() if child.name() == "claude"]
        sockets = list_sockets(claude)
        assert list_read_only_empty_files(directory)
        victims = daemon.children(recursive=True) if is_warden_killed else [claude]
        daemon.suspend()
        for process in [*victims, daemon]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    if is_warden_killed:
        host.start_daemon()

    await wait_until(lambda: not list(scratch.state.glob("sandboxes/*/*")))

    assert list_read_only_empty_files(directory) == set()
    assert list_read_only_empty_files(scratch.project) == set()
    assert sockets
    assert not any(map(Path.exists, sockets))


def test_sweep_keeps_files_that_sandbox_did_not_create(tmp_path):
    paths = [tmp_path / name for name in ("mount", "lock", "content", "link", "directory")]
    mount_point, git_lock, with_content, link, directory = paths
    mount_point.touch(0o444)
    git_lock.touch(0o644)
    with_content.write_text("text")
    with_content.chmod(0o444)
    link.symlink_to(mount_point)
    directory.mkdir()
    (tmp_path / "record.json").write_text(json.dumps(list(map(str, paths))))

    assert sandbox_cleanup.sweep_records(tmp_path)

    assert set(tmp_path.iterdir()) == set(paths[1:])
