"""Launch and turn latency. Subjects alternate, so that system load affects them equally."""

import asyncio
import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmark import script
from benchmark.measure import get_elapsed_ms
from benchmark.rows import FLOOR, Row
from benchmark.subject import Subject, run_timed_turn

LAUNCH_COUNT = 3
PEER_ROUND_INTERVAL = 3
"""Peers run in every third round only, since a peer's round can take a minute."""


async def measure_turns(subjects: Sequence[Subject], round_count: int) -> None:
    for subject in subjects:
        await _warm_up(subject)
    for round_index in range(round_count):
        print(f"threads: round {round_index + 1} of {round_count}", file=sys.stderr)
        for subject in subjects:
            if not subject.is_peer:
                await (_run_floor_round if subject.name == FLOOR else _run_round)(subject)
            elif round_index % PEER_ROUND_INTERVAL == 0:
                with subject.suppress_peer_errors():
                    await _run_round(subject)


async def _warm_up(subject: Subject) -> None:
    """Run `subject` once unmeasured, since a first run creates files and fills caches."""
    if subject.name == FLOOR:
        await _run_floor_round(subject)
        subject.samples.clear()
        return
    async with subject.run_daemon() as client:
        await subject.select_model(client)
        await run_timed_turn(client, await subject.start_thread(client), script.HELLO_PROMPT)


async def _run_round(subject: Subject) -> None:
    samples = subject.samples
    for _ in range(LAUNCH_COUNT):
        started_at = time.perf_counter()
        subject.host.codex("--version").check_returncode()
        samples[Row.VERSION].append(get_elapsed_ms(started_at))
        async with subject.run_daemon() as client:
            await client.request("thread/list", limit=50)
            samples[Row.LAUNCH_TO_LIST].append(get_elapsed_ms(subject.launch_time))

    async with subject.run_daemon() as client:
        thread = await subject.start_thread(client)
        first_token_ms, _, _ = await run_timed_turn(
            client, thread, script.HELLO_PROMPT, subject.launch_time
        )
        samples[Row.LAUNCH_TO_TOKEN].append(first_token_ms)
        await asyncio.sleep(script.FOLLOW_UP_DELAY_SECONDS)
        _, total_ms, text = await run_timed_turn(client, thread, script.LONG_REPLY_PROMPT)
        if text != "".join(script.LONG_REPLY_DELTAS):
            raise RuntimeError(f"{subject.name} lost some of the deltas")
        samples[Row.FLOOD].append(total_ms)
        samples[Row.MEMORY].append(subject.get_memory_mb())

        thread = await subject.start_thread(client)
        await asyncio.sleep(script.FIRST_MESSAGE_DELAY_SECONDS)
        samples[Row.NEW_CHAT].append((await run_timed_turn(client, thread, script.HELLO_PROMPT))[0])
        for _ in range(script.FOLLOW_UP_COUNT):
            await asyncio.sleep(script.FOLLOW_UP_DELAY_SECONDS)
            samples[Row.FOLLOW_UP].append(
                (await run_timed_turn(client, thread, script.HELLO_PROMPT))[0]
            )

    async with subject.run_daemon() as client:
        await client.request("thread/resume", threadId=thread)
        await asyncio.sleep(script.FIRST_MESSAGE_DELAY_SECONDS)
        samples[Row.REOPENED].append((await run_timed_turn(client, thread, script.HELLO_PROMPT))[0])


async def _run_floor_round(floor: Subject) -> None:
    env = floor.host.env | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    result = floor.host.run(sys.executable, "-m", "benchmark.floor", env=env)
    if result.returncode:
        raise RuntimeError(result.stderr)
    for name, values in json.loads(result.stdout).items():
        floor.samples[Row[name]] += values
