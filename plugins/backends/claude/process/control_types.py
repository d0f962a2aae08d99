"""The control protocol's messages: the Agent SDK's types, plus the fields that it omits.

Import this module only under ``TYPE_CHECKING``, since importing the SDK takes about a second.
"""

from typing import Literal, Never, NotRequired, TypedDict

from claude_agent_sdk.types import (
    BaseHookInput,
    PreToolUseHookInput,
    SDKControlPermissionRequest,
)

from claude_codex.core.api import Json


class McpServerReference(TypedDict):
    name: str


class PermissionRequest(SDKControlPermissionRequest):
    """A ``can_use_tool`` request."""

    decision_reason_type: NotRequired[str]
    matched_ask_rule: NotRequired[object]
    mcp_server: NotRequired[McpServerReference]
    requires_user_interaction: NotRequired[bool]
    suppress_always_allow_rule: NotRequired[bool]


class ToolHookInput(PreToolUseHookInput):
    mcp_server: NotRequired[McpServerReference]


class SkillShellHookInput(BaseHookInput):
    """The input for a shell command that a skill runs while it loads."""

    hook_event_name: Literal["PreSkillShellCommand"]
    tool_name: str
    tool_input: Json
    tool_use_id: str
    agent_id: NotRequired[str]
    mcp_server: NotRequired[Never]


type HookInput = ToolHookInput | SkillShellHookInput
