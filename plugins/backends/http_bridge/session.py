"""A session on a bridge. A bridge has one conversation, so it serves one thread."""

import asyncio
import hashlib
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.api import (
    Message,
    Session,
    SessionSpec,
    Tasks,
    Thread,
    Turn,
    TurnFailed,
    create_agent_message,
    format_terminal_input,
    wire,
    wrap_in_tag,
)
from claude_codex.plugins.backends.http_bridge.client import BridgeClient, BridgeMessage
from claude_codex.plugins.backends.http_bridge.managed import BridgeProcess, raise_on_trust_prompt
from claude_codex.plugins.backends.http_bridge.settings import Settings

if TYPE_CHECKING:
    from claude_codex.plugins.backends.http_bridge.backend import BridgeBackend

STOP_TIMEOUT_SECONDS = 10
ESCAPE, CONTROL_C = "\x1b", "\x03"
MIN_POLL_INTERVAL_SECONDS = 0.02


def compute_conversation_id(conversation: list[BridgeMessage]) -> str | None:
    """Hash the first prompt and its timestamp, since bridges have no conversation id."""
    first_prompt = next((entry for entry in conversation if not entry.is_agent), None)
    return (
        first_prompt
        and hashlib.sha256(f"{first_prompt.time} {first_prompt.text}".encode()).hexdigest()
    )


