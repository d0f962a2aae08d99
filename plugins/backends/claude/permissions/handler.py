"""Applies the thread's policy to Claude's tool calls, including those of subagents and workflows.

`handle_hook_callback` sees every call first, and decides those that no allow rule or hook may
override. The others pass to Claude Code's own rules, and reach `handle_permission_request` unless a
rule decides them.
"""

import asyncio
import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import anyio

from claude_codex.core.api import (
    ClaudeSettings,
    Json,
    Policy,
    SessionSpec,
    ToolCall,
    Turn,
    Verdict,
    is_inside,
)
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.items import tool_calls
from claude_codex.plugins.backends.claude.items.edit_diffs import EDIT_TOOLS
from claude_codex.plugins.backends.claude.permissions import (
    allow_rules,
    auto_allow,
    auto_review,
    classification,
    path_rules,
    sandbox,
)
from claude_codex.plugins.backends.claude.permissions.effective_settings import (
    EffectiveSettings,
    query_settings,
)
from claude_codex.plugins.backends.claude.process.tool_server import ToolServer
from claude_codex.plugins.backends.claude.settings import Settings
from claude_codex.plugins.backends.claude.transcriber import Transcriber

if TYPE_CHECKING:
    from claude_agent_sdk.types import (
        PermissionMode,
        PreToolUseHookSpecificOutput,
        SyncHookJSONOutput,
    )

    from claude_codex.plugins.backends.claude.process.control_types import (
        HookInput,
        PermissionRequest,
    )


# An approval may stay pending inside the callback. This is near JavaScript's maximum timer.
_HOOK_CALLBACK = {"hookCallbackIds": ["screen"], "onFailure": "block", "timeout": 24 * 24 * 3600}
HOOKS = {"PreToolUse": [_HOOK_CALLBACK], "PreSkillShellCommand": [_HOOK_CALLBACK]}
ENFORCED_SETTINGS: Json = {
    "useAutoModeDuringPlan": False,
    "sandbox": {"autoAllowBashIfSandboxed": False},
    "plansDirectory": "",  # Plan mode permits writes to the default directory only.
    "env": {
        "CLAUDE_CODE_SIMPLE": "0",  # With 1 it would skip the callback.
        "CLAUDE_CODE_EFFORT_LEVEL": "",  # It would override the thread's effort.
    },
}
"""These outrank all but managed settings, which `effective_settings` accounts for."""
PROMPTING_DISABLED_MESSAGE = (
    "This needs approval, and `permissions.denyInsteadOfPrompting` forbids asking for it."
)
DECLINED_MESSAGE = "The user declined this."
MAX_TRACKED_CALLS = 256


def get_permission_mode(spec: SessionSpec) -> PermissionMode:
    """Return Claude Code's permission mode. A configured mode never affects what is refused."""
    policy = spec.options.policy
    configured_mode = spec.settings.get("permissions", {}).get("defaultMode")
    return (
        "plan"
        if policy.plan
        else configured_mode or ("auto" if auto_review.is_enabled(policy) else "default")
    )


def _get_effective_policy(spec: SessionSpec, policy: Policy) -> Policy:
    is_plan_configured = spec.settings.get("permissions", {}).get("defaultMode") == "plan"
    return replace(
        policy, roots=policy.roots + spec.add_dirs, plan=policy.plan or is_plan_configured
    )


@dataclass
class CallEvaluation:
    """A tool call with its policy and verdict."""

    transcriber: Transcriber
    call: ToolCall
    policy: Policy
    verdict: Verdict
    approved: bool = False

    @property
    def turn(self) -> Turn:
        return self.transcriber.turn


class AgentLookup(Protocol):
    """Finds the agent that made a tool call. An `agent_id` of None is the main agent."""

    async def get_transcriber(self, agent_id: str | None) -> Transcriber: ...

    def was_stopped(self, agent_id: str | None) -> bool: ...


