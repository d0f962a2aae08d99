"""A gateway that gives every tool call and every response the same id."""

import pytest

from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.terminal import replay

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


def call_tool(name, **arguments):
    return Use(name, arguments, id="call_0")


def call_bash(command, **arguments):
    return call_tool("Bash", command=command, **arguments)


def script_in_order(model, cue, *responses):
    """Claude Code drops repeated ids from its requests, which shifts a script's step index."""
    remaining = iter(responses)
    model.script(cue, *[lambda request: next(remaining, "Done.")] * (len(responses) + 1))


def list_commands(*turns):
    items = [item for turn in turns for item in turn["items"]]
    return [item for item in items if item["type"] == "commandExecution"]


def list_outputs(*turns):
    return [(item["aggregatedOutput"] or "").strip() for item in list_commands(*turns)]


async def test_each_call_keeps_its_item_and_result(server, claude, model, scratch):
    write_calls = [call_tool("Write", file_path=str(scratch.project / n), content=n) for n in "ab"]
    parallel_calls = [call_bash("sleep 0.2; echo slow"), call_bash("echo fast")]
    script_in_order(model, "first task", parallel_calls, call_bash("echo later"), write_calls)
    script_in_order(model, "second task", call_bash("echo restarted"))
    thread = await claude.start_thread(**FULL_ACCESS)
    first_turn = await claude.run(thread, "first task")
    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)

    await claude.run(thread, "second task")

    turns = await claude.history(thread)
    assert list_outputs(*turns) == ["slow", "fast", "later", "restarted"]
    edits = [(i["changes"][0]["path"][-1], i["status"]) for i in first_turn.items("fileChange")]
    assert edits == [("a", "completed"), ("b", "completed")]
    item_ids = [item["id"] for turn in turns for item in turn["items"]]
    assert len(item_ids) == len(set(item_ids))


async def test_each_call_gets_its_own_approval(claude, model, scratch):
    script_in_order(model, "create both", [call_bash("touch a"), call_bash("touch b")])
    decisions = iter(["accept", "decline"])
    method = "item/commandExecution/requestApproval"
    claude.answers[method] = lambda params: {"decision": next(decisions)}

    turn = await claude.run(await claude.start_thread(approvalPolicy="untrusted"), "create both")

    items = turn.items("commandExecution")
    assert [(i["command"], i["status"]) for i in items] == [
        ("touch a", "completed"),
        ("touch b", "declined"),
    ]
    assert [params["itemId"] for params in turn.params(method)] == [item["id"] for item in items]
    assert [(scratch.project / name).exists() for name in "ab"] == [True, False]


async def test_subagent_and_background_calls_are_distinct(claude, model, scratch):
    job = call_bash("until [ -e go ]; do sleep 0.02; done; exit 3", run_in_background=True)
    agent = call_tool("Agent", description="Job", prompt="child task", run_in_background=False)
    script_in_order(model, "parent task", job, agent, call_bash("echo parent"))
    script_in_order(model, "child task", [call_bash("sleep 0.2; echo a"), call_bash("echo b")])
    thread = await claude.start_thread(**FULL_ACCESS)
    turn = await claude.run(thread, "parent task")

    scratch.write("go")

    await claude.finish(thread)
    commands = list_commands(*await claude.history(thread))
    assert [item["exitCode"] for item in commands] == [3, 0]
    child = turn.items("subAgentActivity")[0]["agentThreadId"]
    assert list_outputs(*await claude.history(child)) == ["a", "b"]


async def test_workflow_agent_calls_are_distinct(claude, model):
    script = "export const meta = {name: 'w', description: 'w'}\nawait agent('child task')"
    script_in_order(model, "parent task", call_tool("Workflow", script=script))
    parallel_calls = [call_bash("sleep 0.2; echo b"), call_bash("echo c")]
    script_in_order(model, "child task", call_bash("echo a"), parallel_calls)

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "parent task")

    child = turn.items("subAgentActivity")[0]["agentThreadId"]
    assert list_outputs(*await claude.history(child)) == ["a", "b", "c"]


async def test_replay_keeps_calls_with_one_id(server, client):
    def create_entry(role, content, uuid="uuid"):
        return {"type": role, "uuid": uuid, "message": {"id": "same", "content": content}}

    entries, results = [create_entry("user", "run them")], []
    for text in "ab":
        call = {"type": "tool_use", "id": "call_0", "name": "Bash", "input": {"command": text}}
        result = {"type": "tool_result", "tool_use_id": "call_0", "content": text}
        entries.append(create_entry("assistant", [call], uuid=text))
        results.append(create_entry("user", [result]) | {"sourceToolAssistantUUID": text})
    entries += reversed(results)
    thread = await client.start_thread()

    await replay.store_turn(server.app, server.app.threads.get_loaded(thread), "session", entries)

    assert list_outputs(*await client.history(thread)) == ["a", "b"]
