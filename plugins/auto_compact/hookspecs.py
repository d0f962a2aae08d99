"""The hook that this plugin calls. Implement it with ``@hookimpl(optionalhook=True)``."""

from claude_codex.core.api import App, Json, Thread, hookspec


@hookspec
async def auto_compact_sources(app: App, thread: Thread) -> list[Json] | None:
    """Return config tables to search for the auto-compact limit, highest precedence first.

    They apply if no client has set a limit. Called whenever `session_configure` is.
    """
