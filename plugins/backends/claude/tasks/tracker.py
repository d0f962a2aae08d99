"""Tracks Claude Code's tasks from start to end: subagents, workflows and commands.

`subagent_registry`, `workflow` and `command_output` convert them to items.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from claude_codex.core.api import Job, Json, Turn, TurnFailed
from claude_codex.plugins.backends.claude import controls, errors
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.conversation.cost_tracker import CostTracker
from claude_codex.plugins.backends.claude.conversation.pending_reports import PendingReports
from claude_codex.plugins.backends.claude.conversation.run_tracker import RunTracker
from claude_codex.plugins.backends.claude.conversation.tool_call_ids import ToolCallIds
from claude_codex.plugins.backends.claude.tasks.command_output import CommandOutputPoller
from claude_codex.plugins.backends.claude.tasks.omitted_results import OmittedResults
from claude_codex.plugins.backends.claude.tasks.subagent import Subagent, SubagentSpec
from claude_codex.plugins.backends.claude.tasks.subagent_registry import SubagentRegistry
from claude_codex.plugins.backends.claude.tasks.watchdog import Watchdog
from claude_codex.plugins.backends.claude.tasks.workflow import Workflow
from claude_codex.plugins.backends.claude.transcriber import Transcriber

JOB_KINDS: dict[str, Literal["agent", "workflow"]] = {
    "local_agent": "agent",
    "local_workflow": "workflow",
}
AGENT_REGISTRATION_TIMEOUT_SECONDS = 5
"""How long a workflow may take to report an agent that is already calling tools."""


@dataclass
class PendingCall:
    """A tool call that has no result yet."""

    block: Json
    turn: Turn
    agent: Subagent | None


@dataclass(eq=False)
class TrackedTask:
    id: str
    job: Job
    turn: Turn
    """The turn that launched it."""
    owner: Subagent | None
    background: bool
    watchdog: Watchdog | None = None
    workflow: Workflow | None = None
    omitted_results: OmittedResults | None = None
    stopped_by_server: bool = False
    """Stopped on request, so its completion needs no follow-up run."""


class TaskTracker:
    def __init__(
        self,
        context: SessionContext,
        run_tracker: RunTracker,
        reports: PendingReports,
        cost_tracker: CostTracker,
        tool_call_ids: ToolCallIds,
        inject_frame: Callable[[Json], Awaitable[None]],
    ) -> None:
        self._context = context
        self._run_tracker = run_tracker
        self._reports = reports
        self._cost_tracker = cost_tracker
        self._tool_call_ids = tool_call_ids
        self._inject_frame = inject_frame
        """Handles a frame that was recovered from a transcript as if the process had sent it."""
        self.subagents = SubagentRegistry(context, run_tracker, self.stop_task)
        self.calls: dict[str, PendingCall] = {}
        self._outputs = CommandOutputPoller(context, lambda: self.has_workflow)
        self._tasks: dict[str, TrackedTask] = {}

    @property
    def jobs(self) -> dict[Job, str]:
        """The background tasks, with their ids."""
        return {task.job: task.id for task in self._tasks.values() if task.background}

    @property
    def has_workflow(self) -> bool:
        return any(task.workflow for task in self._tasks.values())

    async def get_transcriber(self, agent_id: str) -> Transcriber | None:
        """Return the transcriber of a subagent, or None if it has no thread."""
        agent = await self.subagents.wait_for_agent(
            agent_id, AGENT_REGISTRATION_TIMEOUT_SECONDS if self.has_workflow else 0
        )
        return await agent.get_current_transcriber() if agent else None

    async def stop_task(self, task_id: str) -> None:
        """Stop a task, or one agent of a workflow. Raises `ControlError`."""
        if task := self._tasks.get(task_id):
            task.stopped_by_server = True
        await controls.stop_task(self._context.process, task_id)

    async def stop_turn_tasks(self, turn: Turn) -> None:
        """Stop a turn's workflows and, after a user's interrupt, its background agents."""
        kinds = ("workflow",) if turn.error else ("workflow", "agent")
        for task in list(self._tasks.values()):
            if task.turn is turn and task.background and task.job.kind in kinds:
                await controls.try_request(self.stop_task(task.id))

    async def handle_process_exit(self, crash: TurnFailed | None) -> None:
        """End all tasks, innermost first, after the process has exited."""
        final_fields = (
            {"status": "failed", "summary": str(crash)} if crash else {"status": "stopped"}
        )
        for task_id in reversed(list(self._tasks)):
            await self._finish_task({"task_id": task_id, **final_fields})
        self._reports.clear()

    # Frames

    async def handle_frame(self, frame: Json) -> None:
        """Handle a frame of any agent, after its transcriber has."""
        if frame["type"] in ("assistant", "user"):
            await self._handle_message(frame)
        elif frame["type"] == "tool_progress":
            self._handle_progress(frame)
        elif frame["type"] == "result":
            self.calls = {
                id: call for id, call in self.calls.items() if call.agent and call.agent.running
            }
        elif frame.get("subtype") == "task_started" and not frame.get("ambient"):
            await self._start_task(frame)
        elif task := self._tasks.get(frame.get("task_id", "")):
            self._record_activity(task.id)
            if frame["subtype"] == "task_notification":
                await self._finish_task(frame)
            elif task.workflow and "workflow_progress" in frame:
                await task.workflow.apply_snapshot(frame["workflow_progress"])
            elif frame.get("patch", {}).get("is_backgrounded"):
                await self._move_to_background(task)

    async def _handle_message(self, frame: Json) -> None:
        agent = self.subagents.agents.get(frame.get("agent_id", ""))
        turn = agent.turn if agent else self._run_tracker.turn
        if agent:
            self._record_activity(agent.id)
            self._cost_tracker.request_update()
            await agent.handle_frame(frame)
        content = frame["message"]["content"]
        for block in content if isinstance(content, list) and turn else ():
            if block["type"] == "tool_use" and turn:
                self.calls[block["id"]] = PendingCall(block, turn, agent)
                if block["name"] == "Bash":
                    self._outputs.register_call(turn, block["id"], frame["session_id"])
                if agent:
                    self._recover_omitted_results(agent.id, frame["session_id"])
            elif block["type"] == "tool_result":
                await self._handle_tool_result(block, frame.get("tool_use_result"))

    def _recover_omitted_results(self, agent_id: str, session_id: str) -> None:
        context, ids = self._context, self._tool_call_ids
        if ids.list_omitted_results(agent_id) and (task := self._tasks.get(agent_id)):
            task.omitted_results = task.omitted_results or OmittedResults(
                agent_id, session_id, context.spec.claude_home, ids, self._inject_frame
            )
            context.spawn_task(task.omitted_results.poll_results())

    async def _handle_tool_result(self, block: Json, details: object) -> None:
        if (call := self.calls.pop(block["tool_use_id"], None)) is None:
            return
        details = details if isinstance(details, dict) else {}
        self._outputs.handle_result(block["tool_use_id"], "backgroundTaskId" in details)
        if (task := self._tasks.get(details.get("taskId", ""))) and task.workflow:
            task.workflow.set_directory(details.get("transcriptDir"))
        await self.subagents.show_call(call.turn, call.block, not block.get("is_error"), details)

    def _handle_progress(self, frame: Json) -> None:
        """Handle a long call's heartbeat, or a subagent's retry."""
        if retry := frame.get("subagent_retry"):
            self._record_activity(retry["agent_id"])
            if (agent := self.subagents.agents.get(retry["agent_id"])) and agent.running:
                errors.show_retry(agent.turn, retry)
        elif (call := self.calls.get(frame.get("parent_tool_use_id") or "")) and call.agent:
            self._record_activity(call.agent.id)

    def _record_activity(self, task_id: str) -> None:
        """Reset the watchdog of a task and of all its ancestors."""
        if task := self._tasks.get(task_id):
            if task.watchdog:
                task.watchdog.reset()
            if task.owner:
                self._record_activity(task.owner.id)

    def _is_waiting_on_user(self) -> bool:
        return any(thread.waiting_on for thread in (self._context.thread, *self.subagents.threads))

    # Task lifecycle

    async def _start_task(self, frame: Json) -> None:
        context, id, call_id = self._context, frame["task_id"], frame.get("tool_use_id", "")
        call = self.calls.get(call_id)
        owner = call.agent if call else self.subagents.agents.get(frame.get("parent_task_id", ""))
        if id in self._tasks or not (turn := owner.turn if owner else self._run_tracker.turn):
            return
        arguments = call.block["input"] if call else {}
        kind: Literal["command", "agent", "workflow"] = JOB_KINDS.get(frame["task_type"], "command")
        title = arguments.get("command") or frame.get("description", "")
        job = Job(f"claude:{call_id or id}", kind, title, call_id)
        task = self._tasks[id] = TrackedTask(
            id, job, turn, owner, frame.get("is_backgrounded", True)
        )
        if kind == "command":
            self._outputs.assign_task(call_id, id, task.background)
            return
        if kind == "workflow" or not task.background:
            timeout_seconds = context.settings.subagent_timeout_ms / 1000
            task.watchdog = Watchdog(turn, timeout_seconds, self._is_waiting_on_user)
        if kind == "workflow":
            task.workflow = Workflow(
                context,
                self.subagents,
                self._tool_call_ids,
                turn,
                lambda: self._record_activity(id),
            )
            if not owner:
                self._run_tracker.hold_turn_open(turn, task.workflow.done)
        else:
            spec = SubagentSpec.from_task(frame, arguments)
            await self.subagents.launch_agent(id, spec, turn, owner, waits=not task.background)

    async def _move_to_background(self, task: TrackedTask) -> None:
        task.background = True
        if task.job.kind == "command":
            self._outputs.assign_task(task.job.item_id, task.id, background=True)
        elif task.watchdog and (agent := self.subagents.agents.get(task.id)):
            task.watchdog.cancel()
            await self.subagents.complete_wait_item(agent)

    async def _finish_task(self, frame: Json) -> None:
        task, status = self._tasks.pop(frame["task_id"]), frame["status"]
        if task.watchdog:
            task.watchdog.cancel()
        if task.omitted_results:
            await task.omitted_results.flush_results()
        self._tool_call_ids.forget_task(task.id)
        is_silent = task.job.kind == "command" and status == "stopped"
        if task.background and not task.owner and not is_silent:
            self._reports.add(needs_follow_up=not task.stopped_by_server)
        if task.workflow:
            await task.workflow.finish()
        elif agent := self.subagents.agents.get(task.id):
            text = (frame.get("failure") or {}).get("message") or frame.get("summary", "")
            await self.subagents.finish_agent(agent, status, text)
        elif task.background:
            await self._outputs.complete_background_command(
                task.job.item_id, status, frame.get("summary", "")
            )
        self._context.app.sessions.release(self._context.thread)