class PermissionHandler:
    def __init__(
        self,
        context: SessionContext,
        agents: AgentLookup,
        command_sandbox: sandbox.Sandbox,
        tool_server: ToolServer,
    ) -> None:
        self._context = context
        self._agents = agents
        self._sandbox = command_sandbox
        self._tool_server = tool_server
        self._evaluations: dict[str, CallEvaluation] = {}
        self._has_queried_settings = context.spec.bare
        self._settings_query: asyncio.Task[EffectiveSettings] | None = None

    def expire_settings(self, files: ClaudeSettings) -> None:
        """Query the settings again at the next tool call, unless they cannot have changed."""
        query = self._settings_query
        if query and query.done():
            has_failed = query.cancelled() or query.exception()
            if has_failed or not query.result().is_current(files):
                self._settings_query = None

    async def apply_policy(self, spec: SessionSpec) -> None:
        """Configure the sandbox for the policy of `spec`, so that Claude knows its limits."""
        if not spec.bare:
            await self._sandbox.apply_policy(_get_effective_policy(spec, spec.options.policy))

    async def handle_hook_callback(self, hook: HookInput) -> SyncHookJSONOutput:
        """Respond to the ``PreToolUse`` or ``PreSkillShellCommand`` callback."""
        evaluation = await self._evaluate_call(hook, hook["tool_input"], hook.get("cwd"))
        verdict = evaluation.verdict
        mode = hook.get("permission_mode")
        if verdict.outcome == "run" or (
            verdict.allow_rule_overrides and await self._is_decided_by_rules(evaluation.call, mode)
        ):
            return {}
        allowed = (await self._apply_verdict(evaluation, None))["behavior"] == "allow"
        reason = (verdict.reason or "Refused.") if verdict.outcome == "refuse" else DECLINED_MESSAGE
        if hook["hook_event_name"] != "PreToolUse":
            return {} if allowed else {"decision": "block", "reason": reason}
        output: PreToolUseHookSpecificOutput = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "allow" if allowed else "deny",
        }
        if not allowed:
            output["permissionDecisionReason"] = reason
        return {"hookSpecificOutput": output}

    async def handle_permission_request(self, request: PermissionRequest) -> Json:
        """Respond to ``can_use_tool``."""
        evaluation = self._evaluations.get(request["tool_use_id"])
        # One of the user's hooks may have rewritten the call.
        if not evaluation or (evaluation.call.input, evaluation.policy) != (
            request["input"],
            self._policy,
        ):
            evaluation = await self._evaluate_call(request, request["input"], None)
        flagged_call = classification.apply_request_reason(evaluation.call, request)
        if flagged_call != evaluation.call and (
            flagged_call.flag == "user" or not evaluation.approved
        ):
            evaluation.call, evaluation.approved = flagged_call, False
            evaluation.verdict = await self._context.app.approvals.evaluate_tool_call(
                evaluation.turn, flagged_call, evaluation.policy
            )
        if evaluation.verdict.outcome == "run" and (await self._get_settings()).requires_user(
            request
        ):
            evaluation.call, evaluation.verdict = (
                replace(evaluation.call, flag="user"),
                Verdict("ask"),
            )
        return await self._apply_verdict(evaluation, request)

    async def handle_frame(self, frame: Json) -> None:
        """Report the decisions of Claude Code's auto mode, and detect when it is unavailable."""
        context = self._context
        if (
            frame["type"] == "result"
            and context.initialize_response
            and not self._has_queried_settings
        ):
            self._start_settings_query()  # For its warnings, now that no prompt is waiting.
        if frame["type"] != "system" or not auto_review.is_enabled(context.spec.options.policy):
            return
        unavailable = frame.get("decision_reason_code") == "auto_mode_no_check_in_session"
        if frame["subtype"] == "init":
            unavailable = frame["permissionMode"] != "auto"
        if unavailable:  # In a task, since it awaits responses that queue behind this frame.
            context.spawn_task(auto_review.fall_back_to_user(context.app, context.thread))
        elif frame.get("decision_reason_type") == "classifier" and (
            evaluation := self._evaluations.get(frame.get("tool_use_id", ""))
        ):
            await auto_review.report_denial(evaluation.turn, evaluation.call, frame)

    @property
    def _policy(self) -> Policy:
        """The thread's current policy, which also applies to work from earlier turns."""
        thread = self._context.thread
        return _get_effective_policy(self._context.spec, (thread.turn or thread).options.policy)

    def _start_settings_query(self) -> asyncio.Task[EffectiveSettings]:
        context = self._context
        self._has_queried_settings = True
        self._settings_query = self._settings_query or context.spawn_task(query_settings(context))
        return self._settings_query

    async def _get_settings(self) -> EffectiveSettings:
        return await asyncio.shield(self._start_settings_query())

    async def _is_decided_by_rules(self, call: ToolCall, mode: str | None) -> bool:
        """Return whether Claude Code would run `call` only on a user's rule or approval."""
        # An agent definition can set a more permissive mode, and some tools never ask.
        if mode not in (
            get_permission_mode(self._context.spec),
            "default",
        ) or classification.bypasses_approval(call):
            return False
        settings = await self._get_settings()
        if call.kind == "command" and settings.get_effective("sandbox.autoAllowBashIfSandboxed"):
            return False
        if call.name != "WebFetch" or mode in ("auto", "bypassPermissions"):
            return True
        # Claude Code has a built-in list of hosts that it fetches without asking.
        rules = await controls.list_permission_rules(self._context.process)
        return allow_rules.rule_covers_fetch(rules, str(call.input.get("url")))

    async def _evaluate_call(
        self, request: HookInput | PermissionRequest, arguments: Json, cwd: str | None
    ) -> CallEvaluation:
        context, policy = self._context, self._policy
        transcriber = await self._agents.get_transcriber(request.get("agent_id"))
        call = classification.classify_call(request["tool_use_id"], request["tool_name"], arguments)
        previous = self._evaluations.get(call.id)  # Only the hook input includes the cwd.
        call = replace(call, cwd=previous.call.cwd if previous else cwd)
        if not call.host and self._agents.was_stopped(request.get("agent_id")):
            return CallEvaluation(
                transcriber, call, policy, Verdict("refuse", "The user stopped this work.")
            )
        # Network and skill shell calls have no tool result, so they get no item.
        has_item = not call.host and request.get("hook_event_name") != "PreSkillShellCommand"
        is_edit = call.name in EDIT_TOOLS
        if has_item and not is_edit:
            await transcriber.preview_call(call.id, call.name, arguments, call.cwd)
        settings, error_message = await self._get_settings(), None
        if call.kind == "command":
            confined, error_message = await self._sandbox.confine_command(call, policy)
            if confined and (error_message := settings.get_sandbox_error(call)):
                confined = False
            call = replace(call, confined=confined)
        elif call.kind in ("read", "edit"):
            call = await self._resolve_file_call(call, policy, call.cwd or context.spec.cwd)
        elif call.name.startswith("mcp__"):
            server = request.get("mcp_server")
            call = await self._resolve_mcp_call(call, server.get("name") if server else None)
        if settings.matches_ignored_ask_rule(call):
            call = replace(call, flag="rule")
        verdict = await context.app.approvals.evaluate_tool_call(transcriber.turn, call, policy)
        if reason := await path_rules.find_refusal(context, call, error_message):
            verdict = Verdict("refuse", reason)
        if refusal := settings.get_refusal(call, policy):
            verdict, error_message = Verdict("refuse"), refusal
        if error_message and verdict.outcome != "run":
            verdict = replace(verdict, reason=f"{verdict.reason or ''} {error_message}".strip())
            transcriber.turn.notice(error_message)
        # The TUI shows a started edit as applied, so a refused one starts only with its result.
        if has_item and is_edit and (verdict.outcome != "refuse" or verdict.allow_rule_overrides):
            await transcriber.preview_call(call.id, call.name, arguments, call.cwd)
        if verdict.outcome == "run" and call.kind in ("edit", "command") and not call.read_only:
            await auto_allow.show_notice_once(transcriber.turn, context.spec, policy)
        evaluation = self._evaluations[call.id] = CallEvaluation(transcriber, call, policy, verdict)
        if len(self._evaluations) > MAX_TRACKED_CALLS:
            del self._evaluations[next(iter(self._evaluations))]
        return evaluation

    async def _resolve_file_call(self, call: ToolCall, policy: Policy, cwd: str) -> ToolCall:
        spec = self._context.spec

        def resolve_paths() -> ToolCall:
            paths = classification.resolve_call_paths(call, cwd)
            plans = os.path.realpath(spec.claude_home / "plans")
            if policy.plan and paths and all(is_inside(path, [plans]) for path in paths):
                return replace(call, paths=paths, kind="internal")
            return replace(call, paths=paths, confined=auto_allow.is_enabled(spec, policy))

        return await anyio.to_thread.run_sync(resolve_paths)

    async def _resolve_mcp_call(self, call: ToolCall, server: str | None) -> ToolCall:
        if plugin_tool := self._tool_server.find_tool(call.name):
            mcp = (plugin_tool.server, plugin_tool.name)
            return replace(call, kind=plugin_tool.kind, read_only=plugin_tool.read_only, mcp=mcp)
        server, name = tool_calls.split_mcp_name(call.name, [server] if server else [])
        read_only = any(
            tool["name"] == name and tool.get("annotations", {}).get("readOnly") is True
            for status in await controls.list_mcp_servers(self._context.process)
            if status["name"] == server
            for tool in status.get("tools", ())
        )
        return replace(call, read_only=read_only, mcp=(server, name))

    async def _apply_verdict(
        self, evaluation: CallEvaluation, request: PermissionRequest | None
    ) -> Json:
        """Apply the verdict, asking the user if necessary. Return a ``can_use_tool`` response.

        `request` is None in a hook callback, which can neither suggest nor save a rule.
        """
        app, call, verdict = self._context.app, evaluation.call, evaluation.verdict
        allow = {"behavior": "allow", "updatedInput": call.input}
        if verdict.outcome == "run" or evaluation.approved:
            return allow
        settings = await self._get_settings()
        if verdict.outcome == "ask" and settings.get_effective(
            "permissions.denyInsteadOfPrompting"
        ):
            verdict = Verdict("refuse", PROMPTING_DISABLED_MESSAGE)
        if verdict.outcome == "ask":
            rule = await self._filter_savable_rule(
                allow_rules.select_offered_rule(call, request) if request else None,
                evaluation.policy,
            )
            reason = verdict.reason or (
                request.get("decision_reason") if request and call.flag else None
            )
            reason = reason or (None if call.mcp else call.input.get("description"))
            rule_words = allow_rules.get_rule_words(rule) if rule else []
            evaluation.transcriber.start_previewed_item(call.id)
            choice = await app.approvals.request_decision(evaluation.turn, call, reason, rule_words)
            if choice in ("once", "session", "always"):
                evaluation.approved = True
                # The file may have changed during the approval.
                if evaluation.turn.is_item_open(call.id):
                    await evaluation.transcriber.preview_call(
                        call.id, call.name, call.input, call.cwd
                    )
                if request is None:
                    return allow
                suggestions = app.env.of(Settings).session_suggestions and not call.flag
                updates = allow_rules.build_permission_updates(choice, rule, request, suggestions)
                return allow | {"updatedPermissions": updates}
            verdict = Verdict("refuse", DECLINED_MESSAGE)
        await evaluation.turn.decline_item(call.id)
        message = verdict.reason or "Refused."
        return {"behavior": "deny", "message": message, "interrupt": self._context.is_stopping}

    async def _filter_savable_rule(self, rule: Json | None, policy: Policy) -> Json | None:
        """Return None for a rule that would be ignored, or saved to a file that git tracks."""
        settings = await self._get_settings()
        if (
            rule is None
            or policy.ignores_allow_rules
            or settings.get_managed("allowManagedPermissionRulesOnly")
        ):
            return None
        project = await self._context.app.trust.project(self._context.spec.cwd)
        return rule if project.has_only_user_local_settings else None
