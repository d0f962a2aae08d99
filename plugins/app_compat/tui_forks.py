"""Keeps a thread's model when the TUI forks it for `/cd` or `/worktree`."""

from claude_codex.core.api import App, Json


async def drop_configured_codex_model(app: App, params: Json) -> None:
    """The TUI sends the `model` of Codex's own config files, which is meant for real Codex."""
    model, source = params.get("model"), await app.threads.find(params["threadId"])
    if not model or not source or app.backends.get(source.backend).supports_model(model):
        return
    snapshot = await app.config.load_snapshot(params.get("cwd") or source.cwd)
    if any(layer.values.get("model") == model for layer in snapshot.layers):
        params["model"] = None
