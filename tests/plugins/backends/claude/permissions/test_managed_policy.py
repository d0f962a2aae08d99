"""The administrator's policy, on the real Claude Code in a private mount namespace."""

import pytest

from claude_codex.core.testing import Use
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

MANAGED_FILE = "claude-code/managed-settings.json"
DROP_IN_FILE = "claude-code/managed-settings.d/10-team.json"
FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
SANDBOXED = {"approvalPolicy": "never", "sandbox": "workspace-write"}
MCP_SERVERS = '{"docs": {"command": "true"}}'
APPROVAL_METHOD = "item/commandExecution/requestApproval"


@pytest.fixture
def namespace(host):
    return MountNamespace(host)


def script_commands(model, *commands, **arguments):
    calls = [Use("Bash", {"command": command, **arguments}) for command in commands]
    model.script("run it", *calls, "Done.")


def get_warnings(client):
    return "\n".join(params["message"] for params in client.params("warning"))


async def test_disabled_bypass_mode_refuses_full_access(namespace, model):
    policy = {"permissions": {"disableBypassPermissionsMode": "disable"}}
    namespace.write_etc_file(DROP_IN_FILE, policy)
    async with namespace.start_server() as client:
        thread = await client.start_thread(**FULL_ACCESS)

        refused = await client.run(thread, "hello")
        assert model.requests == []
        accepted = await client.run(thread, "hello", sandboxPolicy={"type": "readOnly"})

    assert refused.error.startswith(f"/etc/{DROP_IN_FILE}: `permissions.disableBypass")
    assert accepted.status == "completed"


async def test_managed_ask_rule_prompts_under_full_access(namespace, model, scratch):
    namespace.write_etc_file(MANAGED_FILE, {"permissions": {"ask": ["Bash(touch *)"]}})
    script_commands(model, "touch plain", "echo $(touch nested)", "mkdir unmatched")
    async with namespace.start_server() as client:
        client.decide("decline")
        thread = await client.start_thread(**FULL_ACCESS)
        await client.run(thread, "run it")
        assert len(client.params(APPROVAL_METHOD)) == 2
        assert [path.name for path in scratch.project.iterdir()] == ["unmatched"]

        client.decide("acceptForSession")
        script_commands(model, "touch plain", "touch plain")
        await client.run(thread, "run it")

    assert len(client.params(APPROVAL_METHOD)) == 4
    assert (scratch.project / "plain").exists()


async def test_managed_sandbox_values_do_not_widen_a_thread(namespace, model, scratch):
    sandbox = {"enabled": True, "autoAllowBashIfSandboxed": True, "allowUnsandboxedCommands": True}
    namespace.write_etc_file(MANAGED_FILE, {"sandbox": sandbox})
    async with namespace.start_server() as client:
        client.decide("decline")
        script_commands(model, "touch inside")
        thread = await client.start_thread(approvalPolicy="untrusted", sandbox="workspace-write")
        await client.run(thread, "run it")
        script_commands(model, f"touch {scratch.home}/outside", dangerouslyDisableSandbox=True)
        await client.run(thread, "run it", approvalPolicy="never")

    assert len(client.params(APPROVAL_METHOD)) == 1
    assert not (scratch.project / "inside").exists()
    assert not (scratch.home / "outside").exists()
    assert "`sandbox.allowUnsandboxedCommands`" in get_warnings(client)


async def test_user_rules_hold_under_managed_rules_only(namespace, model, scratch):
    namespace.write_etc_file(DROP_IN_FILE, {"allowManagedPermissionRulesOnly": True})
    secret = scratch.write("secret", "hunter2")
    rules = {"deny": ["Bash(touch *)", f"Read(/{secret})"], "ask": ["Edit(notes)"]}
    scratch.write(scratch.claude_home / "settings.json", {"permissions": rules})
    commands = ("touch denied", "mkdir allowed", "sh -c 'cat sec*'")
    write_notes = Use("Write", {"file_path": str(scratch.project / "notes"), "content": ""})
    model.script("run it", *(Use("Bash", {"command": c}) for c in commands), write_notes, "Done.")
    async with namespace.start_server() as client:
        await client.run(await client.start_thread(**SANDBOXED), "run it")

    names = {path.name for path in scratch.project.iterdir()}
    assert names & {"allowed", "denied", "notes"} == {"allowed"}
    assert "hunter2" not in model.requests[-1].text


