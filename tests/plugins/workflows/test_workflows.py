"""`/workflows`, and a workflow's agents as threads, on the real Claude Code."""

import json

import pytest

from claude_codex.core.testing import ApiError, Hold, Use

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("extended_timeouts")]

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


def build_workflow_call(**prompts):
    calls = [
        f"() => agent({json.dumps(prompt)}, {{label: '{label}'}})"
        for label, prompt in prompts.items()
    ]
    meta = "export const meta = {name: 'survey', description: 'Survey the marsh'}"
    return Use("Workflow", {"script": f"{meta}\nreturn await parallel([{', '.join(calls)}])"})


async def wait_for_agent_thread(client, label):
    started = await client.next("thread/started", lambda p: p["thread"]["name"] == label)
    await client.next("turn/started", threadId=started["params"]["thread"]["id"])
    assert started["params"]["thread"]["agentRole"] == "workflow"
    return started["params"]["thread"]["id"]


async def test_each_agent_gets_thread_and_turn_waits_for_all(server, claude, model, scratch):
    prompt, answer = "count herons\n" + "carefully " * 200 + "please", "Twelve. " * 200 + "Done."
    model.script("the birds", build_workflow_call(herons=prompt, owls="count owls"), "Started.")
    model.script("count herons", ["Looking.", Use("Bash", {"command": "touch seen"})], answer)
    model.script("count owls", ApiError(400, message="Too dark"))
    model.script("<task-notification>", "Twelve herons.")
    claude.decide("accept")
    thread = await claude.start_thread()

    turn = await claude.run(thread, "/workflows the birds")

    assert "ultracode: the birds" in model.requests[0].text
    assert turn.items("userMessage")[0]["content"][0]["text"] == "/workflows the birds"
    assert turn.text == "Twelve herons."
    herons = await claude.finish(await wait_for_agent_thread(claude, "herons"))
    assert herons.items()[0]["content"][0]["text"] == prompt
    assert [message["text"] for message in herons.items("agentMessage")] == ["Looking.", answer]
    assert [command["status"] for command in herons.items("commandExecution")] == ["completed"]
    assert herons.params("item/commandExecution/requestApproval")[0]["command"] == "touch seen"
    assert (scratch.project / "seen").exists()
    assert "Too dark" in (await claude.finish(await wait_for_agent_thread(claude, "owls"))).error

    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    run_list = (await claude.run(thread, "/workflows")).text
    assert run_list == "- **survey** (completed, 1 of 2 agents done): Survey the marsh"


async def test_interrupting_agent_thread_stops_only_that_agent(claude, model):
    model.script("the birds", build_workflow_call(herons="count herons", owls="count owls"))
    model.script("count owls", Hold())
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.start_turn(thread, "/workflows the birds")
    owls = await wait_for_agent_thread(claude, "owls")

    await claude.request("turn/interrupt", threadId=owls, turnId="")

    assert (await claude.finish(owls)).status == "interrupted"
    assert (
        await claude.finish(await wait_for_agent_thread(claude, "herons"))
    ).status == "completed"
    assert (await claude.finish(thread)).status == "completed"


@pytest.mark.parametrize("expected_status", ["interrupted", "failed"])
async def test_interrupt_or_watchdog_stops_whole_run(
    claude, model, advance_watchdog, expected_status
):
    model.script("the birds", build_workflow_call(owls="count owls"), "Started.")
    model.script("count owls", Hold())
    model.script("what now?", "Resting.")
    thread = await claude.start_thread(**FULL_ACCESS)
    await claude.start_turn(thread, "/workflows the birds")
    owls = await wait_for_agent_thread(claude, "owls")

    if expected_status == "interrupted":
        await claude.request("turn/interrupt", threadId=thread, turnId="")
    else:
        advance_watchdog(1)

    assert (await claude.finish(thread)).status == expected_status
    assert (await claude.finish(owls)).status == "interrupted"
    next_turn = await claude.run(thread, "what now?")
    assert [message["text"] for message in next_turn.items("agentMessage")] == ["Resting."]
    assert "(stopped, 0 of 1 agents done)" in (await claude.run(thread, "/workflows list")).text


async def test_only_exact_command_is_handled(client):
    thread = await client.start_thread()

    assert (await client.run(thread, " /workflows\n")).text.startswith("No workflow has run")
    for text in ("/workflowsx y", "see /workflows y"):
        assert (await client.run(thread, text)).text.endswith(text)
