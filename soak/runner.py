"""Runs the drivers, injects faults on schedule, and collects the report."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from claude_codex.core.api import Json, RpcError
from claude_codex.core.testing import Scratch
from soak.checker import Interval, ThreadChecker
from soak.config import Config, Target
from soak.connection import Connection
from soak.disk import Disk
from soak.driver import OPERATION_WEIGHTS, ThreadDriver
from soak.faults import FaultLog
from soak.memory import MemorySample, check_memory_growth
from soak.model import SoakModel
from soak.processes import DaemonSupervisor
from soak.tags import SANDBOXED_PREFIX
from soak.workspace import Workspace, check_commands

POLL_SECONDS = 0.05
MEMORY_SAMPLE_SECONDS = 0.25
DISK_FULL_SECONDS = (0.3, 2)
THREAD_POLICIES: Sequence[Json] = (
    {"approvalPolicy": "untrusted", "sandbox": "workspace-write"},
    {"approvalPolicy": "never", "sandbox": "workspace-write"},
)
"""Commands need approval in even threads, and run in the sandbox without it in odd ones."""


@dataclass
class Report:
    faults: FaultLog = field(default_factory=FaultLog)
    turns: Counter[str] = field(default_factory=Counter)
    messages: Counter[str] = field(default_factory=Counter)
    operations: Counter[str] = field(default_factory=Counter)
    commands: Counter[str] = field(default_factory=Counter)
    kills: Counter[str] = field(default_factory=Counter)
    disk_fill_count: int = 0
    checked_request_count: int = 0
    memory: str = "not checked"


async def run_soak(config: Config, directory: Path, settings: Mapping[str, str]) -> Report:
    """Use a scratch home in ``directory``. Names in ``settings`` omit ``CLAUDE_CODEX_``."""
    report, disk = Report(), Disk(directory / "home")
    faults = report.faults
    checkers = [ThreadChecker(index, faults) for index in range(config.threads)]
    with ExitStack() as stack:
        if config.disk_fills:
            stack.enter_context(disk.mount())
        scratch = Scratch(directory, stack.enter_context(SoakModel(checkers, faults)).url)
        workspace, supervisors = Workspace(scratch), []
        for name in ("first", "second"):
            supervisor = DaemonSupervisor(scratch, name, faults)
            supervisor.configure(**settings)
            supervisor.spawn_daemon()
            supervisors.append(stack.enter_context(supervisor))
        runner = Runner(config, supervisors, disk, checkers, report)
        with anyio.move_on_after(config.run_timeout_minutes * 60) as scope:
            await runner.run_drivers()
        if scope.cancelled_caught:
            faults.add("hang", f"the run did not end in {config.run_timeout_minutes} minutes")
        await asyncio.gather(*(supervisor.shut_down() for supervisor in supervisors))
        runner.complete_report(workspace.read_command_tags())
        workspace.check_leftover_files(faults)
    return report


class Runner:
    def __init__(
        self,
        config: Config,
        supervisors: Sequence[DaemonSupervisor],
        disk: Disk,
        checkers: Sequence[ThreadChecker],
        report: Report,
    ) -> None:
        self._config, self._supervisors, self._report = config, supervisors, report
        self._disk, self._rng = disk, config.create_rng("injections")
        self._memory_samples: list[MemorySample] = []
        self._unsaved: list[Interval] = []
        self._disk_full = Interval(0, 0)
        self._is_schedule_complete = False
        first, second = supervisors
        self._connections = [
            Connection(supervisor, config.create_rng(f"connection {index}"), report.faults)
            for index, supervisor in enumerate([*[first] * config.clients, second])
        ]
        self._drivers = [
            ThreadDriver(
                checker,
                [self._connections[index % config.clients], self._connections[-1]],
                self._connections[(index + 1) % config.clients],
                config.create_rng(f"driver {index}"),
                self._unsaved,
            )
            for index, checker in enumerate(checkers)
        ]

    async def run_drivers(self) -> None:
        async with anyio.create_task_group() as group:
            for connection in self._connections:
                group.start_soon(connection.maintain_connection)
            await asyncio.gather(*map(self._start_thread, self._drivers))
            group.start_soon(self._inject_faults)
            group.start_soon(self._monitor_progress)
            await asyncio.gather(*map(self._run_driver, self._drivers))
            group.cancel_scope.cancel()

    def complete_report(self, command_tags: list[str]) -> None:
        report = self._report
        approved = {tag for c in self._connections for tag in c.approved_commands}
        check_commands(command_tags, approved, report.faults)
        report.commands.update(
            "sandboxed" if tag.startswith(SANDBOXED_PREFIX) else "approved" for tag in command_tags
        )
        report.memory = check_memory_growth(self._memory_samples, report.faults)
        for driver in self._drivers:
            checker = driver.checker
            accepted, refused = len(checker.accepted), len(checker.refused)
            disconnected = len(checker.sent) - accepted - refused
            report.messages.update(accepted=accepted, refused=refused, disconnected=disconnected)
            report.turns.update(checker.turn_statuses.values())
            report.operations.update(driver.operation_counts)
            report.checked_request_count += checker.checked_request_count

    def _count_turns(self) -> int:
        return sum(len(driver.checker.turn_statuses) for driver in self._drivers)

    async def _start_thread(self, driver: ThreadDriver) -> None:
        policy = THREAD_POLICIES[driver.checker.index % len(THREAD_POLICIES)]
        cwd = str(self._supervisors[0].scratch.project)
        result = await self._connections[0].request("thread/start", cwd=cwd, **policy)
        await driver.open_thread(result["thread"]["id"])

    async def _run_driver(self, driver: ThreadDriver) -> None:
        """The drivers first divide all operations among them, so a short run covers each."""
        config, checker = self._config, driver.checker
        pending = list(OPERATION_WEIGHTS)[checker.index :: config.threads]
        try:
            while pending or self._count_turns() < config.turns or not self._is_schedule_complete:
                with anyio.fail_after(config.operation_timeout_seconds):
                    await driver.run_operation(pending.pop(0) if pending else None)
            with anyio.fail_after(config.operation_timeout_seconds):
                await driver.complete_turn()
        except TimeoutError:
            self._report.faults.add("hang", f"the thread is not idle after {checker.sent[-1:]}")
        except RpcError as error:
            method = " ".join(getattr(error, "__notes__", ()))
            self._report.faults.add("error", f"{method} failed after {checker.sent[-1:]}: {error}")

    async def _inject_faults(self) -> None:
        for turn_count, delay_seconds, target in self._config.create_schedule():
            while self._count_turns() < turn_count:  # noqa: ASYNC110
                await anyio.sleep(POLL_SECONDS)
            await anyio.sleep(delay_seconds)
            if target == "disk":
                await self._fill_disk()
                continue
            while not self._kill_target(target):  # noqa: ASYNC110
                await anyio.sleep(POLL_SECONDS)
            self._report.kills[target] += 1
        self._is_schedule_complete = True

    async def _fill_disk(self) -> None:
        start = time.monotonic()
        await anyio.to_thread.run_sync(self._disk.fill)
        try:
            await anyio.sleep(self._rng.uniform(*DISK_FULL_SECONDS))
        finally:
            self._disk.free()
        self._disk_full = Interval(start, time.monotonic())
        self._report.disk_fill_count += 1

    def _kill_target(self, target: Target) -> bool:
        """Return False if ``target`` has no instance to kill at the moment."""
        if target == "claude":
            return self._rng.choice(self._supervisors).kill_claude(self._rng)
        if target == "connection":
            return self._rng.choice(self._connections).disconnect()
        now, margin = time.monotonic(), self._config.unsaved_seconds
        # Text that a full disk kept in memory is lost if the daemon dies before it stores it.
        start = self._disk_full.start if now - margin < self._disk_full.end else now
        self._unsaved.append(Interval(start - margin, now + margin))
        if target == "daemon":
            self._memory_samples.clear()
        self._supervisors[0 if target == "daemon" else 1].kill_and_restart()
        return True

    async def _monitor_progress(self) -> None:
        """Sample the first daemon's memory, and print a line for each tenth of the turns."""
        report, printed_tenths = self._report, 0
        while (turn_count := self._count_turns()) < self._config.turns:
            megabytes = self._supervisors[0].get_resident_megabytes()
            self._memory_samples.append(MemorySample(turn_count, megabytes))
            if (tenths := 10 * turn_count // self._config.turns) > printed_tenths:
                printed_tenths = tenths
                counts = f"{report.kills.total()} kills, {len(report.faults)} faults"
                print(f"{turn_count} turns, {counts}, {megabytes:.1f} MB", flush=True)
            await anyio.sleep(MEMORY_SAMPLE_SECONDS)
