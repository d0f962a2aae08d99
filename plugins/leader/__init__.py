"""Lets Claude start, prompt, wait for and read other threads."""

import os
from dataclasses import replace

import anyio
from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Policy,
    Thread,
    Tool,
    ToolCall,
    Turn,
    Verdict,
    hookimpl,
)
from claude_codex.plugins.leader.child_threads import LED_KEY, MIGRATIONS
from claude_codex.plugins.leader.tools import SERVER, LeaderTools


class Settings(BaseSettings):
    leader_max_running: int = Field(
        4, gt=0, description="How many of one leader's threads may work at once."
    )


def _create_leader_tools(app: App) -> LeaderTools:
    return LeaderTools(app, app.env.of(Settings).leader_max_running)


@hookimpl
def migrations() -> list[str]:
    return MIGRATIONS


@hookimpl
def session_tools(app: App, thread: Thread) -> list[Tool] | None:
    if thread.ephemeral or thread.parent_id or LED_KEY.get(thread):
        return None
    return app.service(_create_leader_tools).tools


@hookimpl
async def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    """Require approval to start a thread in a directory that the leader cannot write to."""
    policy, cwd = turn.options.policy, call.input.get("cwd")
    if call.name != f"mcp__{SERVER}__thread_start" or not cwd or policy.full_access:
        return None
    # A read-only thread has no writable paths, but may still start a thread in its own directory.
    write_policy = replace(policy, sandbox=Policy().sandbox) if policy.read_only else policy
    writable_paths = await app.approvals.get_writable_paths(write_policy, turn.thread.cwd)
    if writable_paths.allows_write(
        directory := await anyio.to_thread.run_sync(os.path.realpath, cwd)
    ):
        return None
    return Verdict(
        "ask", f"The new thread would work in {directory}, outside this thread's directories."
    )
