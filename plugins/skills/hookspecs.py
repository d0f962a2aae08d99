"""The hook that this plugin calls. Implement it with ``@hookimpl(optionalhook=True)``."""

from claude_codex.core.api import App, hookspec


@hookspec
async def menu_commands(app: App) -> dict[str, str] | None:
    """Return the commands to list among the skills, as descriptions by name. Called once.

    Clients reserve `/` for their own commands, so this is how users find yours. A selected command
    reaches `turn_work` as ``/name`` followed by the rest of the message.
    """
