"""The codex-proxy backend and its models in the picker, on real Codex."""

import asyncio
import json
import sys
from contextlib import suppress

import psutil
import pytest

from claude_codex.core.api import RpcError, hookimpl
from claude_codex.core.processes.reaper import is_running
from claude_codex.core.testing import ApiError, Hold, Text, Thinking, Use, wait_until
from claude_codex.plugins.backends.codex.catalog import DEFAULT_MODELS

pytestmark = pytest.mark.anyio

MODEL = "gpt-5.5"
PATCH = "*** Begin Patch\n*** Add File: new.txt\n+fresh\n*** End Patch\n"
TITLE_SCHEMA = {
    "type": "object",
    "properties": {"title": {"type": "string"}},
    "required": ["title"],
}


@pytest.fixture
async def client(server, installed_codex):
    return await server.start()


async def list_models(client):
    return {model["id"]: model for model in (await client.request("model/list"))["data"]}


def iter_codex_processes(processes):
    """Yield the Codex processes in `processes`, ignoring short-lived ones such as git."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if "app-server" in process.cmdline():
                yield process


async def test_default_models_are_listed_then_refreshed_from_codex(server, client, scratch):
    before = await list_models(client)
    assert before[MODEL]["displayName"] == f"Codex · {MODEL}"
    assert [id for id, model in before.items() if model["isDefault"]] == ["sonnet"]

    await client.run(await client.start_thread(model=MODEL), "hello")
    await wait_until((scratch.state / "codex-models.json").exists)
    after = await list_models(await server.start())
    assert set(after) > set(before) >= set(DEFAULT_MODELS)
    assert after[MODEL]["description"] != before[MODEL]["description"]


async def test_models_setting_and_catalog_file_replace_model_list(server, scratch, installed_codex):
    catalog = {"models": [{"slug": "local-llm"}, {"id": "gpt-x"}, "junk"]}
    (scratch.codex_home / "model_catalog.json").write_text("\ufeff" + json.dumps(catalog))
    client = await server.start()
    assert list(await list_models(client))[-2:] == ["local-llm", "gpt-x"]
    await client.run(await client.start_thread(model="local-llm"), "hello")
    assert installed_codex.requests[-1].body["model"] == "local-llm"

    client = await server.start(
        RUNTIME_TYPE="codex-proxy", CODEX_MODELS=" a , b,", DEFAULT_MODEL="b"
    )
    assert [(id, m["isDefault"]) for id, m in (await list_models(client)).items()] == [
        ("a", False),
        ("b", True),
    ]


async def test_codex_models_are_unavailable_without_codex(server, monkeypatch):
    monkeypatch.delitem(sys.modules, "claude_codex.plugins.backends.codex", raising=False)
    client = await server.start()
    assert MODEL not in await list_models(client)
    assert "claude_codex.plugins.backends.codex" not in sys.modules
    assert (await client.request("thread/start", model=MODEL))["model"] == "sonnet"


async def test_disable_setting_hides_codex_models_and_fails_turns(server, client, installed_codex):
    thread = await client.start_thread(model=MODEL)
    await client.run(thread, "hello")
    client = await server.start(DISABLE_CODEX_PROXY=1)
    await client.request("thread/resume", threadId=thread)

    assert MODEL not in await list_models(client)
    assert "DISABLE_CODEX_PROXY" in (await client.run(thread, "again")).error
    assert len(installed_codex.requests) == 1


async def test_only_client_selection_makes_codex_model_default(server, scratch, installed_codex):
    installed_codex.configure(scratch, model=MODEL)
    client = await server.start()
    assert (await client.request("thread/start"))["model"] == "sonnet"
    assert (await client.request("config/read"))["config"]["model"] == "sonnet"
    assert (await client.request("thread/start", config={"model": MODEL}))["model"] == MODEL

    await client.request(
        "config/value/write", keyPath="model", value=MODEL, mergeStrategy="replace"
    )
    assert (await client.request("thread/start"))["model"] == MODEL


@pytest.mark.app_rule("model-menu-settings", "prewarmed-threads")
async def test_backend_can_change_only_before_first_turn(client, model, installed_codex):
    on_codex, on_claude = await client.start_thread(), await client.start_thread(model=MODEL)
    await client.run(on_codex, "for Codex", model=MODEL)
    await client.run(on_claude, "for Claude", model="opus")
    assert "for Codex" in installed_codex.requests[-1].text
    assert "for Claude" in model.requests[-1].text

    for thread, requested_model, transition in (
        (on_claude, MODEL, "claude to codex"),
        (on_codex, "opus", "codex to claude"),
    ):
        with pytest.raises(RpcError) as refusal:
            await client.request("thread/settings/update", threadId=thread, model=requested_model)
        expected_message = (
            f"cannot change runtime backend from {transition} for {requested_model}; "
            "start a new thread"
        )
        assert (refusal.value.code, str(refusal.value)) == (-32600, expected_message)
        with pytest.raises(RpcError, match=expected_message):
            await client.request("thread/fork", threadId=thread, model=requested_model)
    await client.run(on_codex, "another of its own", model="gpt-6-sol")
    assert installed_codex.requests[-1].body["model"] == "gpt-6-sol"


@pytest.mark.app_rule("helper-thread-model")
@pytest.mark.parametrize("selected", ["agent-sdk-sidecar", "claude-p", "codex-proxy"])
async def test_title_threads_use_codex_only_if_selected(server, model, installed_codex, selected):
    model.script("name it", Use("StructuredOutput", {"title": "Claude"}))
    installed_codex.script("name it", '{"title": "Codex"}')
    client = await server.start(RUNTIME_TYPE=selected)
    thread = await client.start_thread(model=MODEL, ephemeral=True, threadSource="thread_title")
    title = json.loads((await client.run(thread, "name it", outputSchema=TITLE_SCHEMA)).text)[
        "title"
    ]

    on_codex = selected == "codex-proxy"
    assert title == ("Codex" if on_codex else "Claude")
    assert (bool(installed_codex.requests), bool(model.requests)) == (on_codex, not on_codex)


async def test_approval_requests_and_decisions_are_relayed(client, installed_codex, scratch):
    installed_codex.script(
        "run", [Thinking(["H", "m."]), Use("exec_command", {"cmd": "touch ran"})]
    )
    installed_codex.script("edit", Use("apply_patch", {"input": PATCH}))
    thread = await client.start_thread(
        model=MODEL, approvalPolicy="untrusted", sandbox="danger-full-access"
    )
    client.decide("decline")
    declined = await client.run(thread, "run")
    client.decide("cancel")
    cancelled = await client.run(thread, "run")
    assert not (scratch.project / "ran").exists()
    client.decide("accept")
    edited = await client.run(thread, "edit")

    assert declined.items("commandExecution")[0]["status"] == "declined"
    assert "".join(p["delta"] for p in declined.params("item/reasoning/summaryTextDelta")) == "Hm."
    assert cancelled.status == "interrupted"
    assert (scratch.project / "new.txt").read_text() == "fresh\n"
    assert "+fresh" in edited.params("turn/diff/updated")[-1]["diff"]
    assert edited.params("thread/tokenUsage/updated")


async def test_interrupt_cancels_approval_request_and_terminates_command(
    client, installed_codex, scratch
):
    call = {"cmd": "echo $$ > pid; echo up; exec sleep 300", "yield_time_ms": 30_000}
    installed_codex.script("run", Use("exec_command", call), Hold())
    thread = await client.start_thread(
        model=MODEL, approvalPolicy="untrusted", sandbox="danger-full-access"
    )
    turn = await client.start_turn(thread, "run")
    approval_request = await client.next("item/commandExecution/requestApproval")
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    await client.next("serverRequest/resolved", requestId=approval_request["id"])
    assert (await client.finish(thread)).status == "interrupted"

    turn = await client.start_turn(thread, "run", approvalPolicy="never")
    await client.next("item/started", lambda p: p["item"].get("processId"), turnId=turn)
    file = scratch.project / "pid"
    await wait_until(lambda: file.exists() and file.read_text())
    command = psutil.Process(int(file.read_text()))
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    await asyncio.to_thread(command.wait, 30)


async def test_command_left_running_is_background_terminal(client, installed_codex):
    installed_codex.script("serve", Use("exec_command", {"cmd": "sleep 300", "yield_time_ms": 250}))
    thread = await client.start_thread(
        model=MODEL, approvalPolicy="never", sandbox="danger-full-access"
    )
    await client.run(thread, "serve")
    (job,) = (await client.request("thread/backgroundTerminals/list", threadId=thread))["data"]
    assert "sleep 300" in job["command"]
    stopped = await client.request(
        "thread/backgroundTerminals/terminate", threadId=thread, processId=job["processId"]
    )
    assert stopped["terminated"]
    await client.next("item/completed", lambda p: p["item"].get("exitCode") is not None)
    assert (await client.request("thread/backgroundTerminals/list", threadId=thread))["data"] == []


async def test_sandbox_and_plan_mode_are_enforced_without_trusting_project(
    client, installed_codex, scratch
):
    config = (scratch.codex_home / "config.toml").read_text()
    installed_codex.script("write", Use("exec_command", {"cmd": "touch inside ../outside"}))
    thread = await client.start_thread(model=MODEL)
    plan = {"mode": "plan", "settings": {"model": MODEL}}
    sandbox = {"type": "workspaceWrite", "excludeSlashTmp": True}
    await client.run(thread, "write", collaborationMode=plan, sandboxPolicy=sandbox)
    assert not (scratch.project / "inside").exists()

    await client.run(thread, "write", collaborationMode=plan | {"mode": "default"})
    assert (scratch.project / "inside").exists()
    assert not (scratch.root / "outside").exists()
    assert (scratch.codex_home / "config.toml").read_text() == config


async def test_forks_and_restarts_use_codex_rollout(server, client, installed_codex, scratch):
    thread = await client.start_thread(model=MODEL, developerInstructions="Be brief.")
    await client.run(thread, "apple")
    fork = (await client.request("thread/fork", threadId=thread))["thread"]["id"]
    await client.run(fork, "banana")
    client = await server.start()
    await client.request("thread/resume", threadId=thread)
    await client.run(thread, "cherry")
    for request in installed_codex.requests[1:]:
        assert [m["role"] for m in request.messages] == ["user", "assistant", "user"]
        assert request.text.count("Be brief.") == 1

    await client.request("thread/compact/start", threadId=thread)
    compacted = await client.finish(thread)
    assert (compacted.status, len(compacted.items("contextCompaction"))) == ("completed", 1)

    await server.stop()
    for rollout in scratch.codex_home.glob("sessions/**/*.jsonl"):
        rollout.unlink()
    client = await server.start()
    await client.request("thread/resume", threadId=thread)
    assert (await client.run(thread, "damson")).status == "completed"
    assert "cherry" in installed_codex.requests[-1].text


async def test_plan_mode_relays_questions_and_ephemeral_fork_keeps_context(client, installed_codex):
    options = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]
    question = {"id": "q", "header": "Colour", "question": "Which?", "options": options}
    installed_codex.script("plan", Use("request_user_input", {"questions": [question]}))
    client.answers["item/tool/requestUserInput"] = {"answers": {"q": {"answers": ["Teal"]}}}
    thread = await client.start_thread(model=MODEL)
    await client.run(
        thread, "plan", collaborationMode={"mode": "plan", "settings": {"model": MODEL}}
    )
    side = await client.request("thread/fork", threadId=thread, ephemeral=True, excludeTurns=True)
    await client.run(side["thread"]["id"], "aside")

    assert "Teal" in installed_codex.requests[-1].text


async def test_permission_change_applies_from_next_turn(client, installed_codex, scratch):
    installed_codex.script("wait", hold := Hold())
    installed_codex.script("write", Use("exec_command", {"cmd": "touch made"}))
    thread = await client.start_thread(
        model=MODEL, approvalPolicy="never", sandbox="danger-full-access"
    )
    await client.start_turn(thread, "wait")
    await asyncio.to_thread(hold.reached.wait, 60)
    await client.request("thread/settings/update", threadId=thread, permissions=":read-only")
    await client.next("warning", lambda p: "from the next turn" in p["message"])
    hold.release()
    await client.finish(thread)

    assert (await client.run(thread, "write")).status == "completed"
    assert not (scratch.project / "made").exists()


async def test_crash_fails_turn_and_thread_recovers(client, installed_codex):
    hold = Hold()
    installed_codex.script("wait", hold)
    installed_codex.script("limit", ApiError(401, message="Sign in"))
    thread = await client.start_thread(model=MODEL)
    turn = await client.start_turn(thread, "wait")
    await asyncio.to_thread(hold.reached.wait, 60)
    (codex,) = iter_codex_processes(psutil.Process().children())
    codex.kill()

    assert "Codex exited with code -9" in (await client.finish(thread, turn)).error
    assert "Sign in" in (await client.run(thread, "limit")).error


@pytest.mark.parametrize("ending", ["cancel", "restart"])
async def test_steer_dropped_by_codex_is_resent(server, client, installed_codex, ending):
    installed_codex.script("apple", Use("exec_command", {"cmd": "touch ran"}))
    installed_codex.script("cherry", "Noted.")
    thread = await client.start_thread(
        model=MODEL, approvalPolicy="untrusted", sandbox="danger-full-access"
    )
    turn = await client.start_turn(thread, "apple")
    approval_request = await client.next("item/commandExecution/requestApproval")
    input_sent = asyncio.Event()

    class InputObserver:
        @hookimpl(trylast=True)
        def turn_input(self):
            input_sent.set()

    server.app.hooks.register(InputObserver(), "watcher")
    steer = [{"type": "text", "text": "banana"}]
    await client.request("turn/steer", threadId=thread, expectedTurnId=turn, input=steer)
    await input_sent.wait()
    if ending == "cancel":
        client.answer(approval_request, {"decision": "cancel"})
        await client.finish(thread, turn)
    else:
        client = await server.start()
        await client.request("thread/resume", threadId=thread)

    await client.run(thread, "cherry")
    assert [installed_codex.requests[-1].text.count(word) for word in ("apple", "banana")] == [1, 1]


async def test_compaction_preserves_recap(server, installed_codex):
    client = await server.start(HANDOFF=1)
    thread = await client.start_thread()
    await client.run(thread, "apple")
    await client.request("thread/settings/update", threadId=thread, model=MODEL)
    await client.request("thread/compact/start", threadId=thread)
    assert (await client.finish(thread)).status == "completed"
    await client.run(thread, "banana")

    assert [request.text.count("apple") for request in installed_codex.requests] == [1, 1]


async def test_crash_before_message_is_recorded_preserves_recap(server, installed_codex, scratch):
    # Codex runs this hook after it has begun a turn, and before it records the message.
    hook_script = scratch.write("gate.sh", "[ -e died ] || { touch died; exec sleep 300; }")
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"sh {hook_script}"}]}]}
    client = await server.start(HANDOFF=1)
    thread = await client.start_thread(config={"bypass_hook_trust": True})
    await client.run(thread, "apple")
    # A turn on Claude Code would be refused with it.
    installed_codex.configure(scratch, hooks=hooks)
    turn = await client.start_turn(thread, "banana", model=MODEL)
    await client.next("hook/started", turnId=turn)
    await wait_until((scratch.project / "died").exists)
    server.app.sessions.get(server.app.threads.loaded[thread])._peer._child.kill()
    assert (await client.finish(thread, turn)).status == "failed"

    await client.run(thread, "cherry")
    assert [installed_codex.requests[-1].text.count(word) for word in ("apple", "banana")] == [1, 1]


async def test_claude_and_codex_stream_side_by_side_and_die_with_the_daemon(
    host, model, installed_codex
):
    holds = {"sonnet": Hold(), MODEL: Hold()}
    model.script("speak", [Text("Claude begins."), holds["sonnet"], "Claude ends."])
    installed_codex.script("speak", [Text("Codex begins."), holds[MODEL], "Codex ends."])
    daemon = host.start_daemon()
    async with host.proxy() as client:
        await client.initialize()
        claude, codex = [await client.start_thread(model=name) for name in holds]
        for thread in (claude, codex):
            await client.start_turn(thread, "speak")
        await client.next("item/agentMessage/delta", threadId=claude, delta="Claude begins.")
        await client.next("item/agentMessage/delta", threadId=codex, delta="Codex begins.")
        assert client.params("turn/completed") == []
        for hold in holds.values():
            hold.release()
        assert (await client.finish(claude)).text == "Claude ends."
        assert (await client.finish(codex)).text == "Codex ends."

    children = psutil.Process(daemon.pid).children(recursive=True)
    assert any(iter_codex_processes(children))
    daemon.kill()
    await wait_until(lambda: not any(map(is_running, children)))
