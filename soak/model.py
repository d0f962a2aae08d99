"""The scripted model. It passes each request to the checker of the driver that caused it."""

import asyncio
import itertools
from collections.abc import Callable, Sequence

from claude_codex.core.testing import ModelRequest, ScriptedModel, Text, Thinking, Use
from claude_codex.core.testing.model import Reply
from soak import tags
from soak.checker import ThreadChecker
from soak.faults import FaultLog
from soak.workspace import COMMAND_LOG_NAME

# Cues. The prefix keeps them from matching text that Claude Code adds to a request.
SHORT_REPLY = "cue:short-reply"
SLOW_REPLY = "cue:slow-reply"
LONG_REPLY = "cue:long-reply"
COMMAND = "cue:command"
ENDLESS_COMMAND = "cue:endless-command"
BACKGROUND_COMMAND = "cue:background-command"
SUBAGENT = "cue:subagent"

SUBAGENT_PROMPT = "cue:task-of-subagent"
TASK_NOTIFICATION = "<task-notification>"
COMPACTION_PROMPT = "create a detailed summary"


class SoakModel(ScriptedModel):
    """Requests arrive in worker threads, and are recorded on the event loop."""

    def __init__(self, checkers: Sequence[ThreadChecker], faults: FaultLog) -> None:
        super().__init__()
        self._checkers, self._faults = checkers, faults
        self._loop = asyncio.get_running_loop()
        self._counter = itertools.count()
        words, command = self._script_words, self._script_command
        subagent = {"description": "Task", "prompt": SUBAGENT_PROMPT, "run_in_background": False}
        self.script(SHORT_REPLY, words(3))
        self.script(SLOW_REPLY, lambda request: [Thinking("Thinking."), words(8, 0.04)(request)])
        self.script(LONG_REPLY, words(25, 0.1))
        self.script(COMMAND, lambda request: [words(1)(request), command(0.05)(request)], words(2))
        self.script(ENDLESS_COMMAND, command(3600), words(2))
        self.script(BACKGROUND_COMMAND, command(0.5, in_background=True), words(2))
        self.script(TASK_NOTIFICATION, words(2))
        self.script(SUBAGENT, Use("Agent", subagent), words(2))
        self.script(SUBAGENT_PROMPT, command(0.05), "The subagent has finished.")

    def select_reply(self, request: ModelRequest) -> Reply:
        self.requests.clear()  # Retaining every conversation would exhaust the memory.
        text = request.text
        found, is_compaction = tags.find_tags(text), COMPACTION_PROMPT in text
        if found:
            checker = self._checkers[tags.parse_indexes(found[-1])[0]]
            self._loop.call_soon_threadsafe(checker.record_request, text, is_compaction)
        elif SUBAGENT_PROMPT not in text and not is_compaction:
            description = f"a request has no message: {text[-300:]!r}"
            self._loop.call_soon_threadsafe(self._faults.add, "missing", description)
        if is_compaction:  # A lossless summary, so the invariant also holds after a compaction.
            summary = " ".join(tags.SUMMARIZED_PREFIX + tag for tag in dict.fromkeys(found))
            return f"<summary>Summary: {summary}</summary>"
        return super().select_reply(request)

    def _script_words(self, count: int, pause_seconds: float = 0) -> Callable[[ModelRequest], Text]:
        def create_text(request: ModelRequest) -> Text:
            messages = [tag for tag in tags.find_tags(request.text) if tag.startswith("message")]
            prefix = "word-{}-{}".format(*tags.parse_indexes(messages[-1])) if messages else ""
            return Text([f"{prefix}-{next(self._counter)}. " for _ in range(count)], pause_seconds)

        return create_text

    def _script_command(
        self, seconds: float, in_background: bool = False
    ) -> Callable[[ModelRequest], Use]:
        def create_call(_: ModelRequest) -> Use:
            tag = f"${{SANDBOX_RUNTIME:+{tags.SANDBOXED_PREFIX}}}command-{next(self._counter)}."
            command = f"echo {tag} >> {COMMAND_LOG_NAME}; sleep {seconds}"
            return Use("Bash", {"command": command, "run_in_background": in_background})

        return create_call