async def test_turns_and_titles_run_under_managed_mcp(namespace, model):
    namespace.write_etc_file("claude-code/managed-mcp.json", {"mcpServers": {}})
    namespace.host.configure(MCP_SERVERS=MCP_SERVERS, DYNAMIC_TOOLS=1)
    tool = {"type": "function", "name": "lookup", "description": "", "inputSchema": {}}
    async with namespace.start_server() as client:
        thread = await client.start_thread(dynamicTools=[tool])
        turns = [await client.run(thread, "hello"), await client.run(thread, "again")]
        title_thread = await client.start_thread(ephemeral=True, threadSource="thread_title")
        turns.append(await client.run(title_thread, "Write a title."))

    assert [turn.status for turn in turns] == ["completed"] * 3
    assert model.requests[-1].tools == []
    warnings = get_warnings(client)
    assert warnings.count("/etc/claude-code/managed-mcp.json") == 1
    assert "MCP server docs" in warnings
    assert "lookup" in warnings


async def test_disabled_sideloading_leaves_out_servers(namespace):
    namespace.write_etc_file(MANAGED_FILE, {"disableSideloadFlags": True})
    namespace.host.configure(MCP_SERVERS=MCP_SERVERS)
    async with namespace.start_server() as client:
        turn = await client.run(await client.start_thread(), "hello")

    assert turn.status == "completed"
    assert "`disableSideloadFlags` leaves out: MCP server docs" in get_warnings(client)


async def test_policy_from_a_helper_binds_tool_calls(namespace, model, scratch):
    """No file holds this policy, as with MDM and server-managed settings."""
    policy = {
        "allowManagedPermissionRulesOnly": True,
        "permissions": {"disableBypassPermissionsMode": "disable"},
    }
    namespace.write_etc_file("claude-code/policy.txt", {"managedSettings": policy})
    helper = namespace.write_etc_file("claude-code/helper", "#!/bin/sh\ncat ${0%/*}/policy.txt\n")
    helper.chmod(0o755)
    namespace.write_etc_file(MANAGED_FILE, {"policyHelper": {"path": "/etc/claude-code/helper"}})
    script_commands(model, "touch ran")
    async with namespace.start_server() as client:
        await client.run(await client.start_thread(**FULL_ACCESS), "run it")
        scratch.write(".claude/settings.json", {"permissions": {"deny": ["Bash(touch *)"]}})
        await client.run(await client.start_thread(**SANDBOXED), "run it")

    assert not (scratch.project / "ran").exists()
    assert "disableBypassPermissionsMode" in get_warnings(client)
    assert "allowManagedPermissionRulesOnly" in get_warnings(client)


async def test_managed_hook_is_listed_and_prompts_under_full_access(namespace, model, scratch):
    output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
    hook = {"type": "command", "command": f"cat {scratch.write(scratch.root / 'ask', output)}"}
    namespace.write_etc_file(DROP_IN_FILE, {"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
    script_commands(model, "touch ran")
    async with namespace.start_server() as client:
        client.decide("decline")
        await client.run(await client.start_thread(**FULL_ACCESS), "run it")
        (listed,) = (await client.request("hooks/list"))["data"][0]["hooks"]

    assert len(client.params(APPROVAL_METHOD)) == 1
    assert not (scratch.project / "ran").exists()
    assert (listed["sourcePath"], listed["isManaged"]) == (f"/etc/{DROP_IN_FILE}", True)
