"""Hooks that the Claude backend calls.

They exist only while it is loaded, so implement them with ``@hookimpl(optionalhook=True)``.
"""

from claude_codex.core.api import App, FileDiff, Json, Thread, Turn, hookspec


@hookspec
async def claude_started(app: App, thread: Thread, report: Json) -> None:
    """Claude Code answered `initialize`. ``report`` has its models, commands and account."""


@hookspec
async def claude_frame(app: App, thread: Thread, frame: Json) -> None:
    """Claude Code sent a frame other than a ``stream_event``, and it is about to be handled.

    The next frame waits for this hook, so return quickly and never await the session.
    """


@hookspec
async def claude_cost_updated(app: App, thread: Thread, cost_usd: float) -> None:
    """A model call ended during a run. ``cost_usd`` is the rounded cost since the last result.

    The run's ``result`` frame has the exact cost, but a run that is killed sends none.
    """


@hookspec
async def claude_edited(app: App, turn: Turn, diff: FileDiff) -> None:
    """One of Claude's editing tools changed a file. Changes made by commands are not seen."""


@hookspec
async def claude_executables(app: App) -> list[str] | None:
    """Return the values that you may assign to ``spec.executable``, for `doctor` to check."""
