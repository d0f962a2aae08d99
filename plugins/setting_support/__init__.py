"""Refuses threads under a restriction that cannot be enforced, and lists no-effect settings."""

from claude_codex.core.api import (
    App,
    Finding,
    Json,
    Request,
    Session,
    SessionSpec,
    Thread,
    ToolCall,
    Turn,
    TurnFailed,
    Verdict,
    hookimpl,
)
from claude_codex.plugins.setting_support import claude, codex, omitted_tools
from claude_codex.plugins.setting_support.codex import Settings
from claude_codex.plugins.setting_support.tool_restrictions import ToolRestrictions

__all__ = ["Settings"]

GUARDS = True


@hookimpl
async def request_received(app: App, request: Request) -> None:
    await codex.check_request(app, request.params)


@hookimpl(trylast=True)
async def thread_starting(app: App, thread: Thread) -> None:
    await codex.check_new_thread(app, thread)


@hookimpl
def thread_started(thread: Thread, params: Json) -> None:
    omitted_tools.record_dynamic_tools(thread, params)


@hookimpl
def turn_input(app: App, turn: Turn, session: Session) -> None:
    if not turn.thread.internal:
        omitted_tools.report_omissions(app, turn.thread, session.spec)


@hookimpl
async def thread_instructions(app: App, thread: Thread) -> str | None:
    requirements = (await app.config.load_thread_snapshot(thread)).requirements
    if thread.internal or app.backends.get_capabilities(thread).applies_codex_config:
        return None
    return requirements.values.get("additional_developer_instructions")


@hookimpl(trylast=True)
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    snapshot = await app.config.load_thread_snapshot(thread)
    await codex.check_turn(app, thread, snapshot)
    await claude.validate_claude_settings(app, thread, spec)
    backend, restrictions = app.backends.get(thread.backend), thread.stash[ToolRestrictions]
    if backend.capabilities.applies_codex_config:
        restrictions.clear()
        return
    omitted_tools.record_servers(thread, snapshot)
    restrictions.update(snapshot, spec)
    if "approvals" in backend.lacks and not spec.bare and (keys := restrictions.list_keys()):
        raise TurnFailed(
            f"The {backend.label} backend cannot enforce {', '.join(keys)} in Codex's config or "
            "requirements. Use the default backend."
        )


@hookimpl
def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    restrictions = app.threads.get_root(turn.thread).stash[ToolRestrictions]
    return restrictions.judge_call(call, turn.options.policy)


@hookimpl
async def doctor_checks(app: App) -> list[Finding]:
    return [*await codex.collect_findings(app), *await claude.collect_findings(app)]
