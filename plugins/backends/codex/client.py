"""A JSON-RPC client of one real `codex app-server` process."""

import asyncio
import itertools
import logging
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Self

import anyio

from claude_codex.core.api import (
    App,
    Json,
    PendingRequests,
    SessionSpec,
    Tasks,
    TurnFailed,
    dumps,
    format_error_location,
    loads,
)

log = logging.getLogger(__name__)

START_TIMEOUT_SECONDS = 60
MAX_MESSAGE_BYTES = 512 << 20


class CodexRequestError(TurnFailed):
    """Codex returned an error response."""


async def _ignore_message(message: Json) -> None:
    """Discard `message`: nothing is relevant before a thread is open."""


class CodexClient:
    def __init__(self, app: App, child: Process) -> None:
        self._app, self._child = app, child
        self.on_message: Callable[[Json], Awaitable[None]] = _ignore_message
        """Awaited for each notification and request in order, so it must never wait for Codex."""
        self._request_ids = itertools.count()
        self._pending_requests = PendingRequests()
        self.tasks = Tasks()
        """Cancelled when the client is closed."""
        self.exited = self.tasks.spawn(self._read_messages())

    @classmethod
    async def start(cls, app: App, executable: Path, spec: SessionSpec) -> Self:
        # This server implements goals, so Codex must never start a turn by itself.
        argv = [str(executable), "-c", "features.goals=false", "app-server"]
        pipes: Json = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL, "limit": MAX_MESSAGE_BYTES}
        try:
            peer = cls(app, await app.children.spawn(argv, spec.env, cwd=spec.cwd, **pipes))
        except OSError as error:
            raise TurnFailed(f"Codex could not start: {error}") from None
        try:
            with anyio.fail_after(START_TIMEOUT_SECONDS):
                await peer.request(
                    "initialize",
                    clientInfo={"name": "claude_codex", "version": app.env.core.compat_version},
                    capabilities={"experimentalApi": True},
                )
        except BaseException as error:
            await peer.close()
            if isinstance(error, TimeoutError):
                raise TurnFailed(
                    f"{executable} did not answer in {START_TIMEOUT_SECONDS} seconds."
                ) from None
            raise
        return peer

    def write_message(self, message: Json) -> None:
        if (stdin := self._child.stdin) and not stdin.is_closing():
            stdin.write(dumps(message) + b"\n")

    def send_request_nowait(self, method: str, /, **params: object) -> None:
        """Send a request and ignore its response."""
        self.write_message({"id": next(self._request_ids), "method": method, "params": params})

    async def request(self, method: str, /, **params: object) -> Json:
        request_id = next(self._request_ids)
        with self._pending_requests.track(request_id) as future:
            self.write_message({"id": request_id, "method": method, "params": params})
            response = await self.wait_for_result(future)
        if error := response.get("error"):
            raise CodexRequestError(f"Codex refused: {error['message']}")
        result: Json = response["result"]
        return result

    async def wait_for_result(self, future: asyncio.Future[Json]) -> Json:
        """Return the result of `future`, or raise `TurnFailed` if Codex exits first."""
        await asyncio.wait([future, self.exited], return_when="FIRST_COMPLETED")
        if future.done():
            return future.result()
        raise TurnFailed(
            f"Codex exited with code {self._child.returncode}. Send the message again; if it "
            "keeps exiting, run `codex` in a terminal to see why."
        )

    async def close(self) -> None:
        if self._child.stdin:
            self._child.stdin.close()
        await self._app.children.end(self._child)
        await self.tasks.close()

    async def _read_messages(self) -> Json:
        assert self._child.stdout
        async for line in self._child.stdout:
            try:
                message = loads(line)
                if "method" in message:
                    await self.on_message(message)
                else:
                    self._pending_requests.resolve(message["id"], message)
            except Exception as error:  # One bad message must not stop the reader.
                log.warning("skipped a message from Codex: %s", format_error_location(error))
        return {"code": await self._child.wait()}
