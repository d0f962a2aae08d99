"""A bridge process that is started for one thread and terminated with its session."""

import asyncio
import os
import random
import re
import socket
from asyncio.subprocess import Process
from collections.abc import Sequence
from contextlib import suppress

import anyio

from claude_codex.core.api import App, Json, SessionSpec, TurnFailed
from claude_codex.plugins.backends.http_bridge.client import BridgeClient

START_TIMEOUT_SECONDS = 45
SCREEN_BUFFER_BYTES = 16384
PORTS = range(20_000, 32_768)
"""Below the ephemeral range, where the OS could assign a port before the bridge binds it."""
ANSI_ESCAPE_PATTERN = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[@-Z\\-_])"
)


def _contains_phrase(screen: str, *phrases: str) -> bool:
    """Match `phrases` ignoring spaces, which Claude Code renders as cursor movements."""
    text = "".join(ANSI_ESCAPE_PATTERN.sub("", screen).split())
    return any(phrase.replace(" ", "") in text for phrase in phrases)


def raise_on_trust_prompt(screen: str, cwd: str) -> None:
    """Fail if `screen` shows the trust prompt: input would answer it for the user."""
    if _contains_phrase(screen, "Quick safety check", "Yes, I trust this directory"):
        raise TurnFailed(
            "Claude Code asks whether you trust the bridge's directory. "
            "Answer that in its terminal, "
            f"or run `claude` once in {cwd}, then send the message again."
        )


def find_free_port() -> int:
    for port in random.choices(PORTS, k=100):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise TurnFailed(f"No port is free for the bridge from {PORTS[0]} to {PORTS[-1]}.")


class BridgeProcess:
    """Runs in a pty, which Claude Code requires. The pty is drained so that it never fills."""

    _process: Process | None = None

    def __init__(self, app: App) -> None:
        self._app = app
        self._master_fd = -1
        self._screen = b""

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def start(self, argv: Sequence[str], spec: SessionSpec, bridge: BridgeClient) -> None:
        """Spawn `argv`, and wait until `bridge` responds."""
        self._master_fd, slave_fd = os.openpty()
        streams: Json = dict.fromkeys(("stdin", "stdout", "stderr"), slave_fd)
        try:
            self._process = await self._app.children.spawn(argv, spec.env, cwd=spec.cwd, **streams)
            asyncio.get_running_loop().add_reader(self._master_fd, self._read_terminal)
            with anyio.fail_after(START_TIMEOUT_SECONDS):
                await self._wait_until_ready(argv[0], spec, bridge)
        except TimeoutError:
            raise TurnFailed(
                f"{argv[0]} did not answer in {START_TIMEOUT_SECONDS} seconds."
            ) from None
        except OSError as error:
            raise TurnFailed(f"{argv[0]} could not start: {error.strerror}.") from None
        finally:
            os.close(slave_fd)

    def require_channels(self) -> None:
        """Fail if channels are unavailable: agent-http would accept a prompt and drop it."""
        if _contains_phrase(
            self._screen.decode(errors="replace"), "load-development-channels ignored"
        ):
            raise TurnFailed(
                "Claude Code reports that channels, which agent-http needs, are unavailable. "
                "Check how it is signed in, or use another backend."
            )

    async def terminate(self) -> None:
        if self._process:
            await self._app.children.end(self._process)
        master_fd, self._master_fd = self._master_fd, -1
        if master_fd >= 0:
            asyncio.get_running_loop().remove_reader(master_fd)
            os.close(master_fd)

    async def _wait_until_ready(
        self, executable: str, spec: SessionSpec, bridge: BridgeClient
    ) -> None:
        while self.is_alive:
            screen = self._screen.decode(errors="replace")
            raise_on_trust_prompt(screen, spec.cwd)
            if _contains_phrase(screen, "I am using this for local development"):
                # Confirm the warning about agent-http, which the user selected as the backend.
                self._screen = b""
                os.write(self._master_fd, b"\r")
            with suppress(TurnFailed):
                await bridge.is_stable()
                return
            await anyio.sleep(0.05)
        raise TurnFailed(f"{executable} exited during startup. Run it in a terminal to see why.")

    def _read_terminal(self) -> None:
        data = b""
        with suppress(OSError):  # Linux reports EOF on a pty as an error.
            data = os.read(self._master_fd, SCREEN_BUFFER_BYTES)
        self._screen = (self._screen + data)[-SCREEN_BUFFER_BYTES:]
        if not data:
            asyncio.get_running_loop().remove_reader(self._master_fd)
