"""Builds command, file change and MCP approval requests, and parses their responses."""

import os
from typing import Literal, NamedTuple

from claude_codex.core.permissions.policy import ToolCall
from claude_codex.core.permissions.writable_paths import WritablePaths, is_inside
from claude_codex.core.turns.items import format_command_line
from claude_codex.core.turns.turn import Turn
from claude_codex.core.util.ids import now_ms
from claude_codex.core.util.jsonio import Json

ApprovalChoice = Literal["once", "session", "always", "decline", "cancel"]

_DECISIONS: dict[str, ApprovalChoice] = {
    "accept": "once",
    "acceptForSession": "session",
    "decline": "decline",
    "cancel": "cancel",
}


class ApprovalRequest(NamedTuple):
    method: str
    params: Json

    def parse_response(self, response: Json) -> ApprovalChoice:
        """Only an explicit accept allows the call, and only an offered rule is saved."""
        decision = response.get("decision")
        if isinstance(decision, dict) and "acceptWithExecpolicyAmendment" in decision:
            return "always" if decision in self.params.get("availableDecisions", ()) else "once"
        return _DECISIONS.get(decision, "decline") if isinstance(decision, str) else "decline"


class McpApprovalRequest(ApprovalRequest):
    def parse_response(self, response: Json) -> ApprovalChoice:
        if response.get("action") != "accept":
            return "decline" if response.get("action") == "decline" else "cancel"
        meta, offered = response.get("_meta"), self.params["_meta"].get("persist", ())
        persist = meta.get("persist") if isinstance(meta, dict) else None
        if persist == "always" and "always" in offered:
            return "always"
        return "session" if persist in ("session", "always") and offered else "once"


def build_approval_request(
    turn: Turn, call: ToolCall, reason: str | None, rule: list[str], writable_paths: WritablePaths
) -> ApprovalRequest:
    if call.mcp:
        return _build_mcp_request(turn, call, call.mcp, reason, bool(rule))
    params = {"turnId": turn.id, "itemId": call.id, "startedAtMs": now_ms(), "reason": reason}
    if call.kind == "edit":  # App rule: command-approval-card
        outside = (
            os.path.dirname(path)
            for path in call.paths
            if not is_inside(path, writable_paths.roots)
        )
        return ApprovalRequest(
            "item/fileChange/requestApproval", params | {"grantRoot": next(outside, None)}
        )
    return ApprovalRequest(
        "item/commandExecution/requestApproval", params | _build_command_params(turn, call, rule)
    )


def _build_command_params(turn: Turn, call: ToolCall, rule: list[str]) -> Json:
    # App rule: command-approval-actions. The App shows the actions in place of the command.
    item = turn.get_item(call.id)
    actions = item["commandActions"] if item and item["type"] == "commandExecution" else []
    if actions and [action["command"] for action in actions] != [call.command]:
        actions = [{"type": "unknown", "command": call.command}]
    decisions: list[str | Json] = [*_DECISIONS]
    if call.flag == "user":
        decisions.remove("acceptForSession")
    if rule:  # App rule: command-approval-amendment
        decisions.insert(1, {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": rule}})
    return {
        "command": format_command_line(call.command) if call.kind == "command" else call.command,
        "cwd": call.cwd or turn.thread.cwd,
        "commandActions": actions,
        "proposedExecpolicyAmendment": rule or None,
        "availableDecisions": decisions,
        "networkApprovalContext": call.host and {"host": call.host, "protocol": "https"},
    }


def _build_mcp_request(
    turn: Turn, call: ToolCall, names: tuple[str, str], reason: str | None, offers_always: bool
) -> ApprovalRequest:
    # App rule: mcp-tool-approval
    server, tool = names
    meta = {"codex_approval_kind": "mcp_tool_call", "tool_name": tool, "tool_params": call.input}
    if reason:
        meta["reason"] = reason
    if call.flag != "user":
        meta["persist"] = ["session", "always"] if offers_always else "session"
    params = {
        "turnId": turn.id,
        "serverName": server,
        "mode": "form",
        "message": f'Allow the {server} MCP server to run tool "{tool}"?',
        "requestedSchema": {"type": "object", "properties": {}},
        "_meta": meta,
    }
    return McpApprovalRequest("mcpServer/elicitation/request", params)
