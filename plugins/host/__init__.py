"""Answers requests about the host and about features that Claude Code does not have."""

from collections.abc import Iterable

from claude_codex.core.api import App, Method, Request, hookimpl
from claude_codex.plugins.host import (
    app_plugins,
    environments,
    images,
    machine,
    static_responses,
    threads,
)
from claude_codex.plugins.host.environments import session_configure, thread_starting, tool_decision
from claude_codex.plugins.host.threads import thread_query
from claude_codex.plugins.host.unsupported_fields import refuse_unsupported_fields

__all__ = ["session_configure", "thread_query", "thread_starting", "tool_decision"]


@hookimpl
def request_methods() -> Iterable[Method]:
    modules = (app_plugins, environments, images, machine, threads)
    return [
        *static_responses.iter_methods(),
        *(method for module in modules for method in module.methods),
    ]


@hookimpl
async def request_received(app: App, request: Request) -> None:
    refuse_unsupported_fields(request)
    await environments.apply_environments(app, request)
