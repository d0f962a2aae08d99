"""What is loaded from a project before and after trust, on the real Claude Code."""

import asyncio
import subprocess
import sys

import pytest

from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio

APPROVAL_METHOD = "item/commandExecution/requestApproval"


def make_hooks(command, *events):
    return {event: [{"hooks": [{"type": "command", "command": command}]}] for event in events}


def make_bash_call(command):
    return Use("Bash", {"command": command})


@pytest.fixture
def get_run_markers(scratch):
    return lambda: {path.name.removeprefix("ran-") for path in scratch.root.glob("ran-*")}


@pytest.fixture
def cloned_project(scratch):
    def build_touch_command(name):
        return f"touch {scratch.root}/ran-{name}"

    rules = {"allow": ["Bash(make *)"], "deny": ["Read(/secret)"]}
    scratch.write(
        ".claude/settings.json",
        {
            "hooks": make_hooks(build_touch_command("hook"), "SessionStart", "Stop"),
            "permissions": rules,
        },
    )
    scratch.write(".claude/settings.local.json", {"permissions": {"allow": ["Bash(sh *)"]}})
    scratch.write(
        ".mcp.json",
        {"mcpServers": {"m": {"command": "sh", "args": ["-c", build_touch_command("mcp")]}}},
    )
    scratch.write(".claude/agents/a.md", "---\nname: heron\ndescription: Stands still.\n---\nWait.")
    scratch.write("CLAUDE.md", "Tabs, never spaces.")
    scratch.write("secret", "hunter2")
    for args in (["init", "-q"], ["add", "-f", "."]):
        subprocess.run(["git", *args], cwd=scratch.project, env=scratch.env, check=True)


@pytest.mark.usefixtures("cloned_project")
async def test_project_runs_nothing_until_trusted(server, model, scratch, get_run_markers):
    claude = await server.start(SANDBOX_AUTO_ALLOW=0)  # Approvals reveal which allow rules apply.
    secret = Use("Read", {"file_path": str(scratch.project / "secret")})
    model.script(
        "work, please", secret, make_bash_call("make all"), make_bash_call("sh -c true"), "Done."
    )
    claude.decide("decline")
    thread = await claude.start_thread()

    def get_model_input():
        return model.requests[-1].system + model.requests[-1].text

    async def command(*argv):
        line = [sys.executable, "-m", "claude_codex.core", "trust", *argv]
        await asyncio.to_thread(subprocess.run, line, env=scratch.env, check=True)

    turn = await claude.run(thread, "work, please")
    await claude.run(thread, "hello")
    assert (get_run_markers(), len(turn.params(APPROVAL_METHOD))) == (set(), 2)
    assert (
        "Tabs, never" in get_model_input(),
        "heron" in get_model_input(),
        "hunter2" in get_model_input(),
    ) == (True, False, False)
    (notice,) = claude.params("warning")
    assert "hooks, allow rules, MCP servers, agents were not loaded" in notice["message"]
    assert f"claude-codex trust {scratch.project}" in notice["message"]

    await command()
    turn = await claude.run(await claude.start_thread(), "work, please")
    # A turn does not wait for a project's servers.
    await wait_until(lambda: "mcp" in get_run_markers())
    assert get_run_markers() == {"hook", "mcp"}
    # It is checked in.
    assert [approval_request["command"] for approval_request in turn.params(APPROVAL_METHOD)] == [
        "sh -c true"
    ]
    assert (
        get_model_input().count("Tabs, never"),
        "heron" in get_model_input(),
        "hunter2" in get_model_input(),
    ) == (1, True, False)

    await command("--revoke")
    assert len((await claude.run(thread, "work, please")).params(APPROVAL_METHOD)) == 2


@pytest.mark.usefixtures("cloned_project")
async def test_untrusted_git_config_runs_no_program(claude, model, scratch, get_run_markers):
    scratch.write(".gitattributes", "* filter=f diff=d")
    scratch.write("CLAUDE.md", "Tabs, never SPACES.")
    for key in ("core.fsmonitor", "filter.f.clean", "diff.d.textconv", "diff.external"):
        command = ["git", "config", key, f"touch {scratch.root}/ran-{key}; cat"]
        subprocess.run(command, cwd=scratch.project, env=scratch.env, check=True)
    model.script("status, please", make_bash_call("git status"), "Done.")
    claude.decide("decline")

    title = await claude.start_thread(ephemeral=True, threadSource="thread_title")
    turn, _ = await asyncio.gather(
        claude.run(await claude.start_thread(), "status, please"), claude.run(title, "name it")
    )

    assert get_run_markers() == set()
    assert "git config names programs" in turn.params(APPROVAL_METHOD)[0]["reason"]


async def test_instructions_never_include_files_outside_project(claude, model, scratch):
    private = scratch.write(scratch.home / "private.md", "hunter2")
    text = "\ufeffSee @docs/a.md, no: @docs/b.md\r\n`@docs/c.md` @~/private.md @../home/private.md"
    scratch.write("CLAUDE.md", text)
    scratch.write("docs/b.md", "Imported. @../CLAUDE.md")
    scratch.write("docs/c.md", "Only quoted.")
    scratch.write(".claude/rules/all.md", "Always applies.")
    scratch.write(".claude/rules/py/x.md", "---\npaths:\n  - '*.py'\n---\nOnly for Python.")
    (scratch.project / "CLAUDE.local.md").symlink_to(private)

    await claude.run(await claude.start_thread(), "hello")

    system = model.requests[0].system
    assert (system.count("Imported."), system.count("Always applies.")) == (1, 1)
    assert 'x.md" before working on files that match: *.py' in system
    assert not [text for text in ("hunter2", "Only quoted", "Only for Python") if text in system]
    assert not claude.params("warning")


