"""Token counts: the thread's total, and the latest model request, which sets the context gauge."""

import logging
from collections import Counter
from typing import cast

from claude_codex.core.api import App, Json, Turn, format_error_location, wire

log = logging.getLogger(__name__)

# A result names the counts differently from the API.
API_NAMES = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheCreationInputTokens": "cache_creation_input_tokens",
}


class ContextWindows(dict[str, int]):
    """The context window size of each model. Claude Code reports it only when a run ends."""

    def __init__(self, app: App) -> None:
        super().__init__()


def parse_counts(usage: object) -> dict[str, int]:
    """Return the positive token counts of a provider's `usage`, which may be any JSON value.

    A gateway sends zero or null for a count that it reports in another event of the stream.
    """
    if not isinstance(usage, dict):
        return {}
    counts = {name: str(usage.get(name)).partition(".")[0] for name in API_NAMES.values()}
    return {name: int(count) for name, count in counts.items() if count.isdecimal() and int(count)}


def convert_usage(usage: Json) -> dict[str, int]:
    """Convert the API's counts to Codex's. Input includes cache reads and writes."""
    cached = usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    input_tokens = (usage.get("input_tokens") or 0) + cached + written
    output = usage.get("output_tokens") or 0
    return {
        "inputTokens": input_tokens,
        "cachedInputTokens": cached,
        "cacheWriteInputTokens": written,
        "outputTokens": output,
        "reasoningOutputTokens": 0,
        "totalTokens": input_tokens + output,
    }


class TokenUsageTracker:
    """Reads the top-level frames of one session. App rule: context-gauge"""

    def __init__(self, app: App) -> None:
        self._windows = app.service(ContextWindows)
        self._request_usage: Json = {}
        self._is_call_counted = False
        """A stream may have several ``message_delta`` events, whose counts are cumulative."""
        self._unreported: Json = {}
        """The counts of a response with no ``message_delta``, such as a non-streamed one."""
        self._model = ""
        self._counted: Counter[str] = Counter()
        """The main agent's usage since the last result, which the total already includes."""

    def handle_frame(self, turn: Turn, frame: Json) -> None:
        try:
            self._count_tokens(turn, frame)
        except Exception as error:  # The frame's content must still be shown.
            log.warning("could not read token usage: %s", format_error_location(error))

    def _count_tokens(self, turn: Turn, frame: Json) -> None:
        if frame["type"] == "stream_event":
            event = frame["event"]
            if event["type"] == "message_start":
                self._request_usage = parse_counts(event["message"].get("usage"))
                self._is_call_counted = False
            elif event["type"] == "message_delta":
                previous = convert_usage(self._request_usage if self._is_call_counted else {})
                self._request_usage |= parse_counts(event.get("usage"))
                self._is_call_counted, self._unreported = True, {}
                last = convert_usage(self._request_usage)
                added = Counter(last) - Counter(previous)
                self._counted.update(added)
                self._report_usage(turn, added, last if self._request_usage else None)
        elif frame["type"] == "assistant":
            self._unreported = parse_counts(frame["message"].get("usage")) or self._unreported
        elif frame.get("status") in ("requesting", "compacting"):
            self._flush_gauge(turn)
        elif frame["type"] == "result":
            self._flush_gauge(turn)
            self._add_result_usage(turn, frame.get("model_usage_since_last_result") or {})
        elif frame["type"] == "conversation_reset":
            self._report_usage(turn, {}, convert_usage({}))
        elif frame.get("subtype") == "init":
            self._model = frame["model"]
        elif size := frame.get("compact_metadata", {}).get("post_tokens"):
            self._report_usage(turn, {}, convert_usage({"input_tokens": size}))

    def _flush_gauge(self, turn: Turn) -> None:
        counts, self._unreported = self._unreported, {}
        if counts:  # The result adds them to the total.
            self._report_usage(turn, {}, convert_usage(counts))

    def _add_result_usage(self, turn: Turn, models: dict[str, Json]) -> None:
        """Add the usage that only a result reports: subagents, workflows and compactions."""
        total_usage: Counter[str] = Counter()
        for model, usage in models.items():
            # Claude Code concatenates counts that a provider sent as strings.
            numbers = {name: n for name, n in usage.items() if not isinstance(n, str)}
            counts = parse_counts({api: numbers.get(name) for name, api in API_NAMES.items()})
            total_usage.update(convert_usage(counts))
            if window := usage.get("contextWindow"):
                self._windows[model] = window
        uncounted, self._counted = total_usage - self._counted, Counter()
        if total_usage:
            self._report_usage(turn, uncounted, None)

    def _report_usage(self, turn: Turn, added: dict[str, int], last: dict[str, int] | None) -> None:
        before, zero_usage = cast("Json", turn.thread.usage or {}), convert_usage({})
        total = {
            name: n + added.get(name, 0) for name, n in before.get("total", zero_usage).items()
        }
        usage = cast(
            "wire.ThreadTokenUsage",
            {
                "total": total,
                "last": last or before.get("last", zero_usage),
                "modelContextWindow": self._windows.get(self._model)
                or before.get("modelContextWindow"),
            },
        )
        if last and not usage["modelContextWindow"]:
            # A report without a window hides the gauge, so wait for a result.
            turn.thread.usage = usage
        elif usage != before or not before["modelContextWindow"]:
            turn.report_usage(usage)
