"""The `demo` command: one turn on the real Claude Code and a scripted model, with no account."""

from claude_codex.core.api import Command, hookimpl


@hookimpl
def commands() -> list[Command]:
    return [
        Command("demo", "watch one turn run in a scratch directory", _run_command, repairs=True)
    ]


async def _run_command(*_: object) -> int:
    from claude_codex.plugins.demo.runner import run_demo

    return await run_demo()
