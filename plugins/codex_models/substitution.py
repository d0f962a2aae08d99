"""Replaces a Codex model that a new thread cannot use with the default Claude model."""

from dataclasses import replace

from claude_codex.core.api import App, Options, Thread, ThreadKey, Turn, is_codex_model

REPLACED_MODEL_KEY = ThreadKey[str]("replaced_codex_model", copy_on_fork=True)
"""The Codex model that the client named. Such a client repeats it in later requests."""


class PendingNotice:
    """Why the thread's model was replaced, until a turn has reported it."""

    reason = ""


def record_substitution(thread: Thread, model: str, reason: str) -> None:
    if REPLACED_MODEL_KEY.get(thread) != model:
        REPLACED_MODEL_KEY.set(thread, model)
        thread.stash[PendingNotice].reason = reason


async def substitute_model(app: App, thread: Thread, options: Options) -> Options:
    """Return ``options`` with the Claude model of ``thread``, or the default one if it has none."""
    model = thread.options.model
    if is_codex_model(model):
        source = await app.threads.find(thread.forked_from_id) if thread.forked_from_id else None
        if source and not is_codex_model(source.options.model):
            model = source.options.model
        else:
            config = (await app.config.load_thread_snapshot(thread)).values
            model = await app.backends.get_default_model(config.get("model"))
    return replace(options, model=model)


async def was_replaced(app: App, thread: Thread, model: str) -> bool:
    """Whether ``model`` was already replaced in ``thread``, or in the source of this new fork."""
    if thread.forked_from_id and thread.id not in app.threads.loaded:
        thread = await app.threads.get(thread.forked_from_id)
    is_on_codex = app.backends.get_capabilities(thread).applies_codex_config
    return REPLACED_MODEL_KEY.get(thread) == model and not is_on_codex


def send_pending_notice(turn: Turn) -> None:
    pending = turn.thread.stash[PendingNotice]
    if pending.reason and not turn.thread.internal:
        turn.notice(
            f"This thread runs on {turn.options.model} instead of "
            f"{REPLACED_MODEL_KEY.require(turn.thread)}, because {pending.reason}."
        )
    pending.reason = ""
