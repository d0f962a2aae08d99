"""Hooks that this plugin calls. Implement them with ``@hookimpl(optionalhook=True)``."""

from collections.abc import Iterable

from claude_codex.core.api import App, hookspec


@hookspec
async def claude_setting_sources(app: App) -> list[str] | None:
    """Return the setting sources that Claude Code may load itself. The first result wins.

    They are ``user``, ``project`` and ``local``; an untrusted project's are always excluded.
    """


@hookspec
async def claude_settings_wanted(app: App, source: str) -> Iterable[str] | None:
    """Return the parts to forward from a `source` that is not loaded: ``hooks``, ``allow``.

    Results are merged. Neither is forwarded from an untrusted project's files.
    """
