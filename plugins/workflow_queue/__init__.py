"""The `workflow` command: a file of tasks that workers lease. It runs none of them."""

from argparse import Namespace

from claude_codex.core.api import App, Command, hookimpl


@hookimpl
def commands() -> list[Command]:
    from claude_codex.plugins.workflow_queue.arguments import add_arguments

    return [Command("workflow", "queue and lease tasks for workers", _run_command, add_arguments)]


def _run_command(app: App, args: Namespace) -> int:
    from claude_codex.plugins.workflow_queue.actions import run_action

    return run_action(app, args)
