"""Keeps values that JSON cannot represent out of ``thread.data``."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from claude_codex.core.hooks.results import InvalidResultError
from claude_codex.core.util.jsonio import dumps

if TYPE_CHECKING:
    from claude_codex.core.threads.thread import Thread

log = logging.getLogger(__name__)

ENCODING_ERRORS = (TypeError, ValueError, RecursionError)


def revert_invalid_data(thread: Thread) -> str | None:
    """Reset each entry that is not JSON to its stored value. Return a message that names them."""
    if _is_json(thread.data):
        return None
    invalid_keys = [key for key, value in thread.data.items() if not _is_json({key: value})]
    stored = thread.as_stored.get("data", {})
    for key in invalid_keys:
        del thread.data[key]
        if key in stored:
            thread.data[key] = deepcopy(stored[key])
    names = ", ".join(f"thread.data[{key!r}]" for key in invalid_keys)
    return f"stored a value that is not JSON in {names}, which was discarded"


def report_invalid_data(thread: Thread) -> None:
    """As `revert_invalid_data`, for a value whose plugin is unknown."""
    if problem := revert_invalid_data(thread):
        log.warning("a plugin %s", problem)
        thread.notify("warning", message=f"A plugin {problem}.")


@contextmanager
def validate_thread_data(hook_arguments: Mapping[str, Any]) -> Iterator[None]:
    """Raise `InvalidResultError` if the body stores invalid data in the thread of a hook call."""
    turn = hook_arguments.get("turn")
    thread = turn.thread if turn else hook_arguments.get("thread")
    if thread is None:
        yield
        return
    report_invalid_data(thread)  # An earlier writer's value must not be blamed on this hook.
    try:
        yield
    finally:
        problem = revert_invalid_data(thread)
    if problem:
        raise InvalidResultError(problem)


def _is_json(value: object) -> bool:
    try:
        dumps(value)
    except ENCODING_ERRORS:
        return False
    return True
