"""Benchmarks of thread listing, thread search, history paging and file search."""

import itertools
import random
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from benchmark import script
from benchmark.measure import measure_ms
from benchmark.rows import BASELINE, CODEX, FLOOR, PRODUCT, Row
from benchmark.subject import Subject
from claude_codex.core.testing import Client

THREAD_COUNT, TURN_COUNT, FILE_COUNT = 500, 300, 50_000
WORDS = (  # noqa: SIM905
    "account api button cache client config dialog event form handler image index layout model "
    "parser queue render router search server session store stream table theme user util view"
).split()
QUERIES = ("sessionstore", "routerview", "parser/cache")
FILE_SEARCH_ROUND_INTERVAL = 3
"""File search runs in every third round only, since one pass gives 34 samples."""


async def measure_history(subjects: Sequence[Subject], round_count: int) -> None:
    """Measure history queries. Skip peers, since most start an agent for each thread."""
    threads = {
        subject: await _create_threads(subject)
        for subject in subjects
        if subject.name in (PRODUCT, BASELINE, CODEX)
    }
    async with AsyncExitStack() as stack:
        queries = {
            subject: _build_queries(await stack.enter_async_context(subject.run_daemon()), thread)
            for subject, thread in threads.items()
        }
        for _ in range(round_count):
            for subject, subject_queries in queries.items():
                for row, (run_query, expected) in subject_queries.items():
                    if (entry_count := await run_query()) != expected:
                        raise RuntimeError(f"{subject.name}: {row.name} gave {entry_count} entries")
                    subject.samples[row] += [await measure_ms(run_query()) for _ in range(3)]


async def _create_threads(subject: Subject) -> str:
    """Create the threads through the protocol, and return the id of the one long thread.

    The product uses its mock backend.
    """
    subject.host.configure(MOCK=1)
    async with subject.run_daemon() as client:
        for index in range(THREAD_COUNT):
            thread = await client.start_thread(cwd=str(subject.host.scratch.project))
            for _ in range(TURN_COUNT if index == 0 else 1):
                topic = "needle" if index % 25 == 1 else "hay"
                await client.run(thread, f"{script.NOTE_PROMPT} {script.NOTE_TEXT} {topic}")
            await client.request("thread/unsubscribe", threadId=thread)
            if index == 0:
                long_thread = thread
    subject.host.configure(MOCK=0)
    return long_thread


def _build_queries(
    client: Client, thread: str
) -> dict[Row, tuple[Callable[[], Awaitable[int]], int]]:
    """Map each row to a query function that returns an entry count, and the expected count."""

    async def count_entries(method: str, **params: object) -> int:
        return len((await client.request(method, **params))["data"])

    async def count_all_turns() -> int:
        total, cursor = 0, None
        while cursor or not total:
            page = await client.request(
                "thread/turns/list", **full_view_params, limit=100, cursor=cursor
            )
            total, cursor = total + len(page["data"]), page["nextCursor"]
        return total

    full_view_params = {"threadId": thread, "itemsView": "full"}
    return {
        Row.LIST: (lambda: count_entries("thread/list", limit=50), 50),
        Row.SEARCH: (
            lambda: count_entries("thread/search", searchTerm="needle"),
            THREAD_COUNT // 25,
        ),
        Row.PAGE: (lambda: count_entries("thread/turns/list", **full_view_params, limit=10), 10),
        Row.ALL_TURNS: (count_all_turns, TURN_COUNT),
    }


async def measure_file_search(subjects: Sequence[Subject], root: Path, round_count: int) -> None:
    """Measure the latency of each keystroke while typing `QUERIES`."""
    _create_file_tree(root)
    for _ in range(0, round_count, FILE_SEARCH_ROUND_INTERVAL):
        for subject in subjects:
            if subject.name != FLOOR:
                with subject.suppress_peer_errors():
                    await _type_queries(subject, root)


async def _type_queries(subject: Subject, root: Path) -> None:
    async with subject.run_daemon() as client:
        for name in QUERIES:
            for query in itertools.accumulate(name):
                search = client.request("fuzzyFileSearch", query=query, roots=[str(root)])
                subject.samples[Row.KEYSTROKE].append(await measure_ms(search))


def _create_file_tree(root: Path) -> None:
    rng = random.Random(0)
    directories = [root.joinpath(*rng.sample(WORDS, 3)) for _ in range(FILE_COUNT // 25)]
    for directory in directories:
        directory.mkdir(parents=True, exist_ok=True)
    for index in range(FILE_COUNT):
        (rng.choice(directories) / f"{'_'.join(rng.sample(WORDS, 2))}{index}.py").touch()
