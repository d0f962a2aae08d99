"""The benchmark's prompts, and the scripted models that respond without delay."""

import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from claude_codex.core.testing import ScriptedModel, ScriptedResponses, Text

FIRST_MESSAGE_DELAY_SECONDS = 4
"""Seconds between opening a thread and sending its first message."""
FOLLOW_UP_DELAY_SECONDS = 0.25
"""Seconds between the end of a turn and the follow-up."""
FOLLOW_UP_COUNT = 7
HELLO_PROMPT, LONG_REPLY_PROMPT, NOTE_PROMPT = "Say hello.", "Write at length.", "Take a note."
LONG_REPLY_DELTAS = [f"word{number} " for number in range(10_000)]
NOTE_TEXT = "The build passes once the cache is cleared and the lock file is written again. " * 5


@contextmanager
def serve_models() -> Iterator[tuple[ScriptedModel, ScriptedResponses]]:
    """Serve both models from a separate process, so that they never delay the client."""

    def serve_forever() -> None:
        with claude, codex:
            signal.pause()

    claude, codex = ScriptedModel(), ScriptedResponses()
    for model in (claude, codex):
        model.script(LONG_REPLY_PROMPT, Text(LONG_REPLY_DELTAS))
        model.script(NOTE_PROMPT, NOTE_TEXT)
    server = multiprocessing.get_context("fork").Process(target=serve_forever)
    server.start()
    try:
        yield claude, codex
    finally:
        server.kill()
        server.join()
