"""The `Backend` implementation, which opens sessions and lists models."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakSet

from claude_codex.core.api import (
    App,
    Backend,
    BackendCapabilities,
    Json,
    RpcError,
    Session,
    SessionSpec,
    SetupError,
    Thread,
    TurnFailed,
    import_in_thread,
    is_codex_model,
    wire,
)
from claude_codex.plugins.backends.claude.models import ModelCatalog

if TYPE_CHECKING:
    from claude_codex.plugins.backends.claude.conversation.retention import Retention
    from claude_codex.plugins.backends.claude.session import ClaudeSession

MODEL_DISCOVERY_TIMEOUT_SECONDS = 5


class OpenSessions(WeakSet["ClaudeSession"]):
    """The sessions that this backend opened."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self._pool = app.sessions

    def get_for_thread(self, thread: Thread) -> ClaudeSession | None:
        running = self._pool.get(thread)
        return next((session for session in self if session is running), None)


class ClaudeBackend(Backend):
    label = "claude"
    capabilities = BackendCapabilities(
        reads_claude_settings=True,
        applies_environment_policy=True,
        applies_process_spec=True,
        enforces_path_rules=True,
        checks_every_tool_call=True,
        screens_messages=True,
    )

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._catalog = app.service(ModelCatalog)
        self._discovery_task: asyncio.Task[None] | None = None

    async def models(self) -> list[wire.Model]:
        return await self._catalog.list_picker_models()

    def supports_model(self, model: str) -> bool:
        return not is_codex_model(model)

    def get_model_name(self, spec: SessionSpec) -> str:
        return self._catalog.resolve_model(spec)

    async def open(self, thread: Thread, spec: SessionSpec) -> Session:
        # Deferred, so that the first responses do not wait for it.
        await import_in_thread(f"{__package__}.session")
        from claude_codex.plugins.backends.claude.session import ClaudeSession

        await self._catalog.load_report()
        session = ClaudeSession(self.app, thread, spec)
        try:
            await session.start()
        except TurnFailed as failure:
            if not session.checkpoints.is_lost_conversation_error(failure):
                raise
            session = ClaudeSession(self.app, thread, spec)
            session.checkpoints.discard_checkpoint()
            await session.start()
        await session.check_model()
        self.app.service(OpenSessions).add(session)
        return session

    async def prune(
        self, thread: Thread, retained: Sequence[Json], dropped: Sequence[Json]
    ) -> None:
        await (await load_retention(self.app)).prune(thread, retained, dropped)

    async def discover_models(self) -> None:
        """If no model list is cached, start a Claude Code process only to fetch one."""

        async def start_discovery_session() -> None:
            app = self.app
            thread = Thread(cwd=str(app.env.home), ephemeral=True, internal=True)
            with suppress(TurnFailed, RpcError, SetupError):  # The first turn reports the error.
                await app.backends.route_thread(thread, await app.backends.get_default_model())
                session = await self.open(thread, await app.sessions.build_spec(thread))
                app.tasks.spawn(session.close())

        if not await self._catalog.load_report():
            self._discovery_task = self._discovery_task or self.app.tasks.spawn(
                start_discovery_session()
            )
            await asyncio.wait([self._discovery_task], timeout=MODEL_DISCOVERY_TIMEOUT_SECONDS)


async def load_retention(app: App) -> Retention:
    """Import the service on first use, so that the launch does not wait for it."""
    await import_in_thread(f"{__package__}.conversation.retention")
    from claude_codex.plugins.backends.claude.conversation.retention import Retention

    return app.service(Retention)
