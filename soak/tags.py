"""The unique tags that identify messages, streamed words and commands in any text.

| Tag | Meaning |
|---|---|
| `message-D-M.` | Message M of driver D |
| `blocked-D-M.` | The same, for a message that the `UserPromptSubmit` hook blocks |
| `word-D-M-N.` | A word of a reply to that message |
| `summarized-TAG` | A message or word, as a compaction's summary repeats it |
| `command-N.` | A command. It writes `sandboxed-command-N.` if it runs in the sandbox |
"""

import re
from itertools import groupby

from claude_codex.core.api import Json

BLOCKED_PREFIX = "blocked-"
SUMMARIZED_PREFIX = "summarized-"
SANDBOXED_PREFIX = "sandboxed-"
COMMAND_PATTERN = re.compile(r"command-\d+\.")

_TAG = r"(?:message|blocked|word)-\d+-\d+(?:-\d+)?\."
_TAG_PATTERN = re.compile(_TAG)
_VERBATIM_TAG_PATTERN = re.compile(rf"(?<!{SUMMARIZED_PREFIX}){_TAG}")


def find_tags(text: str) -> list[str]:
    """Return the tags of messages and words, in order."""
    return _TAG_PATTERN.findall(text)


def find_verbatim_tags(text: str) -> list[str]:
    """Like `find_tags`, without those in a summary."""
    return _VERBATIM_TAG_PATTERN.findall(text)


def find_turn_tags(turn: Json) -> list[str]:
    """Return the tags in a stored turn's user and agent messages, in order."""
    texts = []
    for item in turn["items"]:
        if item["type"] == "userMessage":
            texts += [part["text"] for part in item["content"]]
        elif item["type"] == "agentMessage":
            texts.append(item["text"])
    return find_tags(" ".join(texts))


def find_unblocked_tags(turn: Json) -> list[str]:
    """Return the tags of ``turn`` that Claude must have in its context.

    Claude Code may merge consecutive messages into one prompt, which a hook then blocks as a whole.
    """
    groups = (list(group) for _, group in groupby(find_turn_tags(turn), is_word))
    return [tag for group in groups if not any(map(is_blocked, group)) for tag in group]


def is_word(tag: str) -> bool:
    return tag.startswith("word-")


def is_blocked(tag: str) -> bool:
    return tag.startswith(BLOCKED_PREFIX)


def parse_indexes(tag: str) -> tuple[int, int]:
    """Return the driver index and the message index."""
    _, driver_index, message_index, *_ = tag.rstrip(".").split("-")
    return int(driver_index), int(message_index)
