"""Runs threads on Claude Code, with one process for each thread.

Start at `session`: it owns one process, creates the other parts, and routes frames and control
requests to them. The parts share a `context`, and none of them imports `session`.

- `process` starts Claude Code and speaks its stream-json protocol. `controls` has the requests.
- `conversation` assigns runs to turns, and tracks checkpoints, transcripts and token usage.
- `transcriber` converts one agent's frames to items, with the converters in `items`.
- `tasks` tracks subagents, workflows and background commands.
- `permissions` applies the thread's policy to tool calls, and configures the OS sandbox.
- `terminal` is a separate plugin, which lists Claude Code's own sessions as threads.

`backend` opens sessions, and this module has the hook implementations. ``pyproject.toml`` states
the order of the layers.
"""

import os

import anyio

from claude_codex.core.api import (
    App,
    Finding,
    Json,
    Message,
    Request,
    SessionSpec,
    Thread,
    ToolCall,
    Turn,
    TurnFailed,
    Verdict,
    Work,
    hookimpl,
    load_claude_settings,
)
from claude_codex.plugins.backends.claude import errors, hookspecs
from claude_codex.plugins.backends.claude.backend import ClaudeBackend, OpenSessions, load_retention
from claude_codex.plugins.backends.claude.models import ModelCatalog
from claude_codex.plugins.backends.claude.permissions import auto_allow, managed_policy, submodules
from claude_codex.plugins.backends.claude.permissions.sandbox_tracker import (
    clean_up_abandoned_sandboxes,
)
from claude_codex.plugins.backends.claude.process import config_directory
from claude_codex.plugins.backends.claude.settings import Settings

__all__ = ["BACKEND", "HOOKSPECS", "Settings"]

BACKEND = ClaudeBackend
HOOKSPECS = hookspecs


@hookimpl
async def doctor_checks(app: App) -> list[Finding]:
    from claude_codex.plugins.backends.claude.doctor import run_checks

    return await run_checks(app)


@hookimpl
def startup(app: App) -> None:
    app.tasks.spawn(anyio.to_thread.run_sync(config_directory.remove_stale_directories, app))
    app.tasks.spawn(_remove_ephemeral_directories(app))
    app.tasks.spawn(clean_up_abandoned_sandboxes(app))


@hookimpl
async def shutdown(app: App) -> None:
    await _remove_ephemeral_directories(app, include_own=True)


async def _remove_ephemeral_directories(app: App, include_own: bool = False) -> None:
    if directories := await app.threads.list_orphaned_directories(include_own):
        await (await load_retention(app)).remove_directories(directories)


@hookimpl
async def request_received(app: App, request: Request) -> None:
    """The picker waits for the models. A new thread does only if the settings restrict them."""
    needs_report = (
        request.method == "thread/start" and await app.service(ModelCatalog).needs_report()
    )
    if request.method == "model/list" or needs_report:
        backend = app.backends.get(await app.backends.get_selected_name())
        if isinstance(backend, ClaudeBackend):
            await backend.discover_models()


@hookimpl
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    """Fail if the cwd was deleted: a running process would continue without an error."""
    if (
        app.service(OpenSessions).get_for_thread(thread)
        and not (await app.trust.project(spec.cwd)).exists
    ):
        try:
            await anyio.to_thread.run_sync(os.stat, spec.cwd)
        except OSError as error:
            raise errors.create_launch_error(error, spec.cwd) from None


@hookimpl(specname="session_configure", trylast=True)
async def apply_claude_settings(app: App, thread: Thread, spec: SessionSpec) -> None:
    """Runs last, so that the administrator's policy applies to what every plugin added."""
    if isinstance(app.backends.get(thread.backend), ClaudeBackend):
        await auto_allow.configure_default(app, thread, spec)
        files = await load_claude_settings(app, spec.cwd, spec.claude_home)
        managed_policy.apply_policy(files, thread, spec)
        app.service(ModelCatalog).apply_default_effort(spec, files)
        if session := app.service(OpenSessions).get_for_thread(thread):
            session.permission_handler.expire_settings(files)


@hookimpl
async def thread_starting(app: App, thread: Thread, params: Json) -> None:
    is_new = not (thread.parent_id or thread.forked_from_id or thread.internal or thread.checkpoint)
    if is_new and isinstance(
        app.backends.get(await app.backends.get_selected_name()), ClaudeBackend
    ):
        await app.service(ModelCatalog).apply_project_preferences(thread, params)


@hookimpl
async def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    """Keep credentials out of a command's environment, and ask before they are read."""
    if (
        session := app.service(OpenSessions).get_for_thread(app.threads.get_root(turn.thread))
    ) is None:
        return None
    from claude_codex.plugins.backends.claude.permissions.credential_files import check_read

    if call.kind == "command":
        try:
            await session.command_environment.update_script()
        except TurnFailed as failure:
            turn.notice(str(failure))
            return Verdict("refuse", str(failure))
    return (
        None if turn.options.policy.is_unrestricted else await check_read(app, session.spec, call)
    )


@hookimpl
async def item_completing(app: App, turn: Turn) -> None:
    await submodules.remove_redirects(app.threads.get_root(turn.thread))


@hookimpl
def turn_work(app: App, thread: Thread, message: Message) -> Work | None:
    """Refuse ``/model`` and ``/effort``, which would not update the client's model picker."""

    async def refuse_command(turn: Turn) -> None:
        raise TurnFailed("Choose the model and effort in the model picker.", "badRequest")

    sets_model_or_effort = message.get_command_arguments("model") or message.get_command_arguments(
        "effort"
    )
    is_refused = sets_model_or_effort and isinstance(
        app.backends.get(thread.backend), ClaudeBackend
    )
    return refuse_command if is_refused else None


@hookimpl(tryfirst=True)
async def turn_input(app: App, turn: Turn) -> None:
    if session := app.service(OpenSessions).get_for_thread(turn.thread):
        await session.run_tracker.wait_for_rejected_run()


@hookimpl(trylast=True)
async def turn_completing(app: App, turn: Turn) -> None:
    if session := app.service(OpenSessions).get_for_thread(turn.thread):
        await session.remove_blocked_messages()
        await session.checkpoints.restart_if_required(is_turn_ending=True)


@hookimpl(tryfirst=True)
async def next_turn(app: App, thread: Thread) -> Turn | None:
    """Claude's follow-up to finished background work precedes queued messages and goals."""
    if session := app.service(OpenSessions).get_for_thread(thread):
        await session.run_tracker.wait_for_follow_up_run()
    return thread.turn


@hookimpl
def thread_resumed(app: App, thread: Thread, request: Request) -> None:
    """Subscribe the client to the thread's subagents, so that it gets their pending approvals."""
    if session := app.service(OpenSessions).get_for_thread(thread):
        for child_thread in session.subagents.threads:
            if request.connection not in child_thread.subscribers.connections:
                child_thread.subscribers.subscribe(request.connection)


@hookimpl
async def result_ready(app: App, request: Request, result: Json) -> None:
    """App rule: subagent-read. The App shows a subagent without turns as loading indefinitely."""
    if request.method == "thread/read" and (wire_thread := result["thread"])["parentThreadId"]:
        thread = await app.threads.get(wire_thread["id"])
        wire_thread["turns"] = wire_thread["turns"] or await app.history.read_all_turns(thread)
