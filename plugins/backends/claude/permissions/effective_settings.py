"""The settings that a running Claude Code reports, and what they imply for a tool call.

Only the process knows every managed source: files, MDM, a policy helper and the organization's
server. Managed values override those of ``--settings``, which override the user's.
"""

import os
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from anyio import to_thread

from claude_codex.core.api import (
    ClaudeRestrictions,
    ClaudeSettings,
    ClaudeSettingsFile,
    Json,
    Policy,
    ToolCall,
    TurnFailed,
    get_nested_value,
    is_inside,
    load_claude_settings,
)
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.models import ModelCatalog
from claude_codex.plugins.backends.claude.permissions.managed_policy import (
    format_full_access_refusal,
)
from claude_codex.plugins.backends.claude.preferences import restricts_models
from claude_codex.plugins.backends.claude.process.stream import ControlError

if TYPE_CHECKING:
    from claude_codex.plugins.backends.claude.process.control_types import PermissionRequest


MANAGED_SOURCE = "Claude Code's managed settings"
GUARD_HOOK_EVENTS = ("PreToolUse", "PermissionRequest")
RULE_TOOL_BY_KIND = {"read": "Read", "edit": "Edit", "command": "Bash"}
"""A rule for one of these tools also covers the other tools of its kind."""


@dataclass
class EffectiveSettings:
    files: ClaudeSettings
    """The files on disk when the process was queried."""
    values: Json = field(default_factory=dict)
    values_by_source: dict[str, Json] = field(default_factory=dict)
    refusal: str | None = None
    """Why no tool may run: a restriction is not in effect."""
    ignored_ask_tools: set[str] = field(default_factory=set)
    """The tools in the ask rules that ``allowManagedPermissionRulesOnly`` disables."""

    def get_managed(self, key: str) -> Any:
        return get_nested_value(self.values_by_source.get("policySettings", {}), key.split("."))

    def get_effective(self, key: str) -> Any:
        return get_nested_value(self.values, key.split("."))

    def is_current(self, files: ClaudeSettings) -> bool:
        """Managed settings can change with no local file changing, so they are never current."""
        is_managed = "policySettings" in self.values_by_source or files.managed_values
        return files == self.files and not is_managed and not self.refusal

    def get_refusal(self, call: ToolCall, policy: Policy) -> str | None:
        """Why ``call`` must not run, even with approval."""
        if self.refusal:
            return self.refusal
        if policy.is_unrestricted:
            managed = self.values_by_source.get("policySettings", {})
            if refusal := format_full_access_refusal(MANAGED_SOURCE, managed):
                return refusal
        if call.input.get("dangerouslyDisableSandbox") and self._overrides_sandbox_requirement():
            return "`sandbox.allowUnsandboxedCommands` is false: run the command in the sandbox."
        return None

    def get_sandbox_error(self, call: ToolCall) -> str | None:
        """Why a managed setting prevents the sandbox from confining ``call``."""
        keys = ["sandbox.filesystem.disabled", "sandbox.network.allowAllUnixSockets"]
        if call.input.get("dangerouslyDisableSandbox"):
            keys.append("sandbox.allowUnsandboxedCommands")
        if key := next((key for key in keys if self.get_managed(key)), None):
            return f"{MANAGED_SOURCE} set `{key}`, so the sandbox cannot confine this command."
        return None

    def matches_ignored_ask_rule(self, call: ToolCall) -> bool:
        """Compares only the tool name, so it matches more calls than the rule would."""
        names = [call.name, RULE_TOOL_BY_KIND.get(call.kind, call.name)]
        return any(
            fnmatchcase(name, tool) or name.startswith(f"{tool}__")
            for tool in self.ignored_ask_tools
            for name in names
        )

    def requires_user(self, request: PermissionRequest) -> bool:
        """Whether a ``can_use_tool`` request stems from a restriction that binds Full access.

        A request names only the first rule that matched, so any ask rule may hide a managed one.
        """
        reason_type = request.get("decision_reason_type")
        if reason_type == "rule" or "matched_ask_rule" in request:
            return bool(self.get_managed("permissions.ask"))
        if reason_type == "hook":
            return bool(self.get_managed("hooks.PreToolUse"))
        if reason_type == "safetyCheck":
            return bool(self.get_effective("permissions.blockReadsOutsideWorkingDirectories"))
        is_network_request = request["tool_name"] == "SandboxNetworkAccess"
        return is_network_request and bool(self.get_managed("sandbox.network.ask"))

    def _overrides_sandbox_requirement(self) -> bool:
        """Whether a settings file forbids unsandboxed commands, which ``--settings`` allows."""
        key = ("sandbox", "allowUnsandboxedCommands")
        is_forbidden = any(get_nested_value(file.values, key) is False for file in self.files.files)
        return is_forbidden and get_nested_value(self.values, key) is True


