"""Messages, interrupts, subagents and reports in a seeded order, on the real Claude Code."""

import asyncio
import gc
import random
from contextlib import suppress

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Text, Use, wait_until

pytestmark = pytest.mark.anyio


def register_scripts(model):
    """Script each behaviour on `model`, and return the prompts that trigger them."""
    job = {"description": "Job", "prompt": "CHILD"}
    steps = {
        "TALK": Text(["a", "b", "c"], 0.02),
        "RUN": Use("Bash", {"command": "sleep 0.1"}),
        "LEAVE": Use("Bash", {"command": "sleep 0.15", "run_in_background": True}),
        "WAIT": Use("Agent", job | {"run_in_background": False}),
        "HAND": Use("Agent", job | {"run_in_background": True}),
    }
    for prompt, step in steps.items():
        model.script(f"[{prompt}]", step)
    model.script("CHILD", steps["RUN"], steps["TALK"])
    # A report that an interrupt delayed arrives in the same request as the next message, after it.
    model.script(
        "<task-notification>",
        lambda request: "The end." if "[LAST]" in request.text else steps["TALK"],
    )
    model.script("[LAST]", "The end.")
    return [f"[{prompt}]" for prompt in steps]


@pytest.mark.parametrize("seed", [1])
async def test_each_message_is_delivered_once_and_all_turns_and_items_complete(
    server, claude, model, caplog, seed
):
    gc.collect()  # Garbage from earlier tests may log when it is collected.
    caplog.clear()
    rng, prompts, sent = random.Random(seed), register_scripts(model), []
    claude.decide("accept")
    thread = await claude.start_thread()

    for index in range(50):
        if rng.random() < 0.7:
            sent.append(f"#{index} {rng.choice(prompts)}")
            await claude.start_turn(thread, sent[-1])
        else:
            children = [t.id for t in server.app.threads.loaded.values() if t.parent_id and t.turn]
            target = children[0] if rng.random() < 0.3 and children else thread
            with suppress(RpcError):  # Its turn may just have ended.
                await claude.request("turn/interrupt", threadId=target, turnId="")
        await asyncio.sleep(rng.choice([0, 0, 0.01, 0.03, 0.1, 0.25]))
    await wait_until(lambda: not server.app.is_busy)

    assert (await claude.run(thread, "[LAST]")).text == "The end."
    assert [text for text in sent if model.requests[-1].text.count(text) != 1] == []
    completed_turns = [params["turn"] for params in claude.params("turn/completed")]
    started = [params["turn"]["id"] for params in claude.params("turn/started")]
    assert sorted(turn["id"] for turn in completed_turns) == sorted(started)
    assert [turn["error"] for turn in completed_turns if turn["error"]] == []
    started_ids, completed_ids = (
        {params["item"]["id"] for params in claude.params(f"item/{event}")}
        for event in ("started", "completed")
    )
    assert started_ids == completed_ids
    assert [record for record in caplog.records if record.levelname != "INFO"] == []
