"""Turns one agent's frames into the items of a turn. `frame_types` lists what is skipped."""

import time
from collections.abc import Iterable

from claude_codex.core.api import (
    Json,
    Tool,
    Turn,
    TurnFailed,
    copy_item,
    create_agent_message,
    dumps,
    uuid7,
    wire,
)
from claude_codex.plugins.backends.claude.items import todos, tool_calls
from claude_codex.plugins.backends.claude.items.edit_diffs import EDIT_TOOLS
from claude_codex.plugins.backends.claude.items.file_changes import FileChangeTracker, PartialCall
from claude_codex.plugins.backends.claude.items.frame_types import (
    TOOL_CALL_BLOCKS,
    TOOL_RESULT_BLOCKS,
)
from claude_codex.plugins.backends.claude.items.hook_runs import HookRunTracker
from claude_codex.plugins.backends.claude.items.tool_calls import ClaudeToolCall, ToolResult

NO_STRUCTURED_OUTPUT_MESSAGE = (
    "Claude did not answer in the requested output schema. Send the message again."
)
CONTINUATION_PROMPT = "Output token limit hit."
"""Starts Claude Code's request to continue. A subagent's frames have no stop reason."""


def transcript_row_to_frame(row: Json) -> Json:
    """Convert a transcript row, which differs from a frame only in some field names."""
    frame = row | {"tool_use_result": row.get("toolUseResult")}
    frame["is_api_error_message"] = row.get("isApiErrorMessage")
    if denial := row.get("toolDenialKind"):
        call_id = row["message"]["content"][0]["tool_use_id"]
        frame["tool_result_meta"] = [{"id": call_id, "non_execution_kind": denial}]
    return frame


