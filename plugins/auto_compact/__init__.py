"""Applies a client's `model_auto_compact_token_limit` as Claude Code's auto-compact window."""

from claude_codex.core.api import App, SessionSpec, Thread, hookimpl, merge_tables
from claude_codex.plugins.auto_compact import hookspecs

HOOKSPECS = hookspecs
LIMIT_KEY = "model_auto_compact_token_limit"
MIN_WINDOW, MAX_WINDOW = 100_000, 1_000_000  # Claude Code ignores a window outside this range.


@hookimpl
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if spec.bare:
        return
    client_layers = [
        layer for layer in await app.config.load_layers() if layer.name in ("adapter", "flags")
    ]
    sources = [thread.config, *(layer.values for layer in reversed(client_layers))]
    for extra_sources in await app.hooks.collect(hookspecs.auto_compact_sources, thread=thread):
        sources += extra_sources
    for limit in (source.get(LIMIT_KEY) for source in sources):
        if type(limit) is int:
            env = {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(min(max(limit, MIN_WINDOW), MAX_WINDOW))}
            spec.env |= env
            # Overrides the user's settings.
            spec.settings = merge_tables(spec.settings, {"env": env})
            return
