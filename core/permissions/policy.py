"""The permission policy: one pure function that returns run, ask or refuse."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

from dataclasses import dataclass, field, replace
from typing import Literal

from claude_codex.core.permissions.writable_paths import WritablePaths
from claude_codex.core.protocol import types as wire
from claude_codex.core.util.jsonio import Json

ToolKind = Literal["read", "edit", "command", "network", "external", "internal"]
Outcome = Literal["run", "ask", "refuse"]
ApprovalCategory = Literal["sandbox_approval", "rules", "mcp_elicitations"]

PLAN_MODE_REASON = "Plan mode changes nothing until the user accepts the plan."
NEVER_ASK_REASON = (
    "This thread's sandbox does not allow that, and its approval policy is never to ask."
)
CANNOT_ASK_REASON = "That needs the user's approval, which this thread cannot ask for now."


@dataclass(frozen=True)
class Policy:
    """A thread's permissions, as its clients show them. The defaults are safe."""

    approval: wire.AskForApproval | Literal["on-failure"] = "on-request"
    sandbox: wire.SandboxPolicy = field(
        default_factory=lambda: wire.WorkspaceWriteSandboxPolicy(type="workspaceWrite")
    )
    reviewer: wire.ApprovalsReviewer = "user"
    profile: str | None = None
    roots: list[str] = field(default_factory=list)
    plan: bool = False
    parent_profile: str | None = None
    """The profile that a custom `profile` extends."""
    rules_profile: str | None = None
    """The custom profile whose path rules apply. It can remain after `profile` is cleared."""
    implicit_sandbox: bool = False
    """No request or config has named a sandbox, so it follows `approval` and project trust."""
    auto_allow_eligible: bool = False
    """Under ``on-request`` in a trusted project, sandboxed work may run without approval. False
    for imported threads and for those that version 0.1.0 stored.
    """

    @property
    def full_access(self) -> bool:
        return self.sandbox["type"] == "dangerFullAccess"

    @property
    def is_unrestricted(self) -> bool:
        """Whether every call runs without approval."""
        return self.full_access and self.approval != "untrusted" and not self.plan

    @property
    def read_only(self) -> bool:
        return self.sandbox["type"] == "readOnly"

    @property
    def has_network_access(self) -> bool:
        return self.full_access or self.sandbox.get("networkAccess") in (True, "enabled")

    @property
    def ignores_allow_rules(self) -> bool:
        """True in Plan mode and read-only, where no allow rule or hook replaces an approval."""
        return self.plan or self.read_only

    @property
    def may_ask(self) -> bool:
        """Whether the user may be asked to let a call leave the sandbox."""
        return self.asks_for("sandbox_approval")

    def asks_for(self, category: ApprovalCategory) -> bool:
        if isinstance(self.approval, dict):
            return self.approval["granular"][category]
        return self.approval != "never"

    def list_writable_roots(self, cwd: str) -> list[str]:
        if self.read_only:
            return []
        extra = (
            self.sandbox.get("writableRoots", [])
            if self.sandbox["type"] == "workspaceWrite"
            else []
        )
        return list(dict.fromkeys([cwd, *self.roots, *extra]))


@dataclass(frozen=True)
class ToolCall:
    """A tool call that an agent requests, as classified by its backend."""

    id: str
    name: str
    input: Json
    kind: ToolKind
    """``network`` connects to a host that the agent chooses; ``external`` is an MCP tool or another
    tool with unknown effects; ``internal`` affects only the thread.
    """
    command: str = ""
    """The command line, or the tool and its target, as shown in an approval request."""
    paths: tuple[str, ...] = ()
    """The files that it reads or writes: absolute, with links resolved."""
    read_only: bool = False
    confined: bool = False
    """The backend runs the call in the thread's sandbox, so it needs no approval there."""
    mcp: tuple[str, str] | None = None
    """The server and the tool, for an MCP call."""
    host: str | None = None
    """The host that a sandboxed command wants to connect to."""
    flag: Literal["rule", "user"] | None = None
    """The agent requires approval: because of an ask rule, or because only a user may decide."""
    cwd: str | None = None
    """The working directory of the call, if it may differ from the thread's."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str | None = None
    allow_rule_overrides: bool = False
    """One of the user's allow rules overrides this verdict."""
    topic: ApprovalCategory = "sandbox_approval"
    """For a plugin's ``ask``: the ``granular`` flag that permits the approval request."""
    always_ask: bool = False
    """For a plugin's ``ask``: a cached session approval does not apply."""


RUN = Verdict("run")


def evaluate_policy(policy: Policy, call: ToolCall, writable_paths: WritablePaths) -> Verdict:
    """Apply the permission table to `call`. `writable_paths` is where `policy` allows edits."""
    verdict = _evaluate_by_kind(policy, call, writable_paths)
    if call.flag is None or verdict.outcome == "refuse":
        return verdict
    if call.flag == "user":
        return Verdict("ask")
    if policy.plan:
        return Verdict("refuse", CANNOT_ASK_REASON)
    if policy.is_unrestricted or verdict.outcome == "ask":
        return replace(verdict, allow_rule_overrides=False)
    return Verdict("ask") if policy.asks_for("rules") else Verdict("refuse", CANNOT_ASK_REASON)


def _evaluate_by_kind(policy: Policy, call: ToolCall, writable_paths: WritablePaths) -> Verdict:
    if call.kind in ("read", "internal") or (call.kind == "command" and call.read_only):
        return RUN
    if policy.plan and not call.read_only:
        # In a sandbox without writes or network, a command that the agent allows can only read.
        return Verdict("refuse", PLAN_MODE_REASON, call.kind == "command" and call.confined)
    if policy.is_unrestricted or _stays_in_sandbox(policy, call, writable_paths):
        return RUN
    if policy.asks_for("mcp_elicitations" if call.mcp else "sandbox_approval"):
        is_protected = call.kind == "edit" and any(map(writable_paths.is_protected, call.paths))
        return Verdict(
            "ask", allow_rule_overrides=not policy.ignores_allow_rules and not is_protected
        )
    if call.kind == "external" and call.read_only:
        return RUN
    beyond_the_sandbox = call.kind in ("external", "network") and not call.confined
    return Verdict(
        "refuse", NEVER_ASK_REASON, beyond_the_sandbox and not policy.ignores_allow_rules
    )


def _stays_in_sandbox(policy: Policy, call: ToolCall, writable_paths: WritablePaths) -> bool:
    needs_no_approval = call.confined or not policy.may_ask
    match call.kind:
        case "edit":
            needs_no_approval = needs_no_approval or policy.approval == "on-failure"
            return (
                needs_no_approval
                and bool(call.paths)
                and all(map(writable_paths.allows_write, call.paths))
            )
        case "network":
            return needs_no_approval and policy.has_network_access
    return call.kind == "command" and call.confined
