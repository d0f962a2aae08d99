"""The administrator's ``requirements.toml``: which permissions a thread may have."""

import os
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, Field

from claude_codex.core.config.parsers import ParseError, parse_toml
from claude_codex.core.config.tables import find_line, get_nested_value
from claude_codex.core.config.validation import ApprovalPolicy, ProfileTable, find_type_error
from claude_codex.core.permissions.permission_profiles import PROFILES
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.protocol import types as wire
from claude_codex.core.util.jsonio import Json

REQUIREMENTS_FILE = Path("/etc/codex/requirements.toml")
SANDBOX_MODES = {
    "readOnly": "read-only",
    "workspaceWrite": "workspace-write",
    "dangerFullAccess": "danger-full-access",
    "externalSandbox": "external-sandbox",
}
KEY_ALIASES = {"feature_requirements": "features", "experimental_network": "network_proxy"}
SHARED_PERMISSION_TABLES = ("filesystem", "network", "credentials")
"""The `[permissions]` tables that apply to every profile. Any other one defines a profile."""


def _require_read_only(modes: list[str]) -> list[str]:
    if "read-only" not in modes:
        raise ValueError("should include 'read-only'")
    return modes


type _SandboxModes = Annotated[
    list[Literal["read-only", "workspace-write", "danger-full-access", "external-sandbox"]],
    AfterValidator(_require_read_only),
]


class _HostSandboxModes(TypedDict):
    hostname_patterns: list[str]
    allowed_sandbox_modes: _SandboxModes


class _PermissionTable(ProfileTable, total=False):
    deny_read: list[str]


class _McpServer(TypedDict):
    identity: Json


class _RequirementsTable(TypedDict, total=False):
    additional_developer_instructions: str
    allow_local: bool
    allow_login_shell: bool
    allowed_approval_policies: Annotated[list[ApprovalPolicy], Field(min_length=1)]
    allowed_approvals_reviewers: Annotated[list[wire.ApprovalsReviewer], Field(min_length=1)]
    allowed_permission_profiles: dict[str, bool]
    allowed_sandbox_modes: _SandboxModes
    allowed_web_search_modes: list[wire.WebSearchMode]
    default_permissions: str
    features: dict[str, bool]
    mcp_servers: dict[str, _McpServer]
    permissions: dict[str, _PermissionTable]
    remote_sandbox_config: list[_HostSandboxModes]


def parse_requirements(text: str) -> Json:
    """Parse and validate the file, and select the sandbox modes for this hostname."""
    values = {KEY_ALIASES.get(key, key): value for key, value in parse_toml(text).items()}
    if error := find_type_error(_RequirementsTable, values):
        raise ParseError(str(error), find_line(text, error.key))
    if (allowed := values.get("allowed_permission_profiles")) is not None:
        implicit = ":workspace" if allowed.get(":read-only") else None
        if not allowed.get(values.setdefault("default_permissions", implicit)):
            reason = "`default_permissions` should name one of `allowed_permission_profiles`"
            raise ParseError(reason, find_line(text, ["allowed_permission_profiles"]))
    for entry in values.get("remote_sandbox_config", ()):
        hostname = socket.getfqdn(socket.gethostname()).lower()
        if any(fnmatch(hostname, name.lower().rstrip(".")) for name in entry["hostname_patterns"]):
            return values | {"allowed_sandbox_modes": entry["allowed_sandbox_modes"]}
    return values


def _normalize_choice(choice: Any) -> Any:
    """Map the legacy spellings of an approval policy or reviewer to the current ones."""
    if isinstance(choice, dict):
        return {name for name, enabled in choice["granular"].items() if enabled}
    return {"on-failure": "on-request", "guardian_subagent": "auto_review"}.get(choice, choice)


@dataclass(frozen=True)
class Requirements:
    """``values`` is empty if the administrator requires nothing."""

    values: Json = field(default_factory=dict)
    path: Path = REQUIREMENTS_FILE
    legacy_sources: dict[str, Path] = field(default_factory=dict)
    """The keys of `values` that come from ``managed_config.toml``, and that file."""

    @classmethod
    def from_files(cls, values: Json, managed_config: Json, managed_path: Path) -> Requirements:
        """As in Codex, three keys of ``managed_config.toml`` are requirements too."""
        legacy: Json = {}
        if policy := managed_config.get("approval_policy"):
            legacy["allowed_approval_policies"] = [policy]
        if reviewer := managed_config.get("approvals_reviewer"):
            legacy["allowed_approvals_reviewers"] = list(dict.fromkeys([reviewer, "user"]))
        if mode := managed_config.get("sandbox_mode"):
            legacy["allowed_sandbox_modes"] = list(dict.fromkeys(["read-only", mode]))
        return cls(values | legacy, legacy_sources=dict.fromkeys(legacy, managed_path))

    @property
    def profiles(self) -> Json:
        tables = self.values.get("permissions", {}).items()
        return {name: table for name, table in tables if name not in SHARED_PERMISSION_TABLES}

    def get_denied_paths(self, expand_user: Callable[[str], str]) -> tuple[str, ...]:
        """Return the `deny_read` patterns, resolved against the file's directory."""
        patterns = get_nested_value(self.values, ("permissions", "filesystem", "deny_read")) or ()
        return tuple(os.path.normpath(self.path.parent / expand_user(p)) for p in patterns)

    def check_choice(self, key: str, choice: Any) -> str | None:
        """Return an error message if the list under `key` lacks `choice`, else None."""
        allowed = self.values.get(key)
        if allowed is None or _normalize_choice(choice) in map(_normalize_choice, allowed):
            return None
        return self._format_violation(key, choice, allowed)

    def check_sandbox(self, sandbox: wire.SandboxPolicy, profile: str | None) -> str | None:
        """Return an error message if `sandbox` or its `profile` is not allowed, else None."""
        mode = SANDBOX_MODES[sandbox["type"]]
        if (profiles := self.values.get("allowed_permission_profiles")) is not None:
            name = profile or next((key for key in PROFILES if PROFILES[key] == mode), mode)
            if not profiles.get(name):
                allowed = [key for key in profiles if profiles[key]]
                return self._format_violation("allowed_permission_profiles", name, allowed)
        if self.get_denied_paths(str) and mode not in ("read-only", "workspace-write"):
            key = "permissions.filesystem.deny_read"
            return self._format_violation(key, mode, ["read-only", "workspace-write"])
        return self.check_choice("allowed_sandbox_modes", mode)

    def check_policy(self, policy: Policy) -> str | None:
        """Return an error message if `policy` is not allowed, else None."""
        return (
            self.check_sandbox(policy.sandbox, policy.profile)
            or self.check_choice("allowed_approval_policies", policy.approval)
            or self.check_choice("allowed_approvals_reviewers", policy.reviewer)
        )

    def _format_violation(self, key: str, choice: Any, allowed: list[Any]) -> str:
        return (
            f"{self.legacy_sources.get(key, self.path)}: `{key}` does not allow `{choice}`. "
            f"Choose one of: {', '.join(map(str, allowed))}."
        )
