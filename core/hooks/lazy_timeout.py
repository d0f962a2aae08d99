"""A timeout that costs nothing if the coroutine never suspends, as in most hook calls."""

import asyncio
import types
from collections.abc import Coroutine, Generator
from typing import Any


async def await_with_timeout(coroutine: Coroutine[Any, Any, Any], timeout_seconds: float) -> Any:
    """Await `coroutine`. Raise `TimeoutError` `timeout_seconds` after it first suspends."""
    try:
        pending = coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    # An anyio scope would also cancel the awaits in the coroutine's cleanup.
    async with asyncio.timeout(timeout_seconds):  # noqa: TID251
        return await _resume_coroutine(coroutine, pending)


@types.coroutine
def _resume_coroutine(
    coroutine: Coroutine[Any, Any, Any], pending: object
) -> Generator[object, None, Any]:
    """Continue `coroutine`, which yielded `pending`. `await` rejects a suspended coroutine."""
    while True:
        error = None
        try:
            yield pending
        except BaseException as thrown:
            error = thrown
        try:
            pending = coroutine.send(None) if error is None else coroutine.throw(error)
        except StopIteration as stop:
            return stop.value
