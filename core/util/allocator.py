"""Returns unused memory to the system. Of the C libraries, only glibc is tuned."""

import gc
import os
import sys
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ctypes import CDLL

_M_ARENA_MAX = -8


@cache
def _load_glibc() -> CDLL | None:
    """Return None with another C library, or in a Python built without `ctypes`."""
    with suppress(ValueError, OSError, ImportError):
        if sys.platform == "linux" and os.confstr("CS_GNU_LIBC_VERSION"):
            from ctypes import CDLL

            return CDLL(None)
    return None


def limit_malloc_arenas() -> None:
    """Make threads share one arena. Call this before starting worker threads.

    By default there are up to eight arenas per core, and each keeps the free memory at its end,
    which `malloc_trim` cannot release. The GIL already serializes most allocations.
    """
    if glibc := _load_glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    """Collect reference cycles and release free heap pages, if the heap has grown.

    Ended turns and sessions are cycles in the older generations. Python alone would keep them for
    thousands of turns, and `free` leaves the pages between live allocations resident.
    """
    if any(gc.get_count()[1:]):  # Objects left the youngest generation since the last call.
        gc.collect()
        if glibc := _load_glibc():
            glibc.malloc_trim(0)
