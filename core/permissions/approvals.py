"""Evaluates tool calls, and sends an approval request when the verdict is to ask."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import anyio

from claude_codex.core import hookspecs
from claude_codex.core.errors import RpcError
from claude_codex.core.hooks.runner import GuardError
from claude_codex.core.permissions.approval_requests import ApprovalChoice, build_approval_request
from claude_codex.core.permissions.policy import Policy, ToolCall, Verdict, evaluate_policy
from claude_codex.core.permissions.rule_files import list_config_directories, list_rule_paths
from claude_codex.core.permissions.writable_paths import WritablePaths
from claude_codex.core.turns.turn import Turn
from claude_codex.core.util.jsonio import dumps

if TYPE_CHECKING:
    from claude_codex.core.app import App

OUTCOMES = ("run", "ask", "refuse")
REFUSALS = ("decline", "cancel")


class SessionApprovals(set[tuple[object, ...]]):
    """The approvals that the user granted for the session. Kept while the thread is loaded."""


class AlwaysAskedCallIds(set[str]):
    """The calls for which a plugin's verdict had ``always_ask``."""


class ApprovalService:
    def __init__(self, app: App) -> None:
        self._app = app

    async def evaluate_tool_call(
        self, turn: Turn, call: ToolCall, policy: Policy | None = None
    ) -> Verdict:
        """Return the strictest verdict of the plugins and `policy`, by default the turn's
        policy.
        """
        policy = policy or turn.options.policy
        try:
            plugin_verdicts = await self._app.hooks.collect_by_plugin(
                hookspecs.tool_decision, turn=turn, call=call
            )
        except GuardError as error:
            return Verdict("refuse", f"The call could not be checked: {error}.")
        writable_paths = (
            await self.get_writable_paths(policy, turn.thread.cwd)
            if call.kind == "edit"
            else WritablePaths()
        )
        verdicts = [
            _validate_verdict(name, answer, policy) for name, answer in plugin_verdicts.items()
        ]
        if any(verdict.always_ask for verdict in verdicts):
            self._app.threads.get_root(turn.thread).stash[AlwaysAskedCallIds].add(call.id)
        own_verdict = evaluate_policy(policy, call, writable_paths)
        if own_verdict.allow_rule_overrides and any(
            verdict.outcome != "run" for verdict in verdicts
        ):
            # No allow rule skips a plugin.
            own_verdict = replace(own_verdict, allow_rule_overrides=False)
        return max([*verdicts, own_verdict], key=_rank_strictness)

    async def request_approval(self, turn: Turn, call: ToolCall, reason: str | None = None) -> bool:
        """Ask the user about the item ``call.id``. True only if accepted; cancel ends the turn."""
        return await self.request_decision(turn, call, reason) not in REFUSALS

    async def request_decision(
        self, turn: Turn, call: ToolCall, reason: str | None = None, rule: Sequence[str] = ()
    ) -> ApprovalChoice:
        """Like `request_approval`, but also offer to always allow the command prefix `rule`.

        For an MCP call, a non-empty `rule` denotes the tool. On ``always``, the caller saves the
        rule.
        """
        policy = turn.options.policy
        stash = self._app.threads.get_root(turn.thread).stash
        allowed = stash[SessionApprovals]
        always_ask = call.flag == "user" or call.id in stash[AlwaysAskedCallIds]
        # The cache key includes the sandbox type and, for MCP calls, `reason`: a change of either
        # needs a new approval.
        scope = (policy.sandbox["type"], policy.plan, call.kind, call.confined, call.mcp and reason)
        keys = {(*scope, subject) for subject in _list_approval_subjects(call)}
        if keys <= allowed and not always_ask:
            return "once"
        writable_paths = (
            await self.get_writable_paths(policy, turn.thread.cwd)
            if call.kind == "edit"
            else WritablePaths()
        )
        approval_request = build_approval_request(turn, call, reason, list(rule), writable_paths)
        try:
            answer = await self._app.threads.ask_subscribers(
                turn.thread, approval_request.method, approval_request.params, "waitingOnApproval"
            )
        except RpcError:
            answer = {"decision": "decline", "action": "decline"}
        choice = approval_request.parse_response(answer)
        if choice == "session" and not always_ask:
            allowed |= keys
        if choice in REFUSALS:  # App rule: declined-tool-items
            await turn.decline_item(call.id)
        if choice == "cancel":
            turn.stop()
        return choice

    async def get_writable_paths(self, policy: Policy, cwd: str) -> WritablePaths:
        """Return the paths that `policy` lets a thread in `cwd` write."""
        env, config, trust = self._app.env, self._app.config, self._app.trust
        homes = [env.home, env.codex_home, env.user_home / ".claude-codex", trust.claude_home]
        files = [config.user_file, config.adapter_file, trust.claude_state_file]
        files.append(trust.claude_home / "settings.json")
        config_directories = await list_config_directories(self._app, cwd)

        def resolve_writable_paths() -> WritablePaths:
            rule_paths = list_rule_paths(config_directories)
            return WritablePaths.resolve(
                policy.list_writable_roots(cwd), homes, [*files, *rule_paths]
            )

        return await anyio.to_thread.run_sync(resolve_writable_paths)


def _validate_verdict(plugin: str, answer: object, policy: Policy) -> Verdict:
    if not isinstance(answer, Verdict) or answer.outcome not in OUTCOMES:
        return Verdict("refuse", f"The call could not be checked: {plugin} gave no verdict.")
    if answer.outcome == "ask" and not policy.asks_for(answer.topic):
        return Verdict("refuse", answer.reason)
    return replace(answer, allow_rule_overrides=False)


def _rank_strictness(verdict: Verdict) -> tuple[int, bool]:
    return OUTCOMES.index(verdict.outcome), not verdict.allow_rule_overrides


def _list_approval_subjects(call: ToolCall) -> tuple[str, ...]:
    """Return what a session approval covers: files, a command and cwd, a tool, or this call."""
    if call.kind == "edit" and call.paths:
        return call.paths
    if call.kind == "command":
        return (dumps([call.command, call.cwd]).decode(),)
    return (call.name if call.mcp else dumps([call.name, call.input]).decode(),)
