"""Invalid and unenforceable restrictions in Claude Code's settings."""

import pytest

from claude_codex.core.api import App, ClaudeRestrictions
from claude_codex.core.testing import Use
from claude_codex.plugins.setting_support.claude import collect_findings
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


@pytest.mark.parametrize(
    ("values", "key"),
    [
        ({"permissions": ["Bash"]}, "permissions"),
        ({"permissions": {"ask": {"Bash": True}}}, "permissions.ask"),
        ({"permissions": {"deny": ["Read", ["Bash"]]}}, "permissions.deny[1]"),
        ({"permissions": {"deny": ["Bash(rm *"]}}, "permissions.deny[0]"),
        ({"permissions": {"deny": ["bash(rm *)"]}}, "permissions.deny[0]"),
        ({"permissions": {"deny": ["Bash()"]}}, "permissions.deny[0]"),
        ({"permissions": {"deny": ["mcp__docs(*)"]}}, "permissions.deny[0]"),
        ({"permissions": {"disableAutoMode": True}}, "permissions.disableAutoMode"),
        ({"sandbox": {"filesystem": {"denyRead": "~/.ssh"}}}, "sandbox.filesystem.denyRead"),
        ({"disableWorkflows": "true"}, "disableWorkflows"),
        ({"availableModels": "haiku"}, "availableModels"),
    ],
)
def test_invalid_restriction_is_named(values, key):
    (error,) = ClaudeRestrictions(values).find_errors()

    assert error.startswith(f"`{key}` must ")


def test_valid_restrictions_have_no_errors():
    rules = ["*", "Bash", " Read(./a (1)) ", "mcp__docs", "mcp__a__*", "mcp__a__b(x:1)", "web_x"]
    values = {"permissions": {"deny": rules}, "disableWorkflows": False, "sandbox": {}}

    assert list(ClaudeRestrictions(values).find_errors()) == []


async def test_deny_rule_as_a_string_refuses_turns_until_fixed(claude, model, scratch):
    model.script("run it", Use("Bash", {"command": "touch ran"}), "Done.")
    thread = await claude.start_thread(**FULL_ACCESS)

    for path in (scratch.claude_home / "settings.json", ".claude/settings.local.json"):
        file = scratch.write(path, {"permissions": {"deny": "Bash(touch *)"}})
        turn = await claude.run(thread, "run it")
        assert turn.error.startswith(f"{file}: `permissions.deny` must be an array")
        scratch.write(path, {"permissions": {"deny": ["Bash(touch *)"]}})

    assert model.requests == []
    assert (await claude.run(thread, "run it")).status == "completed"
    assert not (scratch.project / "ran").exists()


async def test_unenforceable_managed_files_refuse_turns(host, model):
    namespace, path = MountNamespace(host), "claude-code/managed-settings.d/team.json"
    values_by_key = {
        "permissions.deny": {"permissions": {"deny": "Bash(touch *)"}},
        "deny": {"deny": ["Bash"]},
        "env.CLAUDE_CODE_SIMPLE": {"env": {"CLAUDE_CODE_SIMPLE": "1"}},
        "strictPluginOnlyCustomization": {"strictPluginOnlyCustomization": ["skills"]},
    }
    async with namespace.start_server() as client:
        thread = await client.start_thread()
        for key, values in values_by_key.items():
            namespace.write_etc_file(path, values)
            assert (await client.run(thread, "hello")).error.startswith(f"/etc/{path}: `{key}` ")

    assert model.requests == []


async def test_doctor_lists_keys_without_effect(scratch):
    values = {"theme": "dark", "model": "opus", "modle": "opus", "disableWorkflows": 1}
    file = scratch.write(scratch.claude_home / "settings.json", values)

    findings = await collect_findings(App(scratch.env | {"CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1"}))

    text = "\n".join(map(repr, findings))
    assert f"{file}: no effect here: theme, modle (unknown key)" in text
    assert "`disableWorkflows` must be true or false" in text
    assert "`CLAUDE_CODE_SKIP_PROMPT_HISTORY` cannot be enforced" in text
