"""Enforces Codex's command rules: ``rules/*.rules`` files, and ``rules`` in requirements.toml."""

from collections.abc import Iterator
from urllib.parse import urlsplit

import anyio

from claude_codex.core.api import (
    App,
    FileError,
    Finding,
    RpcError,
    SessionSpec,
    Thread,
    ToolCall,
    Turn,
    TurnFailed,
    Verdict,
    hookimpl,
)
from claude_codex.plugins.codex_rules.loading import RuleLoader
from claude_codex.plugins.codex_rules.rules import (
    NetworkRule,
    PrefixRule,
    RuleSet,
    select_strictest,
)

GUARDS = True
REMEDY = "Correct or remove the file: its command rules cannot be enforced until then."


@hookimpl
async def thread_starting(app: App, thread: Thread) -> None:
    if not thread.internal and not thread.parent_id:
        try:
            await app.service(RuleLoader).load_rule_sets(thread.cwd)
        except FileError as error:
            raise RpcError(f"{error}. {REMEDY}") from None


@hookimpl
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if spec.bare:
        return
    try:
        rule_sets = await app.service(RuleLoader).load_rule_sets(spec.cwd)
    except FileError as error:
        raise TurnFailed(f"{error}. {REMEDY}") from None
    backend = app.backends.get(thread.backend)
    for rule_set in rule_sets:
        if "approvals" in backend.lacks and rule_set.is_restrictive:
            raise TurnFailed(
                f"The {backend.label} backend cannot enforce Codex's `forbidden` and `prompt` "
                "rules, so nothing was run. Remove those rules, or use the default backend."
            )
        spec.add_rules("allow", rule_set.claude_allow_rules)
        spec.add_rules("deny", rule_set.claude_deny_rules)


@hookimpl
async def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    if call.kind not in ("command", "network"):
        return None
    try:
        rule_sets = await app.service(RuleLoader).load_rule_sets(
            app.threads.get_root(turn.thread).cwd
        )
    except FileError as error:
        return Verdict("refuse", f"{error}. {REMEDY}")
    if not any(rule_set.is_restrictive for rule_set in rule_sets):
        return None
    return await anyio.to_thread.run_sync(decide_call, RuleSet.merge(rule_sets), call)


@hookimpl
async def doctor_checks(app: App) -> list[Finding]:
    try:
        await app.service(RuleLoader).load_rule_sets(app.env.cwd)
    except FileError as error:
        return [Finding("fail", "Codex rules", str(error), REMEDY)]
    return []


def decide_call(rule_set: RuleSet, call: ToolCall) -> Verdict | None:
    """The verdict of the most restrictive matching rule. Blocks."""
    from claude_codex.plugins.codex_rules.shell_commands import NestingError

    try:
        rule = select_strictest(_match_call(rule_set, call))
    except NestingError:
        return Verdict("refuse", "The command nests too many wrappers to check it against rules.")
    if rule is None or rule.decision == "allow":
        return None
    suffix = f": {rule.justification}" if rule.justification else "."
    if rule.decision == "forbidden":
        return Verdict("refuse", f"A Codex rule forbids `{rule.subject}`{suffix}")
    reason = f"A Codex rule requires approval for `{rule.subject}`{suffix}"
    return Verdict("ask", reason, topic="rules", always_ask=rule.decision == "prompt-user")


def _match_call(rule_set: RuleSet, call: ToolCall) -> Iterator[PrefixRule | NetworkRule]:
    from claude_codex.plugins.codex_rules.shell_commands import extract_commands

    if call.kind == "network":
        url = str(call.input.get("url", ""))
        yield from rule_set.match_host(call.host or urlsplit(url).hostname or "")
        return
    script = call.input.get("command")
    for argv in extract_commands(script if isinstance(script, str) else call.command):
        yield from rule_set.match_restrictions(argv)
