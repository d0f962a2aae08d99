"""Converts transcript entries to stored turns, with the same transcriber as live frames."""

import logging
import re
from contextlib import suppress
from datetime import datetime
from typing import cast

import anyio

from claude_codex.core.api import (
    App,
    Json,
    Thread,
    Turn,
    copy_item,
    format_error_location,
    now_ms,
    uuid7,
    wire,
)
from claude_codex.plugins.backends.claude.conversation.tool_call_ids import ToolCallIds
from claude_codex.plugins.backends.claude.items import todos
from claude_codex.plugins.backends.claude.permissions import user_input
from claude_codex.plugins.backends.claude.settings import Settings
from claude_codex.plugins.backends.claude.terminal.reader import ENTRYPOINT
from claude_codex.plugins.backends.claude.transcriber import Transcriber, transcript_row_to_frame

log = logging.getLogger(__name__)

INTERRUPTED_PREFIX = "[Request interrupted by user"
_COMMAND = re.compile(r"<(command-name|command-args|bash-input)>(.*?)</\1>", re.DOTALL)
_PREAMBLE = re.compile(r"\A(?:<(system-reminder|ide_\w+)>.*?</\1>\s*)++", re.DOTALL)
_GENERATED_PREFIXES = (
    "<local-command-",
    "<bash-stdout>",
    "<system-reminder>",
    "<ide_",
    INTERRUPTED_PREFIX,
)
_TASK_NOTIFICATION_PREFIX = "<task-notification>"
_PLACEHOLDER_REPLY = "No response requested."


def split_into_turns(entries: list[Json]) -> list[list[Json]]:
    """Group `entries` into one list per prompt, including the entries that follow it.

    Answers can precede the first prompt: after a scheduled prompt, or when a hook made Claude
    continue.
    """
    turns: list[list[Json]] = []
    for entry in entries:
        unprompted = not turns and _is_answer(entry) and entry.get("entrypoint") != ENTRYPOINT
        if unprompted or (_extract_user_input(entry) and entry["type"] == "user"):
            turns.append([])
        if turns:
            turns[-1].append(entry)
    return [turn for turn in turns if not _is_bookkeeping(turn)]


def _is_bookkeeping(entries: list[Json]) -> bool:
    """Return whether `entries` are an unanswered task notification or a thread's own local command.

    A local command, such as /compact, is written after its checkpoint.
    """
    first = entries[0]
    is_automatic = first.get("entrypoint") == ENTRYPOINT or _get_texts(first)[0].startswith(
        _TASK_NOTIFICATION_PREFIX
    )
    return is_automatic and not any(map(_is_answer, entries))


def _is_answer(entry: Json) -> bool:
    return entry.get("type") == "assistant" and not _is_placeholder_reply(entry)


def _is_placeholder_reply(entry: Json) -> bool:
    """Detect the hidden reply that Claude Code adds after an unanswered message on resume."""
    return entry.get("type") == "assistant" and _get_texts(entry) == [_PLACEHOLDER_REPLY]


def is_answered(entries: list[Json]) -> bool:
    return bool(_get_last_message(entries).get("message", {}).get("stop_reason") == "end_turn")


def _get_last_message(entries: list[Json]) -> Json:
    return next(entry for entry in reversed(entries) if entry.get("type") in ("user", "assistant"))


