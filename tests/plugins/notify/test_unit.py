"""When the `notify` program runs, and what it receives."""

import asyncio
import json

import pytest

from claude_codex.plugins import notify

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"CODEX_NOTIFY": 1}


@pytest.fixture
def complete_turn(app, add_thread, create_turn, mocker):
    """Return a function that ends a turn and waits for the tasks that the plugin starts."""

    async def complete(status="completed", prompt="prompt"):
        turn = create_turn(await add_thread(), prompt)
        turn.status = status
        spawn_spy = mocker.spy(app.tasks, "spawn")
        notify.turn_completed(app, turn)
        await asyncio.gather(*spawn_spy.spy_return_list)
        return turn

    return complete


@pytest.fixture
def payload_path(scratch):
    path = scratch.root / "payload.json"
    command = ["sh", "-c", 'printf %s "$1" > "$0"', str(path)]
    scratch.write(scratch.codex_home / "config.toml", f"notify = {json.dumps(command)}")
    return path


async def test_long_prompt_is_truncated_to_fit_one_argument(complete_turn, payload_path):
    turn = await complete_turn(prompt="é" * 200_000)

    payload = json.loads(payload_path.read_bytes())
    assert (payload["type"], payload["turn-id"]) == ("agent-turn-complete", turn.id)
    assert payload["input-messages"][0].startswith("é" * 10_000)
    assert payload_path.stat().st_size <= notify.MAX_ARGUMENT_BYTES


@pytest.mark.parametrize("status", ["failed", "interrupted"])
async def test_incomplete_turn_runs_no_program(complete_turn, payload_path, status):
    await complete_turn(status)

    assert not payload_path.exists()


async def test_missing_program_is_reported(app, scratch, complete_turn):
    scratch.write(scratch.codex_home / "config.toml", 'notify = ["./missing"]')

    await complete_turn()

    (warning,) = app.clients.warnings
    assert "./missing cannot run" in warning
