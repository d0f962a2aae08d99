"""The keys of Claude Code's settings that restrict it, and the values that are valid for them.

Claude Code ignores an invalid restriction, and usually the rest of its file too.
"""

import re
from collections.abc import Iterator
from typing import Any

from claude_codex.core.util.jsonio import Json, dumps

SWITCHES: dict[str, bool | str] = {
    "autoMemoryEnabled": False,
    "disableAgentView": True,
    "disableArtifact": True,
    "disableAutoMode": "disable",
    "disableBundledSkills": True,
    "disableClaudeAiConnectors": True,
    "disableRemoteControl": True,
    "disableSkillShellExecution": True,
    "disableWorkflows": True,
    "enableArtifact": False,
    "enableWorkflows": False,
    "isolatePeerMachines": True,
    "permissions.blockReadsOutsideWorkingDirectories": True,
    "permissions.blockWritesOutsideWorkingDirectories": True,
    "permissions.denyInsteadOfPrompting": True,
    "permissions.disableAutoMode": "disable",
    "permissions.disableBypassPermissionsMode": "disable",
    "sandbox.allowUnsandboxedCommands": False,
    "sandbox.enabled": True,
    "sandbox.failIfUnavailable": True,
    "sandbox.network.strictAllowlist": True,
    "syncClaudeAiPlugins": False,
    "syncClaudeAiSkills": False,
}
"""Each key with its restrictive value."""
DENY_LISTS = (
    "deniedMcpServers",
    "deniedModels",
    "disabledMcpjsonServers",
    "sandbox.filesystem.ask",
    "sandbox.filesystem.deny",
    "sandbox.filesystem.denyRead",
    "sandbox.filesystem.denyWrite",
    "sandbox.network.ask",
    "sandbox.network.deniedDomains",
    "sandbox.network.deny",
)
OVERRIDING_KEYS: dict[str, type | tuple[type, ...]] = {
    "allowedHttpHookUrls": list,
    "allowedMcpServers": list,
    "autoMode": dict,
    "availableModels": list,
    "crossSessionInbound": str,
    "enforceAvailableModels": bool,
    "forceLoginMethod": str,
    "forceLoginOrgUUID": (str, list),
    "httpHookAllowedEnvVars": list,
    "maxEffortLevel": str,
    "sandbox.credentials": dict,
    "sandbox.network.covers": str,
}
"""Restrictions whose value can also extend or replace that of another file, with their types."""
_RULE_LISTS = ("permissions.deny", "permissions.ask")
_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("permissions", "sandbox", "sandbox.filesystem", "sandbox.network"), dict),
    **dict.fromkeys((*_RULE_LISTS, *DENY_LISTS), list),
    **{key: bool for key, value in SWITCHES.items() if isinstance(value, bool)},
    **OVERRIDING_KEYS,
}
_TYPE_NAMES = {bool: "true or false", dict: "an object", list: "an array", str: "a string"}
_RULE = re.compile(
    r"mcp__[^\s()]+(?:\(.+:.*\))?|(?!mcp__)(?:[^\sa-z()]|(?=[^(]*_)[a-z])[^\s()]*(?:\(.+\))?",
    re.DOTALL,
)
"""A tool name, capitalized unless it has an underscore, and optional non-empty parentheses."""


_RESTRICTION_NAME = re.compile(
    r"\b({}|PreToolUse|PermissionRequest|allowManaged\w+)\b".format(
        "|".join(
            key.removeprefix("permissions.").partition(".")[0]
            for key in (*SWITCHES, *DENY_LISTS, *OVERRIDING_KEYS, *_RULE_LISTS)
        )
    )
)


class ClaudeRestrictions:
    """The restrictions among the ``values`` of one settings file, by dotted key."""

    def __init__(self, values: Json) -> None:
        self._values = dict(_flatten(values))

    @staticmethod
    def is_mentioned_in(text: str) -> bool:
        """Whether the ``text`` of a file that does not parse names a restriction or guard hook."""
        return _RESTRICTION_NAME.search(text) is not None

    def get_narrowing(self) -> Json:
        """The switches and deny lists. They are safe to apply from an untrusted file."""
        return {
            key: value
            for key, value in self._values.items()
            if value == SWITCHES.get(key) or (key in DENY_LISTS and value)
        }

    def get_overriding(self) -> Json:
        """The restrictions that could widen those of another file, such as allowlists."""
        return {key: value for key, value in self._values.items() if key in OVERRIDING_KEYS}

    def find_errors(self) -> Iterator[str]:
        """Describe each invalid restriction. Values are omitted, as a rule may hold a secret."""
        for key, value in self._values.items():
            if key not in _TYPES:
                if value != SWITCHES[key]:
                    yield f"`{key}` must be {dumps(SWITCHES[key]).decode()}"
            elif not isinstance(value, expected := _TYPES[key]):
                types = expected if isinstance(expected, tuple) else (expected,)
                yield f"`{key}` must be {' or '.join(_TYPE_NAMES[type_] for type_ in types)}"
            elif key in _RULE_LISTS and isinstance(value, list):
                for index, rule in enumerate(value):
                    if not isinstance(rule, str) or not _RULE.fullmatch(rule.strip()):
                        yield f"`{key}[{index}]` must have the form `Tool` or `Tool(pattern)`"


def _flatten(values: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if ((key := prefix + name) in _TYPES or key in SWITCHES) and value is not None:
            yield key, value
            if isinstance(value, dict):
                yield from _flatten(value, f"{key}.")
