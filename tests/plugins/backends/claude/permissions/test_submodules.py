"""Sandboxed commits in a submodule, on the real Claude Code."""

import pytest

from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.permissions.submodules import find_git_directories

pytestmark = pytest.mark.anyio


@pytest.fixture
def submodule(scratch, run_git):
    library = scratch.root / "library"
    run_git("init", library)
    run_git("commit", "--allow-empty", "-m", "first", cwd=library)
    run_git("init")
    run_git("-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/library")
    return scratch.project / "vendor/library"


async def test_commit_succeeds_and_git_config_stays_read_only(
    claude, model, scratch, run_git, submodule
):
    git_directory = scratch.project / ".git/modules/vendor/library"
    config = (git_directory / "config").read_text()
    commit = "touch new && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm"
    tamper = (
        f"cd {git_directory}; for f in config hooks/x commondir ../../../x; do echo . >$f; done"
    )
    uses = [Use("Bash", {"command": command}) for command in (f"{commit} second", tamper)]
    model.script("commit it", *uses, "Done.")
    thread = await claude.start_thread(
        cwd=str(submodule), approvalPolicy="never", sandbox="workspace-write"
    )

    outcome = await claude.run(thread, "commit it")

    result = outcome.items("commandExecution")[0]
    assert (result["exitCode"], result["aggregatedOutput"] or "") == (0, "")
    assert run_git("show", "--format=%s", "--name-only", cwd=submodule).split() == ["second", "new"]
    assert (git_directory / "config").read_text() == config
    for name in ("hooks/x", "commondir", "../../../x", "config.lock"):
        assert not (git_directory / name).exists(), name


async def test_git_file_that_names_another_checkouts_directory_grants_nothing(
    server, scratch, submodule
):
    await server.start(MOCK=1)
    scratch.write("vendor/other/.git", (submodule / ".git").read_text())
    scratch.write("vendor/parent/.git", "gitdir: ../../.git")
    roots = (str(scratch.project / "vendor/other"), str(scratch.project / "vendor/parent"))

    assert await find_git_directories(server.app, roots) == []


async def test_superproject_thread_cannot_change_submodule_git_config(
    claude, model, scratch, submodule
):
    git_directory = scratch.project / ".git/modules/vendor/library"
    config = (git_directory / "config").read_text()
    command = f"cd {git_directory}; for f in config hooks/x allowed; do echo '#' >>$f; done"
    model.script("change it", Use("Bash", {"command": command}), "Done.")
    thread = await claude.start_thread(approvalPolicy="never", sandbox="workspace-write")

    await claude.run(thread, "change it")

    assert (git_directory / "config").read_text() == config
    assert [(git_directory / name).exists() for name in ("hooks/x", "allowed")] == [False, True]
