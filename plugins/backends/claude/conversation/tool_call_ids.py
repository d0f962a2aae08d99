"""Gives each tool call a unique id, since gateways repeat the ids of their providers.

Frames and control requests are rewritten in place when they arrive, so all other modules can use
the id as a key. Responses to Claude Code contain no tool call id, so nothing is mapped back.
"""

import asyncio
from dataclasses import dataclass, field

import anyio

from claude_codex.core.api import Json, Thread, uuid7
from claude_codex.plugins.backends.claude.items.frame_types import (
    TOOL_CALL_BLOCKS,
    TOOL_RESULT_BLOCKS,
)

SERIALIZATION_TIMEOUT_SECONDS = 30
"""How long a call waits for earlier ones with its id. A discarded call never has a result."""
VALIDATION_ERROR = "<tool_use_error>"
SOURCE_UUID = "sourceToolAssistantUUID"
"""In a transcript, this field of a result has the uuid of its call's frame."""


@dataclass(eq=False)
class PendingCall:
    """A call without a result. Its block and its PreToolUse callback arrive in either order."""

    id: str
    provider_id: str
    agent_id: str | None
    name: str
    input: Json = field(default_factory=dict)
    sources: set[str] = field(default_factory=set)
    """The kinds of frame and request that have been matched to it."""
    frame_uuid: str = ""
    finished: asyncio.Event = field(default_factory=asyncio.Event)


