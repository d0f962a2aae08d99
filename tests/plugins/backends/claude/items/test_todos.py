import pytest

from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio


def make_task_create(subject):
    return Use("TaskCreate", {"subject": subject, "description": f"How to {subject}"})


def make_task_update(task_id, **fields):
    return Use("TaskUpdate", {"taskId": str(task_id), **fields})


def get_plan(turn):
    return {step["step"]: step["status"] for step in turn.params("turn/plan/updated")[-1]["plan"]}


@pytest.mark.parametrize("operation", ["fork", "revert"])
async def test_fork_or_revert_restores_earlier_task_list(claude, model, operation):
    started = make_task_update(1, status="in_progress", addBlocks=["2"])
    model.script("jot it down", make_task_create("dig"), make_task_create("fill"), started)
    model.script("rush on", make_task_update(2, status="deleted"), make_task_create("rest"))
    get_use = Use("TaskGet", {"taskId": "2"})
    model.script(
        "carry on", get_use, make_task_update(1, status="completed"), make_task_create("sow")
    )
    thread = await claude.start_thread()
    await claude.run(thread, "jot it down")
    dropped_turn_id = (await claude.run(thread, "rush on")).turn["id"]

    branched = await claude.request(
        f"thread/{operation}", threadId=thread, beforeTurnId=dropped_turn_id
    )
    turn = await claude.run(branched["thread"]["id"], "carry on")

    assert get_plan(turn) == {"dig": "completed", "fill": "pending", "sow": "pending"}
    model_input = str(model.requests[-1].body["messages"])
    assert "Description: How to fill" in model_input
    assert "Blocked by: #1" in model_input


async def test_cleared_thread_restores_no_task_list(claude, model):
    model.script("jot it down", make_task_create("dig"))
    model.script("carry on", make_task_create("sow"))
    thread = await claude.start_thread()
    for text in ("jot it down", "/clear", "hello"):
        await claude.run(thread, text)

    fork = await claude.request("thread/fork", threadId=thread)

    assert get_plan(await claude.run(fork["thread"]["id"], "carry on")) == {"sow": "pending"}
