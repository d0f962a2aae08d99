"""Shows the messages that Claude Code and its hooks address to the user."""

from claude_codex.core.api import Json, Turn, TurnFailed
from claude_codex.plugins.backends.claude.items.frame_types import get_notice_text
from claude_codex.plugins.backends.claude.items.hook_runs import HookOutput

PROMPT_EVENTS = ("UserPromptSubmit", "UserPromptExpansion")
"""An ``informational`` frame reports why a hook of these events blocked or stopped a prompt."""
FEEDBACK_EVENTS = ("Stop", "SubagentStop")
"""The block reason of these events is shown as a ``hookPrompt`` item."""
PROMPT_QUOTE = "\n\nOriginal prompt:"
STOP_HOOK_HINT = "stop-hook-error"
"""The key of a notification that only names a terminal shortcut. The hook's row has the error."""


class Notices:
    """Collects the notices of one session, which may arrive before its first turn."""

    def __init__(self) -> None:
        self._pending: list[str] = []
        self._stop_reasons: list[str] = []
        """Kept until the run ends, since they may become the error of its turn."""

    def collect_frame(self, frame: Json) -> None:
        if frame.get("subtype") == "hook_response":
            self._collect_hook_output(frame)
        elif (text := get_notice_text(frame)) and frame.get("key") != STOP_HOOK_HINT:
            if not frame.get("prevent_continuation"):
                self._pending.append(text)
                return
            # Only a steer that joined a run is named, and the run continues without it.
            is_steer = "prompt_uuid" in (frame.get("prompt_submit_outcome") or ())
            texts = self._pending if is_steer else self._stop_reasons
            texts.append(text.partition(PROMPT_QUOTE)[0].strip())

    def take_failure(self, turn: Turn, result: Json) -> TurnFailed | None:
        """Return the reason why a hook ended `turn` before the model could answer, if one did."""
        if not self._stop_reasons:
            return None
        was_stopped = result.get("terminal_reason") == "hook_stopped"
        if not was_stopped and (result.get("num_turns") or turn.last_agent_message):
            return None
        reasons, self._stop_reasons = self._stop_reasons, []
        return TurnFailed("\n".join(dict.fromkeys(reasons)))

    def show_pending(self, turn: Turn, is_running: bool) -> None:
        """Show the collected notices, except for stop reasons while a run is in progress."""
        if not is_running:
            self._pending += self._stop_reasons
            self._stop_reasons.clear()
        while self._pending:
            turn.notice(self._pending.pop(0))

    def _collect_hook_output(self, frame: Json) -> None:
        output, name, event = HookOutput.from_frame(frame), frame["hook_name"], frame["hook_event"]
        if output.system_message:
            # Claude Code repeats it in this format for some events, and a turn shows a text once.
            lines = output.system_message.splitlines()
            self._pending.append("\n".join(f"{name} says: {line}" for line in lines).strip())
        if event in PROMPT_EVENTS:
            return
        if output.stop_reason:
            self._stop_reasons.append(f"{name} hook stopped Claude: {output.stop_reason}")
        elif output.block_reason and event not in FEEDBACK_EVENTS:
            self._pending.append(f"{name} hook blocked: {output.block_reason}")