class ToolCallIds:
    """With `is_new_thread`, no earlier id can collide, so the first use of an id is unchanged."""

    def __init__(self, is_new_thread: bool = False) -> None:
        self._is_new_thread = is_new_thread
        self._used_ids: set[str] = set()
        self._pending: list[PendingCall] = []
        self._launch_ids: dict[str, str] = {}
        """The provider id of the call that launched each running task."""

    @classmethod
    def for_thread(cls, thread: Thread) -> ToolCallIds:
        return cls((thread.turn.previous_id if thread.turn else thread.last_turn_id) is None)

    def rewrite_frame(self, frame: Json, agent_id: str | None = None) -> None:
        agent_id = agent_id or frame.get("agent_id")
        kind = frame["type"]
        if kind == "stream_event":
            if frame["event"]["type"] != "content_block_delta":
                self._rewrite_stream_event(frame)
        elif kind in ("assistant", "user"):
            self._rewrite_message(frame, agent_id)
        elif kind == "result":
            self._discard_calls(None)
        elif kind == "tool_progress":
            candidates = self._list_calls(frame.get("parent_tool_use_id"))
            if call := _find_best_match(candidates, frame.get("tool_name"), {}):
                frame["parent_tool_use_id"] = call.id
        elif frame.get("subtype") == "task_started":
            self._rewrite_task(frame)
        elif calls := self._list_agent_calls(frame.get("tool_use_id"), agent_id):
            frame["tool_use_id"] = calls[0].id

    async def rewrite_request(self, request: Json) -> None:
        match request:
            case {"subtype": "hook_callback", "input": {"hook_event_name": "PreToolUse"} as hook}:
                provider_id, agent_id = hook["tool_use_id"], hook.get("agent_id")
                name, arguments = hook["tool_name"], hook["tool_input"]
                call = self._claim_call("callback", provider_id, agent_id, name, arguments)
                hook["tool_use_id"] = call.id
                await self._wait_for_earlier_calls(call)
            case {"input": {"tool_use_id": _} as origin, "subtype": "hook_callback"} | (
                {"subtype": "can_use_tool"} as origin
            ):
                calls = self._list_agent_calls(origin["tool_use_id"], origin.get("agent_id"))
                if match := _find_best_match(calls, origin.get("tool_name"), origin.get("input")):
                    origin["tool_use_id"] = match.id
            case {"message": {"params": {"_meta": {"claudecode/toolUseId": id} as meta} as params}}:
                calls = [call for call in self._list_calls(id) if call.name.startswith("mcp__")]
                calls = [call for call in calls if "mcp" not in call.sources] or calls
                if match := _find_best_match(calls, None, params.get("arguments")):
                    match.sources.add("mcp")
                    meta["claudecode/toolUseId"] = match.id

    def list_omitted_results(self, agent_id: str) -> list[str]:
        """Return the frame uuid of each pending call whose result Claude Code will not send."""
        calls = self._list_agent_calls(self._launch_ids.get(agent_id), agent_id)
        return [call.frame_uuid for call in calls if call.frame_uuid]

    def forget_task(self, task_id: str) -> None:
        self._launch_ids.pop(task_id, None)
        self._discard_calls(task_id)

    async def _wait_for_earlier_calls(self, call: PendingCall) -> None:
        """Run calls that share an id in order: only the order tells their results apart."""
        calls = self._list_agent_calls(call.provider_id, call.agent_id)
        for earlier in calls[: calls.index(call)]:
            if "block" in earlier.sources:  # An agent that sends no blocks sends no results.
                with anyio.move_on_after(SERIALIZATION_TIMEOUT_SECONDS):
                    await earlier.finished.wait()

    def _rewrite_stream_event(self, frame: Json) -> None:
        match frame["event"]:
            case {"type": "message_start"}:  # A model request has the results of all earlier calls.
                self._discard_calls(None)
            case {"content_block": {"type": "tool_use", "id": id, "name": name} as block}:
                block["id"] = self._add_call(id, None, name).id
        if "abandoned_blocks" in frame:
            self._pending = [call for call in self._pending if call.sources]

    def _rewrite_message(self, frame: Json, agent_id: str | None) -> None:
        content = frame["message"]["content"]
        for block in content if isinstance(content, list) else ():
            if block["type"] in TOOL_CALL_BLOCKS:
                provider_id = block["id"]
                call = self._claim_call(
                    "block", provider_id, agent_id, block["name"], block["input"]
                )
                block["id"], call.frame_uuid = call.id, frame.get("uuid", "")
                _replace_id(frame.get("tool_use_meta"), provider_id, call.id)
            elif block["type"] in TOOL_RESULT_BLOCKS and (
                finished := self._finish_call(block, agent_id, frame.get(SOURCE_UUID))
            ):
                block["tool_use_id"] = finished.id
                _replace_id(frame.get("tool_result_meta"), finished.provider_id, finished.id)

    def _rewrite_task(self, frame: Json) -> None:
        """The frame does not always name the calling agent, so compare its texts with the input."""
        texts = [text for text in (frame.get("description"), frame.get("prompt")) if text]

        def rank_call(call: PendingCall) -> tuple[bool, int, bool]:
            is_same_agent = call.agent_id == frame.get("parent_task_id")
            match_count = sum(value in texts for value in call.input.values())
            return "task" not in call.sources, match_count, is_same_agent

        if calls := self._list_calls(frame.get("tool_use_id")):
            call = max(calls, key=rank_call)
            call.sources.add("task")
            frame["tool_use_id"], self._launch_ids[frame["task_id"]] = call.id, call.provider_id

    def _claim_call(
        self, source: str, provider_id: str, agent_id: str | None, name: str, arguments: Json
    ) -> PendingCall:
        """Return the call that `source` has not reported yet, or a new one."""
        calls = self._list_agent_calls(provider_id, agent_id)
        candidates = [call for call in calls if source not in call.sources and call.name == name]
        call = _find_best_match(candidates, name, arguments)
        call = call or self._add_call(provider_id, agent_id, name)
        call.input = arguments if isinstance(arguments, dict) else {}
        call.sources.add(source)
        return call

    def _add_call(self, provider_id: str, agent_id: str | None, name: str) -> PendingCall:
        is_unused = self._is_new_thread and provider_id and provider_id not in self._used_ids
        self._used_ids.add(provider_id)
        call = PendingCall(provider_id if is_unused else uuid7(), provider_id, agent_id, name)
        self._pending.append(call)
        return call

    def _finish_call(
        self, result: Json, agent_id: str | None, source_uuid: str | None
    ) -> PendingCall | None:
        calls = self._list_agent_calls(result["tool_use_id"], agent_id)
        calls = [call for call in calls if call.frame_uuid == source_uuid] or calls
        if result.get("is_error") and str(result.get("content")).startswith(VALIDATION_ERROR):
            # An invalid call fails without a callback, and so without waiting for earlier calls.
            calls = [call for call in calls if "callback" not in call.sources] or calls
        if not calls:
            return None
        self._pending.remove(calls[0])
        calls[0].finished.set()
        return calls[0]

    def _discard_calls(self, agent_id: str | None) -> None:
        for call in self._pending:
            if call.agent_id == agent_id:
                call.finished.set()
        self._pending = [call for call in self._pending if not call.finished.is_set()]

    def _list_calls(self, provider_id: str | None) -> list[PendingCall]:
        return [call for call in self._pending if call.provider_id == provider_id]

    def _list_agent_calls(self, provider_id: str | None, agent_id: str | None) -> list[PendingCall]:
        return [call for call in self._list_calls(provider_id) if call.agent_id == agent_id]


def _find_best_match(
    calls: list[PendingCall], name: str | None, arguments: object
) -> PendingCall | None:
    """Return the first of the most similar calls. Claude Code and hooks may edit a call's input."""
    fields = arguments.items() if isinstance(arguments, dict) else ()

    def rank_call(call: PendingCall) -> tuple[bool, int]:
        return call.name == name, sum(call.input.get(key) == value for key, value in fields)

    return max(calls, key=rank_call, default=None)


def _replace_id(metadata: list[Json] | None, provider_id: str, unique_id: str) -> None:
    for entry in metadata or ():
        if entry["id"] == provider_id:
            entry["id"] = unique_id
