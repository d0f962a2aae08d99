"""The administrator's files under /etc/codex, in a private mount namespace."""

import json

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Use
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

REQUIREMENTS_PATH = "codex/requirements.toml"
READ_ONLY_REQUIREMENTS = """
allowed_sandbox_modes = ["read-only"]
allowed_approval_policies = ["never", "untrusted"]
allowed_approvals_reviewers = ["user"]
allowed_web_search_modes = ["cached"]
additional_developer_instructions = "Follow the company handbook."
features.multi_agent = false
"""
FULL_ACCESS = {"type": "dangerFullAccess"}


@pytest.fixture
def namespace(host):
    return MountNamespace(host)


async def has_web_search(client):
    return (await client.request("modelProvider/capabilities/read"))["webSearch"]


async def test_requirements_bind_every_change_of_options(namespace, model, scratch):
    model.script("create the marker", Use("Bash", {"command": "touch created"}), "done")
    async with namespace.start_server() as client:
        thread = await client.start_thread(sandbox="danger-full-access", approvalPolicy="never")
        await client.run(thread, "hi")
        assert "Agent" in model.requests[-1].tools
        assert await has_web_search(client)
        namespace.write_etc_file(REQUIREMENTS_PATH, READ_ONLY_REQUIREMENTS)

        error = (await client.run(thread, "create the marker")).error
        assert "/etc/codex/requirements.toml: `allowed_sandbox_modes`" in error

        for method in ("thread/fork", "thread/resume"):
            response = await client.request(method, threadId=thread)
            assert response["sandbox"]["type"] == "readOnly"
        for change in (
            {"sandboxPolicy": FULL_ACCESS},
            {"permissions": ":workspace"},
            {"approvalPolicy": "on-request"},
            {"approvalsReviewer": "auto_review"},
        ):
            with pytest.raises(RpcError, match="does not allow"):
                await client.request("thread/settings/update", threadId=thread, **change)
            with pytest.raises(RpcError, match="does not allow"):
                await client.start_turn(thread, "create the marker", **change)
        with pytest.raises(RpcError, match="does not allow"):
            await client.request("command/exec", command=["true"], sandboxPolicy=FULL_ACCESS)

        assert not await has_web_search(client)
        turn = await client.run(thread, "create the marker")

    assert "Read-only file system" in turn.items("commandExecution")[0]["aggregatedOutput"]
    assert not (scratch.project / "created").exists()
    assert "company handbook" in model.requests[-1].system
    assert "Agent" not in model.requests[-1].tools


async def test_deny_read_holds_or_refuses_calls(namespace, model, scratch):
    scratch.write(scratch.home / "private/token", "denied-content")
    namespace.write_etc_file(REQUIREMENTS_PATH, 'permissions.filesystem.deny_read = ["~/private"]')
    search = {"pattern": "content", "path": str(scratch.home), "output_mode": "content"}
    model.script("explore", Use("Bash", {"command": "grep -r content ~/p*"}), Use("Grep", search))

    async with namespace.start_server() as client:
        client.decide("accept")
        await client.run(await client.start_thread(sandbox="danger-full-access"), "explore")
        assert "denied-content" not in str(model.requests[-1].messages)

        managed_settings = {"allowManagedPermissionRulesOnly": True}
        namespace.write_etc_file("claude-code/managed-settings.json", managed_settings)
        await client.run(await client.start_thread(), "explore")

    assert "which disables your deny rules" in str(model.requests[-1].messages)
    assert "denied-content" not in str(model.requests[-1].messages)


async def test_invalid_or_unenforceable_requirements_refuse_threads(namespace, host):
    host.configure(MOCK=1, IGNORED_CODEX_KEYS="allow_login_shell")
    async with namespace.start_server() as client:
        for text, expected_message in (
            ("\n[broken", "requirements.toml:2: not valid TOML"),
            ('\nallowed_sandbox_modes = ["workspace-write"]', ":2: .* include 'read-only'"),
            ("allowed_approval_policies = []", ":1: `allowed_approval_policies`"),
            ('allowed_permission_profiles.":workspace" = true', ":1: `default_permissions`"),
            ("allowed_model_providers = []", "`allowed_model_providers` cannot be enforced"),
            ("experimental_network.enabled = true", "`network_proxy` cannot be enforced"),
            ("allow_login_shell = false", "`allow_login_shell` cannot be enforced"),
        ):
            namespace.write_etc_file(REQUIREMENTS_PATH, text)
            with pytest.raises(RpcError, match=expected_message):
                await client.start_thread()

        namespace.write_etc_file(REQUIREMENTS_PATH, 'allowed_model_providers = ["claude-code"]')
        assert await client.start_thread()


def test_startup_config_reports_requirements(namespace, host):
    namespace.write_etc_file(REQUIREMENTS_PATH, READ_ONLY_REQUIREMENTS)

    result = host.run(*namespace.wrap_command(host.shim, "app-server", "--print-startup-config"))

    requirements = json.loads(result.stdout)["configRequirements"]["requirements"]
    assert requirements["allowedSandboxModes"] == ["read-only"]
