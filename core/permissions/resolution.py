"""Resolves the permissions that a request asks for against profiles, trust and requirements."""

from dataclasses import replace
from typing import TYPE_CHECKING

from claude_codex.core.config.snapshot import ConfigSnapshot
from claude_codex.core.errors import RpcError
from claude_codex.core.permissions.permission_profiles import PROFILES, build_sandbox_policy
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.threads.options import config_to_params, merge_options
from claude_codex.core.threads.thread import Options, Thread
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App


async def resolve_options(
    app: App, thread: Thread, params: Json, cwd: str, overrides: Json, fall_back: bool
) -> Options:
    """Apply the config ``overrides``, then ``params``, to the options of ``thread``.

    A permission that the requirements forbid raises `RpcError`. With ``fall_back``, which is
    for start, resume and fork, an allowed one replaces it instead, as in Codex.
    """
    if not (fall_back or overrides or params.get("sandbox") or cwd != thread.cwd):
        options = merge_options(thread.options, params, {})
        policy, current = options.policy, thread.options.policy
        if params.get("permissions") and policy.profile == current.profile:
            policy = replace(policy, sandbox=current.sandbox)
        if policy == current:  # Fast path for most turns: no file has to be read.
            return replace(options, policy=current)
    snapshot = await app.config.load_snapshot(cwd, thread.config, overrides)
    requirements, config = snapshot.requirements, snapshot.values
    options = merge_options(
        merge_options(thread.options, config_to_params(overrides), config), params, config
    )
    policy = options.policy
    required_default = requirements.values.get("default_permissions")
    if fall_back:
        policy = _replace_disallowed_approvals(snapshot, policy)
    if policy.implicit_sandbox and required_default:
        policy = _select_profile(snapshot, policy, required_default, cwd)
    elif policy.implicit_sandbox:
        policy = await _apply_default_sandbox(app, snapshot, policy, cwd)
    elif policy.profile and policy.profile not in PROFILES:
        try:
            policy = _select_profile(snapshot, policy, policy.profile, cwd)
        except RpcError:
            # A stored thread must still open. Its turns are refused with this error.
            if policy.profile != thread.options.policy.profile:
                raise
    if fall_back and (violation := requirements.check_sandbox(policy.sandbox, policy.profile)):
        app.clients.warn(f"{violation} Threads get the required default instead.")
        rules_profile = policy.rules_profile
        policy = _select_profile(snapshot, policy, required_default or ":read-only", cwd)
        policy = replace(policy, rules_profile=policy.rules_profile or rules_profile)
    if not fall_back and (violation := requirements.check_policy(policy)):
        raise RpcError(violation)
    return replace(options, policy=policy)


def _select_profile(snapshot: ConfigSnapshot, policy: Policy, name: str, cwd: str) -> Policy:
    profile = snapshot.resolve_profile(name, [cwd, *policy.roots])
    return replace(
        policy,
        sandbox=profile.sandbox,
        profile=name,
        parent_profile=profile.values.get("extends"),
        rules_profile=None if name in PROFILES else name,
        implicit_sandbox=False,
    )


def _replace_disallowed_approvals(snapshot: ConfigSnapshot, policy: Policy) -> Policy:
    requirements = snapshot.requirements
    if requirements.check_choice("allowed_approval_policies", policy.approval):
        policy = replace(policy, approval=requirements.values["allowed_approval_policies"][0])
    if requirements.check_choice("allowed_approvals_reviewers", policy.reviewer):
        reviewer = requirements.values["allowed_approvals_reviewers"][0]
        policy = replace(policy, reviewer="user" if reviewer == "user" else "auto_review")
    return policy


async def _apply_default_sandbox(
    app: App, snapshot: ConfigSnapshot, policy: Policy, cwd: str
) -> Policy:
    """With no sandbox named, only a trusted project is writable without an approval request."""
    sandbox = build_sandbox_policy("workspace-write", snapshot.values)
    writes_unasked = not policy.may_ask or policy.approval == "on-failure"
    if snapshot.requirements.check_sandbox(sandbox, None) or (
        writes_unasked and not (await app.trust.project(cwd)).trusted
    ):
        sandbox = build_sandbox_policy("read-only", snapshot.values)
    return replace(policy, sandbox=sandbox)
