"""Performs random operations on one thread at a time, and checks it after each."""

import asyncio
import random
import re
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import anyio

from claude_codex.core.api import Json, RpcError
from soak import model
from soak.checker import DISK_FULL_PATTERN, Interval, ThreadChecker
from soak.connection import Connection, DisconnectedError

OPERATION_WEIGHTS = {
    "send_message": 36,
    "steer_turn": 14,
    "queue_message": 10,
    "interrupt_turn": 10,
    "start_subagent": 4,
    "start_background_command": 4,
    "send_blocked_message": 4,
    "compact_thread": 4,
    "fork_thread": 4,
    "revert_thread": 4,
    "switch_daemon": 6,
}
"""By the name of the method of `ThreadDriver` that performs each operation."""
RACE_PATTERN = re.compile(
    "no active turn|expected active turn id|active or pending|queue is empty|cannot steer"
    "|running in another claude-codex server"
)
READ_AND_DELETE_METHODS = ("thread/read", "thread/queue/list", "thread/delete")
"""These must succeed on a full disk."""
POLL_SECONDS = 0.25
MAX_REMOVED_TURNS = 3


class ThreadDriver:
    def __init__(
        self,
        checker: ThreadChecker,
        connections: Sequence[Connection],
        observer: Connection,
        rng: random.Random,
        unsaved: Collection[Interval],
    ) -> None:
        """``connections`` has one for each daemon. ``observer`` only competes for approvals."""
        self.checker = checker
        self.operation_counts: Counter[str] = Counter()
        self._connections, self._observer = list(connections), observer
        self._rng, self._unsaved = rng, unsaved
        self._history: list[Json] = []
        self._source_thread_id: str | None = None
        self._active_turn_id: str | None = None
        self._turn_completed = asyncio.Event()

    async def open_thread(self, thread_id: str) -> None:
        self._thread_id = thread_id
        await self._connections[0].subscribe(thread_id, self._handle_notification)
        await self._observer.subscribe(thread_id)

    async def run_operation(self, name: str | None = None) -> None:
        """Perform the operation ``name``, or a random one, on the idle thread."""
        name = name or self._rng.choices([*OPERATION_WEIGHTS], [*OPERATION_WEIGHTS.values()])[0]
        await getattr(self, name)()
        await self._wait_and_check()
        self.operation_counts[name] += 1

    async def complete_turn(self) -> None:
        """Send messages until one is answered, so that the model sees the current context."""
        while True:
            previous_turns = self._history[-1:]
            await self._send_text("turn/start", model.SHORT_REPLY)
            await self._wait_and_check()
            if self._history[-1:] != previous_turns and self._history[-1]["status"] == "completed":
                return

    # Operations

    async def send_message(self) -> None:
        prompts = [model.SHORT_REPLY, model.SLOW_REPLY, model.LONG_REPLY, model.COMMAND]
        await self._send_text("turn/start", self._rng.choices(prompts, [8, 4, 1, 6])[0])

    async def steer_turn(self) -> None:
        await self.send_message()
        await self._send_follow_ups("turn/steer", "turn/start")

    async def queue_message(self) -> None:
        await self.send_message()
        await self._send_follow_ups("thread/queue/add")

    async def interrupt_turn(self) -> None:
        prompts = [model.SLOW_REPLY, model.LONG_REPLY, model.ENDLESS_COMMAND, model.SUBAGENT]
        await self._send_text("turn/start", self._rng.choice(prompts))
        if self._rng.random() < 0.5:
            await self._send_follow_ups("turn/steer", "thread/queue/add")
        await anyio.sleep(self._rng.choice([0, 0.02, 0.2, 0.5, 1.5]))
        await self._request_with_retry("turn/interrupt", turnId="")

    async def start_subagent(self) -> None:
        await self._send_text("turn/start", model.SUBAGENT)

    async def start_background_command(self) -> None:
        self.checker.unprompted_turn_limit += 1
        await self._send_text("turn/start", model.BACKGROUND_COMMAND)
        await self._wait_and_check()
        while (await self._request_with_retry("thread/backgroundTerminals/list"))["data"]:  # noqa: ASYNC110
            await anyio.sleep(POLL_SECONDS)

    async def send_blocked_message(self) -> None:
        method = self._rng.choice(["turn/start", "turn/steer", "thread/queue/add"])
        if method != "turn/start":
            await self._send_text("turn/start", model.SLOW_REPLY)
        await self._send_text(method, model.SHORT_REPLY, is_blocked=True)

    async def compact_thread(self) -> None:
        await self.complete_turn()  # Claude Code cannot compact an empty or just compacted context.
        if self._rng.random() < 0.25:
            await self._swap_connections()
        self.checker.unprompted_turn_limit += 1
        with suppress(DisconnectedError):
            await self._request("thread/compact/start")

    async def fork_thread(self) -> None:
        """Continue in a fork, and delete the source of the previous fork."""
        turn_count = len(self._history) - self._rng.randint(0, MAX_REMOVED_TURNS)
        if turn_count < 1:
            return
        last_turn_id = self._history[turn_count - 1]["id"]
        fork = await self._request_with_retry(
            "thread/fork", lastTurnId=last_turn_id, excludeTurns=True
        )
        if fork is None:
            return
        for connection in (*self._connections, self._observer):
            connection.remove_listener(self._thread_id)
        self.checker.truncate_history(turn_count)
        obsolete_thread_id, self._source_thread_id = self._source_thread_id, self._thread_id
        await self.open_thread(fork["thread"]["id"])
        if obsolete_thread_id:
            with suppress(DisconnectedError):
                await self._request("thread/delete", threadId=obsolete_thread_id)

    async def revert_thread(self) -> None:
        turn_count = len(self._history) - self._rng.randint(1, MAX_REMOVED_TURNS)
        if turn_count < 0:
            return
        turn_id = self._history[turn_count]["id"]
        while any(turn["id"] == turn_id for turn in await self._read_history()):
            with suppress(DisconnectedError):
                await self._request("thread/revert", beforeTurnId=turn_id)
        self.checker.truncate_history(turn_count)

    async def switch_daemon(self) -> None:
        """Continue on the other daemon, which may hold a stale session of the thread."""
        await self._swap_connections()
        await self._send_text(
            self._rng.choice(["turn/start", "thread/queue/add"]), model.SHORT_REPLY
        )

    # Requests

    async def _swap_connections(self) -> None:
        self._connections.reverse()
        await self._connections[0].subscribe(self._thread_id, self._handle_notification)

    async def _send_follow_ups(self, *methods: str) -> None:
        prompts = [model.SHORT_REPLY, model.SLOW_REPLY, model.COMMAND]
        for _ in range(self._rng.randint(1, 2)):
            await anyio.sleep(self._rng.choice([0, 0.01, 0.05, 0.2, 0.4]))
            await self._send_text(self._rng.choice(methods), self._rng.choice(prompts))

    async def _send_text(self, method: str, prompt: str, is_blocked: bool = False) -> None:
        tag = self.checker.create_message_tag(is_blocked)
        params: Json = {"input": [{"type": "text", "text": f"{tag} {prompt}"}]}
        if method == "turn/steer":
            params["expectedTurnId"] = self._active_turn_id or "none"
        with suppress(DisconnectedError):
            result = await self._request(method, clientUserMessageId=tag, **params)
            (self.checker.refused if result is None else self.checker.accepted).add(tag)
            if result and "turn" in result:
                self._active_turn_id = result["turn"]["id"]

    async def _request(self, method: str, **params: Any) -> Any:
        """Return None if the request lost a race or the disk was full. Other errors are faults."""
        try:
            return await self._connections[0].request(
                method, **{"threadId": self._thread_id} | params
            )
        except RpcError as error:
            if DISK_FULL_PATTERN.search(str(error)) and method not in READ_AND_DELETE_METHODS:
                await anyio.sleep(POLL_SECONDS)
            elif not RACE_PATTERN.search(str(error)):
                error.add_note(method)
                raise
            return None

    async def _request_with_retry(self, method: str, **params: Any) -> Any:
        while True:
            with suppress(DisconnectedError):
                return await self._request(method, **params)

    async def _read_history(self) -> list[Json]:
        result = await self._request_with_retry("thread/read", includeTurns=True)
        return list(result["thread"]["turns"])

    async def _wait_and_check(self) -> None:
        """Wait until no daemon runs a turn and the queue is empty, then check the history.

        Notifications only shorten the wait, since a disconnection loses them.
        """
        while True:
            if self._active_turn_id:
                with anyio.move_on_after(4 * POLL_SECONDS):
                    await self._turn_completed.wait()
            self._turn_completed.clear()
            queue = await self._request_with_retry("thread/queue/list")
            read_time = time.monotonic()
            history = await self._read_history()
            running = [turn["id"] for turn in history if turn["status"] == "inProgress"]
            self._active_turn_id = next(iter(running), None)
            if not running and not queue["data"]:
                break
            if not running:  # An interrupt pauses the queue.
                await self._request_with_retry("thread/queue/start")
        self._history = history
        self.checker.check_history(history, self._unsaved, read_time)

    def _handle_notification(self, message: Json) -> None:
        match message["method"]:
            case "item/agentMessage/delta":
                self.checker.record_delta(message["params"]["delta"], time.monotonic())
            case "turn/started":
                self._active_turn_id = message["params"]["turn"]["id"]
            case "turn/completed":
                self._turn_completed.set()
