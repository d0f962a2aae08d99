"""The same config, requirements and requests give the same permissions as in the newest Codex."""

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Client
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

PROFILES = """
default_permissions = "guarded"
[permissions.guarded]
description = "No secrets"
extends = ":workspace"
filesystem = { "/opt" = "write", ":workspace_roots" = { "secret.env" = "deny" } }
[permissions.online]
filesystem = { ":root" = "read", "/opt" = "write" }
network.enabled = true
[permissions.roots]
extends = ":workspace"
workspace_roots = { "/opt" = true, "/srv" = false }
[permissions.unconfined]
extends = ":danger-full-access"
[permissions.relative]
filesystem.a = "deny"
"""
LIMITS = """
allowed_sandbox_modes = ["read-only", "workspace-write"]
allowed_approval_policies = ["on-request"]
allowed_approvals_reviewers = ["user"]
allowed_web_search_modes = ["cached"]
features.apps = false
browser_use.origins."https://a_b.example".full_cdp_access = "deny"
"""
ALLOWED_PROFILES = """
default_permissions = "company"
allowed_permission_profiles = { company = true, ":read-only" = true }
permissions.company.extends = ":workspace"
"""
FULL_ACCESS = {"sandbox": "danger-full-access"}
NEVER = {"approvalPolicy": "never"}
CASES = [  # The config, the requirements, the managed config and the params of `thread/start`.
    ("", "", "", NEVER),
    ("", "", "", {"permissionProfile": {"type": "disabled"}}),
    ("", "", "", {"permissions": ":workspace", "sandbox": "read-only"}),
    ("", "", "", {"config": {"profile": "safe"}}),
    ('sandbox_mode = "read-only"\nmodel "x"', "", "", {}),
    ('sandbox_mode = "readonly"', "", "", {}),
    ('profile = "safe"\nprofiles.safe.sandbox_mode = "read-only"', "", "", {}),
    ('permissions.a.extends = ":workspace"', "", "", {}),
    ('default_permissions = "missing"', "", "", {}),
    (PROFILES, "", "", {}),
    (PROFILES, "", "", FULL_ACCESS),
    *((PROFILES, "", "", {"permissions": name}) for name in ("online", "roots", "unconfined")),
    ("", LIMITS, "", FULL_ACCESS | NEVER | {"approvalsReviewer": "auto_review"}),
    ("", LIMITS, "", {"sandbox": "workspace-write"}),
    ("", ALLOWED_PROFILES, "", FULL_ACCESS),
    ("", ALLOWED_PROFILES, "", {"permissions": ":read-only"}),
    ("", 'permissions.filesystem.deny_read = ["/opt/a"]', "", FULL_ACCESS),
    ("", "", 'sandbox_mode = "workspace-write"', FULL_ACCESS),
    ("", "", 'sandbox_mode = "read-only"', {"config": {"sandbox_mode": "workspace-write"}}),
]


def remove_nulls(value):
    if not isinstance(value, dict):
        return value
    return {key: remove_nulls(inner) for key, inner in value.items() if inner is not None}


async def observe_permissions(client, params):
    try:
        response = await client.request("thread/start", **params)
    except RpcError as error:
        return error.code
    requirements = (await client.request("configRequirements/read"))["requirements"] or {}
    for key in ("allowedLoginMethods", "allowLocal"):  # Codex fills these in.
        requirements.pop(key, None)
    return {
        **{key: response[key] for key in ("sandbox", "approvalPolicy", "approvalsReviewer")},
        "profiles": (await client.request("permissionProfile/list"))["data"],
        "requirements": remove_nulls(requirements),
    }


async def test_permissions_match_codex(host, scratch, codex_model, newest_codex):
    namespace = MountNamespace(host)
    user_file = scratch.codex_home / "config.toml"
    # The scripted provider is in the system layer, so that it holds in every case.
    namespace.write_etc_file("codex/config.toml", user_file.read_text())
    codex_argv = namespace.wrap_command(newest_codex, "app-server")

    async with (
        namespace.start_server() as ours,
        Client.stdio(codex_argv, scratch.env, None, scratch.project) as codex,
    ):
        await codex.initialize()
        for config, requirements, managed_config, params in CASES:
            user_file.write_text(config)
            namespace.write_etc_file("codex/requirements.toml", requirements)
            namespace.write_etc_file("codex/managed_config.toml", managed_config)

            expected = await observe_permissions(codex, params)

            actual = await observe_permissions(ours, params)
            assert actual == expected, (config, requirements, managed_config, params)
