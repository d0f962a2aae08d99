"""Codex's rules on the real Claude Code."""

import os

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Use
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
SANDBOXED = {"approvalPolicy": "never", "sandbox": "workspace-write"}
FORBID_TOUCH = 'prefix_rule(pattern=["touch"], decision="forbidden", justification="Use mkdir")\n'
PROMPT_MKDIR = 'prefix_rule(pattern=["mkdir"], decision="prompt")\n'


@pytest.fixture
def write_user_rules(scratch):
    return lambda text: scratch.write(scratch.codex_home / "rules/default.rules", text)


@pytest.fixture
def run_commands(model):
    async def run(client, thread, *commands, **turn):
        prompt = f"batch {len(model.requests)}."
        model.script(prompt, *(Use("Bash", {"command": each}) for each in commands), "Done.")
        return await client.run(thread, prompt, **turn)

    return run


def list_entries(scratch):
    return {name for name in os.listdir(scratch.project) if not name.startswith(".")}


def list_approval_reasons(client):
    return [each["reason"] for each in client.params("item/commandExecution/requestApproval")]


async def test_forbidden_and_prompt_override_full_access_and_allow_rules(
    claude, scratch, model, write_user_rules, run_commands
):
    write_user_rules(FORBID_TOUCH + PROMPT_MKDIR + 'prefix_rule(pattern=["touch", "a"])')
    scratch.write(scratch.claude_home / "settings.json", {"permissions": {"allow": ["Bash"]}})
    thread = await claude.start_thread(**FULL_ACCESS)
    claude.decide("accept")

    await run_commands(claude, thread, "touch a", "ls && sh -c 'touch b'", "mkdir c", "echo > d")
    assert list_entries(scratch) == {"d"}
    assert "A Codex rule forbids `touch`: Use mkdir" in model.requests[-1].text

    flags = {"sandbox_approval": False, "rules": True, "mcp_elicitations": False}
    await run_commands(claude, thread, "mkdir e", approvalPolicy={"granular": flags})
    assert list_entries(scratch) == {"d", "e"}
    assert list_approval_reasons(claude) == ["A Codex rule requires approval for `mkdir`."]


async def test_allow_skips_the_card_only_in_a_trusted_project(
    claude, scratch, write_user_rules, run_commands
):
    write_user_rules(
        """prefix_rule(pattern=["touch", ["a", "a b", "", "'$x|[", "\u00e9:", "("]])"""
    )
    scratch.write(".codex/rules/project.rules", 'prefix_rule(pattern=["mkdir"])')
    thread = await claude.start_thread(approvalPolicy="untrusted", sandbox="workspace-write")
    claude.decide("decline")

    await run_commands(claude, thread, "touch a", "touch 'a b' c", "touch a && touch d", "mkdir e")
    assert list_entries(scratch) == {"a", "a b", "c"}

    scratch.trust()
    await run_commands(claude, thread, "mkdir f")
    assert list_entries(scratch) == {"a", "a b", "c", "f"}


async def test_plan_mode_does_not_skip_a_prompt_rule(claude, write_user_rules, run_commands):
    write_user_rules('prefix_rule(pattern=["uname"], decision="prompt")')
    plan_mode = {"mode": "plan", "settings": {"model": "sonnet"}}
    claude.decide("decline")

    thread = await claude.start_thread()
    outcome = await run_commands(claude, thread, "uname", collaborationMode=plan_mode)

    assert outcome.items("commandExecution")[0]["status"] == "declined"


async def test_system_rules_and_requirements_apply(host, scratch, run_commands):
    namespace = MountNamespace(host)
    namespace.write_etc_file("codex/rules/system.rules", FORBID_TOUCH)
    namespace.write_etc_file(
        "codex/requirements.toml",
        """[rules]
        prefix_rules = [
            { pattern = [{ token = "ln" }, { any_of = ["-s", "-f"] }], decision = "forbidden" },
            { pattern = [{ token = "mkdir" }], decision = "prompt-user" },
        ]""",
    )

    async with namespace.start_server() as client:
        client.decide("acceptForSession")
        thread = await client.start_thread(sandbox="danger-full-access")
        await run_commands(client, thread, "touch a", "ln -s a b", "mkdir -p c", "mkdir -p c")

    assert list_entries(scratch) == {"c"}
    assert len(list_approval_reasons(client)) == 2


async def test_thread_cannot_modify_its_rules(claude, scratch, model, run_commands):
    rules_file = scratch.write("dotfiles/rules/default.rules", FORBID_TOUCH)
    (scratch.codex_home / "rules").symlink_to(rules_file.parent)
    scratch.trust()
    script = "echo > dotfiles/rules/default.rules; echo > dotfiles/rules/new.rules"
    script += "; mv dotfiles moved; mkdir -p .codex/rules; echo > allowed"
    model.script(
        "modify the rules",
        Use("Write", {"file_path": str(rules_file.with_name("new.rules")), "content": ""}),
        Use("Bash", {"command": script}),
        "Done.",
    )
    thread = await claude.start_thread(**SANDBOXED)

    await claude.run(thread, "modify the rules")

    assert list_entries(scratch) == {"dotfiles", "allowed"}
    assert [path.read_text() for path in rules_file.parent.iterdir()] == [FORBID_TOUCH]
    assert not (scratch.project / ".codex").exists()

    (scratch.project / ".codex").symlink_to("dotfiles")
    await run_commands(claude, thread, "rm .codex")

    assert (scratch.project / ".codex").is_symlink()
    assert "which a sandboxed command could replace" in model.requests[-1].text


async def test_invalid_file_refuses_threads_and_turns(client, write_user_rules):
    thread = await client.start_thread()
    path = write_user_rules(FORBID_TOUCH + "prefix_rule(pattern=)")

    with pytest.raises(RpcError, match=f"{path}:2: "):
        await client.start_thread()
    assert f"{path}:2: " in (await client.run(thread, "hello")).error

    write_user_rules(FORBID_TOUCH)
    assert (await client.run(thread, "hello")).status == "completed"


async def test_backend_without_approvals_refuses_restrictive_rules(server, write_user_rules):
    write_user_rules(FORBID_TOUCH)
    client = await server.start(RUNTIME_TYPE="claude-p")

    outcome = await client.run(await client.start_thread(**FULL_ACCESS), "hello")

    assert "cannot enforce Codex's `forbidden` and `prompt` rules" in outcome.error


async def test_switch_disables_the_plugin(server, write_user_rules):
    write_user_rules("invalid(")
    client = await server.start(MOCK=1, CODEX_RULES=0)

    assert (await client.run(await client.start_thread(), "hello")).status == "completed"


async def test_switch_does_not_lift_the_administrators_rules(host):
    namespace = MountNamespace(host)
    rules = 'rules.prefix_rules = [{ pattern = [{ token = "ln" }], decision = "forbidden" }]'
    namespace.write_etc_file("codex/requirements.toml", rules)
    host.env |= {"CLAUDE_CODEX_MOCK": "1", "CLAUDE_CODEX_CODEX_RULES": "0"}

    async with namespace.start_server() as client:
        with pytest.raises(RpcError, match="`rules` cannot be enforced"):
            await client.start_thread()
