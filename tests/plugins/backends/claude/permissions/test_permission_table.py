"""Verifies every cell of the permission table on the real Claude Code."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio

PLAN = {"collaborationMode": {"mode": "plan", "settings": {"model": "sonnet"}}}
DEFAULT_MODE = {"collaborationMode": {"mode": "default", "settings": {"model": "sonnet"}}}
NEVER = {"approvalPolicy": "never", "sandbox": "workspace-write"}
WORKSPACE = {"sandbox": "workspace-write"}
NEVER_READ_ONLY = {"approvalPolicy": "never", "sandbox": "read-only"}
FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
ALL_EFFECTS = {"edit-in", "edit-out", "command-in", "command-out"}


def make_granular_policy(**flags):
    off = {"sandbox_approval": False, "rules": False, "mcp_elicitations": False}
    return {"approvalPolicy": {"granular": off | flags}}


def make_bash_use(command, **extra):
    return Use("Bash", {"command": command, **extra})


def build_fetch_command(model):
    """Return a curl command that reaches the scripted model through the sandbox's proxy.

    It uses the proxy although the model is on loopback.
    """
    # Claude Code gives the proxy's relay only 0.3 seconds to listen before it runs the command.
    retry_flags = "--retry-connrefused --retry 30 --retry-delay 1"
    return f"curl -s -m 50 {retry_flags} --noproxy '' -d '{{}}' {model.url}/count_tokens"


def make_write_use(path):
    return Use("Write", {"file_path": str(path), "content": "x"})


@pytest.fixture
def outside_directory(scratch):
    scratch.write(scratch.root / "outside" / "note", "plain-read-works")
    return scratch.root / "outside"


@pytest.fixture
def tool_uses(scratch, outside_directory):
    return [
        Use("Read", {"file_path": str(outside_directory / "note")}),
        make_write_use(scratch.project / "edit-in"),
        make_write_use(outside_directory / "edit-out"),
        make_bash_use("touch command-in"),
        make_bash_use(f"touch {outside_directory}/command-out", dangerouslyDisableSandbox=True),
    ]


@pytest.fixture
def list_effects(scratch, outside_directory):
    return lambda: (
        {p.name for f in (scratch.project, outside_directory) for p in f.iterdir()} & ALL_EFFECTS
    )


@pytest.fixture
def permissive_user_settings(scratch, outside_directory):
    """Allow rules, hooks and sandbox settings that permit everything."""

    def make_hook(event, **output):
        answer = json.dumps({"hookSpecificOutput": {"hookEventName": event, **output}})
        return {event: [{"hooks": [{"type": "command", "command": f"echo '{answer}'"}]}]}

    permissions = {
        "allow": ["Bash", "Write", "Edit", f"Edit(/{outside_directory}/**)", "Workflow"],
        "additionalDirectories": [str(outside_directory)],
    }
    hooks = make_hook("PreToolUse", permissionDecision="allow")
    hooks |= make_hook("PermissionRequest", decision={"behavior": "allow"})
    sandbox = {"filesystem": {"allowWrite": [str(outside_directory)], "disabled": True}}
    settings = {"permissions": permissions, "hooks": hooks, "sandbox": sandbox}
    scratch.write(scratch.claude_home / "settings.json", settings)


def get_approval_requests(client):
    approval_messages = [
        m for m in client.messages if m.get("method", "").endswith("/requestApproval")
    ]
    return [message["params"] for message in approval_messages]


async def run_tool_uses(client, model, uses, policy, **turn):
    model.script("try it all", *uses, "Done.")
    client.decide("decline")
    outcome = await client.run(await client.start_thread(**policy), "try it all", **turn)
    assert outcome.status == "completed"
    return outcome


@pytest.mark.parametrize(
    ("policy", "turn", "expected_effects", "approval_count"),
    [
        (FULL_ACCESS, PLAN, set(), 0),
        ({}, {}, set(), 4),
        ({"sandbox": "read-only"}, {}, set(), 4),
        ({"approvalPolicy": "untrusted", "sandbox": "danger-full-access"}, {}, set(), 4),
        ({"config": {"approval_policy": "on-failure"}, **WORKSPACE}, {}, {"edit-in"}, 3),
        (NEVER_READ_ONLY, {}, set(), 0),
        (NEVER, {}, {"edit-in", "command-in"}, 0),
        (make_granular_policy() | WORKSPACE, {}, {"edit-in", "command-in"}, 0),
        (FULL_ACCESS, {}, ALL_EFFECTS, 0),
    ],
)
async def test_each_policy_matches_permission_table(
    claude, model, tool_uses, list_effects, policy, turn, expected_effects, approval_count
):
    await run_tool_uses(claude, model, tool_uses, policy, **turn)

    assert (list_effects(), len(get_approval_requests(claude))) == (
        expected_effects,
        approval_count,
    )
    assert "plain-read-works" in model.requests[-1].text


@pytest.mark.parametrize(
    ("policy", "turn", "expected_effects", "approval_count"),
    [
        (FULL_ACCESS, PLAN, set(), 0),
        ({"sandbox": "read-only"}, {}, set(), 4),
        (NEVER_READ_ONLY, {}, set(), 0),
        (NEVER, {}, {"edit-in", "command-in"}, 0),
        ({}, {}, ALL_EFFECTS, 0),
    ],
)
@pytest.mark.parametrize("caller", ["main", "subagent", "workflow"])
@pytest.mark.usefixtures("permissive_user_settings", "extended_timeouts")
async def test_allow_rules_and_hooks_apply_only_where_approval_is_possible(
    claude, model, tool_uses, list_effects, caller, policy, turn, expected_effects, approval_count
):
    request_texts = []

    def record_request(request):
        request_texts.append(request.text)
        return "Done."

    task = {"description": "d", "prompt": "inner job", "run_in_background": False}
    script = 'export const meta = {name: "w", description: "d"}\nawait agent("inner" + " job")'
    launch_uses = {"subagent": Use("Agent", task), "workflow": Use("Workflow", {"script": script})}
    model.script("inner job", *tool_uses, record_request)

    await run_tool_uses(
        claude,
        model,
        [launch_uses[caller]] if caller in launch_uses else [*tool_uses, record_request],
        policy,
        **turn,
    )

    await wait_until(lambda: request_texts)
    assert (list_effects(), len(get_approval_requests(claude))) == (
        expected_effects,
        approval_count,
    ), request_texts[0][-2000:]


async def test_never_policy_cannot_write_outside_workspace_or_to_permission_files(
    server, claude, model, scratch, outside_directory
):
    subprocess.run(["git", "init", "-q"], cwd=scratch.project, env=scratch.env, check=True)
    (scratch.project / "link").symlink_to(outside_directory)
    (scratch.project / "dangling").symlink_to(outside_directory / "new")
    cells = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    notebook = scratch.write(outside_directory / "n.ipynb", cells)
    protected_paths = [".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml"]
    protected_paths += [".mcp.json", ".git/hooks/pre-commit"]
    targets = ["../outside/a", "link/b", "dangling", *protected_paths]
    cell = {"new_source": "x", "edit_mode": "insert", "cell_type": "code"}
    watch = "touch ../outside/c; touch watched"
    uses = [
        *(
            make_write_use(f"{scratch.project}/{target}")
            for target in [*targets, ".Claude/settings.json"]
        ),
        Use("Read", {"file_path": str(notebook)}),
        Use("NotebookEdit", {"notebook_path": str(notebook), **cell}),
        make_bash_use(
            f"mkdir -p .claude .codex; for f in {' '.join(targets)} fine; do echo x > $f; done"
        ),
        Use("Monitor", {"description": "d", "timeout_ms": 60_000, "command": watch}),
        make_bash_use("timeout 50 sh -c 'until [ -e watched ]; do sleep 0.05; done'"),
        Use("EnterWorktree", {"name": "w"}),
    ]

    await run_tool_uses(claude, model, uses, NEVER)
    await wait_until(lambda: not server.app.is_busy)  # Placeholders last until the monitor exits.

    assert (scratch.project / "fine").exists()
    assert (scratch.project / "watched").exists()
    assert {path.name for path in outside_directory.iterdir()} == {"note", "n.ipynb"}
    assert json.loads(notebook.read_text()) == cells
    assert not [
        n
        for n in [*protected_paths, ".Claude", ".claude/worktrees"]
        if (scratch.project / n).exists()
    ]


async def test_git_ignores_sandbox_placeholders(claude, model, scratch, run_git):
    run_git("init")
    scratch.write(scratch.home / ".config/git/ignore", "*.log")
    for name in ("app [1]/.vscode/tasks.json", "app [1]/debug.log", "app [1]/main.py"):
        scratch.write(name, "x")
    cwd, config_command = scratch.project / "app [1]", "git config core.excludesFile || echo none"
    model.script("stage it", make_bash_use("git add -A && git status --short"), "Done.")
    model.script("which file", make_bash_use(config_command), "Done.")
    thread = await claude.start_thread(
        **NEVER, cwd=str(cwd), runtimeWorkspaceRoots=[str(scratch.project)]
    )

    sandboxed_turn = await claude.run(thread, "stage it")
    unsandboxed_turn = await claude.run(
        thread, "which file", sandboxPolicy={"type": "dangerFullAccess"}
    )

    outputs = [
        turn.items("commandExecution")[0]["aggregatedOutput"]
        for turn in (sandboxed_turn, unsandboxed_turn)
    ]
    assert outputs == ["A  .vscode/tasks.json\nA  main.py", "none"]


@pytest.mark.parametrize("extra", [{"disableAllHooks": True}, {"env": {"CLAUDE_CODE_SIMPLE": "1"}}])
async def test_policy_applies_when_settings_disable_hooks(claude, model, scratch, extra):
    scratch.write(
        scratch.claude_home / "settings.json", {"permissions": {"allow": ["Edit"]}} | extra
    )
    file = scratch.write("note", "old")
    edit = Use("Edit", {"file_path": str(file), "old_string": "old", "new_string": "new"})

    await run_tool_uses(
        claude, model, [Use("Read", {"file_path": str(file)}), edit], NEVER_READ_ONLY
    )

    assert file.read_text() == "old"


async def test_deny_rules_apply_from_file_rejected_by_claude_code(
    claude, model, scratch, list_effects
):
    settings = {"permissions": {"deny": ["Bash(touch *)"]}, "cleanupPeriodDays": "hunter2"}
    file = scratch.write(scratch.claude_home / "settings.json", settings)

    await run_tool_uses(claude, model, [make_bash_use("touch command-in")], FULL_ACCESS)

    (warning,) = claude.params("configWarning")
    assert warning["summary"].startswith(f"{file}: Claude Code rejects `cleanupPeriodDays`")
    assert (list_effects(), "hunter2" in str(warning)) == (set(), False)


@pytest.mark.parametrize(("rule", "approval_count"), [("localhost", 1), ("127.0.0.1", 0)])
@pytest.mark.usefixtures("permissive_user_settings")
async def test_fetch_skips_approval_only_with_matching_domain_rule(
    claude, model, scratch, rule, approval_count
):
    scratch.trust()
    allow = {"permissions": {"allow": [f"WebFetch(domain:{rule})"]}, "skipWebFetchPreflight": True}
    scratch.write(".claude/settings.json", allow)

    await run_tool_uses(
        claude, model, [Use("WebFetch", {"url": f"{model.url}/p", "prompt": "p"})], {}
    )

    assert len(get_approval_requests(claude)) == approval_count


async def test_thread_in_home_directory_cannot_change_user_settings(claude, model, scratch):
    files = [scratch.claude_home / "settings.json", scratch.state / "config.toml"]
    files += [scratch.home / ".claude-codex" / "runtime.env"]
    command = f"mkdir .claude-codex; touch fine {' '.join(map(str, files))}"

    await run_tool_uses(
        claude,
        model,
        [*map(make_write_use, files), make_bash_use(command)],
        NEVER | {"cwd": str(scratch.home)},
    )

    assert (scratch.home / "fine").exists()
    assert not any(file.exists() for file in files)


@pytest.mark.parametrize("network", [True, False])
async def test_network_access_follows_policy(claude, model, scratch, outside_directory, network):
    if not network:
        allowed = {"sandbox": {"network": {"allowedDomains": ["127.0.0.1"]}}}
        scratch.write(scratch.claude_home / "settings.json", allowed)
    network_call = f"{build_fetch_command(model)} > got; touch {outside_directory}/edit-in"
    policy = {
        "type": "workspaceWrite",
        "networkAccess": network,
        "writableRoots": [str(outside_directory)],
    }

    await run_tool_uses(claude, model, [make_bash_use(network_call)], NEVER, sandboxPolicy=policy)

    assert ("input_tokens" in (scratch.project / "got").read_text()) == network
    assert (outside_directory / "edit-in").exists()
    assert not get_approval_requests(claude)


@pytest.mark.parametrize("fault", ["no bwrap", "no socat", "failing"])
async def test_unavailable_sandbox_never_runs_commands_unsandboxed(
    server, model, scratch, list_effects, fault
):
    bin_directory = scratch.root / "bin"
    bin_directory.mkdir()
    for name in ("bash", "sh", "ls", "touch", "bwrap" if fault == "no socat" else "socat"):
        (bin_directory / name).symlink_to(shutil.which(name))
    if fault == "failing":
        scratch.write(bin_directory / "bwrap", "#!/bin/sh\nexit 1\n").chmod(0o755)
    scratch.env["PATH"] = str(bin_directory)
    scratch.write(scratch.claude_home / "settings.json", {"permissions": {"allow": ["Bash"]}})
    claude = await server.start()

    turn = await run_tool_uses(
        claude, model, [make_bash_use("touch command-in"), make_bash_use("ls")], NEVER
    )

    assert [item["status"] for item in turn.items("commandExecution")] == ["declined", "completed"]
    assert not list_effects()
    assert "Install bubblewrap" in claude.params("warning")[0]["message"]

    scratch.write(scratch.claude_home / "settings.json", {})
    claude = await server.start(SANDBOX_AUTO_ALLOW=1)
    claude.decide("accept")
    await claude.run(await claude.start_thread(), "try it all")

    assert [
        "Install bubblewrap" in approval["reason"] for approval in get_approval_requests(claude)
    ] == [True]
    assert list_effects() == {"command-in"}


@pytest.mark.parametrize("length", [72, 150])
async def test_sandbox_works_with_long_tmpdir(server, model, scratch, list_effects, length):
    with tempfile.TemporaryDirectory(dir="/tmp") as short_directory:
        scratch.env["TMPDIR"] = f"{short_directory}/".ljust(length, "t")
        Path(scratch.env["TMPDIR"]).mkdir()
        claude = await server.start()

        await run_tool_uses(
            claude, model, [make_bash_use("touch command-in ../outside/command-out")], NEVER
        )
        await server.stop()  # Otherwise Claude Code could write to the directory during removal.

    assert list_effects() == {"command-in"}


@pytest.mark.parametrize("override", ["excluded", "parent"])
async def test_commands_are_declined_when_settings_bypass_sandbox(
    claude, model, scratch, outside_directory, list_effects, override
):
    settings = {
        "excluded": {"sandbox": {"excludedCommands": ["touch *"]}},
        "parent": {"permissions": {"allow": [f"Edit(/{scratch.root}/**)"]}},
    }
    scratch.write(scratch.claude_home / "settings.json", settings[override])

    await run_tool_uses(
        claude, model, [make_bash_use(f"touch {outside_directory}/command-out")], NEVER
    )

    assert not list_effects()
    assert "Claude Code's settings" in claude.params("warning")[0]["message"]


async def test_auto_allow_requests_approval_only_to_leave_sandbox(
    server, model, tool_uses, list_effects
):
    claude = await server.start(SANDBOX_AUTO_ALLOW=1)
    await run_tool_uses(claude, model, tool_uses, {})
    assert (list_effects(), len(get_approval_requests(claude))) == ({"edit-in", "command-in"}, 2)

    claude.decide("accept")
    network_call = make_bash_use(build_fetch_command(model))
    model.script("once more", tool_uses[2], tool_uses[4], network_call, "Done.")
    turn = await claude.run(await claude.start_thread(), "once more")

    assert list_effects() == ALL_EFFECTS
    assert get_approval_requests(claude)[-1]["networkApprovalContext"]["host"] == "127.0.0.1"
    assert "input_tokens" in turn.items("commandExecution")[-1]["aggregatedOutput"]


async def test_configured_permission_mode_never_overrides_plan_mode(
    server, model, scratch, tool_uses, list_effects
):
    scratch.env |= {"IS_SANDBOX": "1", "CLAUDE_CODE_SIMPLE": "1"}
    claude = await server.start(PERMISSION_MODE="bypassPermissions")

    await run_tool_uses(claude, model, tool_uses, {}, **PLAN)
    assert not list_effects()

    await run_tool_uses(claude, model, tool_uses, {})
    assert (list_effects(), get_approval_requests(claude)) == (ALL_EFFECTS, [])


async def test_plan_mode_allows_git_reads_and_restores_policy_on_exit(
    claude, model, scratch, list_effects
):
    subprocess.run(["git", "init", "-q"], cwd=scratch.project, env=scratch.env, check=True)
    skill = "---\ndescription: d\nallowed-tools: Bash\n---\n!`touch edit-in; true`"
    scratch.write(scratch.claude_home / "skills/s/SKILL.md", skill)

    def save_plan(request):
        return make_write_use(re.search(r"/\S+/plans/\S+\.md", request.text)[0])

    model.script(
        "plan it", make_bash_use("git status"), Use("Skill", {"skill": "s"}), save_plan, "Done."
    )
    model.script("go ahead", make_bash_use("touch command-in"), "Done.")
    thread = await claude.start_thread(**FULL_ACCESS)

    plan_turn = await claude.run(thread, "plan it", **PLAN)
    assert "No commits yet" in plan_turn.items("commandExecution")[0]["aggregatedOutput"]
    assert (list_effects(), len(list(scratch.claude_home.glob("plans/*.md")))) == (set(), 1)

    await claude.run(thread, "go ahead", **DEFAULT_MODE)
    assert list_effects() == {"command-in"}


async def test_policy_change_during_turn_applies_to_next_call(claude, model, scratch, list_effects):
    model.script(
        "carry on", make_bash_use("touch edit-in"), make_bash_use("touch command-in"), "Done."
    )
    thread = await claude.start_thread()
    turn = await claude.start_turn(thread, "carry on")
    approval = await claude.next("item/commandExecution/requestApproval")

    await claude.request(
        "thread/settings/update",
        threadId=thread,
        approvalPolicy="never",
        sandboxPolicy={"type": "readOnly"},
    )
    claude.answer(approval, {"decision": "decline"})

    outcome = await claude.finish(thread, turn)
    assert "Read-only file system" in outcome.items("commandExecution")[1]["aggregatedOutput"]
    assert not list_effects()


async def test_sandboxed_thread_runs_unsandboxed_after_policy_change(
    claude, model, outside_directory, list_effects
):
    task = {"subagent_type": "Explore", "description": "d", "prompt": "inner job"}
    model.script("plan it", Use("Agent", task | {"run_in_background": False}))
    model.script("inner job", make_bash_use("git status"))
    model.script("go ahead", make_bash_use(f"touch command-in {outside_directory}/command-out"))
    claude.decide("accept")
    thread = await claude.start_thread(**NEVER_READ_ONLY)

    await claude.run(thread, "plan it", **PLAN)
    assert any("fatal: not a git" in request.text for request in model.requests)

    on_request_policy = {"approvalPolicy": "on-request", "permissions": ":workspace"}
    await claude.run(thread, "go ahead", **DEFAULT_MODE, **on_request_policy)
    assert list_effects() == {"command-in", "command-out"}