class BridgeSession(Session):
    def __init__(
        self,
        backend: BridgeBackend,
        thread: Thread,
        spec: SessionSpec,
        bridge: BridgeClient,
        child: BridgeProcess | None,
    ) -> None:
        super().__init__(backend.app, thread, spec)
        self._backend, self._bridge, self._child = backend, bridge, child
        self._settings = self.app.env.of(Settings)
        self._ownership_lock = asyncio.Lock() if child else backend.ownership_lock
        self._conversation_id: str | None = None
        self._stale = False
        self.address = bridge.url if child else None

    @property
    def alive(self) -> bool:
        return not self._stale and (self._child is None or self._child.is_alive)

    @property
    def has_context(self) -> bool:
        return self._conversation_id is not None and "answered" in (self.thread.checkpoint or {})

    async def has_received(self, message_id: str) -> bool:
        """Return False: Claude Code may discard an interrupted prompt, so resending is safer."""
        return False

    async def attach(self) -> None:
        self._conversation_id = self._verify_ownership(await self._bridge.fetch_messages())

    async def update(self, spec: SessionSpec) -> None:
        def get_launch_options(spec: SessionSpec) -> object:
            return spec.cwd, spec.options.model, spec.options.effort

        if not self._child or get_launch_options(spec) == get_launch_options(self.spec):
            self.spec = spec

    async def close(self) -> None:
        self._stale = True
        if self._child:
            await self._child.terminate()

    async def send(self, turn: Turn, message: Message) -> None:
        if not self.has_context and self.spec.instructions:
            message.context.insert(0, wrap_in_tag("instructions", self.spec.instructions))
        timeout_seconds, listener_tasks = self._settings.http_timeout_ms / 1000, Tasks()
        if self._settings.http_use_sse:
            listener_tasks.spawn(self._bridge.listen_for_events())
        posted = False
        try:
            with anyio.fail_after(timeout_seconds):
                # Until the post, it looks unused to other threads.
                async with self._ownership_lock:
                    start_index = await self._wait_until_ready()
                    posted = True
                    await self._bridge.post_message(format_terminal_input(message))
                await self._stream_response(turn, start_index)
        except (asyncio.CancelledError, TimeoutError) as error:
            if posted:
                await self._interrupt_agent(turn)
            if isinstance(error, asyncio.CancelledError):
                raise
            raise TurnFailed(
                f"The bridge did not finish in {timeout_seconds:g} seconds. "
                "The message was not sent "
                "again; CLAUDE_CODEX_HTTP_TIMEOUT_MS allows more time."
            ) from None
        finally:
            await listener_tasks.close()

    def _verify_ownership(self, conversation: list[BridgeMessage]) -> str | None:
        conversation_id = compute_conversation_id(conversation)
        if conversation_id and conversation_id != (self.thread.checkpoint or {}).get(
            "conversation"
        ):
            raise TurnFailed(
                "The bridge holds another conversation, and threads never share one. Restart it, "
                "or set CLAUDE_CODEX_HTTP_MANAGE_BRIDGE=1 to start one for each thread."
            )
        return conversation_id

    async def _wait_until_ready(self) -> int:
        """Wait until the bridge can accept a prompt, and return its message count."""
        while True:
            stable = await self._bridge.is_stable()
            conversation = await self._bridge.fetch_messages()
            if self._verify_ownership(conversation) != self._conversation_id:
                self._stale = True
                raise TurnFailed("The bridge has been restarted. Send the message again.")
            if conversation and self._conversation_id is None:
                raise_on_trust_prompt(conversation[-1].text, self.spec.cwd)
            if stable:
                self._bridge.errors.clear()
                return len(conversation)
            await self._wait_for_next_poll()

    async def _stream_response(self, turn: Turn, start_index: int) -> None:
        item_ids: dict[int, str] = {}
        stable = False
        while not stable:
            stable = await self._bridge.is_stable()  # Read first: if stable, the text is final.
            conversation = await self._sync_conversation(turn)
            for index, entry in enumerate(conversation[start_index:], start_index):
                if entry.is_agent and (text := self._backend.clean_text(entry.text)):
                    _stream_delta(turn, item_ids, index, text)
            while self._bridge.errors:
                error = self._bridge.errors.pop(0)
                if error.get("level") == "error":
                    raise TurnFailed(f"The bridge reported: {error.get('message')}")
                turn.notice(str(error.get("message")))
            if self._child and not (item_ids or self.has_context):
                self._child.require_channels()
            if not stable:
                await self._wait_for_next_poll()
        turn.set_checkpoint({"conversation": self._conversation_id, "answered": turn.id})
        for index, item_id in item_ids.items():
            phase: wire.MessagePhase = "final_answer" if index == max(item_ids) else "commentary"
            text = self._backend.clean_text(conversation[index].text)
            await turn.complete_item(create_agent_message(text, phase, item_id))

    async def _sync_conversation(self, turn: Turn) -> list[BridgeMessage]:
        conversation = await self._bridge.fetch_messages()
        conversation_id = compute_conversation_id(conversation)
        if self._conversation_id not in (None, conversation_id):
            self._stale = True
            raise TurnFailed("The bridge was restarted during the turn.")
        if conversation_id != self._conversation_id:
            self._conversation_id = conversation_id
            turn.set_checkpoint({"conversation": conversation_id})
        return conversation

    async def _wait_for_next_poll(self) -> None:
        # A terminal redraws far more often than is useful.
        await anyio.sleep(MIN_POLL_INTERVAL_SECONDS)
        await self._bridge.wait_for_event(self._settings.http_poll_ms / 1000)

    async def _interrupt_agent(self, turn: Turn) -> None:
        with suppress(TurnFailed), anyio.move_on_after(STOP_TIMEOUT_SECONDS):
            await self._sync_conversation(turn)
            if self._backend.supports_keystrokes:
                await self._bridge.post_message(ESCAPE, "raw")
                while not await self._bridge.is_stable():
                    await self._wait_for_next_poll()
                # An unanswered prompt returns to the input box, and would be sent with the next
                # one.
                await self._bridge.post_message(CONTROL_C, "raw")
                return
        if self._child:
            await self.close()
        else:
            turn.notice(f"The {self._backend.label} bridge could not be stopped: it may still run.")


def _stream_delta(turn: Turn, item_ids: dict[int, str], index: int, text: str) -> None:
    """Stream the new suffix of `text`. A rewritten message is corrected on completion."""
    if index not in item_ids:
        turn.start_item(item := create_agent_message())
        item_ids[index] = item["id"]
    current = turn.get_item(item_ids[index])
    streamed_text = current["text"] if current and current["type"] == "agentMessage" else text
    if text != streamed_text and text.startswith(streamed_text):
        turn.delta(item_ids[index], text[len(streamed_text) :])
