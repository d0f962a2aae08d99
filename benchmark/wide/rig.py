"""The benchmark harness for one input size and one transport: its inputs and its samples."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from benchmark.measure import get_elapsed_ms
from benchmark.wide.inputs import Inputs, InputSize
from claude_codex.core.api import Json
from claude_codex.core.testing import Client, Host, Scratch, ScriptedModel

REPEAT_COUNT = 9


@dataclass
class Harness:
    scratch: Scratch
    model: ScriptedModel
    size: InputSize
    inputs: Inputs
    transport: str
    samples: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    """Keyed by table row and request label."""
    host: Host = field(init=False)
    client: Client = field(init=False)

    @asynccontextmanager
    async def run_server(
        self, env: Mapping[str, str] = {}, /, **settings: object
    ) -> AsyncIterator[Client]:
        """Start a server with `env` and `settings`, and yield its initialized client."""
        with Host(deepcopy(self.scratch)) as self.host:
            self.host.env |= env
            self.host.configure(**settings)
            if self.transport == "proxy":
                self.host.start_daemon()
            connection = self.host.proxy() if self.transport == "proxy" else self.host.stdio()
            async with connection as self.client:
                self.client.watchers.append(self._discard_response)
                await self.client.initialize()
                yield self.client

    async def measure[T](self, row: str, label: str, awaitable: Awaitable[T]) -> T:
        started_at = time.perf_counter()
        result = await awaitable
        self.samples[row, label].append(get_elapsed_ms(started_at))
        return result

    async def measure_request(self, row: str, method: str, /, **params: Any) -> Any:
        return await self.measure(row, method, self.client.request(method, **params))

    async def measure_repeated_request(
        self, row: str, method: str, note: str = "", /, **params: Any
    ) -> Any:
        for _ in range(REPEAT_COUNT):
            result = await self.measure(
                row, f"{method} {note}", self.client.request(method, **params)
            )
        return result

    def _discard_response(self, message: Json) -> None:
        """Drop responses, since large ones would accumulate and slow this process down."""
        if "method" not in message:
            self.client.messages.pop()
