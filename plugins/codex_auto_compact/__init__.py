"""Takes the auto-compact limit from Codex's config files too, where no client has set one."""

from claude_codex.core.api import App, Json, Thread, hookimpl

REQUIRES = ("auto_compact",)


@hookimpl(optionalhook=True)
async def auto_compact_sources(app: App, thread: Thread) -> list[Json]:
    return [layer.values for layer in reversed(await app.config.load_layers(thread.cwd))]
