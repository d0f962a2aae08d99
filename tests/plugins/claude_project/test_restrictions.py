"""Restrictions in the settings files that Claude Code does not load, or rejects."""

import pytest

from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


@pytest.mark.parametrize("is_bridged", [False, True])
async def test_restrictions_from_unloaded_file_are_enforced(server, model, scratch, is_bridged):
    directory = scratch.claude_home if is_bridged else scratch.project
    secret = scratch.write(directory / "secret", "hunter2")
    scratch.write("CLAUDE.md", "Tabs, never spaces.")
    values = {
        "disableWorkflows": True,
        "claudeMdExcludes": ["**/{CLAUDE,OTHER}.md"],
        "sandbox": {"enabled": True, "filesystem": {"denyRead": ["./secret"]}},
    }
    scratch.write(directory / "settings.json" if is_bridged else ".claude/settings.json", values)
    client = await server.start(**({"CLAUDE_CONFIG_DIR": "~/.claude"} if is_bridged else {}))
    model.script("run it", Use("Bash", {"command": f"sh -c 'cat {secret}; touch ran'"}), "Done.")

    await client.run(await client.start_thread(**FULL_ACCESS), "run it")

    request = model.requests[-1]
    assert (scratch.project / "ran").exists()
    assert "hunter2" not in request.text
    assert "Workflow" not in request.tools
    assert "Tabs, never spaces." not in request.system + request.text


async def test_allowlist_in_untrusted_project_fails_turn(claude, scratch):
    file = scratch.write(".claude/settings.json", {"allowedMcpServers": []})
    thread = await claude.start_thread()

    assert (await claude.run(thread, "hello")).error.startswith(f"{file}: `allowedMcpServers`")
    scratch.trust()
    assert (await claude.run(thread, "hello")).status == "completed"


async def test_tools_are_refused_if_guard_hook_file_is_rejected(claude, model, scratch):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}
    values = {"cleanupPeriodDays": "30", "hooks": hooks}
    file = scratch.write(scratch.claude_home / "settings.json", values)
    model.script("run it", Use("Bash", {"command": "touch ran"}), "Done.")

    await claude.run(await claude.start_thread(**FULL_ACCESS), "run it")

    assert not (scratch.project / "ran").exists()
    expected = f"{file}: Claude Code rejects `cleanupPeriodDays`, so `hooks.PreToolUse` is not"
    assert claude.params("warning")[-1]["message"].startswith(expected)


async def test_blocked_outside_read_prompts_under_full_access(claude, model, scratch):
    secret = scratch.write(scratch.home / "secret", "hunter2")
    values = {"permissions": {"blockReadsOutsideWorkingDirectories": True}}
    scratch.write(".claude/settings.json", values)
    model.script("run it", Use("Bash", {"command": f"cat {secret}"}), "Done.")
    claude.decide("decline")

    await claude.run(await claude.start_thread(**FULL_ACCESS), "run it")

    assert len(claude.params("item/commandExecution/requestApproval")) == 1
    assert "hunter2" not in model.requests[-1].text


async def test_malformed_file_with_any_restriction_fails_turn(claude, scratch):
    thread = await claude.start_thread(**FULL_ACCESS)
    for entry in (
        '"permissions": {"disableBypassPermissionsMode": "disable"}',
        '"sandbox": {"filesystem": {"denyRead": ["~/.ssh"]}}',
        '"hooks": {"PreToolUse": []}',
    ):
        scratch.write(scratch.home / ".claude/settings.json", f"{{{entry},}}")

        assert "Its restrictions cannot be enforced" in (await claude.run(thread, "hi")).error