async def store_turn(app: App, thread: Thread, session: str, entries: list[Json]) -> None:
    """Store one completed turn and advance the checkpoint. No turn hooks run for past turns."""
    turn = Turn(app, thread, "terminal", thread.options)
    turn.started_at, thread.last_turn_id = _get_timestamp_ms(entries[0]), turn.id
    thread.notify("turn/started", turn=turn.to_header())
    transcriber = Transcriber(turn, app.env.of(Settings).reasoning_visible, replay=True)
    tool_call_ids = ToolCallIds()
    for entry in entries:
        try:
            await _replay_entry(transcriber, tool_call_ids, entry)
        except (LookupError, TypeError, AttributeError) as error:
            log.warning(
                "skipped an entry of the session %s: %s", session, format_error_location(error)
            )
        await anyio.lowlevel.checkpoint()
    last = _get_last_message(entries)
    turn.status = (
        "interrupted" if _get_texts(last)[-1].startswith(INTERRUPTED_PREFIX) else "completed"
    )
    if last.get("isApiErrorMessage"):
        turn.status, turn.error = (
            "failed",
            {"message": _get_texts(last)[-1], "codexErrorInfo": "other"},
        )
    await transcriber.complete_text_item(
        "final_answer" if turn.status == "completed" else "commentary"
    )
    await transcriber.finalize_open_items()
    for item in turn.open_items:
        await turn.complete_item(copy_item(item, status="failed") if "status" in item else item)
    turn.completed_at = max(turn.started_at, _get_timestamp_ms(last))
    turn.set_checkpoint(
        {"session": session, "at": last["uuid"]} | todos.extract_todos(turn.checkpoint)
    )
    thread.updated_at = max(thread.updated_at, turn.completed_at)
    await turn.save()
    thread.notify("turn/completed", turn=turn.to_header())


async def _replay_entry(transcriber: Transcriber, tool_call_ids: ToolCallIds, entry: Json) -> None:
    if content := _extract_user_input(entry):
        await transcriber.complete_text_item()
        if not content[0].get("text", "").startswith(_TASK_NOTIFICATION_PREFIX):
            item = {"type": "userMessage", "id": uuid7(), "clientId": None, "content": content}
            await transcriber.turn.complete_item(cast("wire.ThreadItem", item))
        return
    if not _is_placeholder_reply(entry):
        frame = transcript_row_to_frame(entry)
        tool_call_ids.rewrite_frame(frame)
        await transcriber.handle_frame(frame)
    for block in _get_content_blocks(entry):
        if block.get("name") == "ExitPlanMode" and (plan := block["input"].get("plan")):
            await user_input.show_plan(transcriber.turn, plan)


def _extract_user_input(entry: Json) -> list[Json]:
    """Return what the user typed, as Codex input: a prompt, or a steer."""
    blocks, parts = _get_content_blocks(entry), []
    match entry:
        case {"attachment": {"type": "queued_command", "prompt": prompt}}:
            blocks = _get_content_blocks({"message": {"content": prompt}})
        case {"type": "user"} if not entry.get("isMeta") and not entry.get("isCompactSummary"):
            pass
        case _:
            return []
    for block in blocks:
        match block:
            case {"type": "tool_result"}:
                return []
            case {"type": "text", "text": str(text)} if typed := extract_typed_text(text):
                parts.append({"type": "text", "text": typed, "text_elements": []})
            case {"type": "image", "source": {"media_type": media_type, "data": data}}:
                parts.append({"type": "image", "url": f"data:{media_type};base64,{data}"})
    return parts


def extract_typed_text(text: str) -> str:
    """Return the part of `text` that the user typed, which may be empty."""
    text = _PREAMBLE.sub("", text)
    if text.startswith(_GENERATED_PREFIXES):
        return ""
    if not text.startswith(("<command-", "<bash-input>")):
        return text
    words = " ".join(match[2] for match in _COMMAND.finditer(text)).strip()
    return f"!{words}" if text.startswith("<bash") else words


def _get_content_blocks(entry: Json) -> list[Json]:
    match entry:
        case {"message": {"content": str(text)}}:
            return [{"type": "text", "text": text}]
        case {"message": {"content": list(blocks)}}:
            return [block for block in blocks if isinstance(block, dict)]
    return []


def _get_texts(entry: Json) -> list[str]:
    return [str(block.get("text", "")) for block in _get_content_blocks(entry)] or [""]


def _get_timestamp_ms(entry: Json) -> int:
    with suppress(KeyError, TypeError, ValueError):
        return int(datetime.fromisoformat(entry["timestamp"]).timestamp() * 1000)
    return now_ms()
