"""Forwards Codex's events to the local turn, and its requests to the thread's clients."""

import asyncio
from dataclasses import dataclass, field

from claude_codex.core.api import (
    METHOD_NOT_FOUND,
    App,
    Job,
    Json,
    RpcError,
    Thread,
    Turn,
    copy_item,
    wire,
)
from claude_codex.plugins.backends.codex.client import CodexClient

SERVER_REQUEST_FLAGS: dict[str, wire.ThreadActiveFlag] = {
    "item/commandExecution/requestApproval": "waitingOnApproval",
    "item/fileChange/requestApproval": "waitingOnApproval",
    "item/permissions/requestApproval": "waitingOnApproval",
    "mcpServer/elicitation/request": "waitingOnApproval",
    "item/tool/requestUserInput": "waitingOnUserInput",
}
DELTA_METHODS = ("item/agentMessage/delta", "item/plan/delta", "item/commandExecution/outputDelta")
FORWARDED_PREFIXES = ("item/", "turn/", "hook/", "model/")


@dataclass
class CodexRun:
    """A Codex turn, and the local turn that receives its events."""

    id: str
    turn: Turn
    ended: asyncio.Future[Json] = field(default_factory=asyncio.Future)
    interrupted: bool = False


class EventRelay:
    def __init__(self, app: App, thread: Thread, peer: CodexClient) -> None:
        self._app, self._thread, self._peer = app, thread, peer
        self.codex_thread_id = ""
        self.active_run: CodexRun | None = None
        self.started = asyncio.Future[Json]()
        """Resolves to the first Codex turn since `begin_turn`."""
        self.received_ids: list[str] = []
        """The ids of the messages that Codex has received since `begin_turn`."""
        self._turn: Turn | None = None
        self._runs: dict[str, CodexRun] = {}
        self._jobs: dict[str, Job] = {}
        self._job_turns: dict[str, Turn] = {}
        self._pending_requests: dict[object, asyncio.Task[None]] = {}
        peer.on_message = self._on_message

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    def begin_turn(self, turn: Turn) -> None:
        if turn is not self._turn:
            self._turn, self._runs, self.started = turn, {}, asyncio.Future()
            self.received_ids = []

    def get_or_create_run(self, codex_turn_id: str) -> CodexRun:
        assert self._turn
        return self._runs.setdefault(codex_turn_id, CodexRun(codex_turn_id, self._turn))

    def interrupt(self) -> None:
        if (run := self.active_run) and not run.interrupted:
            run.interrupted = True
            self._peer.send_request_nowait(
                "turn/interrupt", threadId=self.codex_thread_id, turnId=run.id
            )

    def cancel_pending_requests(self) -> None:
        for task in self._pending_requests.values():
            task.cancel()

    async def _on_message(self, message: Json) -> None:
        method, params = message["method"], message.get("params") or {}
        if "id" in message:
            self._pending_requests[message["id"]] = self._peer.tasks.spawn(
                self._forward_request(message)
            )
        elif method == "serverRequest/resolved":
            if task := self._pending_requests.pop(params["requestId"], None):
                task.cancel()
        elif params.get("threadId") != self.codex_thread_id:
            self._track_subagent(method, params)
        elif method == "turn/started" and self._turn:
            self._on_turn_started(params["turn"])
        elif method == "turn/completed":
            await self._on_turn_completed(params["turn"])
        elif method == "warning" and self._thread.turn:
            self._thread.turn.notice(params["message"])
        elif run := self._runs.get(params.get("turnId", "")):
            if method == "item/started" and run is self.active_run:
                self._update_checkpoint(run, params["item"])
            await self._forward_notification(run.turn, method, params)
        elif turn := self._job_turns.get(params.get("itemId") or params.get("item", {}).get("id")):
            await self._forward_notification(turn, method, params)

    def _on_turn_started(self, codex_turn: Json) -> None:
        run = self.active_run = self.get_or_create_run(codex_turn["id"])
        if not self.started.done():
            self.started.set_result(codex_turn)
        if run.turn.stopping:
            self.interrupt()

    def _update_checkpoint(self, run: CodexRun, item: Json) -> None:
        """Checkpoint at `item`, the only evidence that Codex has stored a turn or a message.

        A steer can stay pending for a long time, and is dropped if the turn is interrupted.
        """
        if item["type"] == "userMessage":
            self.received_ids.append(item.get("clientId") or "")
        run.turn.set_checkpoint(
            {"thread": self.codex_thread_id, "turn": run.id, "heard": [*self.received_ids]}
        )

    async def _on_turn_completed(self, codex_turn: Json) -> None:
        run, self.active_run = self.get_or_create_run(codex_turn["id"]), None
        for item in run.turn.open_items:
            if item["type"] != "commandExecution" or not (process_id := item.get("processId")):
                continue
            if codex_turn["status"] == "completed":  # It was left running on purpose.
                self._jobs[item["id"]] = Job(process_id, "command", item["command"], item["id"])
                self._job_turns[item["id"]] = run.turn
                await run.turn.complete_item(copy_item(item, status="completed"))
            else:
                method = "thread/backgroundTerminals/terminate"
                self._peer.send_request_nowait(
                    method, threadId=self.codex_thread_id, processId=process_id
                )
        self.cancel_pending_requests()
        run.ended.set_result(codex_turn)

    async def _forward_notification(self, turn: Turn, method: str, params: Json) -> None:
        if method in DELTA_METHODS:
            turn.delta(params["itemId"], params["delta"])
        elif method.startswith("item/reasoning/"):
            _forward_reasoning(turn, method, params)
        elif method in ("item/started", "item/completed"):
            await self._forward_item(turn, params["item"], method == "item/completed")
        elif method == "thread/tokenUsage/updated":
            turn.report_usage(params["tokenUsage"])
        elif method.startswith(FORWARDED_PREFIXES) or (method == "error" and params["willRetry"]):
            turn.notify(method, **_remove_ids(params))

    async def _forward_item(self, turn: Turn, item: wire.ThreadItem, completed: bool) -> None:
        if item["type"] == "userMessage":
            for message in turn.messages:
                if message.id == item.get("clientId"):
                    await turn.show_message(message)
        elif not completed:
            turn.start_item(item)
        else:
            await turn.complete_item(item)
            self._remove_job(item["id"])

    def _track_subagent(self, method: str, params: Json) -> None:
        """Track a subagent as a job, so that the session is not closed as idle."""
        if method == "turn/started":
            agent_id = params["threadId"]
            self._jobs[agent_id] = Job(agent_id, "agent", "A subagent of Codex", "")
        elif method == "turn/completed":
            self._remove_job(params["threadId"])

    def _remove_job(self, job_id: str) -> None:
        self._job_turns.pop(job_id, None)
        if self._jobs.pop(job_id, None):
            self._app.sessions.release(self._thread)

    async def _forward_request(self, request: Json) -> None:
        method, thread = request["method"], self._thread
        response: Json = {"error": RpcError("the question was withdrawn").to_wire()}
        try:
            if method not in SERVER_REQUEST_FLAGS or thread.turn is None:
                raise RpcError(f"no client can handle {method}", METHOD_NOT_FOUND)
            request_params = _remove_ids(request["params"]) | {"turnId": thread.turn.id}
            result = await self._app.threads.ask_subscribers(
                thread, method, request_params, SERVER_REQUEST_FLAGS[method]
            )
            response = {"result": result}
        except RpcError as error:
            response = {"error": error.to_wire()}
        finally:
            self._pending_requests.pop(request["id"], None)
            self._peer.write_message({"id": request["id"], **response})


def _remove_ids(params: Json) -> Json:
    return {name: value for name, value in params.items() if name not in ("threadId", "turnId")}


def _forward_reasoning(turn: Turn, method: str, params: Json) -> None:
    """Append a delta to the item's last summary part, or to its content if it has none."""
    item = turn.get_item(params["itemId"])
    if item is None or item["type"] != "reasoning":
        return
    summary = item.get("summary", [])
    if params.get("summaryIndex", -1) >= len(summary):
        turn.update_item(copy_item(item, summary=[*summary, ""]))
        turn.notify("item/reasoning/summaryPartAdded", itemId=item["id"], summaryIndex=len(summary))
    if "delta" in params and (method.endswith("summaryTextDelta") or not summary):
        turn.delta(item["id"], params["delta"])
