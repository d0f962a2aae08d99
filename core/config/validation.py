"""Validates the types of config values, so that readers need not."""

from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict, get_type_hints

from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError

from claude_codex.core.protocol import types as wire
from claude_codex.core.util.jsonio import Json


class _Project(TypedDict):
    trust_level: NotRequired[Literal["trusted", "untrusted"]]


class _Memories(TypedDict):
    generate_memories: NotRequired[bool]
    use_memories: NotRequired[bool]


class _Environment(TypedDict, total=False):
    inherit: Literal["all", "core", "none"]
    ignore_default_excludes: bool
    exclude: list[str]
    include_only: list[str]
    filters: dict[str, Literal["include", "exclude"]]
    set: dict[str, str]


class _Network(TypedDict, total=False):
    enabled: bool


class ProfileTable(TypedDict, total=False):
    description: str
    extends: str
    filesystem: dict[str, str | int | dict[str, str]]
    network: _Network
    workspace_roots: dict[str, bool]


class _Agents(TypedDict, total=False):
    enabled: bool


class _WebSearch(TypedDict, total=False):
    allowed_domains: list[str]


class _Tools(TypedDict, total=False):
    web_search: _WebSearch | bool


type ApprovalPolicy = (
    Literal["untrusted", "on-request", "on-failure", "never"] | wire.AskForApproval
)

# The keys that affect a thread.
APPLIED_KEY_TYPES: dict[str, Any] = {
    "agents": _Agents,
    "allow_login_shell": bool,
    "approval_policy": ApprovalPolicy,
    "approvals_reviewer": wire.ApprovalsReviewer,
    "default_permissions": Annotated[str, Field(min_length=1)],
    "features": dict[str, bool | Json],
    "mcp_servers": dict[str, Json],
    "memories": _Memories,
    "model": str,
    "model_auto_compact_token_limit": int,
    "model_reasoning_effort": Annotated[str, Field(min_length=1)],
    "model_reasoning_summary": wire.ReasoningSummary,
    "notify": list[str],
    "permissions": dict[str, ProfileTable],
    "personality": wire.Personality,
    "plugins": dict[str, Json],
    "profile": Annotated[str, Field(pattern=r"^[\w-]+$")],
    "project_doc_fallback_filenames": list[str],
    "project_doc_max_bytes": NonNegativeInt,
    "projects": dict[str, _Project],
    "sandbox_mode": wire.SandboxMode,
    "sandbox_workspace_write": wire.SandboxWorkspaceWrite,
    "shell_environment_policy": _Environment,
    "tools": _Tools,
    "web_search": wire.WebSearchMode,
}
# Ignoring an invalid restriction would allow more than its author intended.
STRICTEST_VALUES: Json = {
    "approval_policy": "untrusted",
    "default_permissions": ":read-only",
    "sandbox_mode": "read-only",
    "shell_environment_policy": {"inherit": "none"},
    "web_search": "disabled",
}
RESTRICTIONS = frozenset(
    {
        *STRICTEST_VALUES,
        "agents",
        "allow_login_shell",
        "approvals_reviewer",
        "features",
        "mcp_servers",
    }
    | {"memories", "permissions", "plugins", "profile", "projects", "tools"}
    | {"sandbox_workspace_write"}
)
"""The keys that can hold a restriction. An invalid value of one refuses threads."""


class InvalidValue(NamedTuple):
    """A validation error. It omits the value, which may be a secret."""

    key: tuple[str, ...]
    reason: str

    def __str__(self) -> str:
        return f"`{'.'.join(self.key)}` {self.reason}"


@cache
def _get_type_adapter(expected_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(expected_type)


@cache
def _get_reported_key_types() -> dict[str, Any]:
    return get_type_hints(wire.Config)


def find_type_error(expected_type: Any, value: Any, *key: str) -> InvalidValue | None:
    """Return the first mismatch between `value`, at path `key`, and `expected_type`."""
    try:
        _get_type_adapter(expected_type).validate_python(value, strict=True)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        for part in problem["loc"]:  # `loc` also contains union member names, which are not keys.
            if isinstance(value, dict) and part in value:
                key, value = (*key, str(part)), value[part]
        reason = problem["msg"].removeprefix("Input ").removeprefix("Value error, ")
        return InvalidValue(key, reason)
    return None


def get_value_error(key: str, value: Any, applied_only: bool = False) -> str | None:
    """Return the validation error of a top-level key, or None. It never quotes `value`."""
    if value is None or (
        key not in APPLIED_KEY_TYPES and (applied_only or key not in _get_reported_key_types())
    ):
        return None
    error = find_type_error(
        APPLIED_KEY_TYPES.get(key) or _get_reported_key_types()[key], value, key
    )
    return str(error) if error else None


def remove_invalid_values(values: Json) -> tuple[Json, list[InvalidValue]]:
    """Drop invalid top-level values or substitute `STRICTEST_VALUES`. Also return the errors."""
    applied_items = [(key, value) for key, value in values.items() if key in APPLIED_KEY_TYPES]
    errors = [
        error
        for key, value in applied_items
        if (error := find_type_error(APPLIED_KEY_TYPES[key], value, key))
    ]
    invalid_keys = {error.key[0] for error in errors}
    valid = {key: value for key, value in values.items() if key not in invalid_keys}
    return valid | {
        key: STRICTEST_VALUES[key] for key in invalid_keys & STRICTEST_VALUES.keys()
    }, errors
