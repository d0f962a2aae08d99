"""Timing and report formatting."""

import os
import platform
import time
from collections.abc import Awaitable, Iterable, Sequence
from pathlib import Path

import psutil


def get_elapsed_ms(started_at: float) -> float:
    """Return the milliseconds elapsed since a `time.perf_counter` value."""
    return (time.perf_counter() - started_at) * 1000


async def measure_ms(awaitable: Awaitable[object]) -> float:
    """Await `awaitable` and return its duration in milliseconds."""
    started_at = time.perf_counter()
    await awaitable
    return get_elapsed_ms(started_at)


def format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}" if value < 100 else f"{value:,.0f}"


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Format `header` and `rows` as a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def describe_hardware() -> str:
    cpuinfo_path = Path("/proc/cpuinfo")
    lines = cpuinfo_path.read_text().splitlines() if cpuinfo_path.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return (
        f"{os.cpu_count()} cores of {next(models, platform.machine())}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )
