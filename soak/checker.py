"""Checks one driver's history against what it sent, and each model request against that history.

The invariant: Claude's context holds exactly the accepted turns that the history shows. Model
requests are recorded as they arrive and checked when the thread is next idle. No I/O happens here.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from claude_codex.core.api import Json
from soak import tags
from soak.faults import FaultKind, FaultLog

BLOCK_REASON = "Blocked by the soak's hook"
CLAUDE_KILLED = "Claude Code was killed by signal 9"
NOTHING_TO_COMPACT = "Not enough messages to compact"
"""After a repair, Claude's context may be only a summary and a recap."""
DISK_FULL_PATTERN = re.compile("disk is full|No space left|ENOSPC", re.IGNORECASE)


class Interval(NamedTuple):
    """Monotonic times, in seconds."""

    start: float
    end: float


class RecordedRequest(NamedTuple):
    text: str
    is_compaction: bool


class ThreadChecker:
    """A message whose connection closed before the response is neither accepted nor refused."""

    def __init__(self, index: int, faults: FaultLog) -> None:
        self.index = index
        self.sent: list[str] = []
        self.accepted: set[str] = set()
        self.refused: set[str] = set()
        self.turn_statuses: dict[str, str] = {}
        self.checked_request_count = 0
        self.unprompted_turn_limit = 0
        """Each compaction and background command may cause one turn without a user message."""
        self._faults = faults
        self._unprompted_turn_ids: set[str] = set()
        self._history: Sequence[Json] = []
        """As of the last check."""
        self._removed: set[str] = set()
        self._requests: list[RecordedRequest] = []
        self._delivered: set[str] = set()
        self._stream_times: dict[str, float] = {}

    def create_message_tag(self, is_blocked: bool = False) -> str:
        prefix = tags.BLOCKED_PREFIX if is_blocked else "message-"
        self.sent.append(f"{prefix}{self.index}-{len(self.sent)}.")
        return self.sent[-1]

    def record_delta(self, text: str, timestamp: float) -> None:
        for tag in tags.find_tags(text):
            if tag in self._stream_times:
                self._report("duplicate", [tag], "the stream")
            self._stream_times[tag] = timestamp

    def record_request(self, text: str, is_compaction: bool = False) -> None:
        self._requests.append(RecordedRequest(text, is_compaction))

    def truncate_history(self, turn_count: int) -> None:
        """Expect only the first ``turn_count`` turns from now on, after a revert or a fork."""
        self._check_requests(self._history)
        self._removed.update(_list_tags(self._history[turn_count:]))
        self._history = self._history[:turn_count]
        self._stream_times.clear()

    def check_history(
        self, turns: Sequence[Json], unsaved: Collection[Interval] = (), read_time: float = math.inf
    ) -> None:
        """Check an idle thread's ``turns``, and the requests since the previous check.

        A word that was streamed during one of the ``unsaved`` intervals may be missing. One
        streamed after ``read_time``, by a turn that started since, is left for the next check.
        """
        self._check_requests(turns)
        stored = _list_tags(turns)
        streamed = {
            tag
            for tag, timestamp in self._stream_times.items()
            if timestamp < read_time and not any(start < timestamp < end for start, end in unsaved)
        }
        expected = {*self.accepted, *streamed, *_list_tags(self._history)} - self._removed
        allowed = set(self.sent) - self.refused - self._removed
        self._report("missing", expected.difference(stored), "the history")
        self._report("duplicate", _find_duplicates(stored), "the history")
        self._report("unexpected", self._find_unexpected(stored, allowed), "the history")
        for turn in turns:
            if self.turn_statuses.get(turn["id"]) != turn["status"]:
                self.turn_statuses[turn["id"]] = turn["status"]
                self._check_turn(turn)
        self._history = turns
        self._stream_times = {tag: t for tag, t in self._stream_times.items() if t >= read_time}

    def _check_requests(self, turns: Sequence[Json]) -> None:
        stored = [tag for tag in _list_tags(turns) if not tags.is_blocked(tag)]
        positions = {tag: position for position, tag in enumerate(stored)}
        required = {tag for turn in turns for tag in tags.find_unblocked_tags(turn)}
        # An interrupt or a kill may keep a message from the hook. It is then never sent.
        withheld = {
            tag
            for turn in turns
            if turn["status"] != "completed"
            for tag in tags.find_turn_tags(turn)
            if not tags.is_word(tag)
        }
        unverified = {tag for turn in turns for tag in _list_unverified_tags(turn)}
        # Every request was made after the previous check, so it follows these.
        previous = positions.keys() & _list_tags(self._history)
        for text, is_compaction in self._requests:
            context = set(tags.find_tags(text))
            # The request may be from any point of the history: its newest tag locates that point.
            position = max((positions.get(tag, 0) for tag in context), default=0)
            # Claude Code may keep the last messages out of a compaction's request.
            expected = {*stored[:position], *(() if is_compaction else previous)}
            location = "a compaction's request" if is_compaction else "Claude's context"
            expected -= withheld - self._delivered
            self._report("missing", (expected & required) - context, location)
            self._report("duplicate", _find_duplicates(tags.find_verbatim_tags(text)), location)
            self._report("unexpected", self._find_unexpected(context, positions), location)
            # Claude Code outlives a killed daemon, which then never receives the hook's verdict.
            is_orphaned = not unverified.isdisjoint(stored[position : position + 1])
            self._delivered |= context - unverified if is_orphaned else context
        self.checked_request_count += len(self._requests)
        self._requests.clear()

    def _find_unexpected(self, found: Iterable[str], messages: Collection[str]) -> list[str]:
        """A word needs only its message to be allowed: Claude may finish a reply unseen."""

        def is_expected(tag: str) -> bool:
            if not tags.is_word(tag):
                return tag in messages
            message = "message-{}-{}.".format(*tags.parse_indexes(tag))
            return message in messages and tag not in self._removed

        return [tag for tag in found if not is_expected(tag)]

    def _check_turn(self, turn: Json) -> None:
        messages = [tag for tag in tags.find_turn_tags(turn) if not tags.is_word(tag)]
        name = f"turn {turn['id']} of driver {self.index} {messages}"
        if not messages:
            self._unprompted_turn_ids.add(turn["id"])
            if len(self._unprompted_turn_ids) > self.unprompted_turn_limit:
                self._faults.add("unexpected", f"{name} has no user message")
        if "inProgress" in [part.get("status") for part in (turn, *turn["items"])]:
            self._faults.add("hang", f"{name} is stored as in progress")
        elif turn["status"] == "failed":
            error = turn["error"]["message"]
            if not _is_expected_error(error, messages):
                self._faults.add("error", f"{name} failed: {error}")
        elif turn["status"] == "completed" and messages:
            unblocked = tags.find_unblocked_tags(turn)
            self._report(
                "missing", set(unblocked) & set(messages) - self._delivered, "all requests"
            )
            if not unblocked or not tags.is_word(unblocked[-1]):
                self._faults.add("missing", f"{name} completed without an answer")

    def _report(self, kind: FaultKind, faulty_tags: Iterable[str], location: str) -> None:
        if listed := " ".join(sorted(faulty_tags)):
            self._faults.add(kind, f"in {location} of driver {self.index}: {listed}")


def _is_expected_error(error: str, messages: Sequence[str]) -> bool:
    if BLOCK_REASON in error:
        return any(map(tags.is_blocked, messages))
    if NOTHING_TO_COMPACT in error:
        return not messages
    return CLAUDE_KILLED in error or DISK_FULL_PATTERN.search(error) is not None


def _list_tags(turns: Iterable[Json]) -> list[str]:
    return [tag for turn in turns for tag in tags.find_turn_tags(turn)]


def _list_unverified_tags(turn: Json) -> list[str]:
    """Return the messages after the last stored word, if a daemon crash ended ``turn``."""
    if turn["status"] != "interrupted" or turn["completedAt"] is not None:
        return []
    return list(takewhile(lambda tag: not tags.is_word(tag), reversed(tags.find_turn_tags(turn))))


def _find_duplicates(found: Iterable[str]) -> list[str]:
    return [tag for tag, count in Counter(found).items() if count > 1]
