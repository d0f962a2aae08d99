"""A scope in which repeated file reads are cached.

The hooks that build one session spec then see consistent values, and each file is read once.
"""

import functools
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class _ReadScope:
    results: dict[object, Any] = field(default_factory=dict)
    is_closed: bool = False
    """Tasks created inside a scope inherit it through the context, and may outlive it."""


_current_scope: ContextVar[_ReadScope | None] = ContextVar("read_scope", default=None)


@contextmanager
def open_read_scope() -> Iterator[None]:
    scope = _ReadScope()
    token = _current_scope.set(scope)
    try:
        yield
    finally:
        scope.is_closed = True
        _current_scope.reset(token)


def cache_in_read_scope[**P, R](
    read: Callable[P, Coroutine[Any, Any, R]],
) -> Callable[P, Coroutine[Any, Any, R]]:
    """Decorate `read` so that, within a read scope, calls with equal arguments share one result."""

    @functools.wraps(read)
    async def read_cached(*args: P.args, **kwargs: P.kwargs) -> R:
        scope = _current_scope.get()
        if scope is None or scope.is_closed:
            return await read(*args, **kwargs)
        key = read, args, tuple(kwargs.items())
        if key not in scope.results:
            scope.results[key] = await read(*args, **kwargs)
        result: R = scope.results[key]
        return result

    return read_cached
