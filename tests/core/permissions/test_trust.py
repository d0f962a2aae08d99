import json
import subprocess

import pytest

from claude_codex.core.api import App

pytestmark = pytest.mark.anyio


@pytest.fixture
def git(scratch):
    def run(*args):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, args)]
        subprocess.run(command, cwd=scratch.project, env=scratch.env, check=True)

    run("init", "-q")
    run("commit", "-q", "--allow-empty", "-m", "first")
    return run


@pytest.fixture
def load_project(scratch):
    return App(scratch.env).trust.project


def write_file(path, text="{}"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_codex_trust(directory, path, level="trusted"):
    write_file(directory / "config.toml", f'[projects."{path}"]\ntrust_level = "{level}"\n')


def write_claude_trust(file, path):
    write_file(file, json.dumps({"projects": {str(path): {"hasTrustDialogAccepted": True}}}))


async def test_codex_trust_covers_whole_repository(scratch, git, load_project):
    subdirectory = scratch.project / "a" / "b"
    subdirectory.mkdir(parents=True)
    assert not (await load_project(subdirectory)).trusted

    write_codex_trust(scratch.codex_home, scratch.project)

    loaded_project = await load_project(subdirectory)
    assert (loaded_project.trusted, loaded_project.root) == (True, scratch.project)
    assert loaded_project.directories == (scratch.project, subdirectory.parent, subdirectory)


async def test_claude_trust_applies_to_exact_project_until_revoked(scratch, load_project):
    write_claude_trust(scratch.home / ".claude.json", scratch.root)
    assert not (await load_project(scratch.project)).trusted
    write_claude_trust(scratch.home / ".claude.json", scratch.project)
    assert (await load_project(scratch.project)).trusted

    write_codex_trust(scratch.state, scratch.project, "untrusted")

    assert not (await load_project(scratch.project)).trusted


@pytest.mark.parametrize(
    ("variable", "value", "state"),
    [
        ("CLAUDE_CONFIG_DIR", "{home}/.claude", ".claude/.claude.json"),
        ("CLAUDE_CODEX_CLAUDE_CONFIG_DIR", "~/.claude", ".claude.json"),
        ("CLAUDE_CODEX_CLAUDE_CONFIG_DIR", "~/work", "work/.claude.json"),
    ],
)
async def test_claude_state_file_is_resolved(scratch, variable, value, state):
    app = App(scratch.env | {variable: value.format(home=scratch.home)})

    assert app.trust.claude_state_file == scratch.home / state


async def test_only_registered_worktree_inherits_trust(scratch, git, load_project):
    real, forged = scratch.root / "real", scratch.root / "forged"
    git("worktree", "add", "-q", real)
    write_file(forged / ".git", (real / ".git").read_text())
    for checkout in (real, forged):
        write_file(checkout / ".claude" / "settings.local.json")
    write_codex_trust(scratch.codex_home, scratch.project)

    worktree, forgery = await load_project(real), await load_project(forged)

    assert (worktree.trusted, worktree.has_only_user_local_settings) == (True, True)
    assert (worktree.root, worktree.main) == (real, scratch.project)
    assert (forgery.trusted, forgery.has_only_user_local_settings) == (False, False)


@pytest.mark.parametrize(
    "name",
    [".claude/settings.local.json", ".Claude/SETTINGS.local.json", ".claude/ſettings.local.json"],
)
async def test_tracked_local_settings_are_not_user_owned(scratch, git, load_project, name):
    write_file(scratch.project / ".claude" / "settings.local.json")
    assert (await load_project(scratch.project)).has_only_user_local_settings

    write_file(scratch.project / name)
    git("add", "-f", name)

    assert not (await load_project(scratch.project)).has_only_user_local_settings


async def test_symlinked_local_settings_are_not_user_owned(scratch, git, load_project):
    write_file(scratch.project / "shipped" / "settings.local.json")
    (scratch.project / ".claude").symlink_to("shipped")

    assert not (await load_project(scratch.project)).has_only_user_local_settings


async def test_trust_under_path_alias_applies_and_is_revoked(scratch, git):
    link, trust = scratch.root / "link", App(scratch.env).trust
    link.symlink_to(scratch.project)
    scratch.write("a/file")
    git("worktree", "add", "-q", scratch.root / "tree")
    directories = [link, scratch.root / "tree", scratch.home]
    entries = (f'[projects."{directory}"]\ntrust_level = "trusted"\n' for directory in directories)
    write_file(scratch.state / "config.toml", "".join(entries))

    async def get_trust_states():
        return [
            (await trust.project(directory)).trusted for directory in (link / "a", *directories)
        ]

    assert await get_trust_states() == [True, True, True, True]
    await trust.set_trusted(scratch.project, trusted=False)
    assert await get_trust_states() == [False, False, False, True]


async def test_worktree_checks_local_settings_of_main_checkout(scratch, git, load_project):
    git("worktree", "add", "-q", tree := scratch.root / "tree")
    file = scratch.write(".claude/settings.local.json", {})
    assert (await load_project(tree)).has_only_user_local_settings

    git("add", "-f", file)

    assert (await load_project(tree)).repository_settings == {file}


def test_symlink_to_default_config_directory_uses_default_state_file(scratch):
    (link := scratch.root / "link").symlink_to(scratch.home)

    app = App(scratch.env | {"CLAUDE_CODEX_CLAUDE_CONFIG_DIR": str(link / ".claude")})

    assert app.trust.claude_state_file == scratch.home / ".claude.json"
