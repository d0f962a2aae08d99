"""The wall time of `claude-codex exec`, beside that of `claude -p` on the same Claude Code."""

import sys
import time
from collections.abc import Sequence
from importlib.resources import files

from benchmark import script
from benchmark.measure import get_elapsed_ms
from benchmark.rows import EVERY_PLUGIN, FLOOR, PRODUCT, Row
from benchmark.subject import Subject
from claude_codex.core.installation import PYTHON_COMMAND
from claude_codex.core.testing.model import DEFAULT_REPLY

RESUME_COUNT = 3


async def measure_exec(subjects: Sequence[Subject], round_count: int) -> None:
    for round_index in range(round_count + 1):
        print(f"exec: round {round_index} of {round_count}", file=sys.stderr)
        for subject in subjects:
            if subject.name == FLOOR:
                _run_floor_round(subject)
            elif subject.name in (PRODUCT, EVERY_PLUGIN):
                await _run_round(subject)
            if round_index == 0:  # The first run creates files and fills caches.
                subject.samples[Row.EXEC].clear()
                subject.samples[Row.EXEC_RESUME].clear()


async def _run_round(subject: Subject) -> None:
    command = [*PYTHON_COMMAND, "exec", "--skip-git-repo-check", "--model", "sonnet"]
    subject.samples[Row.EXEC].append(_time_command(subject, command))
    async with subject.run_daemon():
        _time_command(subject, command)
        for _ in range(RESUME_COUNT):
            elapsed_ms = _time_command(subject, [*command, "resume", "--last"])
            subject.samples[Row.EXEC_RESUME].append(elapsed_ms)


def _run_floor_round(subject: Subject) -> None:
    command = [str(files("claude_agent_sdk") / "_bundled" / "claude"), "-p", "--model", "sonnet"]
    subject.samples[Row.EXEC].append(_time_command(subject, command))
    for _ in range(RESUME_COUNT):
        subject.samples[Row.EXEC_RESUME].append(_time_command(subject, [*command, "--continue"]))


def _time_command(subject: Subject, argv: Sequence[str]) -> float:
    """Return the milliseconds from the start of `argv` to its exit."""
    started_at = time.perf_counter()
    result = subject.host.run(*argv, script.HELLO_PROMPT)
    elapsed_ms = get_elapsed_ms(started_at)
    if result.returncode or result.stdout.strip() != DEFAULT_REPLY:
        raise RuntimeError(f"{subject.name} failed: {result.stdout}{result.stderr}")
    return elapsed_ms
