"""`/rewind` restores the files that Claude edited to their state before a turn."""

from functools import partial

from claude_codex.core.api import App, FileDiff, Message, Thread, Turn, Work, hookimpl, wrap_in_tag
from claude_codex.plugins.undo import journal, rewind


@hookimpl
def migrations() -> list[str]:
    return journal.MIGRATIONS


@hookimpl(optionalhook=True)
async def claude_edited(app: App, turn: Turn, diff: FileDiff) -> None:
    thread = turn.thread
    while thread.parent_id:  # A subagent's edits belong to the thread's latest turn.
        thread = await app.threads.get(thread.parent_id)
    if not thread.ephemeral and (owning_turn := thread.turn or thread.last_turn):
        await journal.record_edit(owning_turn, diff)


@hookimpl
async def thread_forked(app: App, thread: Thread, source: Thread) -> None:
    await journal.copy_edits(app, source, thread)


@hookimpl(optionalhook=True)
def menu_commands() -> dict[str, str]:
    return {"rewind": "Take files back to before a turn. Add `list`, or a number from that list."}


@hookimpl
def turn_work(message: Message) -> Work | None:
    choice = message.get_command_arguments("rewind")
    return None if choice is None else partial(rewind.run_rewind_command, choice=choice)


@hookimpl
def turn_input(turn: Turn, message: Message) -> None:
    if paths := rewind.UNREPORTED_PATHS_KEY.pop(turn.thread):
        note = "The user undid earlier edits to these files. Read them again before you use them."
        message.context.append(wrap_in_tag("files_rewound", "\n".join([note, *paths])))
