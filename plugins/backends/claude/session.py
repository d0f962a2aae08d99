"""One thread's Claude Code session: starts and updates the process, and routes its output."""

import asyncio
import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

import anyio

from claude_codex.core.api import (
    App,
    Job,
    Json,
    Message,
    Session,
    SessionSpec,
    Thread,
    Turn,
    TurnFailed,
    wire,
)
from claude_codex.plugins.backends.claude import controls, errors, hookspecs
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.conversation.checkpoints import CheckpointTracker
from claude_codex.plugins.backends.claude.conversation.cost_tracker import CostTracker
from claude_codex.plugins.backends.claude.conversation.pending_reports import PendingReports
from claude_codex.plugins.backends.claude.conversation.run_tracker import RunTracker
from claude_codex.plugins.backends.claude.conversation.tool_call_ids import ToolCallIds
from claude_codex.plugins.backends.claude.models import ModelCatalog
from claude_codex.plugins.backends.claude.permissions import effective_settings, handler, user_input
from claude_codex.plugins.backends.claude.permissions.sandbox import Sandbox
from claude_codex.plugins.backends.claude.permissions.sandbox_tracker import SandboxTracker
from claude_codex.plugins.backends.claude.process import launch, versions
from claude_codex.plugins.backends.claude.process.command_environment import CommandEnvironment
from claude_codex.plugins.backends.claude.process.stream import ClaudeProcess, ControlError
from claude_codex.plugins.backends.claude.process.tool_server import ToolServer
from claude_codex.plugins.backends.claude.settings import is_thinking_shown
from claude_codex.plugins.backends.claude.tasks.tracker import TaskTracker
from claude_codex.plugins.backends.claude.transcriber import Transcriber

if TYPE_CHECKING:
    from claude_agent_sdk.types import (
        McpServerConnectionStatus,
        SDKControlMcpMessageRequest,
        SDKHookCallbackRequest,
    )

    from claude_codex.plugins.backends.claude.process.control_types import PermissionRequest


log = logging.getLogger(__name__)

EFFORT_DEFERRED_MESSAGE = (
    "Claude Code cannot change its effort during an answer: it finishes this one first."
)

MCP_STATES: dict[McpServerConnectionStatus, wire.McpServerConnectionStatus] = {
    "pending": "starting",
    "connected": "connected",
    "needs-auth": "authenticationRequired",
    "disabled": "disabled",
}


