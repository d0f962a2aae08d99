"""Checks that the daemon's resident memory does not grow."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from soak.faults import FaultLog

QUARTER_COUNT = 4
MIN_TURNS = 400
"""With fewer, warm-up is indistinguishable from a leak."""
MAX_GROWTH_MB = 2


class MemorySample(NamedTuple):
    turn_count: int
    megabytes: float


def check_memory_growth(samples: Sequence[MemorySample], faults: FaultLog) -> str:
    """Compare the medians of the second and last quarters of ``samples``, and return a summary."""
    turn_count = samples[-1].turn_count - samples[0].turn_count if samples else 0
    if turn_count < MIN_TURNS:
        return f"not checked: the last daemon ran for {turn_count} turns, fewer than {MIN_TURNS}"
    bounds = [len(samples) * index // QUARTER_COUNT for index in range(QUARTER_COUNT + 1)]
    medians = [median(s.megabytes for s in samples[start:end]) for start, end in pairwise(bounds)]
    if (growth := medians[-1] - medians[1]) > MAX_GROWTH_MB:
        faults.add("memory", f"the daemon grew by {growth:.1f} MB after warm-up")
    quarters = ", ".join(f"{megabytes:.1f}" for megabytes in medians)
    return f"{quarters} MB in the quarters of the last daemon's {turn_count} turns"
