"""Benchmarks that use the real Claude Code or its files: streams, plugins, transcripts,
commands.
"""

import asyncio
import shutil
import time

from benchmark.measure import get_elapsed_ms
from benchmark.subject import build_opt_in_env
from benchmark.wide.rig import REPEAT_COUNT, Harness
from claude_codex.core.settings import PREFIX
from claude_codex.core.testing import Client, Text, Use

COMMANDS = ("--help", "status", "plugins", "mode", "logs", "usage", "workflow health", "doctor")


async def start_warm_threads(client: Client, count: int) -> list[str]:
    """Start `count` threads, each with a running Claude Code process."""
    threads = [await client.start_thread() for _ in range(count)]
    for thread in threads:
        await client.run(thread, "hello")
    return threads


async def run_concurrent_turns(client: Client, threads: list[str], prompt: str) -> None:
    for outcome in await asyncio.gather(*(client.run(thread, prompt) for thread in threads)):
        assert outcome.status == "completed", outcome.error


async def measure_streams(harness: Harness) -> None:
    """Measure concurrent streaming, and an edit to a file of `diff_bytes`."""
    harness.model.script("pour", Text(["word "] * 1000))
    file = shutil.copy(harness.inputs.checkout / "changed", harness.scratch.project)
    with open(file, "a") as output_file:  # noqa: ASYNC230
        output_file.write("EDIT 0\n")
    async with harness.run_server(MAX_IDLE_SESSIONS=harness.size.stream_count) as client:
        client.decide("accept")
        threads = await start_warm_threads(client, harness.size.stream_count)
        for index in range(3):
            await harness.measure(
                "1,000 deltas in each streaming thread",
                "",
                run_concurrent_turns(client, threads, "pour"),
            )
            edit = {"old_string": f"EDIT {index}", "new_string": f"EDIT {index + 1}"}
            read = Use("Read", {"file_path": file, "limit": 1})
            harness.model.script("edit it", read, Use("Edit", {"file_path": file, **edit}), "Done.")
            row = "A turn that edits a file of the diff's size"
            outcome = await harness.measure(row, "", client.run(threads[0], "edit it"))
            assert outcome.items("fileChange")[0]["status"] == "completed"


async def measure_plugins(harness: Harness) -> None:
    """Measure turns with no opt-in plugin, with all of them, and with each alone."""
    await harness.inputs.ensure_threads()
    switches = sorted(build_opt_in_env(harness.scratch).items())
    all_switches = {name.removeprefix(PREFIX): value for name, value in switches if value}
    cases = [("default plugins", "", {}), ("every plugin", "", all_switches)]
    if (harness.size.name, harness.transport) == ("small", "stdio"):
        cases += [
            ("one opt-in plugin", name, {name: value}) for name, value in all_switches.items()
        ]
    for case, name, settings in cases:
        started_at = time.perf_counter()
        async with harness.run_server(**settings) as client:
            (thread,) = await start_warm_threads(client, 1)
            harness.samples[f"Launch to the end of a first turn, {case}", name].append(
                get_elapsed_ms(started_at)
            )
            for _ in range(REPEAT_COUNT):
                await harness.measure(f"A follow-up turn, {case}", name, client.run(thread, "more"))


async def measure_terminal(harness: Harness) -> None:
    """Measure the listing of Claude Code's terminal sessions as threads in a new store."""
    config_directory, state_directory = (
        harness.inputs.transcripts,
        harness.scratch.root / f"store-{harness.transport}",
    )
    async with harness.run_server(
        {"CLAUDE_CONFIG_DIR": str(config_directory)}, TERMINAL_SESSIONS=1, HOME=state_directory
    ) as client:
        started_at = time.perf_counter()
        await client.next("thread/started")
        harness.samples["Terminal sessions: the newest is listed", ""].append(
            get_elapsed_ms(started_at)
        )
        detected = await client.request("externalAgentConfig/detect", includeHome=True)
        harness.samples["Terminal sessions: all are listed", ""].append(get_elapsed_ms(started_at))
        assert len(detected["items"][0]["details"]["sessions"]) == harness.size.transcript_count
        for thread in (await client.request("thread/list", limit=REPEAT_COUNT))["data"]:
            await harness.measure_request(
                "Terminal sessions: open one", "thread/turns/list", threadId=thread["id"]
            )


async def measure_commands(harness: Harness) -> None:
    """Measure `claude-codex` commands while a daemon is running."""
    if harness.transport == "proxy":
        await harness.inputs.ensure_threads()
        async with harness.run_server():
            for command in COMMANDS * 3:
                row = "`claude-codex doctor`" if command == "doctor" else "Other commands"
                run = asyncio.to_thread(harness.host.claude_codex, *command.split())
                assert (await harness.measure(row, command, run)).stdout, command
