"""The agents of one workflow run.

They send no frames. Progress snapshots report when each starts and ends, its transcript has its
output, and the run's journal has its complete result.
"""

import asyncio
import textwrap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio

from claude_codex.core.api import Json, Turn, copy_item, dumps, loads
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.conversation.tool_call_ids import ToolCallIds
from claude_codex.plugins.backends.claude.tasks.subagent import (
    Subagent,
    SubagentSpec,
    create_user_message,
)
from claude_codex.plugins.backends.claude.tasks.subagent_registry import SubagentRegistry
from claude_codex.plugins.backends.claude.tasks.tail import read_appended_bytes
from claude_codex.plugins.backends.claude.transcriber import transcript_row_to_frame

POLL_INTERVAL_SECONDS = 0.2
FLUSH_POLL_SECONDS, MAX_FLUSH_POLLS = 0.02, 25
BYTES_PER_READ = 4 << 20
TASK_HEADING = "[Workflow harness — computed task]"


class JsonLinesReader:
    """Incrementally reads the rows that are appended to a JSON Lines file."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._offset = 0
        self._partial = b""

    def read_new_rows(self, directory: Path) -> list[Json]:
        rows = []
        while data := read_appended_bytes(directory / self._name, self._offset, BYTES_PER_READ)[1]:
            self._offset += len(data)
            *lines, self._partial = (self._partial + data).split(b"\n")
            for line in lines:
                with suppress(ValueError):
                    rows.append(loads(line))
        return rows


class WorkflowAgent:
    def __init__(self, agent: Subagent, tool_call_ids: ToolCallIds) -> None:
        self.agent = agent
        self._tool_call_ids = tool_call_ids
        self.transcript = JsonLinesReader(f"agent-{agent.id}.jsonl")
        self.has_finished = False
        """Whether its transcript has been read up to what appears to be the last row."""

    async def handle_row(self, row: Json) -> None:
        if row.get("type") not in ("user", "assistant"):
            return
        message = row["message"]
        if isinstance(content := message["content"], str):
            if content.startswith(TASK_HEADING):
                await self._complete_prompt(textwrap.dedent(content.partition("\n")[2]))
            return
        has_text = row["type"] == "assistant" and any(block["type"] == "text" for block in content)
        continues = message.get("stop_reason") == "tool_use"
        self.has_finished = (has_text and not continues) or bool(row.get("toolEndsTurn"))
        frame = transcript_row_to_frame(row)
        self._tool_call_ids.rewrite_frame(frame, self.agent.id)
        await self.agent.handle_frame(frame)

    async def _complete_prompt(self, prompt: str) -> None:
        """Replace the prompt item: a snapshot has only the start of a long prompt."""
        turn = self.agent.turn
        for message in turn.messages[:1]:
            if message.item and message.text != prompt:
                await turn.complete_item(
                    copy_item(message.item, content=create_user_message(prompt).input)
                )


class Workflow:
    def __init__(
        self,
        context: SessionContext,
        subagents: SubagentRegistry,
        tool_call_ids: ToolCallIds,
        turn: Turn,
        on_activity: Callable[[], None],
    ) -> None:
        self._subagents, self._tool_call_ids = subagents, tool_call_ids
        self._turn, self._on_activity = turn, on_activity
        self.done = asyncio.Event()
        self._directory: Path | None = None
        self._agents: dict[str, WorkflowAgent] = {}
        self._journal = JsonLinesReader("journal.jsonl")
        self._results: dict[str, object] = {}
        self._read_lock = asyncio.Lock()
        self._poll_task = context.spawn_task(self._poll_files())

    def set_directory(self, directory: str | None) -> None:
        self._directory = Path(directory) if directory else None

    async def apply_snapshot(self, snapshot: list[Json]) -> None:
        # A queued agent has no id yet, and a cached agent of a resumed run does no work.
        entries = [entry for entry in snapshot if entry.get("agentId") and not entry.get("cached")]
        for entry in entries:
            workflow_agent = self._agents.get(entry["agentId"]) or await self._launch_agent(entry)
            if workflow_agent.agent.running and entry["state"] in ("done", "error"):
                await self._finish_agent(workflow_agent, entry)

    async def finish(self) -> None:
        try:
            await self._read_new_output()
            self._poll_task.cancel()
            for workflow_agent in self._agents.values():
                if (
                    workflow_agent.agent.running
                ):  # It was retried under a new id, or the run was stopped.
                    await self._finish_agent(workflow_agent, {"state": "error", "skipped": True})
        finally:
            self.done.set()

    async def _launch_agent(self, entry: Json) -> WorkflowAgent:
        id, prompt = entry["agentId"], entry.get("promptPreview", "")
        spec = SubagentSpec(prompt, entry.get("label", ""), "workflow", entry.get("model"))
        agent = await self._subagents.launch_agent(id, spec, self._turn, None, waits=True)
        agent.refresh = self._read_new_output
        self._agents[id] = WorkflowAgent(agent, self._tool_call_ids)
        return self._agents[id]

    async def _finish_agent(self, workflow_agent: WorkflowAgent, entry: Json) -> None:
        subagents, agent = self._subagents, workflow_agent.agent
        stopped = entry.get("skipped") or entry.get("endedWithRun") == "stopped"
        # The files are written after the snapshot.
        for _ in range(0 if stopped else MAX_FLUSH_POLLS):
            await self._read_new_output()
            if workflow_agent.has_finished and (
                entry["state"] == "error" or agent.id in self._results
            ):
                break
            await anyio.sleep(FLUSH_POLL_SECONDS)
        result = self._results.pop(agent.id, entry.get("resultPreview", ""))
        if entry["state"] == "done":
            text = result if isinstance(result, str) else dumps(result).decode()
            await subagents.finish_agent(agent, "completed", text)
        else:
            await subagents.finish_agent(
                agent, "stopped" if stopped else "failed", entry.get("error", "")
            )

    async def _poll_files(self) -> None:
        while True:
            await anyio.sleep(POLL_INTERVAL_SECONDS)
            await self._read_new_output()

    async def _read_new_output(self) -> None:
        if (directory := self._directory) is None:
            return
        async with self._read_lock:
            for row in await anyio.to_thread.run_sync(self._journal.read_new_rows, directory):
                if row.get("type") == "result":
                    self._results[row["agentId"]] = row["result"]
            for workflow_agent in [
                workflow_agent
                for workflow_agent in self._agents.values()
                if workflow_agent.agent.running
            ]:
                for row in await anyio.to_thread.run_sync(
                    workflow_agent.transcript.read_new_rows, directory
                ):
                    self._on_activity()
                    await workflow_agent.handle_row(row)
