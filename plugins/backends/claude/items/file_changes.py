"""File change items: previewed while Claude writes, then completed and added to the turn's diff."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field

import anyio
from pydantic_core import from_json

from claude_codex.core.api import FileDiff, Json, Turn, copy_item, is_inside, wire
from claude_codex.plugins.backends.claude import hookspecs
from claude_codex.plugins.backends.claude.items import edit_diffs
from claude_codex.plugins.backends.claude.items.tool_calls import ClaudeToolCall, ToolResult

PREVIEW_INTERVAL_SECONDS = 0.5
EAGER_CHUNK_COUNT = 64
"""This many initial chunks of a call's input are each parsed for the file path."""
_HOOK_PREFIX = re.compile(r"^PreToolUse:\w+ hook error: ")


@dataclass
class PartialCall:
    """A tool call whose input is still streaming."""

    id: str
    name: str
    chunks: list[str] = field(default_factory=list)
    next_preview_at: float = 0


class TurnDiff:
    """Each file that a turn changed, from its first state to its latest. In ``turn.stash``."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[bytes | None, str]] = {}

    def add_diff(self, diff: FileDiff, cwd: str) -> str:
        """Add one edit, and return the patch of the whole turn. Blocking."""
        if diff.path in self._files:
            diff = FileDiff(diff.path, self._files[diff.path][0], diff.after)
        self._files[diff.path] = diff.before, diff.to_git_patch(cwd)
        return "".join(patch for _, (_, patch) in sorted(self._files.items()))


class FileChangeTracker:
    """As in Codex, an item starts only when its diff is final, since the TUI draws it at the start.

    Until then, only `item/fileChange/patchUpdated` is sent, which the App shows as a preview.
    """

    # App rule: file-change-preview

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._previews: dict[str, list[wire.FileUpdateChange]] = {}
        self._predicted: dict[str, FileDiff | None] = {}

    async def append_input(self, partial_call: PartialCall, chunk: str) -> None:
        partial_call.chunks.append(chunk)
        eager = (
            partial_call.id not in self._previews and len(partial_call.chunks) <= EAGER_CHUNK_COUNT
        )
        if not eager and time.monotonic() < partial_call.next_preview_at:
            return
        partial_call.next_preview_at = time.monotonic() + PREVIEW_INTERVAL_SECONDS
        text = "".join(partial_call.chunks)
        with suppress(ValueError, AttributeError):  # It is not the start of a JSON object.
            if path := self._get_visible_path(from_json(text, allow_partial=True)):
                arguments = from_json(text, allow_partial="trailing-strings")
                change = await anyio.to_thread.run_sync(
                    _approximate_change, path, partial_call.name, arguments
                )
                self._publish_preview(partial_call.id, [change])

    async def preview_call(self, call: ClaudeToolCall) -> None:
        """Show the diff that `call` would make to the file's current content."""
        if path := self._get_visible_path(call.input):
            predicted, change = await anyio.to_thread.run_sync(
                edit_diffs.predict_diff, path, call.name, call.input
            )
            self._predicted[call.id] = predicted
            if not predicted or predicted.before != predicted.after or self._turn.get_item(call.id):
                self.show_changes(call.id, [change])
            else:  # It will probably fail, so its item waits for an approval request or the result.
                self._publish_preview(call.id, [change])

    def start_previewed_item(self, call_id: str) -> None:
        if changes := self._previews.get(call_id):
            self.show_changes(call_id, changes)

    def show_changes(self, call_id: str, changes: list[wire.FileUpdateChange]) -> None:
        if self._turn.get_item(call_id) is None:
            self._publish_preview(call_id, changes)
            self._turn.start_item(_build_item(call_id, changes, "inProgress"))
        elif self._turn.is_item_open(call_id):
            self._publish_preview(call_id, changes)
            self._turn.update_item(_build_item(call_id, changes, "inProgress"))

    async def complete_call(self, call: ClaudeToolCall, result: ToolResult) -> None:
        predicted, path = self._predicted.pop(call.id, None), self._get_visible_path(call.input)
        changes, diff = self._previews.pop(call.id, []), None
        if path is None or (self._turn.get_item(call.id) and not self._turn.is_item_open(call.id)):
            return
        if predicted and not result.has_failed:
            with suppress(OSError):
                diff = await anyio.to_thread.run_sync(
                    edit_diffs.read_actual_diff, predicted, result.details
                )
        if diff:
            changes = [await anyio.to_thread.run_sync(diff.to_file_change)]
        elif not predicted:
            build_change = edit_diffs.build_change_from_result
            changes = [
                await anyio.to_thread.run_sync(
                    build_change, path, call.name, call.input, result.details
                )
            ]
        item: wire.ThreadItem = _build_item(call.id, changes, result.status)
        if result.has_failed:  # Codex's item has no field for the reason.
            item = copy_item(item, failureReason=_HOOK_PREFIX.sub("", result.text))
        await self._turn.complete_item(item)
        if diff:
            await self._publish_diff(diff)

    async def fail_call(self, call_id: str) -> None:
        """Fail the previewed item of a call that will never run."""
        if self._turn.get_item(call_id) is None and (changes := self._previews.pop(call_id, None)):
            await self._turn.complete_item(_build_item(call_id, changes, "failed"))

    async def _publish_diff(self, diff: FileDiff) -> None:
        turn = self._turn
        await turn.app.hooks.fire(hookspecs.claude_edited, turn=turn, diff=diff)
        patch = await anyio.to_thread.run_sync(turn.stash[TurnDiff].add_diff, diff, turn.thread.cwd)
        turn.notify("turn/diff/updated", diff=patch)

    def _publish_preview(self, call_id: str, changes: list[wire.FileUpdateChange]) -> None:
        if changes != self._previews.get(call_id):
            self._previews[call_id] = changes
            self._turn.notify("item/fileChange/patchUpdated", itemId=call_id, changes=changes)

    def _get_visible_path(self, arguments: Json) -> str | None:
        """Return the edited path, or None for the plan file, which is shown as a plan item."""
        cwd = self._turn.thread.cwd
        path = edit_diffs.get_edited_path(arguments, cwd)
        if path and self._turn.options.policy.plan and path.endswith(".md"):
            in_plans = os.path.basename(os.path.dirname(path)) == "plans"
            return None if in_plans and not is_inside(path, [cwd]) else path
        return path


def _approximate_change(path: str, name: str, arguments: Json) -> wire.FileUpdateChange:
    return edit_diffs.approximate_change(path, name, arguments, os.path.exists(path))


def _build_item(
    call_id: str, changes: list[wire.FileUpdateChange], status: wire.PatchApplyStatus
) -> wire.FileChangeThreadItem:
    return {"type": "fileChange", "id": call_id, "changes": changes, "status": status}
