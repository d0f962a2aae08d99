"""The administrator's requirements in the protocol's form, for clients to enforce too."""

from typing import Any

from pydantic.alias_generators import to_camel

from claude_codex.core.config.requirements import Requirements
from claude_codex.core.config.tables import get_nested_value
from claude_codex.core.util.jsonio import Json

REPORTED_KEYS = (
    *("additional_developer_instructions", "allow_appshots", "allow_browser_and_computer_use"),
    *("allow_login_shell", "allow_managed_hooks_only", "allow_remote_control"),
    *("allowed_approval_policies", "allowed_approvals_reviewers", "allowed_login_methods"),
    *("allowed_model_providers", "allowed_permission_profiles", "allowed_sandbox_modes"),
    *("allowed_web_search_modes", "check_for_update_on_startup", "default_permissions"),
    *("enforce_residency", "log_dir", "model_catalog_json", "model_provider", "sqlite_home"),
    *("chatgpt_base_url", "cli_auth_credentials_store", "workspace_announcements"),
    *("auto_review", "browser_use", "computer_use", "feedback", "in_app_browser", "models"),
    "application",
)
USER_KEYED_TABLES = frozenset(
    {"allowed_permission_profiles", "allowed_approval_policies", "origins", "domains"}
    | {"bundle_ids", "aumids"}
)
"""Their keys are data, and so keep their spelling."""


def _convert_keys_to_camel_case(value: Any) -> Any:
    """Return `value` with its field names in camel case."""
    if isinstance(value, list):
        return [_convert_keys_to_camel_case(element) for element in value]
    if not isinstance(value, dict):
        return value
    converted = {}
    for key, inner in value.items():
        if key not in USER_KEYED_TABLES:
            inner = _convert_keys_to_camel_case(inner)
        elif isinstance(inner, dict):
            inner = {name: _convert_keys_to_camel_case(entry) for name, entry in inner.items()}
        converted[to_camel(key)] = inner
    return converted


def describe_requirements(requirements: Requirements) -> Json:
    """Build the response to `configRequirements/read`."""
    values = requirements.values
    if not values:
        return {"requirements": None}
    reported = _convert_keys_to_camel_case(
        {key: values[key] for key in REPORTED_KEYS if key in values}
    )
    reported["allowLocal"] = values.get("allow_local", True)
    reported["featureRequirements"] = values.get("features")
    windows_key = ("windows", "allowed_sandbox_implementations")
    reported["allowedWindowsSandboxImplementations"] = get_nested_value(values, windows_key)
    if (modes := reported.get("allowedWebSearchModes")) is not None:
        reported["allowedWebSearchModes"] = list(dict.fromkeys([*modes, "disabled"]))
    if modes := reported.get("allowedSandboxModes"):  # The protocol has no name for this one.
        reported["allowedSandboxModes"] = [mode for mode in modes if mode != "external-sandbox"]
    if policies := reported.get("allowedApprovalPolicies"):
        reported["allowedApprovalPolicies"] = [
            "on-request" if policy == "on-failure" else policy for policy in policies
        ]
    return {"requirements": reported}
