"""Runs threads on the real Codex, with one `codex app-server` per thread.

`client` is the JSON-RPC client, `session` opens the thread and sends turns, `params` builds the
requests, `relay` forwards Codex's events to the turn, and `catalog` caches the models.
"""

import asyncio

import anyio

from claude_codex.core.api import (
    App,
    Backend,
    BackendCapabilities,
    Finding,
    Session,
    SessionSpec,
    Shim,
    Thread,
    TurnFailed,
    hookimpl,
    is_codex_model,
    wire,
)
from claude_codex.plugins.backends.codex.catalog import ModelCatalog, Settings
from claude_codex.plugins.backends.codex.client import CodexClient
from claude_codex.plugins.backends.codex.session import CodexSession

__all__ = ["BACKEND", "Settings"]

INSTALL_HINT = "Install it, or set CODEX_REAL to its path."


@hookimpl
def doctor_checks(app: App) -> list[Finding]:
    if executable := Shim(app.env.variables).find_real_codex():
        return [Finding("ok", "codex-proxy", str(executable))]
    return [Finding("fail", "codex-proxy", "no real Codex was found", INSTALL_HINT)]


class CodexBackend(Backend):
    label = "codex"
    lacks = frozenset({"tools"})
    capabilities = BackendCapabilities(applies_codex_config=True, applies_environment_policy=True)

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._catalog = ModelCatalog(app)
        self._start_lock = asyncio.Lock()

    async def models(self) -> list[wire.Model]:
        return await self._catalog.list_models()

    def supports_model(self, model: str) -> bool:
        return is_codex_model(model) or self._catalog.has_model(model)

    async def open(self, thread: Thread, spec: SessionSpec) -> Session:
        executable = await anyio.to_thread.run_sync(Shim(self.app.env.variables).find_real_codex)
        if executable is None:
            raise TurnFailed(f"No real Codex was found. {INSTALL_HINT}")
        async with self._start_lock:  # Concurrent database setup makes one Codex exit.
            peer = await CodexClient.start(self.app, executable, spec)
        session = CodexSession(self.app, thread, spec, peer)
        try:
            await session.open_thread()
        except BaseException:
            await session.close()
            raise
        self._catalog.refresh(peer)
        return session


BACKEND = CodexBackend
