"""Checks a thread or a client's command against the current config and requirements."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.config.snapshot import ConfigSnapshot
from claude_codex.core.errors import RpcError, TurnFailed
from claude_codex.core.permissions.mcp_allowlist import apply_mcp_allowlist
from claude_codex.core.permissions.path_rules import PathRules
from claude_codex.core.permissions.permission_profiles import (
    PermissionProfile,
    build_sandbox_policy,
)
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.protocol import types as wire
from claude_codex.core.sessions.backend import SessionSpec
from claude_codex.core.threads.thread import Thread
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App

RULES_SWITCH = "CLAUDE_CODEX_CODEX_RULES"


async def check_thread(app: App, thread: Thread, policy: Policy) -> PathRules:
    """Return the path rules that apply to ``thread`` under ``policy``, or raise `RpcError`."""
    snapshot = await app.config.load_thread_snapshot(thread)
    snapshot.raise_errors()
    if violation := snapshot.requirements.check_policy(policy):
        raise RpcError(violation)
    backend = app.backends.get(thread.backend)
    if backend.capabilities.applies_codex_config:
        return PathRules()
    if snapshot.requirements.values.get("rules") and app.env.get_switch(RULES_SWITCH) is False:
        raise RpcError(
            f"{snapshot.requirements.path}: `rules` cannot be enforced while {RULES_SWITCH} is "
            "off. Run `claude-codex plugins enable codex_rules`."
        )
    if policy.implicit_sandbox and any(e.values.get("permissions") for e in snapshot.layers):
        raise RpcError(
            f"{snapshot.find_source(['permissions'])}: `[permissions]` defines profiles, but none "
            "is selected. Set `default_permissions`."
        )
    profile = None
    if name := policy.rules_profile:
        profile = resolve_enforceable_profile(snapshot, name, [thread.cwd, *policy.roots])
    path_rules = snapshot.get_path_rules(profile)
    if path_rules and not backend.capabilities.enforces_path_rules:
        raise RpcError(
            f"The {backend.label} backend cannot enforce the paths that a permission profile or "
            "`permissions.filesystem.deny_read` restricts. Use the default backend."
        )
    return path_rules


@dataclass
class _CachedRules:
    """A thread's path rules, and the inputs that passed `check_thread` with them."""

    inputs: tuple[object, ...] = ()
    path_rules: PathRules = field(default_factory=PathRules)


async def restrict_session(app: App, thread: Thread, spec: SessionSpec) -> None:
    """Apply the thread's path rules and MCP allowlist to ``spec``, or raise `TurnFailed`."""
    policy, cached = spec.options.policy, thread.stash[_CachedRules]
    snapshot = await app.config.load_thread_snapshot(thread)
    inputs = (snapshot.signature, policy, thread.cwd, thread.backend)
    if inputs != cached.inputs:
        try:
            rules = await check_thread(app, thread, policy)
        except RpcError as error:
            raise TurnFailed(str(error)) from None
        rules = await anyio.to_thread.run_sync(rules.add_link_targets) if rules else rules
        cached.inputs, cached.path_rules = inputs, rules
    spec.path_rules = cached.path_rules
    spec.add_rules("deny", spec.path_rules.format_deny_rules())
    await apply_mcp_allowlist(app, snapshot, spec)


def resolve_enforceable_profile(
    snapshot: ConfigSnapshot, name: str, workspace_roots: list[str]
) -> PermissionProfile:
    """Resolve the profile ``name``, or raise `RpcError` naming what cannot be enforced."""
    profile = snapshot.resolve_profile(name, workspace_roots)
    if profile.unenforceable:
        source = snapshot.find_source(("permissions", name))
        problems = " ".join(
            f"`permissions.{name}.{key}` cannot be enforced. {reason}"
            for key, reason in profile.unenforceable.items()
        )
        raise RpcError(f"{source}: {problems} Change the profile, or choose another one.")
    return profile


async def resolve_command_sandbox(app: App, params: Json) -> tuple[wire.SandboxPolicy, PathRules]:
    """The sandbox and path rules for the ``params`` of `command/exec`, or `RpcError`."""
    snapshot = await app.config.load_snapshot(None)
    snapshot.raise_errors()
    config, requirements = snapshot.values, snapshot.requirements
    name, profile = params.get("permissionProfile"), None
    is_explicit = name or params.get("sandboxPolicy")
    sandbox = params.get("sandboxPolicy") or build_sandbox_policy(
        config.get("sandbox_mode") or "read-only", config
    )
    name = name if is_explicit else config.get("default_permissions")
    if name:
        profile = resolve_enforceable_profile(snapshot, name, [app.env.cwd])
        sandbox = profile.sandbox
    if violation := requirements.check_sandbox(sandbox, name):
        if is_explicit:
            raise RpcError(violation)
        name = requirements.values.get("default_permissions") or ":read-only"
        profile = resolve_enforceable_profile(snapshot, name, [app.env.cwd])
        sandbox = profile.sandbox
    return sandbox, snapshot.get_path_rules(profile)
