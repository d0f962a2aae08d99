import gc
import platform
import subprocess
import sys
import weakref

from claude_codex.core.util.allocator import release_memory

FRAGMENTATION_SCRIPT = """
import gc, threading, psutil
from claude_codex.core.util.allocator import limit_malloc_arenas, release_memory

def allocate_buffers():
    buffers = [b"x" * 65536 for _ in range(64)]
    barrier.wait()
    retained.append(buffers[32])

limit_malloc_arenas()
b"x" * (16 << 20)  # Freeing a large block raises the threshold at which `free` trims an arena.
retained, barrier, process = [], threading.Barrier(8), psutil.Process()
initial_bytes = process.memory_info().rss
workers = [threading.Thread(target=allocate_buffers) for _ in range(barrier.parties)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
gc.collect(0)
release_memory()
print(process.memory_info().rss - initial_bytes)
"""


class Cycle:
    def __init__(self):
        self.reference = self


def test_a_cycle_that_survived_one_young_collection_is_freed():
    gc.collect()
    cycle = Cycle()
    reference = weakref.ref(cycle)
    gc.collect(0)
    del cycle
    release_memory()
    assert reference() is None


def test_an_idle_process_runs_no_full_collection():
    gc.collect()
    collection_count = gc.get_stats()[2]["collections"]
    release_memory()
    assert gc.get_stats()[2]["collections"] == collection_count


def test_memory_that_worker_threads_freed_is_not_resident():
    growth_bytes = int(subprocess.check_output([sys.executable, "-c", FRAGMENTATION_SCRIPT]))
    if platform.libc_ver()[0] == "glibc":
        assert growth_bytes < 4 << 20  # Of 32 MiB that were allocated.
