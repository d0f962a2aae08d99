"""Seeded interleavings of start, steer, interrupt, approve, queue, disconnect and resume.

One client sends requests and may disconnect. A second only observes, and its messages are the
reference.
"""

import asyncio
import random
import re
from collections import Counter
from contextlib import suppress

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Text, Thinking, Use
from claude_codex.plugins.backends.mock import MockSession

pytestmark = pytest.mark.anyio

APPROVAL = "item/commandExecution/requestApproval"
RACE_ERROR_PATTERN = "no active turn|expected active turn id|active or pending turn|queue is empty"
TOKEN_PATTERN = re.compile(r"message-\d+\.")


class Scenario:
    def __init__(self, server, watcher, seed, prompts, delays):
        self.server, self.watcher, self.prompts, self.delays = server, watcher, prompts, delays
        self.random = random.Random(seed)
        self.accepted, self.sent_count, self.requests = set(), 0, []

    async def run(self, step_count):
        self.thread = await self.watcher.start_thread(approvalPolicy="untrusted")
        await self.connect()
        actions = [
            self.start_turn,
            self.steer_turn,
            self.interrupt_turn,
            self.answer_approvals,
            self.enqueue_message,
            self.start_queued_message,
        ]
        for _ in range(step_count):
            if self.random.random() < 0.1:
                await self.reconnect()
            (action,) = self.random.choices(actions, [4, 3, 2, 4, 2, 1])
            self.requests.append(asyncio.create_task(self.ignore_race_errors(action())))
            await asyncio.sleep(self.random.choice(self.delays))
        await asyncio.gather(*self.requests)
        await self.drain_queue()

    async def ignore_race_errors(self, action):
        """Await `action`, ignoring only the errors that clients expect from a lost race."""
        try:
            await action
        except RpcError as error:
            if not re.search(RACE_ERROR_PATTERN, str(error)):
                raise

    async def send_message(self, method, prompt=None, **params):
        self.sent_count += 1
        token = f"message-{self.sent_count}."
        text = [{"type": "text", "text": f"{token}\n{prompt or self.random.choice(self.prompts)}"}]
        result = await self.send_request(method, input=text, clientUserMessageId=token, **params)
        self.accepted.add(token)
        return result

    def send_request(self, method, **params):
        return self.actor.request(method, threadId=self.thread, **params)

    def get_latest_turn_id(self):
        started = self.watcher.params("turn/started")
        return started[-1]["turn"]["id"] if started else "none"

    async def start_turn(self):
        await self.send_message("turn/start")

    async def steer_turn(self):
        await self.send_message("turn/steer", expectedTurnId=self.get_latest_turn_id())

    async def interrupt_turn(self):
        await self.send_request("turn/interrupt", turnId=self.get_latest_turn_id())

    async def answer_approvals(self):
        for request in [m for m in self.actor.messages if m.get("method") == APPROVAL][-2:]:
            decision = self.random.choice(["accept", "accept", "decline", "cancel"])
            self.actor.answer(request, {"decision": decision})

    async def enqueue_message(self):
        await self.send_message("thread/queue/add")

    async def start_queued_message(self):
        await self.send_request("thread/queue/start")

    async def connect(self):
        self.actor = await self.server.connect()
        self.snapshot = (await self.send_request("thread/resume"))["thread"]["turns"]

    async def reconnect(self):
        await asyncio.gather(*self.requests)
        await self.server.disconnect(self.actor)
        await asyncio.sleep(self.random.choice(self.delays))
        await self.connect()

    async def drain_queue(self):
        """Interrupt turns until the queue is empty, then complete one more turn."""
        thread = self.server.app.threads.get_loaded(self.thread)
        while (await self.send_request("thread/queue/list"))["data"] or thread.turn:
            await self.ignore_race_errors(self.start_queued_message())
            if turn := thread.turn:
                with suppress(RpcError):
                    await self.send_request("turn/interrupt", turnId=turn.id)
                await turn.done.wait()
        last_turn_id = (await self.send_message("turn/start", self.prompts[0]))["turn"]["id"]
        assert (await self.actor.finish(self.thread, last_turn_id)).status == "completed"
        await self.watcher.finish(self.thread, last_turn_id)

    async def assert_invariants(self, model_input):
        history = await self.watcher.history(self.thread)
        stored = [(turn["id"], turn["status"], turn["items"]) for turn in history]
        assert stored == reconstruct_turns(self.watcher.messages)

        items = [item for turn in history for item in turn["items"]]
        expected_counts = Counter(self.accepted)
        assert (
            Counter(i["clientId"] for i in items if i["type"] == "userMessage") == expected_counts
        )
        assert Counter(TOKEN_PATTERN.findall(model_input)) == expected_counts

        received_items = {item["id"]: item for turn in self.snapshot for item in turn["items"]}
        received_items |= {p["item"]["id"]: p["item"] for p in self.actor.params("item/completed")}
        assert received_items == {item["id"]: item for item in items}

        requested_ids = [m["id"] for m in self.watcher.messages if m.get("method") == APPROVAL]
        resolved_ids = [p["requestId"] for p in self.watcher.params("serverRequest/resolved")]
        assert sorted(requested_ids) == sorted(resolved_ids)


def reconstruct_turns(messages):
    """Rebuild turns from `messages`. Assert that each turn and item starts and completes once."""
    turns, running, items, deltas = [], None, {}, {}
    for message in messages:
        params = message.get("params", {})
        match message.get("method"):
            case "turn/started":
                assert running is None
                running, items = params["turn"]["id"], {}
            case "item/started":
                assert (params["turnId"], params["item"]["id"] in items) == (running, False)
                items[params["item"]["id"]], deltas[params["item"]["id"]] = None, ""
            case "item/agentMessage/delta":
                assert items[params["itemId"]] is None
                deltas[params["itemId"]] += params["delta"]
            case "item/completed":
                item = params["item"]
                assert (params["turnId"], items[item["id"]]) == (running, None)
                assert item["type"] != "agentMessage" or item["text"] == deltas[item["id"]]
                items[item["id"]] = item
            case "turn/completed":
                assert (params["turn"]["id"], None in items.values()) == (running, False)
                turns.append((running, params["turn"]["status"], list(items.values())))
                running = None
    assert running is None
    return turns


@pytest.mark.parametrize("seed", range(40))
async def test_interleavings_preserve_invariants_on_mock_backend(server, client, monkeypatch, seed):
    model_input, send = [], MockSession.send

    def record_send(session, turn, message):
        model_input.extend([*message.context, *message.prompt])
        return send(session, turn, message)

    monkeypatch.setattr(MockSession, "send", record_send)
    prompts = [
        "plain",
        "mock: wait",
        "mock: approval",
        "mock: approval",
        "mock: think",
        "mock: fail",
    ]
    scenario = Scenario(server, client, seed, prompts, delays=[0, 0, 0, 0.001, 0.004])

    await scenario.run(step_count=30)

    await scenario.assert_invariants("\n".join(model_input))


@pytest.mark.parametrize("seed", range(3))
async def test_interleavings_preserve_invariants_on_claude_code(server, claude, model, seed):
    model.script("say plain", "Plain.")
    model.script("say slowly", [Thinking("Hm."), Text(["One ", "two ", "three."], pause=0.03)])
    model.script("run it", ["Running.", Use("Bash", {"command": "touch made"})], "Ran.")
    prompts = ["say plain", "say slowly", "run it"]
    scenario = Scenario(server, claude, seed, prompts, delays=[0, 0.005, 0.03, 0.1, 0.2])

    await scenario.run(step_count=30)

    await scenario.assert_invariants(model.requests[-1].text)
