"""Benchmarks of the daemon under concurrent load, and then idle."""

import asyncio
import multiprocessing
import os
import shutil
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
from websockets.sync.client import unix_connect

from benchmark.measure import get_elapsed_ms
from benchmark.wide.agents import run_concurrent_turns, start_warm_threads
from benchmark.wide.inputs import RARE_WORD
from benchmark.wide.rig import Harness
from claude_codex.core.api import Json, dumps, loads
from claude_codex.core.testing import Client, Text

BUSY_SECONDS = 15
IDLE_SECONDS = 10


async def measure_load(harness: Harness) -> None:
    """Measure the latency of cheap requests under load.

    Each thread streams 50 deltas per second, the tree and the transcripts are read for the first
    time, and each heavy request is repeated one second after its response.
    """
    if harness.transport != "proxy":
        return
    long_thread, short_thread, *_ = await harness.inputs.ensure_threads()
    roots = [str(harness.inputs.tree)]
    heavy_requests: dict[str, Json] = {
        "fuzzyFileSearch/sessionUpdate": {"sessionId": "s", "query": harness.inputs.words[3]},
        "gitDiffToRemote": {"cwd": str(harness.inputs.checkout)},
        "thread/read": {"threadId": long_thread, "includeTurns": True},
        "thread/search": {"searchTerm": RARE_WORD},
    }
    cheap_requests: dict[str, Json] = {
        "thread/loaded/list": {},
        "thread/read": {"threadId": short_thread},
        "fs/getMetadata": {"path": "/"},
    }
    harness.model.script("trickle", Text(["word "] * 50 * BUSY_SECONDS, pause=0.02))
    config_directory, staging_directory = (
        harness.scratch.root / "busy",
        harness.scratch.root / "arriving",
    )
    shutil.copytree(
        harness.inputs.transcripts / "projects", staging_directory, copy_function=os.link
    )
    (config_directory / "projects").mkdir(parents=True)
    env = {"CLAUDE_CONFIG_DIR": str(config_directory)}
    async with harness.run_server(
        env, TERMINAL_SESSIONS=1, MAX_IDLE_SESSIONS=harness.size.stream_count
    ) as client:
        threads = await start_warm_threads(client, harness.size.stream_count)
        # Indexes the generated threads.
        await client.request("thread/search", searchTerm=RARE_WORD)
        await client.request("fs/watch", path=str(harness.scratch.project), watchId="w")
        # Probe from a separate process, since this one is busy with the other responses.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            await asyncio.wrap_future(
                pool.submit(_probe_latency, harness.host.daemon.socket, cheap_requests, 0)
            )
            for project in staging_directory.iterdir():
                project.rename(config_directory / "projects" / project.name)
            probe_future = pool.submit(
                _probe_latency, harness.host.daemon.socket, cheap_requests, BUSY_SECONDS
            )
            await client.request("fuzzyFileSearch/sessionStart", sessionId="s", roots=roots)
            deadline = time.monotonic() + BUSY_SECONDS
            repeats = [
                _repeat_request(client, deadline, *request) for request in heavy_requests.items()
            ]
            await asyncio.gather(run_concurrent_turns(client, threads, "trickle"), *repeats)
            for method, latencies in (await asyncio.wrap_future(probe_future)).items():
                percentiles = statistics.quantiles(latencies, n=100, method="inclusive")
                summary = {
                    "median": percentiles[49],
                    "99th percentile": percentiles[98],
                    "longest": max(latencies),
                }
                for name, latency in summary.items():
                    harness.samples[f"A cheap request while all that runs: {name}", method] = [
                        latency
                    ]
        await client.request("externalAgentConfig/detect")  # Waits for the listing to end.
        await client.next("fuzzyFileSearch/sessionCompleted")
        await _measure_idle(harness)


async def _repeat_request(client: Client, deadline: float, method: str, params: Json) -> None:
    while time.monotonic() < deadline:
        await client.request(method, **params)
        await asyncio.sleep(1)


def _probe_latency(
    socket: Path, requests: dict[str, Json], seconds: float
) -> dict[str, list[float]]:
    """Return the latencies, by method, of a second client that sends 100 requests per second."""

    def time_request(method: str, params: Json) -> float:
        started_at = time.perf_counter()
        connection.send(dumps({"id": 1, "method": method, "params": params}), text=True)
        while "method" in (message := loads(connection.recv())):
            pass
        assert "result" in message, message
        return get_elapsed_ms(started_at)

    latencies: dict[str, list[float]] = {method: [] for method in requests}
    with unix_connect(str(socket), compression=None) as connection:
        time_request("initialize", {"clientInfo": {"name": "probe", "version": "1"}})
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for method, params in requests.items():
                latencies[method].append(time_request(method, params))
                time.sleep(0.01)
    return latencies


async def _measure_idle(harness: Harness) -> None:
    """Measure CPU time and memory with a client connected, threads loaded and a watch active."""
    daemon = psutil.Process((await harness.client.request("server/diagnostics"))["process"]["id"])
    await asyncio.sleep(12)  # The last turns are indexed, and the last garbage is collected.
    before = sum(daemon.cpu_times()[:2])
    await asyncio.sleep(IDLE_SECONDS)
    cpu_ms = (sum(daemon.cpu_times()[:2]) - before) * 1000
    harness.samples[f"The daemon's CPU time in {IDLE_SECONDS} idle seconds afterwards", ""] = [
        cpu_ms
    ]
    harness.samples["Its memory then, MB", ""] = [daemon.memory_info().rss / 1e6]