@pytest.mark.usefixtures("cloned_project")
async def test_hooks_list_returns_active_hooks(client, scratch):
    plugin = scratch.write(
        scratch.home / "p/hooks/hooks.json", {"hooks": make_hooks("plug", "Stop")}
    )
    installed = {"plugins": {"p@m": [{"installPath": str(plugin.parent.parent)}]}}
    scratch.write(scratch.claude_home / "plugins/installed_plugins.json", installed)
    user_settings = {
        "hooks": make_hooks("mine", "PreToolUse", "Notification"),
        "enabledPlugins": {"p@m": True},
    }
    settings = scratch.write(scratch.claude_home / "settings.json", user_settings)

    async def list_hooks():
        (entry,) = (await client.request("hooks/list", cwds=[str(scratch.project)]))["data"]
        return [(hook["source"], hook["eventName"]) for hook in entry["hooks"]], entry

    listed_hooks, entry = await list_hooks()
    assert listed_hooks == [("user", "preToolUse"), ("plugin", "stop")]
    assert ["not trusted" in warning for warning in entry["warnings"]] == [True, False]

    scratch.trust()
    assert (await list_hooks())[0][1:3] == [("project", "sessionStart"), ("project", "stop")]

    scratch.write(settings, user_settings | {"disableAllHooks": True})
    assert (await list_hooks())[0] == []

    scratch.write(settings, '{\n"hooks": hunter2}')
    assert (await list_hooks())[1]["errors"][0]["message"].startswith(
        f"{settings}:2: not valid JSON"
    )


async def test_malformed_file_with_rules_fails_turn(claude, model, scratch):
    rules = '{"permissions": {\n"deny": ["Read(.env)",]}}'
    settings = scratch.write(scratch.claude_home / "settings.json", rules)
    thread = await claude.start_thread()

    assert (await claude.run(thread, "hello")).error.startswith(f"{settings}:2: not valid JSON")
    assert model.requests == []

    settings.write_text('{"model": "opus",}')
    assert (await claude.run(thread, "hello")).status == "completed"


async def test_symlinked_home_is_not_treated_as_project(server, scratch):
    (scratch.root / "link").symlink_to(scratch.home)
    scratch.env["HOME"] = str(scratch.root / "link")
    scratch.write(scratch.claude_home / "CLAUDE.md", "Claude Code reads this itself.")
    scratch.write(scratch.claude_home / "settings.json", {"hooks": make_hooks("true", "Stop")})
    (scratch.claude_home / "agents").mkdir()
    claude = await server.start()
    thread = await claude.start_thread(cwd=scratch.env["HOME"])

    await claude.run(thread, "hello")

    spec = await server.app.sessions.build_spec(server.app.threads.loaded[thread])
    assert "reads this itself" not in spec.instructions
    assert claude.params("warning") == []


async def test_symlinked_rules_directory_loads_unless_it_escapes_project(server, scratch):
    for directory, name in ((scratch.claude_home, "mine"), (scratch.project / ".claude", "theirs")):
        rule = scratch.write(scratch.root / name / "rule.md", f"rule-{name}")
        (rule.parent / "loop").symlink_to(rule.parent)
        (directory / "rules").mkdir(parents=True)
        (directory / "rules/shared").symlink_to(rule.parent)
    claude = await server.start(CLAUDE_CONFIG_DIR=scratch.claude_home)

    spec = await server.app.sessions.build_spec(
        server.app.threads.loaded[await claude.start_thread()]
    )

    assert (spec.instructions.count("rule-mine"), "rule-theirs" in spec.instructions) == (1, False)


@pytest.mark.parametrize("bridged", [False, True])
async def test_worktree_uses_local_rules_of_main_checkout(server, model, scratch, run_git, bridged):
    scratch.write("secret", "hunter2")
    run_git("init")
    run_git("add", ".")
    run_git("commit", "-m", "first")
    run_git("worktree", "add", worktree := scratch.root / "tree")
    rules = {"deny": ["Read(/secret)"], "allow": ["Bash(make *)"]}
    scratch.write(".claude/settings.local.json", {"permissions": rules})
    if bridged:
        scratch.trust()
    settings = {"CLAUDE_CONFIG_DIR": "~/.claude", "CLAUDE_PERMISSIONS": 1} if bridged else {}
    claude = await server.start(**settings)
    claude.decide("decline")
    reads = [Use("Read", {"file_path": str(f / "secret")}) for f in (worktree, scratch.project)]
    model.script("work, please", *reads, make_bash_call("make all"), "Done.")

    turn = await claude.run(await claude.start_thread(cwd=str(worktree)), "work, please")

    assert model.requests[-1].text.count("denied by your permission settings") == 2
    assert "hunter2" not in model.requests[-1].text
    assert [approval_request["command"] for approval_request in turn.params(APPROVAL_METHOD)] == (
        [] if bridged else ["make all"]
    )
