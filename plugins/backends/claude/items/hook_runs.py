"""Reports runs of the user's Claude Code hooks as Codex hook notifications. They are not stored."""

import time
from contextlib import suppress
from typing import NamedTuple, Self, get_args

from claude_codex.core.api import Json, Turn, loads, now_ms, wire

EVENT_NAMES = {name[0].upper() + name[1:]: name for name in get_args(wire.HookEventName)}
EVENT_NAMES |= {"PostToolUseFailure": "postToolUse", "StopFailure": "stop"}
BLOCKING_EXIT_CODE = 2
MAX_TEXT_CHARS = 2000
NO_REASON = "no reason given"


class HookOutput(NamedTuple):
    """The messages in the JSON that a hook printed."""

    system_message: str | None = None
    stop_reason: str | None = None
    block_reason: str | None = None

    @classmethod
    def from_frame(cls, frame: Json) -> Self:
        output = None
        with suppress(ValueError):  # Plain text output is not addressed to the user.
            output = loads(frame.get("stdout") or frame.get("output") or "{}")
        if not isinstance(output, dict):
            return cls()
        block_reason = stop_reason = None
        match output:
            case {"hookSpecificOutput": {"permissionDecision": "deny"} as decision}:
                block_reason = decision.get("permissionDecisionReason") or NO_REASON
            case {"hookSpecificOutput": {"decision": {"behavior": "deny"} as decision}}:
                block_reason = decision.get("message") or NO_REASON
            case {"decision": "block"}:
                block_reason = output.get("reason") or NO_REASON
        if output.get("continue") is False:
            stop_reason = output.get("stopReason") or NO_REASON
        texts = (output.get("systemMessage"), stop_reason, block_reason)
        return cls(*(text if isinstance(text, str) else None for text in texts))


class HookRunTracker:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._running: dict[str, Json] = {}
        self._start_times: dict[str, float] = {}

    def start_run(self, frame: Json) -> None:
        if frame["hook_event"] not in EVENT_NAMES:  # Codex accepts only its own event names.
            return
        self._start_times[frame["hook_id"]] = time.monotonic()
        run = self._running[frame["hook_id"]] = {
            "id": frame["hook_id"],
            "eventName": EVENT_NAMES[frame["hook_event"]],
            "handlerType": "command",
            "executionMode": "sync",
            "scope": "turn",
            # Claude Code does not say which file a hook came from, and the path is required.
            "source": "unknown",
            "sourcePath": self._turn.thread.cwd,
            "displayOrder": len(self._running),
            "status": "running",
            "statusMessage": frame["hook_name"],
            "startedAt": now_ms(),
            "completedAt": None,
            "durationMs": None,
            "entries": [],
        }
        self._turn.notify("hook/started", run=run | {"startedAt": run["startedAt"] // 1000})

    def finish_run(self, frame: Json) -> None:
        if (run := self._running.pop(frame["hook_id"], None)) is None:
            return
        status = {"success": "completed", "cancelled": "stopped"}.get(frame["outcome"], "failed")
        if frame.get("exit_code") == BLOCKING_EXIT_CODE:
            status = "blocked"
        kind = {"failed": "error", "blocked": "feedback"}.get(status)
        text = frame.get("stderr", "").strip() or f"Exit code {frame.get('exit_code')}"
        if status == "completed":  # The reason is shown as a notice.
            output = HookOutput.from_frame(frame)
            status = (
                "stopped" if output.stop_reason else "blocked" if output.block_reason else status
            )
        duration_ms = int((time.monotonic() - self._start_times.pop(run["id"])) * 1000)
        final_fields = {
            "status": status,
            "startedAt": run["startedAt"] // 1000,
            "completedAt": (run["startedAt"] + duration_ms) // 1000,
            "durationMs": duration_ms,
            "entries": [{"kind": kind, "text": text[:MAX_TEXT_CHARS]}] if kind else [],
        }
        self._turn.notify("hook/completed", run=run | final_fields)

    def cancel_all(self) -> None:
        """Report the hooks that are still running as stopped."""
        for hook_id in list(self._running):
            self.finish_run({"hook_id": hook_id, "outcome": "cancelled"})
