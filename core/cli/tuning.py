"""Garbage collector, allocator and GIL settings that keep latency and memory low under load."""

import gc
import os
import sys

from claude_codex.core.util.allocator import limit_malloc_arenas


def tune_interpreter() -> None:
    """Apply the settings. Call this after the `App` is created."""
    # Avoids a second scan of installed packages. Children get `App.env`, without this variable.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    limit_malloc_arenas()
    gc.freeze()  # Imported modules are never garbage.
    gc.set_threshold(2000, 5, 50)  # Young collections stay short, and full ones rare.
    gc.enable()
    # After each system call, the loop waits this long for the GIL if a worker thread holds it.
    sys.setswitchinterval(0.0003)
