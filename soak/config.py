"""The size of a run, and the schedule of its injected faults."""

import random
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

type Target = Literal["daemon", "second daemon", "claude", "connection", "disk"]

KILL_TARGETS: tuple[Target, ...] = (
    *("daemon", "claude", "connection", "claude", "connection"),
    *("daemon", "claude", "connection", "claude", "second daemon"),
)


class Injection(NamedTuple):
    turn_count: int
    """It is due when the run has this many turns."""
    delay_seconds: float
    target: Target


def _define_option(default: int, description: str, minimum: int = 1) -> int:
    return field(default=default, metadata={"help": description, "minimum": minimum})


@dataclass(frozen=True)
class Config:
    threads: int = _define_option(20, "concurrent threads")
    clients: int = _define_option(4, "clients of the first daemon")
    turns: int = _define_option(2000, "turns in all threads together")
    kills: int = _define_option(100, "kills of a daemon, a Claude Code or a connection", 0)
    disk_fills: int = _define_option(5, "times that the disk fills; needs Linux unless 0", 0)
    seed: int = _define_option(1, "seed of the operations and the injected faults", 0)
    operation_timeout_seconds: int = _define_option(120, "timeout for a thread to become idle")
    unsaved_seconds: int = _define_option(1, "streamed text that a daemon's kill may lose")
    run_timeout_minutes: int = _define_option(30, "timeout of the whole run")

    def create_rng(self, name: str) -> random.Random:
        """Each actor has its own generator, so its choices do not depend on the others' timing."""
        return random.Random(f"{self.seed} {name}")

    def create_schedule(self) -> list[Injection]:
        """Kill the first daemon only in the first half. The second half measures its memory."""
        rng, schedule = self.create_rng("schedule"), []
        targets = [KILL_TARGETS[index % len(KILL_TARGETS)] for index in range(self.kills)]
        targets += ["disk"] * self.disk_fills
        for target in targets:
            last_turn = self.turns * (0.5 if target == "daemon" else 0.95)
            schedule.append(Injection(int(rng.uniform(0, last_turn)), rng.uniform(0, 0.2), target))
        return sorted(schedule)
