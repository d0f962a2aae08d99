"""A Codex client for tests, over any transport."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from claude_codex.core.errors import RpcError
from claude_codex.core.util.jsonio import Json, dumps, loads

if TYPE_CHECKING:
    from claude_codex.core.app import App

TIMEOUT_SECONDS = 60
MessageValidator = Callable[[Json, str | None], str | None]


async def wait_until(condition: Callable[[], object]) -> None:
    """Poll until `condition` is true. For events that send no message, such as a new file."""
    with anyio.fail_after(TIMEOUT_SECONDS):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.01)


@dataclass
class Outcome:
    """A finished turn, and every message about it that the client received."""

    turn: Json
    messages: list[Json]

    @property
    def status(self) -> str:
        return str(self.turn["status"])

    @property
    def error(self) -> str:
        return str((self.turn["error"] or {}).get("message", ""))

    @property
    def text(self) -> str:
        """The last agent message."""
        return str(self.items("agentMessage")[-1]["text"])

    def items(self, kind: str | None = None) -> list[Json]:
        """The completed items, or those of one type."""
        items = {p["item"]["id"]: p["item"] for p in self.params("item/completed")}
        return [item for item in items.values() if kind in (None, item["type"])]

    def params(self, method: str) -> list[Json]:
        return [message["params"] for message in self.messages if message["method"] == method]


class Client:
    """``write`` sends one message; the transport passes incoming messages to `receive`."""

    def __init__(
        self, write: Callable[[bytes], object], check: MessageValidator | None = None
    ) -> None:
        self.write = write
        self.messages: list[Json] = []
        """Everything received, in order."""
        self.answers: dict[str, Json | Callable[[Json], Json]] = {}
        """Replies to the server's requests, by method. Others wait for `answer`."""
        self.watchers: list[Callable[[Json], object]] = []
        """Each is called with every message as it arrives."""
        self.violations: list[str] = []
        self._check = check
        self._ids = itertools.count(1)
        self._methods: dict[Any, str] = {}
        self._responses: dict[Any, asyncio.Future[Json]] = {}
        self._consumed_indexes: set[int] = set()
        self._message_received = asyncio.Event()

    @classmethod
    @asynccontextmanager
    async def in_memory(
        cls, app: App, check: MessageValidator | None = None
    ) -> AsyncIterator[Client]:
        """Connect to a running `App` without a socket."""

        async def forward_messages() -> None:
            async for batch in connection.iter_outgoing_batches():
                for data in batch:
                    client.receive(data)

        async with app.rpc.connect() as connection:
            client = cls(lambda data: app.rpc.receive(connection, data), check)
            forwarding_task = asyncio.create_task(forward_messages())
            try:
                yield client
            finally:
                connection.close()
                await forwarding_task

    @classmethod
    @asynccontextmanager
    async def stdio(
        cls,
        argv: Sequence[str],
        env: Mapping[str, str],
        check: MessageValidator | None = None,
        cwd: Path | None = None,
    ) -> AsyncIterator[Client]:
        """Start a server on stdio and connect to it. Closing its stdin ends it."""
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            *argv, env=env, cwd=cwd, stdin=pipe, stdout=pipe, limit=1 << 30
        )
        assert child.stdin and child.stdout  # noqa: PT018
        stdin, stdout = child.stdin, child.stdout

        async def forward_messages() -> None:
            async for line in stdout:
                client.receive(line)

        client = cls(lambda data: stdin.write(data + b"\n"), check)
        forwarding_task = asyncio.create_task(forward_messages())
        try:
            yield client
        finally:
            stdin.close()
            try:
                with anyio.fail_after(TIMEOUT_SECONDS):
                    await child.wait()
            finally:
                forwarding_task.cancel()
                if child.returncode is None:
                    child.kill()

    def receive(self, data: bytes | str) -> None:
        message = loads(data)
        is_response = "method" not in message
        method = self._methods.pop(message["id"], None) if is_response else None
        if self._check and (violation := self._check(message, method)):
            self.violations.append(violation)
        self.messages.append(message)
        for watch in self.watchers:
            watch(message)
        self._message_received.set()
        if is_response:
            if (response := self._responses.pop(message["id"], None)) and not response.done():
                response.set_result(message)
        elif "id" in message and (reply := self.answers.get(message["method"])) is not None:
            self.answer(message, reply(message["params"]) if callable(reply) else reply)

    # Requests and notifications

    async def request(self, method: str, /, **params: Any) -> Any:
        """Send a request and return its result. An error response raises `RpcError`."""
        request_id = next(self._ids)
        self._methods[request_id] = method
        pending = self._responses[request_id] = asyncio.Future()
        self.write(dumps({"id": request_id, "method": method, "params": params}))
        with anyio.fail_after(TIMEOUT_SECONDS):
            response = await pending
        if error := response.get("error"):
            raise RpcError(error["message"], error["code"], error.get("data"))
        return response["result"]

    def answer(self, request: Json, result: Json) -> None:
        self.write(dumps({"id": request["id"], "result": result}))

    def decide(self, decision: object) -> None:
        """Answer every command and file approval from now on with this decision."""
        for kind in ("commandExecution", "fileChange"):
            self.answers[f"item/{kind}/requestApproval"] = {"decision": decision}

    def params(self, method: str) -> list[Json]:
        """Return the params of every notification or request received for `method`."""
        return [m["params"] for m in self.messages if m.get("method") == method]

    async def next(
        self, method: str, where: Callable[[Json], object] = lambda params: True, **fields: Any
    ) -> Json:
        """Wait for and return the earliest matching message that has not been returned yet."""
        scanned_count = 0
        try:
            with anyio.fail_after(TIMEOUT_SECONDS):
                while True:
                    for index, message in enumerate(self.messages[scanned_count:], scanned_count):
                        if message.get("method") != method or index in self._consumed_indexes:
                            continue
                        params = message["params"]
                        if all(params.get(k) == v for k, v in fields.items()) and where(params):
                            self._consumed_indexes.add(index)
                            return message
                    scanned_count = len(self.messages)
                    self._message_received.clear()
                    await self._message_received.wait()
        except TimeoutError:
            raise TimeoutError(f"no {method}; last came {self.messages[-4:]}"[:4000]) from None

    # Threads

    async def initialize(self, name: str = "test", version: str = "1", **capabilities: Any) -> Any:
        return await self.request(
            "initialize",
            clientInfo={"name": name, "version": version},
            capabilities={"experimentalApi": True, **capabilities},
        )

    async def start_thread(self, **params: Any) -> str:
        return str((await self.request("thread/start", **params))["thread"]["id"])

    async def start_turn(self, thread: str, text: str | None = None, **params: Any) -> str:
        if text is not None:
            params["input"] = [{"type": "text", "text": text}]
        return str((await self.request("turn/start", threadId=thread, **params))["turn"]["id"])

    async def finish(self, thread: str, turn: str | None = None) -> Outcome:
        """Wait for a turn, or the thread's next one, to end."""
        notification = await self.next(
            "turn/completed", lambda p: turn in (None, p["turn"]["id"]), threadId=thread
        )
        completed_turn = notification["params"]["turn"]
        turn_messages = [
            m for m in self.messages if m.get("params", {}).get("turnId") == completed_turn["id"]
        ]
        return Outcome(
            completed_turn, [m for m in turn_messages if m["params"].get("threadId") == thread]
        )

    async def run(self, thread: str, text: str | None = None, **params: Any) -> Outcome:
        """Send a message and wait for its turn to end."""
        return await self.finish(thread, await self.start_turn(thread, text, **params))

    async def history(self, thread: str) -> list[Json]:
        """Return the stored turns, oldest first, with all their items."""
        read = await self.request("thread/read", threadId=thread, includeTurns=True)
        return list(read["thread"]["turns"])
