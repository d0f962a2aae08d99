"""The metrics, and each goal as a ratio to bare Claude Code or real Codex in the same run."""

from collections import defaultdict
from enum import Enum
from statistics import median

from benchmark.measure import format_number, format_table

PRODUCT, EVERY_PLUGIN, CODEX, FLOOR = "claude-codex", "All plugins on", "Codex", "Floor"
BASELINE = "Baseline"
"""Another installation of claude-codex, such as the last release."""


class Row(Enum):
    NEW_CHAT = "First token, new thread opened 4 s earlier", FLOOR, 1.4
    FOLLOW_UP = "First token, follow-up", FLOOR, 1.5
    REOPENED = "First token, thread reopened 4 s earlier, after a restart", FLOOR, 1.15
    FLOOD = "A reply of 10,000 deltas", FLOOR, 1.3
    MEMORY = "Daemon memory after it, MB", CODEX, 0.6
    VERSION = "`codex --version`", CODEX, 0.5
    LAUNCH_TO_LIST = "Launch to first `thread/list` answer", CODEX, 2
    LAUNCH_TO_TOKEN = "Launch to first token, no pause", FLOOR, 5
    EXEC = "`exec` with no daemon, beside `claude -p`", FLOOR, 2
    EXEC_RESUME = "`exec resume` with the daemon, beside `claude -p --continue`", FLOOR, 0.5
    SDK_IMPORT = "Import of the SDK, which the floor's launch leaves out", None, None
    LIST = "`thread/list`, 50 of 500 threads", CODEX, 0.1
    SEARCH = "`thread/search`, 500 threads", CODEX, 0.25
    PAGE = "10 full turns of 300", CODEX, 0.5
    ALL_TURNS = "All 300 turns", CODEX, 0.2
    KEYSTROKE = "File search keystroke, 50,000 files", CODEX, 0.5


class Samples(defaultdict[Row, list[float]]):
    """One subject's samples, by row."""

    def __init__(self) -> None:
        super().__init__(list)

    def get_median(self, row: Row) -> float | None:
        return median(self[row]) if self[row] else None


def format_report(samples: dict[str, Samples]) -> str:
    def format_ratio(row: Row, name: str | None) -> str:
        product_median = samples[PRODUCT].get_median(row)
        other_median = samples[name].get_median(row) if name in samples else None
        if not product_median or not other_median:
            return ""
        return f"{product_median / other_median:.2f} x {name}"

    def format_cells(row: Row) -> list[str]:
        label, reference, goal = row.value
        medians = (format_number(values.get_median(row)) for values in samples.values())
        cells = [label, *medians, format_ratio(row, reference), str(goal or "")]
        return [*cells, format_ratio(row, BASELINE)] if BASELINE in samples else cells

    measured_rows = [
        row for row in Row if any(subject_samples[row] for subject_samples in samples.values())
    ]
    header = ["What", *samples, "Ratio", "Goal", *(["Change"] if BASELINE in samples else [])]
    return format_table(header, map(format_cells, measured_rows))
