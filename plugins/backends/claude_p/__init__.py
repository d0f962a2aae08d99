"""Runs each turn as one call of `claude-p`, which drives Claude Code's terminal."""

import math
import shutil
import tempfile
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path

import anyio
from pydantic import Field, field_validator

from claude_codex.core.api import (
    DEFAULT_BACKEND,
    App,
    Backend,
    BaseSettings,
    Finding,
    Json,
    Message,
    Policy,
    Session,
    SessionSpec,
    Thread,
    Turn,
    TurnFailed,
    build_terminal_flags,
    format_terminal_input,
    hookimpl,
    loads,
    wire,
)

READ_TOOLS = "Read,Grep,Glob"
TIMEOUT_EXIT_CODE = 124
INSTALL_HINT = "Install smithersai's claude-p, or name it in CLAUDE_CODEX_CLAUDE_P_COMMAND."


class Settings(BaseSettings):
    claude_p_command: str | None = Field(
        None, description="The executable. Default: `$CLAUDE_P`, else `claude-p`."
    )
    claude_p_args: tuple[str, ...] = Field(
        (), description="Its first arguments: a JSON array, or words separated by spaces."
    )
    claude_p_timeout_ms: int = Field(
        300_000, gt=0, description="How long an answer may take before the turn is stopped."
    )

    @field_validator("claude_p_args", mode="before")
    @classmethod
    def _parse_args(cls, text: str) -> object:
        return loads(text) if text.startswith("[") else text.split()


def _get_executable(app: App) -> str:
    configured_command = app.env.of(Settings).claude_p_command
    return configured_command or app.env.variables.get("CLAUDE_P") or "claude-p"


@hookimpl
def doctor_checks(app: App) -> list[Finding]:
    if executable := shutil.which(_get_executable(app), path=app.env.variables.get("PATH")):
        return [Finding("ok", "claude-p", executable)]
    return [Finding("fail", "claude-p", f"{_get_executable(app)} was not found", INSTALL_HINT)]


def _is_read_only(policy: Policy) -> bool:
    return policy.read_only or policy.plan


class ClaudePSession(Session):
    async def send(self, turn: Turn, message: Message) -> None:
        await self._require_trust()
        directory = await anyio.to_thread.run_sync(self._write_input_files, message)
        try:
            exit_code, output = await self._run_process(self._build_argv(Path(directory.name)))
        finally:
            await anyio.to_thread.run_sync(directory.cleanup)
        result = _parse_output(output)
        if session_id := result.get("session_id"):
            # A recap covers the turns since the last one that changed the checkpoint.
            turn.set_checkpoint({"session": session_id, "answered": turn.id})
        if exit_code or result.get("is_error"):
            if not session_id and exit_code != TIMEOUT_EXIT_CODE:
                self.thread.checkpoint = None  # The transcript may be missing: send a recap.
            raise self._build_error(exit_code, result)
        await turn.say(str(result.get("result", "")))

    async def has_received(self, message_id: str) -> bool | None:
        """Return False: claude-p reports a session only on completion, so resending is safer."""
        return False

    async def _require_trust(self) -> None:
        """Require trust even under Full access: claude-p would trust the project permanently."""
        if not (await self.app.trust.project(self.spec.cwd)).trusted:
            raise TurnFailed(
                "claude-p accepts Claude Code's trust prompt by itself, and this project is not "
                f"trusted. If you trust it, run `claude-codex trust` in {self.spec.cwd}."
            )

    def _write_input_files(self, message: Message) -> tempfile.TemporaryDirectory[str]:
        """Write the prompt to a private directory: any local user can read a command line."""
        directory = tempfile.TemporaryDirectory(prefix="claude-p-", dir=self.app.env.home)
        Path(directory.name, "prompt").write_text(format_terminal_input(message), "utf-8")
        Path(directory.name, "instructions").write_text(self.spec.instructions, "utf-8")
        return directory

    def _build_argv(self, directory: Path) -> list[str]:
        settings, spec = self.app.env.of(Settings), self.spec
        argv = [
            _get_executable(self.app),
            *settings.claude_p_args,
            "--output-format",
            "json",
            "--cwd",
            spec.cwd,
        ]
        argv += ["--input-file", str(directory / "prompt")]
        argv += ["--timeout", str(math.ceil(settings.claude_p_timeout_ms / 1000))]
        resume_session_id = (self.thread.checkpoint or {}).get("session")
        argv += build_terminal_flags(
            self.app.backends.get(DEFAULT_BACKEND), spec, resume_session_id
        )
        if spec.instructions:
            argv += ["--append-system-prompt-file", str(directory / "instructions")]
        if _is_read_only(spec.options.policy):  # Other tools are removed, despite allow rules.
            return [
                *argv,
                "--strict-mcp-config",
                "--tools",
                READ_TOOLS,
                "--allowedTools",
                READ_TOOLS,
            ]
        return [*argv, "--dangerously-skip-permissions"]

    async def _run_process(self, argv: list[str]) -> tuple[int, bytes]:
        children, spec = self.app.children, self.spec
        pipes: Json = {"stdin": DEVNULL, "stdout": PIPE, "stderr": DEVNULL}
        try:
            child = await children.spawn(argv, spec.env, cwd=spec.cwd, **pipes)
        except OSError as error:
            raise TurnFailed(
                f"{argv[0]} could not start: {error.strerror}. {INSTALL_HINT}"
            ) from None
        try:
            with anyio.fail_after(self.app.env.of(Settings).claude_p_timeout_ms / 1000):
                output, _ = await child.communicate()
                return await child.wait(), output
        except TimeoutError:
            return TIMEOUT_EXIT_CODE, b""
        finally:
            await children.end(child)

    def _build_error(self, exit_code: int, result: Json) -> TurnFailed:
        if exit_code == TIMEOUT_EXIT_CODE:
            return TurnFailed(
                "claude-p did not finish in time. The message was not sent again; "
                "CLAUDE_CODEX_CLAUDE_P_TIMEOUT_MS allows more time."
            )
        error_text = result.get("is_error") and result.get("result")
        return TurnFailed(
            error_text or f"claude-p exited with code {exit_code}. Run it in a terminal to see why."
        )


def _parse_output(output: bytes) -> Json:
    with suppress(ValueError):
        if isinstance(result := loads(output), dict) and result.keys() & {"result", "is_error"}:
            return result
    return {"result": output.decode(errors="replace").strip()}


class ClaudePBackend(Backend):
    label = "claude-p"
    lacks = frozenset(
        {"approvals", "branching", "commands", "images", "structured output", "tools"}
    )

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._claude = app.backends.get(DEFAULT_BACKEND)

    async def models(self) -> list[wire.Model]:
        return await self._claude.models()

    def supports_model(self, model: str) -> bool:
        return self._claude.supports_model(model)

    def can_enforce(self, policy: Policy) -> bool:
        return _is_read_only(policy) or super().can_enforce(policy)

    async def open(self, thread: Thread, spec: SessionSpec) -> Session:
        return ClaudePSession(self.app, thread, spec)


BACKEND = ClaudePBackend
