"""A timeout for synchronous code that does not yield to the event loop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def _raise_timeout(*_: object) -> None:
    raise TimeoutError


@contextmanager
def limit_blocking_time(seconds: float) -> Iterator[None]:
    """Raise `TimeoutError` inside the block after `seconds`. The block must not await."""
    if threading.current_thread() is not threading.main_thread():
        yield  # Only the main thread receives signals.
        return
    previous_handler = signal.signal(signal.SIGALRM, _raise_timeout)
    previous_timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *previous_timer)
        signal.signal(signal.SIGALRM, previous_handler)
