"""`claude-codex resume THREAD` continues a thread in Claude Code's own interface."""

import os
from argparse import REMAINDER, ArgumentParser, Namespace

import anyio

from claude_codex.core.api import (
    App,
    Command,
    SessionSpec,
    SetupError,
    Thread,
    TurnFailed,
    casefold,
)
from claude_codex.plugins.backends.claude.conversation.checkpoints import CheckpointTracker
from claude_codex.plugins.backends.claude.process import launch
from claude_codex.plugins.backends.claude.terminal import index, reader
from claude_codex.plugins.backends.claude.terminal.index import SessionLink
from claude_codex.plugins.backends.claude.terminal.sync import TranscriptSync

MAX_LISTED_THREADS = 10


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "search_term", metavar="THREAD", help="a thread's id, or part of its id or title"
    )
    parser.add_argument(
        "claude_arguments", nargs=REMAINDER, metavar="...", help="arguments for `claude`"
    )


async def _run_resume(app: App, args: Namespace) -> int:
    await app.backends.load_selected()
    try:
        async with app.open_storage():
            thread = await _find_thread(app, args.search_term)
            spec = SessionSpec(thread.cwd, thread.options, dict(app.env.variables))
            argv = [
                launch.find_executable(app, spec),
                *await _hand_over_session(app, thread, spec),
                *args.claude_arguments,
            ]
        os.chdir(thread.cwd)
        os.execve(argv[0], argv, spec.env | {"PWD": thread.cwd})
    except (TurnFailed, OSError) as error:
        raise SetupError(str(error)) from None


async def _find_thread(app: App, search_term: str) -> Thread:
    rows = await app.db.rows(
        "SELECT * FROM threads WHERE parent_id IS NULL AND (last_turn_id NOT NULL OR preview != '')"
        " AND (instr(id, ?1) OR instr(casefold(coalesce(name, preview)), ?1))"
        " ORDER BY updated_at DESC",
        casefold(search_term),
    )
    threads = [app.threads.from_row(row) for row in rows]
    threads = [t for t in threads if search_term in (t.id, t.name)] or threads
    if len(threads) == 1:
        return threads[0]
    lines = [
        f"{t.id}  {' '.join((t.name or t.preview).split())[:60]}"
        for t in threads[:MAX_LISTED_THREADS]
    ]
    problem = "several threads match; name one by its id:" if threads else "no thread matches"
    raise SetupError("\n".join([f"{search_term!r}: {problem}", *lines]))


async def _hand_over_session(app: App, thread: Thread, spec: SessionSpec) -> list[str]:
    """Link the thread to the session that Claude Code will open, and return its arguments."""
    await app.service(TranscriptSync).sync_thread(thread.id)
    await app.threads.reload_from_store(thread)
    if await app.history.list_turn_records(thread, running_only=True):
        raise SetupError("that thread has a turn running: wait for it to end, or stop it")
    checkpoints = CheckpointTracker(app, thread, spec)
    if not checkpoints.has_context or thread.checkpoint is None:
        raise SetupError("that thread has no Claude Code session to continue")
    flags = await checkpoints.build_resume_flags()
    is_same_session = checkpoints.session_id == thread.checkpoint["session"]
    path = await anyio.to_thread.run_sync(
        reader.find_transcript, reader.get_config_directory(app), checkpoints.session_id
    )
    size = await anyio.to_thread.run_sync(os.path.getsize, path) if path else 0
    forked_at = None if is_same_session else thread.checkpoint["at"]
    await index.link_session(
        app, thread, SessionLink(checkpoints.session_id, path, size, forked_at)
    )
    return flags


COMMAND = Command(
    "resume", "continue a thread in Claude Code's terminal interface", _run_resume, _add_arguments
)
