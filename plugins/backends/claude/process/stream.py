"""One Claude Code process and its stream-json protocol.

The Agent SDK supplies the executable, but its client is not used: importing it costs about a second
and 60 MB, its parser drops frames that turns depend on, and it cannot remove a variable from the
child's environment.

Pipes, futures and tasks use asyncio. ``asyncio.wait`` leaves a task running at its timeout, whereas
an anyio scope would cancel the task that it awaits.
"""

import asyncio
import itertools
import logging
from asyncio.subprocess import PIPE
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol, Self

import anyio

from claude_codex.core.api import (
    App,
    Json,
    PendingRequests,
    Tasks,
    dumps,
    format_error_location,
    loads,
)

if TYPE_CHECKING:
    from claude_agent_sdk.types import ControlErrorResponse, ControlResponse, SDKControlResponse


log = logging.getLogger(__name__)

MAX_FRAME_BYTES = 512 << 20  # A result can hold a whole file, or an image twice.
STDERR_TAIL_BYTES = 4096
EXIT_GRACE_SECONDS = 2
CONTROL_TIMEOUT_SECONDS = 30
EXITED_RESPONSE = {"subtype": "error", "error": "Claude Code has exited"}


class ControlError(Exception):
    """Claude Code refused a control request, or did not answer it."""


class ProcessListener(Protocol):
    async def on_frame(self, frame: Json) -> None:
        """Awaited for each frame in order. Only control responses are handled out of order."""

    async def on_request(self, request: Json) -> Mapping[str, object]:
        """Respond to a request from Claude Code, in a task that Claude Code may cancel."""

    async def on_exit(self, code: int) -> None:
        """Awaited after the last frame."""


class ClaudeProcess:
    def __init__(
        self, app: App, child: asyncio.subprocess.Process, listener: ProcessListener
    ) -> None:
        assert child.stdin and child.stdout and child.stderr  # noqa: PT018
        self._app, self._child, self._stdin, self._listener = app, child, child.stdin, listener
        self.pid = child.pid
        self.is_closing = False
        self.stderr = b""
        """Its last output. It can hold credentials: never log it, and show it only redacted."""
        self._ids = itertools.count()
        self._frames: asyncio.Queue[Json | None] = asyncio.Queue()
        self._pending_requests = PendingRequests()
        self._request_tasks: dict[str, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self._stderr_task = self._tasks.spawn(self._capture_stderr(child.stderr))
        self._reader_task = self._tasks.spawn(self._read_stdout(child.stdout))
        self.exited = self._tasks.spawn(self._handle_frames())
        """Resolves to the exit code after the listener has handled every frame."""

    @classmethod
    async def spawn(
        cls,
        app: App,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        listener: ProcessListener,
    ) -> Self:
        child = await app.children.spawn(
            argv, env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=MAX_FRAME_BYTES
        )
        return cls(app, child, listener)

    @property
    def alive(self) -> bool:
        return (
            not self.is_closing and not self._reader_task.done() and self._child.returncode is None
        )

    def write_frame(self, frame: Mapping[str, object]) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(dumps(frame) + b"\n")

    async def send_control_request(
        self, subtype: str, timeout: float | None = CONTROL_TIMEOUT_SECONDS, /, **fields: object
    ) -> Json:
        """Send a control request and return its response."""
        if self._reader_task.done():
            raise ControlError(EXITED_RESPONSE["error"])
        request_id = f"r{next(self._ids)}"
        request = {"subtype": subtype, **fields}
        with self._pending_requests.track(request_id) as response_future:
            self.write_frame(
                {"type": "control_request", "request_id": request_id, "request": request}
            )
            try:
                with anyio.fail_after(timeout):
                    response = await response_future
            except TimeoutError:
                raise ControlError(f"Claude Code did not answer `{subtype}`") from None
        if response["subtype"] != "success":
            raise ControlError(response.get("error", "refused"))
        return response.get("response") or {}

    async def kill(self) -> None:
        """Terminate the process. On SIGTERM it stops its commands; on EOF it would keep working."""
        self.is_closing = True
        await self._app.children.end(self._child, EXIT_GRACE_SECONDS)

    async def close(self) -> None:
        """Terminate the process, and let the listener handle its remaining frames."""
        try:
            await self.kill()
            await asyncio.wait([self.exited], timeout=EXIT_GRACE_SECONDS)
        finally:
            self._stdin.close()
            await self._tasks.close()

    async def _read_stdout(self, stdout: asyncio.StreamReader) -> None:
        try:
            while line := await stdout.readline():
                try:
                    self._route_frame(loads(line))
                except (ValueError, LookupError, TypeError) as error:
                    log.warning("skipped a line from Claude Code: %s", format_error_location(error))
        finally:
            self._frames.put_nowait(None)
            self._pending_requests.resolve_all(EXITED_RESPONSE)

    def _route_frame(self, frame: Json) -> None:
        if frame["type"] != "control_response":
            self._frames.put_nowait(frame)
        else:
            self._pending_requests.resolve(frame["response"]["request_id"], frame["response"])

    async def _handle_frames(self) -> int:
        while frame := await self._frames.get():
            try:
                await self._dispatch_frame(frame)
            # Continue: an exception here would stop the processing of later frames.
            except Exception as error:
                log.warning("skipped a frame from Claude Code: %s", format_error_location(error))
        for task in self._request_tasks.values():
            task.cancel()
        await asyncio.wait([self._stderr_task], timeout=EXIT_GRACE_SECONDS)
        if not self._stderr_task.done():  # It closed stdout but has not exited.
            await self._app.children.end(self._child, EXIT_GRACE_SECONDS)
        code = await self._child.wait()
        if code:  # A crash leaves its commands running.
            await self._app.children.end(self._child)
        await self._listener.on_exit(code)
        return code

    async def _dispatch_frame(self, frame: Json) -> None:
        match frame["type"]:
            case "control_request":
                self._request_tasks[frame["request_id"]] = self._tasks.spawn(
                    self._respond_to_request(frame)
                )
            case "control_cancel_request":
                if task := self._request_tasks.pop(frame["request_id"], None):
                    task.cancel()
            case _:
                await self._listener.on_frame(frame)

    async def _respond_to_request(self, frame: Json) -> None:
        request_id = frame["request_id"]
        response: ControlResponse | ControlErrorResponse
        try:
            result = await self._listener.on_request(frame["request"])
            response = {"subtype": "success", "request_id": request_id, "response": dict(result)}
        except Exception as error:
            log.warning("could not answer Claude Code: %s", format_error_location(error))
            message = "claude-codex could not answer this request"
            response = {"subtype": "error", "request_id": request_id, "error": message}
        finally:
            self._request_tasks.pop(request_id, None)
        response_frame: SDKControlResponse = {"type": "control_response", "response": response}
        self.write_frame(response_frame)

    async def _capture_stderr(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(STDERR_TAIL_BYTES):
            self.stderr += data
            if len(self.stderr) > STDERR_TAIL_BYTES:
                # Drop the partial first line: a truncated credential would escape redaction.
                self.stderr = self.stderr[-STDERR_TAIL_BYTES:].partition(b"\n")[2]
