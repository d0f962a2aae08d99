"""A session backed by one thread of the real Codex."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from claude_codex.core.api import (
    App,
    Job,
    Json,
    Message,
    Session,
    SessionSpec,
    Thread,
    Turn,
    TurnFailed,
    TurnKind,
)
from claude_codex.plugins.backends.codex import params
from claude_codex.plugins.backends.codex.client import CodexClient, CodexRequestError
from claude_codex.plugins.backends.codex.relay import EventRelay

INTERRUPT_TIMEOUT_SECONDS = 5
MISSING_THREAD_ERRORS = ("no rollout found", "not found", "is archived")


class CodexSession(Session):
    steerable = True

    def __init__(self, app: App, thread: Thread, spec: SessionSpec, peer: CodexClient) -> None:
        super().__init__(app, thread, spec)
        self._peer = peer
        self._relay = EventRelay(app, thread, peer)
        self._resumed = False

    @property
    def alive(self) -> bool:
        return not self._peer.exited.done()

    @property
    def has_context(self) -> bool:
        checkpoint_thread_id = (self.thread.checkpoint or {}).get("thread")
        return self._resumed or checkpoint_thread_id == self._relay.codex_thread_id

    async def has_received(self, message_id: str) -> bool:
        return message_id in (self.thread.checkpoint or {}).get("heard", ())

    def has_missed_context(self, message: Message) -> bool:
        return message.id not in self._relay.received_ids

    @property
    def jobs(self) -> Sequence[Job]:
        return self._relay.jobs if self.alive else ()

    async def open_thread(self) -> None:
        """Resume the Codex thread in the checkpoint, or start a new one."""
        fields = await params.build_thread_params(self.app, self.thread, self.spec)
        response = await self._resume_or_fork(fields) if self.thread.checkpoint else None
        self._resumed = response is not None
        if response is None:
            ephemeral = self.thread.ephemeral
            response = await self._peer.request("thread/start", ephemeral=ephemeral, **fields)
        self._relay.codex_thread_id = response["thread"]["id"]

    async def _resume_or_fork(self, fields: Json) -> Json | None:
        thread, checkpoint = self.thread, self.thread.checkpoint or {}
        method, fields = "resume", fields | {"threadId": checkpoint["thread"], "excludeTurns": True}
        if thread.branched:
            method = "fork"
            fields |= {"lastTurnId": checkpoint["turn"], "ephemeral": thread.ephemeral}
        try:
            return await self._peer.request(f"thread/{method}", **fields)
        except CodexRequestError as error:
            # A recap can safely replace a fork that fails, such as a fork of a running turn.
            if thread.branched or any(fragment in str(error) for fragment in MISSING_THREAD_ERRORS):
                return None
            raise

    async def update(self, spec: SessionSpec) -> None:
        """Apply `spec`. Options are sent with each turn; only the instructions are fixed."""
        previous_spec = self.spec
        self.spec = replace(
            spec,
            instructions=previous_spec.instructions,
            base_instructions=previous_spec.base_instructions,
        )
        if (running := self._relay.active_run) and spec.options != previous_spec.options:
            options = spec.options
            if options.policy != replace(
                previous_spec.options.policy, reviewer=options.policy.reviewer
            ):
                running.turn.notice("Codex applies the new permissions from the next turn.")
            with suppress(CodexRequestError):  # The next turn applies them anyway.
                await self._send_thread_request(
                    "turn/settings/update",
                    turnId=running.id,
                    model=options.model,
                    effort=options.effort,
                    approvalsReviewer=options.policy.reviewer,
                )

    async def send(self, turn: Turn, message: Message) -> None:
        self._relay.begin_turn(turn)
        turn_task = self._peer.tasks.spawn(self._run_turn(turn, message))
        try:
            failure = await asyncio.shield(turn_task)
        except asyncio.CancelledError:
            await self._interrupt_and_wait(turn_task)
            raise
        if failure:
            raise failure

    async def _run_turn(self, turn: Turn, message: Message) -> TurnFailed | None:
        """Run `message`. Codex treats a second `turn/start` as a steer, or a new turn if late."""
        try:
            if turn.kind == TurnKind.COMPACT:
                started_turn = await self._start_compaction(message)
            else:
                fields = params.build_turn_params(self.spec, message)
                started_turn = (await self._send_thread_request("turn/start", **fields))["turn"]
            completed_turn = await self._peer.wait_for_result(
                self._relay.get_or_create_run(started_turn["id"]).ended
            )
        except TurnFailed as failure:
            if not self.alive:
                self._relay.cancel_pending_requests()
            return failure
        if error := completed_turn["error"]:
            info = error.get("codexErrorInfo") or "other"
            return TurnFailed(error["message"], info, error.get("additionalDetails"))
        if completed_turn["status"] == "interrupted":  # The user cancelled an approval request.
            turn.stop()
        return None

    async def _start_compaction(self, message: Message) -> Json:
        """Start compaction. It takes no input, so inject the context (such as a recap) first."""
        if message.context:
            await self._send_thread_request(
                "thread/inject_items", items=[params.build_history_item(message.context)]
            )
            self._relay.received_ids.append(message.id)
        await self._send_thread_request("thread/compact/start")
        return await self._peer.wait_for_result(self._relay.started)

    async def _interrupt_and_wait(self, turn_task: asyncio.Task[TurnFailed | None]) -> None:
        """Interrupt Codex and wait, so that no event is attributed to the next turn."""
        self._relay.interrupt()
        if (await asyncio.wait([turn_task], timeout=INTERRUPT_TIMEOUT_SECONDS))[1]:
            await self.close()

    async def stop_job(self, job: Job) -> bool:
        if job.kind != "command":
            return False
        with suppress(CodexRequestError):
            response = await self._send_thread_request(
                "thread/backgroundTerminals/terminate", processId=job.id
            )
            return bool(response.get("terminated"))
        return False

    async def close(self) -> None:
        await self._peer.close()

    async def _send_thread_request(self, method: str, **fields: object) -> Json:
        return await self._peer.request(method, threadId=self._relay.codex_thread_id, **fields)
