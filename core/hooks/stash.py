"""Typed in-memory storage for plugin state on a thread, turn or connection."""

from typing import Any


class Stash:
    """Holds one instance of each class, created on first access: ``turn.stash[Edits].paths``."""

    def __init__(self) -> None:
        self._values: dict[type, Any] = {}

    def __getitem__[T](self, key: type[T]) -> T:
        if key not in self._values:
            self._values[key] = key()
        value: T = self._values[key]
        return value

    def __contains__(self, key: type) -> bool:
        return key in self._values