class ClaudeSession(Session):
    steerable = True

    def __init__(self, app: App, thread: Thread, spec: SessionSpec) -> None:
        super().__init__(app, thread, spec)
        context = self._context = SessionContext(app, thread, spec)
        self.checkpoints = CheckpointTracker(
            app, thread, spec, is_pooled=lambda: app.sessions.get(thread) is self
        )
        self._tool_call_ids = ToolCallIds.for_thread(thread)
        self._reports = PendingReports(context)
        cost_tracker = CostTracker(
            lambda subtype: context.process.send_control_request(subtype),
            context.spawn_task,
            lambda cost_usd: app.hooks.fire(
                hookspecs.claude_cost_updated, thread=thread, cost_usd=cost_usd
            ),
        )
        self.run_tracker = RunTracker(
            context, self.checkpoints, self._reports, cost_tracker, background_work=self
        )
        self._task_tracker = TaskTracker(
            context,
            self.run_tracker,
            self._reports,
            cost_tracker,
            self._tool_call_ids,
            inject_frame=self.on_frame,
        )
        self.subagents = self._task_tracker.subagents
        self._tool_server = ToolServer(context, self._find_turn_for_call)
        self.command_environment = CommandEnvironment(context)
        sandbox_tracker = SandboxTracker(context, lambda: bool(thread.turn) or self.has_work)
        sandbox = Sandbox(context, self.command_environment, sandbox_tracker)
        self.permission_handler = handler.PermissionHandler(
            context, self, sandbox, self._tool_server
        )
        self._catalog = app.service(ModelCatalog)
        self._start_failure: TurnFailed | None = None

    @property
    def process(self) -> ClaudeProcess:
        return self._context.process

    @property
    def alive(self) -> bool:
        """False after an authentication failure, so that a new process rereads credentials."""
        return self.process.alive and (self.has_work or not self.run_tracker.is_signed_out)

    @property
    def has_work(self) -> bool:
        return bool(self._task_tracker.jobs) or self._reports.needs_follow_up

    @property
    def jobs(self) -> Sequence[Job]:
        return list(self._task_tracker.jobs)

    @property
    def has_context(self) -> bool:
        return self.checkpoints.has_context

    @property
    def retained_turn_id(self) -> str | None:
        return self.checkpoints.retained_turn_id

    async def has_received(self, message_id: str) -> bool | None:
        return await self.checkpoints.has_received(message_id)

    def has_missed_context(self, message: Message) -> bool:
        return self.run_tracker.context_ids.get(message.id) not in self.checkpoints.received_ids

    async def has_persisted_checkpoint(self, checkpoint: Json) -> bool:
        return not (at := checkpoint.get("at")) or await self.has_received(at) is not False

    async def read_texts_since(self, checkpoint: Json | None) -> list[str]:
        return await self.checkpoints.read_texts_since(checkpoint)

    async def send(self, turn: Turn, message: Message) -> None:
        await self.run_tracker.send_message(turn, message)

    async def remove_blocked_messages(self) -> None:
        """Drop blocked messages from a process that cannot restart because of background work."""
        if (frame_ids := self.checkpoints.take_kept_blocked_ids()) and self.has_work:
            await controls.try_request(
                controls.rewind_conversation(self.process, frame_ids[0], frame_ids[-1])
            )

    async def stop_job(self, job: Job) -> bool:
        task_id = self._task_tracker.jobs.get(job)
        return task_id is not None and await controls.try_request(
            self._task_tracker.stop_task(task_id)
        )

    async def get_mcp_states(self) -> dict[str, wire.McpServerConnectionStatus]:
        with suppress(ControlError):
            servers = await controls.list_mcp_servers(self.process)
            return {
                server["name"]: MCP_STATES.get(server["status"], "failed") for server in servers
            }
        return {}

    async def reconnect_mcp(self, server: str) -> bool:
        return await controls.try_request(controls.reconnect_mcp(self.process, server))

    # Starting, changing and ending

    async def start(self) -> None:
        timeout = self._context.settings.cli_start_timeout_ms / 1000
        try:
            await self._launch_process(timeout)
        except TimeoutError:
            raise errors.create_start_timeout_error(timeout) from None
        except ControlError as error:
            if not self._start_failure:
                await versions.require_minimum_version(self.app, self.spec, None)
            if self.process.alive:
                raise TurnFailed(f"Claude Code refused to start: {error}") from None
            code = await asyncio.shield(self.process.exited)
            failure = errors.create_startup_failure(code, self.process.stderr, self.spec.env)
            raise self._start_failure or failure from None
        except OSError as error:
            raise errors.create_launch_error(error, self.spec.cwd) from None
        finally:
            if not self._context.initialize_response:
                await self.close()
        if not self.thread.turn and not self.spec.bare:
            self._context.spawn_task(controls.try_request(controls.warm_up(self.process)))
        self._catalog.update_report(self._context.initialize_response.get("models", []))
        await self.app.hooks.fire(
            hookspecs.claude_started, thread=self.thread, report=self._context.initialize_response
        )

    async def check_model(self) -> None:
        """Close the session and raise if Claude Code's settings forbid its model."""
        try:
            await effective_settings.check_model(self._context)
        except BaseException:
            await self.close()
            raise

    async def _launch_process(self, timeout: float) -> None:
        app, spec = self.app, self.spec
        executable = await anyio.to_thread.run_sync(launch.find_executable, app, spec)
        self._context.config_directory = await anyio.to_thread.run_sync(
            launch.write_config_files, app, spec
        )
        argv = [
            executable,
            *launch.build_flags(app, spec, self._context.config_directory),
            *await self.checkpoints.build_resume_flags(),
        ]
        env = launch.build_environment(spec) | self.command_environment.get_launch_variables()
        # Not an anyio scope: a cancelled spawn awaits the exit of its process.
        async with app.sessions.launch_lock.acquire(self.thread), asyncio.timeout(timeout):  # noqa: TID251
            self._context.process = await ClaudeProcess.spawn(app, argv, spec.cwd, env, self)
            report = await controls.send_initialize(
                self.process, launch.build_initialize_fields(spec)
            )
        await versions.require_minimum_version(app, spec, report)
        self._context.initialize_response = report
        # Checked again before each command.
        await controls.try_request(self.permission_handler.apply_policy(spec))

    async def update(self, spec: SessionSpec) -> None:
        catalog, current = self._catalog, self.spec
        with suppress(ControlError):  # The specs then differ, so the pool restarts the process.
            # Update permissions first: there is no restart during a turn, so they must not be
            # skipped.
            await self.permission_handler.apply_policy(spec)
            if (model := catalog.resolve_model(spec)) != catalog.resolve_model(current):
                await controls.set_model(self.process, model)
            if (mode := handler.get_permission_mode(spec)) != handler.get_permission_mode(current):
                await controls.set_permission_mode(self.process, mode)
            if (effort := catalog.resolve_effort(spec)) != catalog.resolve_effort(current):
                await controls.apply_settings(self.process, {"effortLevel": effort})
                self.run_tracker.show_notice_if_running(EFFORT_DEFERRED_MESSAGE)
            options = spec.options
            if is_thinking_shown(self.app, spec) != is_thinking_shown(self.app, current):
                options = replace(options, summary=current.options.summary)
            self.spec = replace(current, options=options, agent_model=spec.agent_model)
            self._context.spec = self.spec

    async def close(self) -> None:
        if hasattr(self._context, "process"):
            await self.process.close()
        await self._context.cancel_tasks()
        self.subagents.release_threads()
        await self.checkpoints.close()
        if self._context.config_directory:
            await anyio.to_thread.run_sync(
                partial(shutil.rmtree, self._context.config_directory, ignore_errors=True)
            )

    # The parts' callbacks: `BackgroundWork` and `AgentLookup`

    async def stop_turn_tasks(self, turn: Turn) -> None:
        await self._task_tracker.stop_turn_tasks(turn)

    def take_orphan_items(self) -> list[wire.ThreadItem]:
        return self.subagents.take_orphan_items()

    async def get_transcriber(self, agent_id: str | None) -> Transcriber:
        """Return the transcriber of the subagent `agent_id`, or of the main agent."""
        subagent_transcriber = (
            await self._task_tracker.get_transcriber(agent_id) if agent_id else None
        )
        if transcriber := subagent_transcriber or self.run_tracker.transcriber:
            return transcriber
        raise LookupError("Claude Code asked about a tool before any turn")

    def was_stopped(self, agent_id: str | None) -> bool:
        """Whether an agent was stopped. It may still make calls until the interrupt arrives."""
        if agent := self.subagents.agents.get(agent_id or ""):
            return agent.is_stopped
        return not agent_id and (self.run_tracker.is_rejecting_run or self._context.is_stopping)

    async def _find_turn_for_call(self, call_id: str) -> Turn:
        """Return the turn that contains the tool call `call_id`."""
        agents = self.subagents.agents.values()
        callers = (agent.id for agent in agents if agent.transcriber.has_call(call_id))
        return (await self.get_transcriber(next(callers, None))).turn

    # Process callbacks

    async def on_frame(self, frame: Json) -> None:
        if frame["type"] == "stream_event":
            if not frame.get("parent_tool_use_id"):
                self._tool_call_ids.rewrite_frame(frame)
                await self.run_tracker.handle_frame(frame)
            return
        self._tool_call_ids.rewrite_frame(frame)
        await self.app.hooks.fire(hookspecs.claude_frame, thread=self.thread, frame=frame)
        await self.permission_handler.handle_frame(frame)
        if frame["type"] == "result" and not self.run_tracker.turn:
            self._start_failure = errors.get_result_error(frame)
        if not frame.get("parent_tool_use_id"):
            await self.run_tracker.handle_frame(frame)
        await self._task_tracker.handle_frame(frame)

    async def on_request(self, request: Json) -> Mapping[str, object]:
        await self._tool_call_ids.rewrite_request(request)
        match request["subtype"]:
            case "hook_callback":
                hook_input = cast("SDKHookCallbackRequest", request)["input"]
                return await self.permission_handler.handle_hook_callback(hook_input)
            case "can_use_tool":
                return await self._handle_permission_request(cast("PermissionRequest", request))
            case "elicitation":
                transcriber = await self.get_transcriber(None)
                return await user_input.handle_elicitation(transcriber, request)
            case "mcp_message":
                return await self._tool_server.handle_message(
                    cast("SDKControlMcpMessageRequest", request)
                )
        raise LookupError(request["subtype"])

    async def _handle_permission_request(self, request: PermissionRequest) -> Json:
        if request["tool_name"] not in user_input.USER_INPUT_TOOLS:
            return await self.permission_handler.handle_permission_request(request)
        transcriber = await self.get_transcriber(request.get("agent_id"))
        return await user_input.handle_user_input_tool(transcriber, request)

    async def on_exit(self, code: int) -> None:
        if not self.process.is_closing:
            log.warning("Claude Code %d exited with code %d", self.process.pid, code)
            if self._task_tracker.jobs and (turn := self.run_tracker.turn):
                turn.notice("Claude Code exited, and this thread's background work ended with it.")
        failure = errors.create_exit_error(code, self.process.stderr)
        try:
            await self._task_tracker.handle_process_exit(
                None if self.process.is_closing else failure
            )
        finally:
            await self.run_tracker.handle_process_exit(failure)