async def query_settings(context: SessionContext) -> EffectiveSettings:
    spec = context.spec
    settings = EffectiveSettings(
        await load_claude_settings(context.app, spec.cwd, spec.claude_home)
    )
    try:
        state = await controls.get_settings(context.process)
        settings.values = state["effective"]
        settings.values_by_source = {s["source"]: s["settings"] for s in state["sources"]}
        errors = {e["file"]: e["path"] for e in state.get("errors", ()) if e.get("file")}
        settings.refusal = await _check_errors(context, settings, errors)
        if not settings.refusal and settings.get_managed("allowManagedPermissionRulesOnly"):
            _check_ignored_rules(
                settings, (await controls.list_permission_rules(context.process))["rules"]
            )
    except ControlError as error:
        settings.refusal = f"Claude Code did not report its settings, so no tool runs: {error}"
    return settings


async def check_model(context: SessionContext) -> None:
    """Raise `TurnFailed` if the settings forbid the model: Claude Code would run another."""
    catalog = context.app.service(ModelCatalog)
    model = catalog.resolve_model(context.spec)
    if context.spec.bare or catalog.is_reported(model):
        return
    try:
        if restricts_models((await controls.get_settings(context.process))["effective"]):
            await controls.set_model(context.process, model)
    except ControlError as error:
        raise TurnFailed(
            f"Claude Code cannot run {model}: choose another model in the model picker. "
            f"It reported: {error}",
            "badRequest",
        ) from None


async def _check_errors(
    context: SessionContext, settings: EffectiveSettings, errors: dict[str, str]
) -> str | None:
    """One invalid value makes Claude Code ignore a whole file. ``errors`` maps paths to keys."""
    app = context.app
    if "useAutoModeDuringPlan" not in settings.values_by_source.get("flagSettings", {}):
        state_paths = [str(app.env.home), await to_thread.run_sync(os.path.realpath, app.env.home)]
        key = next((key for path, key in errors.items() if is_inside(path, state_paths)), "a value")
        return (
            f"Claude Code rejects `{key}` in the settings that claude-codex passes, and so their "
            "deny rules too. No tool runs until that is fixed."
        )
    refusal = None
    for path, key in errors.items():
        if key:
            app.clients.warn(f"{path}: Claude Code rejects `{key}`, and may ignore the file.")
        file = await to_thread.run_sync(_find_file, settings.files, path)
        if file and (lost_keys := _find_lost_restrictions(file, key)):
            refusal = (
                f"{path}: Claude Code rejects `{key}`, so `{lost_keys[0]}` is not enforced. "
                "No tool runs until that is fixed."
            )
    return refusal


def _find_file(files: ClaudeSettings, path: str) -> ClaudeSettingsFile | None:
    real_path = os.path.realpath(path)
    return next((file for file in files.files if os.path.realpath(file.path) == real_path), None)


def _find_lost_restrictions(file: ClaudeSettingsFile, invalid_key: str) -> list[str]:
    """Deny and ask rules are not lost, since they are passed on separately."""
    restrictions = ClaudeRestrictions(file.values)
    keys = [*restrictions.get_narrowing(), *restrictions.get_overriding()]
    keys += [
        f"hooks.{name}"
        for name in GUARD_HOOK_EVENTS
        if get_nested_value(file.values, ("hooks", name))
    ]
    if file.source == "managed":  # The rest of a managed file stays in effect.
        return [key for key in keys if f"{invalid_key}.".startswith(f"{key}.")]
    return keys


def _check_ignored_rules(settings: EffectiveSettings, rules: list[Json]) -> None:
    ignored = [rule for rule in rules if rule.get("notInEffect")]
    settings.ignored_ask_tools = {
        rule["rule"].partition("(")[0] for rule in ignored if rule["behavior"] == "ask"
    }
    denied = [rule for rule in rules if rule["behavior"] == "deny"]
    active = {rule["rule"] for rule in denied if rule not in ignored}
    if any(rule["source"] == "flagSettings" and rule["rule"] not in active for rule in denied):
        settings.refusal = (
            f"{MANAGED_SOURCE} set `allowManagedPermissionRulesOnly`, which disables your deny "
            "rules, so no tool runs. Ask the administrator to adopt the rules, and remove yours."
        )
