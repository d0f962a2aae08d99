"""Keeps the restrictions in Claude Code's settings in force while `claude_project` is off."""

from claude_codex.core.api import App, SessionSpec, Thread, hookimpl
from claude_codex.plugins.claude_project.restrictions import add_restrictions
from claude_codex.plugins.claude_project.selection import require_readable_rules, select_settings

GUARDS = True


@hookimpl
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if any(plugin.module and plugin.path == __package__ for plugin in app.plugins.installed):
        return
    if spec.bare or not app.backends.get_capabilities(thread).reads_claude_settings:
        return
    selection = await select_settings(app, spec.cwd, spec.claude_home)
    await app.files.batch(lambda read: require_readable_rules(read, app, selection))
    for file in selection.files:
        spec.add_rules("deny", file.get_rules("deny"))
        spec.add_rules("ask", file.get_rules("ask"))
        file.is_native = file.in_reach and file.source in spec.setting_sources
    add_restrictions(selection, spec)
