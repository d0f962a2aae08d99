"""Streams command output by polling the file that Claude Code writes for each task."""

import asyncio
import codecs
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from claude_codex.core.api import Turn, copy_item
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.conversation.transcripts import iter_temporary_directories
from claude_codex.plugins.backends.claude.tasks.tail import read_appended_bytes

BYTES_PER_POLL = 64 << 10
CLOCK_TOLERANCE_SECONDS = 0.05


@dataclass(eq=False)
class RunningCommand:
    id: str
    turn: Turn
    called_at: float = field(default_factory=time.time)
    start_time: float = field(default_factory=time.monotonic)
    task_id: str | None = None
    candidate_task_id: str | None = None
    background: bool = False
    offset: int = 0
    decoder: codecs.IncrementalDecoder = field(
        default_factory=lambda: codecs.getincrementaldecoder("utf-8")("replace")
    )


class CommandOutputPoller:
    def __init__(self, context: SessionContext, has_workflow: Callable[[], bool]) -> None:
        self._context = context
        self._has_workflow = has_workflow
        self._poll_interval = context.settings.command_output_poll_ms / 1000
        self._commands: dict[str, RunningCommand] = {}
        self._assigned_task_ids: set[str] = set()
        """Tasks already assigned to a call. Their files may remain, and are never candidates."""
        self._session_id = ""
        self._directory: Path | None = None
        self._read_lock = asyncio.Lock()
        self._poll_task: asyncio.Task[None] | None = None

    def register_call(self, turn: Turn, call_id: str, session_id: str) -> None:
        """Register a command that is about to run, unless it is refused."""
        if session_id != self._session_id:
            self._session_id, self._directory = session_id, None
        self._commands[call_id] = RunningCommand(call_id, turn)
        if self._poll_interval and (self._poll_task is None or self._poll_task.done()):
            self._poll_task = self._context.spawn_task(self._poll_outputs())

    def assign_task(self, call_id: str, task_id: str, background: bool) -> None:
        self._assigned_task_ids.add(task_id)
        if command := self._commands.get(call_id):
            if command.task_id != task_id:
                command.offset = 0
            command.task_id, command.background = task_id, background
            if background:
                command.turn.set_command_running(call_id, True)

    def handle_result(self, call_id: str, is_running: bool) -> None:
        if (command := self._commands.get(call_id)) and not command.background and not is_running:
            del self._commands[call_id]

    async def complete_background_command(self, call_id: str, status: str, summary: str) -> None:
        """Complete the item of a background command again, with its final status."""
        if (command := self._commands.get(call_id)) is None:
            return
        await self._send_new_output(command)
        del self._commands[call_id]
        command.turn.set_command_running(call_id, False)
        if (item := command.turn.get_item(call_id)) and item["type"] == "commandExecution":
            code = re.search(r"exit code (\d+)\)?$", summary)
            await command.turn.complete_item(
                copy_item(
                    item,
                    status="completed" if status == "completed" else "failed",
                    exitCode=int(code[1]) if code else 0 if status == "completed" else None,
                    durationMs=int((time.monotonic() - command.start_time) * 1000),
                )
            )

    async def _poll_outputs(self) -> None:
        while self._commands:
            await anyio.sleep(self._poll_interval)
            await self._infer_task_id()
            for command in list(self._commands.values()):
                if command.background or command.turn.status == "inProgress":
                    await self._send_new_output(command)
                else:
                    self._commands.pop(command.id, None)

    async def _infer_task_id(self) -> None:
        """Infer a command's task id if it is unambiguous: Claude Code reports it only after 3 s."""
        unassigned = [command for command in self._commands.values() if not command.task_id]
        if len(unassigned) != 1 or self._has_workflow():
            return
        (command,) = unassigned
        if command.turn.thread.waiting_on:
            return
        new_task_ids = (
            await anyio.to_thread.run_sync(self._list_tasks_written_since, command.called_at)
            - self._assigned_task_ids
        )
        previous_candidate, command.candidate_task_id = (
            command.candidate_task_id,
            new_task_ids.pop() if len(new_task_ids) == 1 else None,
        )
        # Require the same candidate twice: the file may belong to a call that is not yet reported.
        if (
            previous_candidate
            and command.candidate_task_id == previous_candidate
            and not command.task_id
        ):
            self.assign_task(command.id, previous_candidate, background=False)

    async def _send_new_output(self, command: RunningCommand) -> None:
        async with self._read_lock:
            if not command.task_id:
                return
            start, data = await anyio.to_thread.run_sync(self._read_new_output, command)
            item = command.turn.get_item(command.id)
            is_shown = item is not None and item["type"] == "commandExecution"
            if data and is_shown and command.id in self._commands:
                gap = "\n[earlier output skipped]\n" if start > command.offset else ""
                command.offset = start + len(data)
                # App rule: command-output-after-completion
                command.turn.delta(command.id, gap + command.decoder.decode(data))

    # Blocking helpers

    def _read_new_output(self, command: RunningCommand) -> tuple[int, bytes]:
        if (directory := self._find_output_directory()) is None:
            return command.offset, b""
        path = directory / f"{command.task_id}.output"
        return read_appended_bytes(path, command.offset, BYTES_PER_POLL, newest=True)

    def _list_tasks_written_since(self, timestamp: float) -> set[str]:
        with suppress(OSError):  # A file is removed when its command ends.
            if directory := self._find_output_directory():
                files = directory.glob("b*.output")  # The ids of agents start with another letter.
                return {
                    f.stem
                    for f in files
                    if f.lstat().st_mtime > timestamp - CLOCK_TOLERANCE_SECONDS
                }
        return set()

    def _find_output_directory(self) -> Path | None:
        if self._directory is None:
            parents = iter_temporary_directories(self._context.spec.env, self._session_id)
            self._directory = next(filter(Path.exists, (p / "tasks" for p in parents)), None)
        return self._directory
