"""The allow rules that an approval adds to Claude Code. Its suggestions are always filtered."""

import re
from fnmatch import fnmatch
from typing import TYPE_CHECKING

from claude_codex.core.api import ApprovalChoice, Json, ToolCall

if TYPE_CHECKING:
    from claude_codex.plugins.backends.claude.process.control_types import PermissionRequest


def select_offered_rule(call: ToolCall, request: PermissionRequest) -> Json | None:
    """Return the one suggested allow rule that an approval request can show in full, or None."""
    if call.flag or request.get("suppress_always_allow_rule"):
        return None
    rules: list[Json] = [
        rule
        for suggestion in request.get("permission_suggestions") or ()
        if suggestion["type"] == "addRules" and suggestion["behavior"] == "allow"
        for rule in suggestion["rules"]
    ]
    if call.mcp:
        return {"toolName": call.name} if rules else None
    is_one_command = call.name == "Bash" and [rule["toolName"] for rule in rules] == ["Bash"]
    return rules[0] if is_one_command and get_rule_words(rules[0]) else None


def get_rule_words(rule: Json) -> list[str]:
    """Return the words of `rule` for an approval request, or none if it contains a pattern."""
    if rule["toolName"] != "Bash":
        return [rule["toolName"]]
    prefix = re.sub(r"[ :]\*\Z", "", rule.get("ruleContent") or "")
    return [] if re.search(r"[*\r\n]", prefix) else prefix.split()


def rule_covers_fetch(rules: Json, url: str) -> bool:
    """Return whether any of the user's rules, of any behavior, matches a fetch of `url`."""
    host = re.sub(r"^\w+://(?:[^/@]*@)?([^/:?#]*).*", r"\1", url.lower(), flags=re.DOTALL)
    matches = (re.fullmatch(r"WebFetch(?:\(domain:(.+)\))?", r["rule"]) for r in rules["rules"])
    return any(fnmatch(host, (match[1] or "*").lower()) for match in matches if match)


def build_permission_updates(
    choice: ApprovalChoice, rule: Json | None, request: PermissionRequest, apply_suggestions: bool
) -> list[Json]:
    """Return the ``updatedPermissions`` of an allowed call."""
    if choice == "always" and rule:
        update = {"type": "addRules", "behavior": "allow", "rules": [rule]}
        # Claude Code does not read the file back unless the project is trusted.
        return [
            update | {"destination": destination} for destination in ("localSettings", "session")
        ]
    if choice == "session" and apply_suggestions:
        return [
            suggestion | {"destination": "session"}
            for suggestion in request.get("permission_suggestions") or ()
            if suggestion["type"] in ("addRules", "addDirectories")
        ]
    return []
