"""Typed access to the entries of ``thread.data``."""

from copy import deepcopy
from typing import cast, overload

from claude_codex.core.threads.thread import Thread

_names_copied_on_fork: set[str] = set()


class ThreadKey[T]:
    """One entry of ``thread.data``, whose value is JSON of type `T`. Declare it at module level.

    `name` is stored, so changing it needs a migration. With `copy_on_fork`, a fork receives a copy
    of its source's value before `thread_forked`, unless it already has a value.
    """

    def __init__(self, name: str, *, copy_on_fork: bool = False) -> None:
        self.name = name
        if copy_on_fork:
            _names_copied_on_fork.add(name)

    @overload
    def get(self, thread: Thread) -> T | None: ...
    @overload
    def get(self, thread: Thread, default: T) -> T: ...
    def get(self, thread: Thread, default: T | None = None) -> T | None:
        return cast("T | None", thread.data.get(self.name, default))

    def require(self, thread: Thread) -> T:
        """Return the value, or raise `KeyError` if `thread` has none."""
        return cast("T", thread.data[self.name])

    def set(self, thread: Thread, value: T) -> None:
        """Set the value in memory. The next save of `thread` or of its turn stores it."""
        thread.data[self.name] = value

    def setdefault(self, thread: Thread, default: T) -> T:
        return cast("T", thread.data.setdefault(self.name, default))

    def pop(self, thread: Thread) -> T | None:
        """Remove the value and return it, or return None if `thread` has none."""
        return cast("T | None", thread.data.pop(self.name, None))


def copy_data_to_fork(source: Thread, fork: Thread) -> None:
    """Copy the values of the keys that were declared with ``copy_on_fork``."""
    for name in source.data.keys() & _names_copied_on_fork:
        fork.data.setdefault(name, deepcopy(source.data[name]))


REQUIRED_SWITCHES_KEY = ThreadKey[list[str]]("needs")
"""The switches of the plugins without which the thread must not run."""
IMPORTED_ONLY_KEY = ThreadKey[bool]("imported_only", copy_on_fork=True)
"""The thread's whole history was imported: no message was sent to an agent from here."""
