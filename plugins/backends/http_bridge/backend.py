"""The base class of the two bridge backends."""

import asyncio
import shutil
from abc import abstractmethod
from typing import ClassVar

import httpx2

from claude_codex.core.api import (
    DEFAULT_BACKEND,
    App,
    Backend,
    Finding,
    Session,
    SessionSpec,
    Thread,
    TurnFailed,
    build_picker_entry,
    build_terminal_flags,
    hookimpl,
    wire,
)
from claude_codex.plugins.backends.http_bridge.client import BridgeClient
from claude_codex.plugins.backends.http_bridge.managed import BridgeProcess, find_free_port
from claude_codex.plugins.backends.http_bridge.session import BridgeSession
from claude_codex.plugins.backends.http_bridge.settings import Settings

CONNECT_TIMEOUT_SECONDS = 10
# The core allows only Full access threads here. The setting skips Claude Code's confirmation.
FULL_ACCESS_FLAGS = (
    "--dangerously-skip-permissions",
    '--settings={"skipDangerousModePermissionPrompt":true}',
)


class BridgeBackend(Backend):
    lacks = frozenset(
        {"approvals", "branching", "commands", "images", "structured output", "tools"}
    )
    supports_keystrokes: ClassVar[bool] = False
    """Whether the bridge forwards keystrokes, the only way to interrupt the agent."""

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self.settings = app.env.of(Settings)
        self.ownership_lock = asyncio.Lock()
        self._claude = app.backends.get(DEFAULT_BACKEND)
        # Prompts must not go through a proxy set in the environment. Without keep-alive
        # connections, the client needs no closing.
        timeout = httpx2.Timeout(
            self.settings.http_timeout_ms / 1000 + 1, connect=CONNECT_TIMEOUT_SECONDS
        )
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        self._http = httpx2.AsyncClient(trust_env=False, timeout=timeout, limits=limits)

    @abstractmethod
    def build_command(self, claude_argv: list[str], port: int) -> list[str]:
        """Return the argv of a bridge on `port` that wraps `claude_argv`."""

    async def run_doctor_checks(self) -> list[Finding]:
        """Check that the bridge responds or, if it is managed, that it is installed."""
        if self.settings.http_manage_bridge:
            executable = self.build_command(["claude"], 0)[0]
            if executable_path := shutil.which(executable, path=self.app.env.variables.get("PATH")):
                return [Finding("ok", self.label, executable_path)]
            return [Finding("fail", self.label, f"{executable} was not found", "Install it.")]
        try:
            await BridgeClient(self._http, self.settings.http_base_url, self.label).is_stable()
        except TurnFailed as failure:
            detail, _, remedy = str(failure).partition(". ")
            return [Finding("fail", self.label, detail, remedy)]
        return [Finding("ok", self.label, "the bridge answers")]

    def clean_text(self, text: str) -> str:
        return text

    async def models(self) -> list[wire.Model]:
        if self.settings.http_manage_bridge:
            return await self._claude.models()
        description = "The model, and the directory, that the bridge was started with"
        return [
            build_picker_entry("claude-code", f"Claude via {self.label}", description, default=True)
        ]

    def supports_model(self, model: str) -> bool:
        return self._claude.supports_model(model)

    async def open(self, thread: Thread, spec: SessionSpec) -> Session:
        child, port = (
            BridgeProcess(self.app) if self.settings.http_manage_bridge else None,
            find_free_port(),
        )
        url = f"http://127.0.0.1:{port}" if child else self.settings.http_base_url
        bridge = BridgeClient(self._http, url, self.label)
        session = BridgeSession(self, thread, spec, bridge, child)
        try:
            if child:
                claude_argv = [
                    "claude",
                    *build_terminal_flags(self._claude, spec),
                    *FULL_ACCESS_FLAGS,
                ]
                async with self.app.sessions.launch_lock.acquire(thread):
                    await child.start(self.build_command(claude_argv, port), spec, bridge)
            await session.attach()
        except BaseException:
            await session.close()
            raise
        return session


@hookimpl
async def doctor_checks(app: App) -> list[Finding] | None:
    backend = app.backends.get(await app.backends.get_selected_name())
    return await backend.run_doctor_checks() if isinstance(backend, BridgeBackend) else None
