"""Converts a thread's options to and from wire format."""

from dataclasses import replace
from typing import Any

from claude_codex.core.errors import RpcError
from claude_codex.core.permissions.permission_profiles import PROFILES, build_sandbox_policy
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.protocol import types as wire
from claude_codex.core.threads.thread import Options, Thread
from claude_codex.core.util.jsonio import Json

MODEL_PROVIDER = "claude-code"  # App rule: prediction-provider
APPROVAL_POLICIES = ("untrusted", "on-request", "on-failure", "never")
# Maps config keys to request param names.
CONFIG_KEYS = {
    "model_reasoning_effort": "effort",
    "model_reasoning_summary": "summary",
    "personality": "personality",
    "approval_policy": "approvalPolicy",
    "approvals_reviewer": "approvalsReviewer",
    "sandbox_mode": "sandbox",
    "default_permissions": "permissions",
}


def config_to_params(config: Json) -> Json:
    """Return the options that `config` sets, keyed by request param name."""
    return {name: config[key] for key, name in CONFIG_KEYS.items() if config.get(key) is not None}


def merge_options(options: Options, params: Json, config: Json) -> Options:
    """Return `options` updated with `params`. A null param leaves its option unchanged."""
    values = {name: value for name, value in params.items() if value is not None}
    changes: Json = {name: values[name] for name in ("summary", "personality") if name in values}
    mode = values.get("collaborationMode", {}).get("settings", {})
    if mode:
        changes["mode_instructions"] = mode.get("developer_instructions")
    if model := mode.get("model") or values.get("model"):
        changes["model"] = model
    # App rule: model-efforts. Clients send `none` for a model without efforts: keep the old one.
    if (effort := mode.get("reasoning_effort") or values.get("effort")) and effort != "none":
        changes["effort"] = effort
    return replace(options, policy=_merge_policy(options.policy, values, config), **changes)


def _merge_policy(policy: Policy, values: Json, config: Json) -> Policy:
    changes: dict[str, Any] = {}
    if profile := values.get("permissions"):
        # `resolve_options` gives a custom profile its sandbox.
        sandbox = build_sandbox_policy(PROFILES.get(profile, "read-only"), config)
        rules_profile = None if profile in PROFILES else profile
        changes |= {"profile": profile, "rules_profile": rules_profile, "sandbox": sandbox}
    elif "sandboxPolicy" in values:
        if (sandbox := values["sandboxPolicy"]) != policy.sandbox:
            changes |= {"profile": None, "sandbox": sandbox}
            if sandbox["type"] == "dangerFullAccess":  # As in Codex, other modes keep denied paths.
                changes["rules_profile"] = None
    elif "sandbox" in values:
        sandbox = build_sandbox_policy(values["sandbox"], config)
        changes |= {"profile": None, "rules_profile": None, "sandbox": sandbox}
    if values.keys() & {"permissions", "sandboxPolicy", "sandbox"}:
        changes["implicit_sandbox"] = False
    if approval := values.get("approvalPolicy"):
        if approval not in APPROVAL_POLICIES and not isinstance(approval, dict):
            raise RpcError(
                f"unknown approval_policy `{approval}`: use {', '.join(APPROVAL_POLICIES)}"
            )
        changes["approval"] = approval
    if reviewer := values.get("approvalsReviewer"):
        changes["reviewer"] = "user" if reviewer == "user" else "auto_review"
    if "runtimeWorkspaceRoots" in values:
        changes["roots"] = values["runtimeWorkspaceRoots"]
    if "collaborationMode" in values:
        changes["plan"] = values["collaborationMode"]["mode"] == "plan"
    return replace(policy, **changes)


def build_collaboration_mode(options: Options) -> wire.CollaborationMode:
    return {
        "mode": "plan" if options.policy.plan else "default",
        "settings": {
            "model": options.model,
            "reasoning_effort": options.effort,
            "developer_instructions": options.mode_instructions,
        },
    }


def _build_common_fields(thread: Thread) -> Json:
    policy = thread.options.policy
    parent = None if policy.profile in PROFILES else policy.parent_profile
    return {
        "cwd": thread.cwd,
        "model": thread.options.model,
        "modelProvider": MODEL_PROVIDER,
        "serviceTier": None,
        "disabledPluginIds": [],
        "multiAgentMode": "explicitRequestOnly",
        # Current clients do not recognize `on-failure`.
        "approvalPolicy": "on-request" if policy.approval == "on-failure" else policy.approval,
        "approvalsReviewer": policy.reviewer,
        "activePermissionProfile": policy.profile and {"id": policy.profile, "extends": parent},
    }


def build_open_response(thread: Thread) -> Json:
    """Return the fields common to the start, resume and fork responses."""
    return _build_common_fields(thread) | {
        "runtimeWorkspaceRoots": thread.options.policy.roots or [thread.cwd],
        "instructionSources": [],
        "sandbox": thread.options.policy.sandbox,
        "reasoningEffort": thread.options.effort,
    }


def build_thread_settings(thread: Thread) -> Json:
    """Return the ``threadSettings`` of `thread/settings/updated`."""
    options = thread.options
    return _build_common_fields(thread) | {
        "sandboxPolicy": options.policy.sandbox,
        "effort": options.effort,
        "summary": options.summary,
        "personality": options.personality,
        "collaborationMode": build_collaboration_mode(options),
    }