class Transcriber:
    """Text and thinking arrive as deltas and then complete; a subagent's arrive only complete.

    Some of `plugin_tools` create their own items. A `replay` of a transcript has no durations, and
    no child threads for its subagents.
    """

    def __init__(
        self,
        turn: Turn,
        show_thinking: bool,
        plugin_tools: Iterable[Tool] = (),
        replay: bool = False,
    ) -> None:
        self.turn = turn
        self._show_thinking = show_thinking
        self._replay = replay
        self._hidden_tools = (
            tool_calls.HIDDEN_TOOLS - tool_calls.THREAD_TOOLS if replay else tool_calls.HIDDEN_TOOLS
        ) | {f"mcp__{tool.server}__{tool.name}" for tool in plugin_tools if not tool.shown}
        self._servers: list[str] = []
        self._text_item_id: str | None = None
        """The open message or reasoning item. At the turn's end an open message is the final
        answer.
        """
        self._text_is_complete = False
        self._text_item_ids: dict[str, str] = {}
        """The message or reasoning item that shows each frame, by the frame's uuid."""
        self._streamed_response: Json | None = None
        """The model response whose deltas arrive. Its id may be repeated or missing."""
        self._truncated: wire.ThreadItem | None = None
        """An open message as it was at the output limit. The next text block continues it."""
        self._partial_call: PartialCall | None = None
        self._calls: dict[str, ClaudeToolCall] = {}
        self._compaction_item_id: str | None = None
        self._file_changes = FileChangeTracker(turn)
        self._hook_runs = HookRunTracker(turn)

    async def handle_frame(self, frame: Json) -> None:
        for frame_id in frame.get("retracted_message_uuids") or frame.get("supersedes") or ():
            if item_id := self._text_item_ids.pop(frame_id, None):
                await self._retract_text_item(item_id)
        match frame["type"]:
            case "stream_event":
                await self._handle_stream_event(frame["event"])
                if "abandoned_blocks" in frame:
                    self._streamed_response = None
                    await self._discard_partial_output()
            case "assistant" if not frame.get("is_api_error_message"):
                for block in frame["message"]["content"]:
                    await self._handle_block(block, frame)
                if frame["message"].get("stop_reason") == "max_tokens":
                    self._suspend_message()
            case "user" if "hook_feedback" in frame:
                await self._show_hook_feedback(frame)
            case "user" if _is_continuation_prompt(frame):
                self._suspend_message()
            case "user" if isinstance(frame["message"]["content"], list):
                for block in frame["message"]["content"]:
                    if block["type"] == "tool_result":
                        await self._complete_call(
                            block["tool_use_id"], ToolResult.from_block(block, frame)
                        )
            case "system":
                await self._handle_system_frame(frame)
            case "result":
                await self._handle_result_frame(frame)

    def has_call(self, call_id: str) -> bool:
        return call_id in self._calls

    async def preview_call(
        self, call_id: str, name: str, arguments: Json, cwd: str | None = None
    ) -> None:
        """Start timing a call that is about to run, and show an edit's diff against the disk.

        Call this while Claude Code waits: before any approval request, and again after an approval.
        """
        call = self._calls.get(call_id) or await self._start_call(
            ClaudeToolCall(call_id, name, arguments)
        )
        call.input, call.started_at = arguments, time.monotonic()
        if name in EDIT_TOOLS:
            await self._file_changes.preview_call(call)
        elif cwd not in (None, call.cwd or self.turn.thread.cwd) and self.turn.is_item_open(
            call_id
        ):
            call.cwd = cwd
            self.turn.update_item(
                tool_calls.build_started_item(call, self.turn.thread.cwd, self._servers)
            )

    def start_previewed_item(self, call_id: str) -> None:
        """Start an edit's item if `preview_call` has deferred it. An approval request needs it."""
        self._file_changes.start_previewed_item(call_id)

    async def complete_text_item(self, phase: wire.MessagePhase = "commentary") -> None:
        truncated, self._truncated = self._truncated, None
        item_id, self._text_item_id = self._text_item_id, None
        if truncated:
            await self._complete_text_item(truncated["id"], phase)
        await self._complete_text_item(item_id, phase)

    async def finalize_open_items(self) -> None:
        """After Claude stops, fail the open items that the turn itself would not mark as failed."""
        await self._discard_partial_call()
        for call in list(self._calls.values()):
            await self._file_changes.fail_call(call.id)
            if self.turn.is_item_open(call.id) and "status" not in (
                self.turn.get_item(call.id) or ()
            ):
                await self.turn.complete_item(
                    tool_calls.build_failed_item(call, self.turn.thread.cwd)
                )
        self._hook_runs.cancel_all()

    # Text and thinking

    async def _handle_stream_event(self, event: Json) -> None:
        if event["type"] == "content_block_delta":
            delta = event["delta"]
            if delta["type"] == "text_delta":
                self._append_text("text", delta["text"])
            elif delta["type"] == "thinking_delta":
                self._append_text("thinking", delta["thinking"])
            elif delta["type"] == "input_json_delta" and self._partial_call:
                await self._file_changes.append_input(self._partial_call, delta["partial_json"])
        elif event["type"] == "content_block_start":
            await self._start_block(event["content_block"]["type"])
            await self._discard_partial_call()
            if (block := event["content_block"]).get("name") in EDIT_TOOLS:
                self._partial_call = PartialCall(block["id"], block["name"])
        elif event["type"] == "message_start":
            self._streamed_response = event["message"]
            await self._discard_partial_output()
        elif event["type"] == "message_delta" and event["delta"].get("stop_reason") == "max_tokens":
            self._suspend_message()

    async def _handle_block(self, block: Json, frame: Json) -> None:
        kind = block["type"]
        if kind in ("text", "thinking"):
            streamed = self._streamed_response
            if streamed is None or frame["message"].get("id") != streamed.get("id"):
                await self._discard_partial_output()
                await self._start_block(kind)
                self._append_text(kind, block[kind])
            self._text_is_complete = True
            if self._text_item_id and "uuid" in frame:
                self._text_item_ids[frame["uuid"]] = self._text_item_id
        elif kind in TOOL_RESULT_BLOCKS:
            await self._complete_call(block["tool_use_id"], ToolResult.from_server_block(block))
        elif kind in TOOL_CALL_BLOCKS and block["id"] not in self._calls:
            names = {meta["id"]: meta.get("tool_name") for meta in frame.get("tool_use_meta") or ()}
            call = ClaudeToolCall(
                block["id"], block["name"], block["input"], names.get(block["id"])
            )
            call.cwd = frame.get("cwd")  # Only a transcript's rows have it.
            await self._start_call(call)

    async def _start_block(self, kind: str) -> None:
        """Complete the previous block's item, and let a text block continue a truncated message."""
        if self._truncated is None or self._text_item_id == self._truncated["id"]:
            await self.complete_text_item()
            return
        reasoning, self._text_item_id = self._text_item_id, None
        await self._complete_text_item(reasoning, "commentary")
        if kind == "text" and self.turn.is_item_open(self._truncated["id"]):
            self._text_item_id, self._text_is_complete = self._truncated["id"], False

    def _suspend_message(self) -> None:
        """Keep the open message for its continuation: SDKs return only a turn's last message."""
        item = self.turn.get_item(self._text_item_id or "")
        if item and item["type"] == "agentMessage":
            self._truncated, self._text_item_id = item, None

    async def _complete_text_item(self, item_id: str | None, phase: wire.MessagePhase) -> None:
        if item_id and self.turn.is_item_open(item_id) and (item := self.turn.get_item(item_id)):
            is_message = item["type"] == "agentMessage"
            await self.turn.complete_item(copy_item(item, phase=phase) if is_message else item)

    def _append_text(self, kind: str, text: str) -> None:
        if text:
            self._text_item_id = self._text_item_id or self._start_text_item(kind)
            self.turn.delta(self._text_item_id, text)

    def _start_text_item(self, kind: str) -> str:
        item: wire.ThreadItem = create_agent_message()
        if kind == "thinking":  # App rule: reasoning-summary
            summary, content = ([""], []) if self._show_thinking else ([], [""])
            item = {"type": "reasoning", "id": uuid7(), "summary": summary, "content": content}
        self.turn.start_item(item)
        if item.get("summary"):
            self.turn.notify("item/reasoning/summaryPartAdded", itemId=item["id"], summaryIndex=0)
        self._text_is_complete = False
        return item["id"]

    async def _discard_partial_output(self) -> None:
        """Retract the output of an aborted stream. Claude discards it and generates it again."""
        await self._discard_partial_call()
        if self._text_item_id and not self._text_is_complete:
            await self._retract_text_item(self._text_item_id)

    async def _retract_text_item(self, item_id: str) -> None:
        """Blank a message or reasoning item that Claude Code has dropped from its context."""
        if item_id == self._text_item_id:
            self._text_item_id = None
        if self._truncated and self._truncated["id"] == item_id:
            self.turn.update_item(self._truncated)  # Only the continuation is repeated.
        elif item := self.turn.get_item(item_id):
            is_message = item["type"] == "agentMessage"
            blank = create_agent_message("", "commentary", item_id) if is_message else None
            await self.turn.complete_item(blank or _build_invisible_item(item_id))

    async def _discard_partial_call(self) -> None:
        partial_call, self._partial_call = self._partial_call, None
        if partial_call:
            await self._file_changes.fail_call(partial_call.id)

    # Tools

    async def _start_call(self, call: ClaudeToolCall) -> ClaudeToolCall:
        self._calls[call.id], call.started_at = call, None if self._replay else time.monotonic()
        if self._partial_call and self._partial_call.id == call.id:
            self._partial_call = None
        await self.complete_text_item()
        if call.name not in self._hidden_tools and call.name not in EDIT_TOOLS:
            self.turn.start_item(
                tool_calls.build_started_item(call, self.turn.thread.cwd, self._servers)
            )
        return call

    async def _complete_call(self, call_id: str, result: ToolResult) -> None:
        if (call := self._calls.pop(call_id, None)) is None:
            return
        if call.name in EDIT_TOOLS:
            await self._file_changes.complete_call(call, result)
        elif call.name in self._hidden_tools:
            todos.handle_tool_result(self.turn, call, result)
        elif (item := self.turn.get_item(call_id)) and self.turn.is_item_open(call_id):
            await self.turn.complete_item(
                tool_calls.build_completed_item(item, call, result, self.turn.thread.cwd)
            )

    # System and result frames

    async def _show_hook_feedback(self, frame: Json) -> None:
        """Show why a Stop hook made Claude continue."""
        await self.complete_text_item()
        text = _get_first_text(frame)
        fragment: wire.HookPromptFragment = {"hookRunId": frame["uuid"], "text": text}
        await self.turn.complete_item(
            {"type": "hookPrompt", "id": uuid7(), "fragments": [fragment]}
        )

    async def _handle_system_frame(self, frame: Json) -> None:
        match frame:
            case {"subtype": "status", "status": "requesting"}:
                self._streamed_response = None
            case {"subtype": "init"}:
                self._servers = [server["name"] for server in frame.get("mcp_servers", ())]
            case {"subtype": "hook_started"}:
                self._hook_runs.start_run(frame)
            case {"subtype": "hook_response"}:
                self._hook_runs.finish_run(frame)
            # App rule: compaction-marker
            case {"subtype": "status", "status": "compacting"} if not self._compaction_item_id:
                await self.complete_text_item()
                self._compaction_item_id = uuid7()
                self.turn.start_item(
                    _build_compaction_item(self._compaction_item_id), provisional=True
                )
            case {"subtype": "status", "compact_result": "failed"} if self._compaction_item_id:
                marker, self._compaction_item_id = self._compaction_item_id, None
                if not self.turn.stopping:
                    await self.turn.complete_item(_build_invisible_item(marker), store=False)
            case {"subtype": "compact_boundary"}:
                marker, self._compaction_item_id = self._compaction_item_id or uuid7(), None
                await self.turn.complete_item(_build_compaction_item(marker))

    async def _handle_result_frame(self, result: Json) -> None:
        await self.finalize_open_items()
        self._streamed_response = None
        if self._truncated:  # The next run starts a new message.
            if self._text_item_id != self._truncated["id"]:
                await self._start_block("text")
            self._truncated, self._text_is_complete = None, True
        if self.turn.output_schema is None or result.get("terminal_reason") != "completed":
            return
        if "structured_output" in result:
            await self.complete_text_item()
            await self.turn.say(dumps(result["structured_output"]).decode())
        elif result.get("num_turns") and result.get("user_message_uuids"):
            self.turn.stop(TurnFailed(NO_STRUCTURED_OUTPUT_MESSAGE))


def _get_first_text(frame: Json) -> str:
    match frame["message"]["content"]:
        case str(text) | [{"text": str(text)}, *_]:
            return text
    return ""


def _is_continuation_prompt(frame: Json) -> bool:
    is_synthetic = frame.get("isSynthetic") or frame.get("isMeta")
    return bool(is_synthetic) and _get_first_text(frame).startswith(CONTINUATION_PROMPT)


def _build_compaction_item(id: str) -> wire.ContextCompactionThreadItem:
    return {"type": "contextCompaction", "id": id}


def _build_invisible_item(id: str) -> wire.ReasoningThreadItem:
    """An item that clients do not draw."""
    # App rule: item-completed-replaces
    return {"type": "reasoning", "id": id, "summary": [], "content": []}
