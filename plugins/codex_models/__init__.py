"""Offers Codex's models in the picker when a real Codex is installed, and runs them on it."""

import asyncio

import anyio
from pydantic import Field

from claude_codex.core.api import (
    App,
    Backend,
    BaseSettings,
    Json,
    Options,
    Shim,
    Thread,
    Turn,
    TurnFailed,
    hookimpl,
    is_codex_model,
    wire,
)
from claude_codex.plugins.codex_models import substitution

CODEX_BACKEND = "codex-proxy"


class Settings(BaseSettings):
    disable_codex_proxy: bool = Field(
        False, description="Never run a thread on Codex, unless `codex-proxy` is the backend."
    )


class CodexDiscovery:
    """Searches for Codex once, in the background, and imports its backend only if found."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._discovery_task = app.tasks.spawn(self._discover_backend())

    async def get_backend(self) -> Backend | None:
        """Return the Codex backend if it is available in addition to the selected backend."""
        codex_backend = await asyncio.shield(self._discovery_task)
        return (
            codex_backend
            if codex_backend and await self._app.backends.get_selected_name() != CODEX_BACKEND
            else None
        )

    async def _discover_backend(self) -> Backend | None:
        app = self._app
        if (
            app.env.of(Settings).disable_codex_proxy
            or (await app.backends.get_selected()).capabilities.is_simulated
        ):
            return None
        if not await anyio.to_thread.run_sync(Shim(app.env.variables).find_real_codex):
            return None
        backend = app.backends.get(CODEX_BACKEND)
        await backend.models()
        return backend


@hookimpl
def startup(app: App) -> None:
    app.service(CodexDiscovery)


@hookimpl(trylast=True)
async def models_listed(app: App, models: list[wire.Model]) -> None:
    if not _is_claude_route(app) and (codex := await app.service(CodexDiscovery).get_backend()):
        existing_ids = {model["id"] for model in models}
        models += [
            m | {"isDefault": False} for m in await codex.models() if m["id"] not in existing_ids
        ]


@hookimpl(trylast=True)
async def choose_backend(app: App, thread: Thread | None, model: str | None) -> str | None:
    # Clients request a Codex model for titles, which must not send the thread to a second provider.
    if thread is None or model is None or thread.internal:
        return None
    codex = await app.service(CodexDiscovery).get_backend()
    return CODEX_BACKEND if codex and codex.supports_model(model) else None


@hookimpl
async def thread_starting(app: App, thread: Thread, params: Json) -> None:
    if not (params.get("model") or thread.forked_from_id or thread.parent_id):
        # The core has already replaced an unlisted model of `-c` or the thread's `config`.
        layers = (await app.config.load_thread_snapshot(thread)).layers
        layer = next((layer for layer in reversed(layers) if layer.values.get("model")), None)
        if layer and layer.name in ("flags", "thread"):
            await _record_if_unavailable(app, thread, str(layer.values["model"]))
    thread.options = await options_changing(app, thread, thread.options) or thread.options


@hookimpl(trylast=True)
async def options_changing(app: App, thread: Thread, options: Options) -> Options | None:
    model = options.model
    if thread.internal or thread.parent_id or not is_codex_model(model):
        return None
    if thread.last_turn_id:
        should_replace = await substitution.was_replaced(app, thread, model)
    else:
        should_replace = await _record_if_unavailable(app, thread, model)
    return await substitution.substitute_model(app, thread, options) if should_replace else None


@hookimpl
def turn_started(turn: Turn) -> None:
    substitution.send_pending_notice(turn)


def _is_claude_route(app: App) -> bool:
    return app.env.variables.get("CLAUDE_CODEX_ROUTE", "").strip().lower() == "claude"


async def _record_if_unavailable(app: App, thread: Thread, model: str) -> bool:
    """Record a substitution if ``model`` is a Codex model that new threads cannot use."""
    if not is_codex_model(model) or (await app.backends.get_selected()).supports_model(model):
        return False
    if _is_claude_route(app):
        reason = "CLAUDE_CODEX_ROUTE is claude"
    elif app.env.of(Settings).disable_codex_proxy:
        reason = "CLAUDE_CODEX_DISABLE_CODEX_PROXY is on"
    elif not await app.service(CodexDiscovery).get_backend():
        reason = "no real Codex was found"
    else:
        return False
    substitution.record_substitution(thread, model, reason)
    return True


@hookimpl
async def session_configure(app: App, thread: Thread) -> None:
    disabled = thread.backend == CODEX_BACKEND and app.env.of(Settings).disable_codex_proxy
    if disabled and await app.backends.get_selected_name() != CODEX_BACKEND:
        raise TurnFailed(
            "This thread runs on Codex, which CLAUDE_CODEX_DISABLE_CODEX_PROXY forbids."
        )
