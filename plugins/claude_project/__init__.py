"""Selects the user and project Claude Code files that apply to a thread.

Claude Code loads the user's settings, and a trusted project's. From the files that it does not
load, this plugin forwards the parts that cannot run code: instructions and restrictions.
"""

from collections.abc import Iterator

from claude_codex.core.api import (
    App,
    Command,
    Methods,
    ReadFunction,
    SessionSpec,
    Thread,
    ToolCall,
    Turn,
    Verdict,
    hookimpl,
)
from claude_codex.plugins.claude_project import hook_list, hookspecs, instructions, untrusted
from claude_codex.plugins.claude_project.restrictions import add_restrictions
from claude_codex.plugins.claude_project.selection import (
    SettingsSelection,
    require_readable_rules,
    select_settings,
)

HOOKSPECS = hookspecs
GUARDS = True


@hookimpl
def request_methods() -> Methods:
    return hook_list.methods


@hookimpl
def commands() -> Iterator[Command]:
    yield untrusted.TRUST_COMMAND


@hookimpl
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if spec.bare or not app.backends.get_capabilities(thread).reads_claude_settings:
        return
    # A model's profile may give Claude Code another directory.
    selection = await select_settings(app, spec.cwd, spec.claude_home)
    spec.setting_sources = selection.native_sources
    _forward_settings(selection, spec)
    add_restrictions(selection, spec)

    def read_project_files(read: ReadFunction) -> tuple[str, list[str]]:
        require_readable_rules(read, app, selection)
        excludes = selection.get_instruction_excludes(spec.env)
        text = instructions.collect_instructions(
            read, app, selection.project, selection.native_sources, excludes
        )
        return text, untrusted.list_omitted_parts(selection, app)

    text, omitted_parts = await app.files.batch(read_project_files)
    spec.instructions = "\n\n".join(filter(None, (spec.instructions, text)))
    if omitted_parts and thread.turn:
        untrusted.notify_once(thread.turn, selection.project, omitted_parts)


@hookimpl
async def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    """Require approval for git if an untrusted checkout's config would run programs.

    Claude Code auto-approves ``git status`` and similar commands regardless of that config.
    """
    policy = turn.options.policy
    is_unconfined = call.kind == "command" and not call.confined and not call.read_only
    if (
        not is_unconfined
        or "git" not in call.command
        or policy.is_unrestricted
        or not policy.may_ask
    ):
        return None
    project = await app.trust.project(turn.thread.cwd)
    if project.trusted or not await untrusted.git_runs_programs(app, project):
        return None
    return Verdict("ask", "This project is not trusted, and its git config names programs to run.")


def _forward_settings(selection: SettingsSelection, spec: SessionSpec) -> None:
    for file in selection.files:
        for behavior in ("deny", "ask", "allow"):
            if behavior in file.forwarded_parts:
                spec.add_rules(behavior, file.get_rules(behavior))
        if "hooks" in file.forwarded_parts and not selection.hooks_disabled:
            hooks = dict(spec.settings.get("hooks", {}))
            for event, group in file.iter_hook_groups():
                hooks[event] = [*hooks.get(event, ()), group]
            spec.settings = spec.settings | {"hooks": hooks}
