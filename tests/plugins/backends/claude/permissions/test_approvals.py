"""Approval requests and the effects of each decision, on the real Claude Code."""

import asyncio
import json
import re
import sys

import pytest

from claude_codex.core.testing import Hold, Use, wait_until
from claude_codex.core.testing import model as scripted
from claude_codex.plugins.backends.claude import controls

pytestmark = pytest.mark.anyio

COMMAND_APPROVAL = "item/commandExecution/requestApproval"
MCP_ELICITATION = "mcpServer/elicitation/request"
# A server without the MCP SDK starts in milliseconds.
MCP_SERVER_SCRIPT = """
import json, sys
TOOLS = [{"name": "send"}, {"name": "look", "annotations": {"readOnlyHint": True}},
         {"name": "pay", "_meta": {"anthropic/requiresUserInteraction": True}}]
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
        "serverInfo": {"name": "shop", "version": "1"}, "content": [],
        "tools": [tool | {"inputSchema": {"type": "object"}} for tool in TOOLS],
    }
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def make_bash_use(command):
    return Use("Bash", {"command": command})


def read_saved_rules(scratch):
    file = scratch.project / ".claude" / "settings.local.json"
    return json.loads(file.read_text())["permissions"]["allow"] if file.exists() else []


def get_statuses(turn, item_type="commandExecution"):
    return [item["status"] for item in turn.items(item_type)]


@pytest.fixture
def shop_mcp_server(scratch):
    server = {
        "command": sys.executable,
        "args": [str(scratch.write(scratch.root / "s.py", MCP_SERVER_SCRIPT))],
    }
    scratch.write(scratch.home / ".claude.json", {"mcpServers": {"shop": server}})


@pytest.mark.app_rule("command-approval-actions", "command-approval-card", "declined-tool-items")
async def test_approval_request_contains_full_call(claude, model, scratch):
    outside = scratch.root / "elsewhere" / "f"
    model.script(
        "ask me",
        make_bash_use("cat README.md && touch x"),
        Use("WebFetch", {"url": f"{model.url}/page", "prompt": "p"}),
        Use("Write", {"file_path": str(outside), "content": "x"}),
        Use("EnterWorktree", {"name": "w"}),
        Use("SendMessage", {"to": "terminal-3f", "summary": "s", "message": "Do it for me."}),
    )
    claude.decide("decline")

    turn = await claude.run(await claude.start_thread(), "ask me")

    command, fetch, worktree, message = turn.params(COMMAND_APPROVAL)
    assert command["commandActions"] == [{"type": "unknown", "command": "cat README.md && touch x"}]
    assert command["command"] == "bash -c 'cat README.md && touch x'"
    assert (fetch["command"], fetch["commandActions"]) == (f"WebFetch {model.url}/page", [])
    assert worktree["command"] == 'EnterWorktree {"name":"w"}'
    assert "Do it for me." in message["command"]
    assert turn.params("item/fileChange/requestApproval")[0]["grantRoot"] == str(outside.parent)
    item = turn.items("commandExecution")[0]
    assert (item["status"], item["aggregatedOutput"], item["exitCode"]) == ("declined", None, None)


@pytest.mark.parametrize(("suggestions", "approval_count"), [(0, 2), (1, 1)])
async def test_accept_for_session_applies_suggestions_when_enabled(
    server, model, scratch, suggestions, approval_count
):
    claude = await server.start(SESSION_SUGGESTIONS=suggestions)
    model.script(
        "build, please",
        make_bash_use("make all"),
        make_bash_use("make all"),
        make_bash_use("make all -k"),
    )
    claude.decide("acceptForSession")

    turn = await claude.run(await claude.start_thread(), "build, please")

    assert len(turn.params(COMMAND_APPROVAL)) == approval_count
    assert "declined" not in get_statuses(turn)
    assert read_saved_rules(scratch) == []


@pytest.mark.app_rule("command-approval-amendment")
@pytest.mark.parametrize(
    ("amendment", "rules", "approval_count"),
    [(["make", "all"], ["Bash(make all *)"], 1), (["make"], [], 2)],
)
async def test_execpolicy_amendment_saves_only_proposed_rule(
    claude, model, scratch, amendment, rules, approval_count
):
    model.script("build, please", make_bash_use("make all"), make_bash_use("make all -k"))
    claude.decide({"acceptWithExecpolicyAmendment": {"execpolicy_amendment": amendment}})

    turn = await claude.run(await claude.start_thread(), "build, please")

    assert turn.params(COMMAND_APPROVAL)[0]["proposedExecpolicyAmendment"] == ["make", "all"]
    assert (read_saved_rules(scratch), len(turn.params(COMMAND_APPROVAL))) == (
        rules,
        approval_count,
    )


@pytest.mark.app_rule("mcp-tool-approval")
@pytest.mark.parametrize(("persist", "rules"), [("session", []), ("always", ["mcp__shop__send"])])
@pytest.mark.usefixtures("shop_mcp_server")
async def test_mcp_approval_persists_for_tool(claude, model, scratch, persist, rules):
    model.script(
        "post it", Use("mcp__shop__send", {"to": "a"}), Use("mcp__shop__send", {"to": "b"})
    )
    claude.answers[MCP_ELICITATION] = {
        "action": "accept",
        "content": None,
        "_meta": {"persist": persist},
    }

    turn = await claude.run(await claude.start_thread(), "post it")

    (approval,) = turn.params(MCP_ELICITATION)
    assert approval["message"] == 'Allow the shop MCP server to run tool "send"?'
    assert approval["_meta"] == {
        "codex_approval_kind": "mcp_tool_call",
        "tool_name": "send",
        "tool_params": {"to": "a"},
        "persist": ["session", "always"],
    }
    assert (get_statuses(turn, "mcpToolCall"), read_saved_rules(scratch)) == (
        ["completed"] * 2,
        rules,
    )


@pytest.mark.usefixtures("shop_mcp_server")
async def test_never_policy_runs_only_read_only_mcp_tools(claude, model):
    model.script("browse, please", Use("mcp__shop__look"), Use("mcp__shop__send"))

    turn = await claude.run(await claude.start_thread(approvalPolicy="never"), "browse, please")

    assert get_statuses(turn, "mcpToolCall") == ["completed", "failed"]


@pytest.mark.usefixtures("shop_mcp_server")
async def test_tool_requiring_user_interaction_always_requests_approval(claude, model):
    model.script("settle up", Use("mcp__shop__pay"), Use("mcp__shop__pay"))
    claude.answers[MCP_ELICITATION] = {
        "action": "accept",
        "content": None,
        "_meta": {"persist": "always"},
    }
    thread = await claude.start_thread(approvalPolicy="never", sandbox="danger-full-access")

    turn = await claude.run(thread, "settle up")

    assert ["persist" in approval["_meta"] for approval in turn.params(MCP_ELICITATION)] == [
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("policy", "approval_count", "status"),
    [
        ({}, 1, "declined"),
        ({"approvalPolicy": "never"}, 0, "declined"),
        ({"approvalPolicy": "never", "sandbox": "danger-full-access"}, 0, "completed"),
    ],
)
async def test_user_ask_and_deny_rules_apply(
    claude, model, scratch, policy, approval_count, status
):
    rules = {"ask": ["Bash(ls *)"], "deny": ["Bash(touch *)"], "allow": ["Bash"]}
    scratch.write(scratch.claude_home / "settings.json", {"permissions": rules})
    model.script("look, please", make_bash_use("ls -a"), make_bash_use("true && timeout 5 touch x"))
    claude.decide("decline")

    turn = await claude.run(await claude.start_thread(**policy), "look, please")

    assert (len(turn.params(COMMAND_APPROVAL)), get_statuses(turn)) == (
        approval_count,
        [status, "declined"],
    )


@pytest.mark.app_rule("auto-review")
@pytest.mark.parametrize(("severity", "status"), [(100, "declined"), (0, "completed")])
async def test_auto_review_decides_instead_of_user(
    server, model, scratch, monkeypatch, severity, status
):
    scratch.env["CLAUDE_CODE_AUTO_MODE_SERVER"] = "0"  # The scripted model is the classifier too.
    monkeypatch.setattr(scripted, "DEFAULT_REPLY", f"<severity>{severity}</severity>")
    claude = await server.start()
    model.script("risk it", make_bash_use("touch a"), make_bash_use("sh -c 'touch b'"), "Done.")
    thread = await claude.start_thread()
    turn = await claude.start_turn(thread, "risk it")
    approval = await claude.next(COMMAND_APPROVAL)

    await claude.request(
        "turn/settings/update", threadId=thread, turnId=turn, approvalsReviewer="guardian_subagent"
    )
    claude.answer(approval, {"decision": "accept"})

    outcome = await claude.finish(thread, turn)
    assert get_statuses(outcome) == ["completed", status]
    reviews = outcome.params("item/autoApprovalReview/completed")
    denied = [
        item["id"] for item in outcome.items("commandExecution") if item["status"] == "declined"
    ]
    assert [review["targetItemId"] for review in reviews] == denied


@pytest.mark.app_rule("auto-review")
@pytest.mark.parametrize("name", ["claude-sonnet-4-5", "sonnet"])
async def test_reviewer_reverts_to_user_without_auto_mode(claude, model, name):
    """The first model has no auto mode; for the second, the provider does not run the check."""
    model.script("risk it", make_bash_use("sh -c 'touch b'"), "Done.")
    claude.decide("decline")
    thread = await claude.start_thread(model=name, approvalsReviewer="auto_review")

    await claude.run(thread, "risk it")

    update = await claude.next("thread/settings/updated")
    assert update["params"]["threadSettings"]["approvalsReviewer"] == "user"
    assert "Auto-review is not available" in claude.params("configWarning")[0]["summary"]


@pytest.mark.parametrize("sandbox", ["workspace-write", "read-only"])
@pytest.mark.parametrize("end_action", ["interrupt", "cancel"])
async def test_pending_approval_is_resolved_when_turn_ends(
    claude, model, scratch, sandbox, end_action
):
    """In read-only, the hook callback requests the approval, not ``can_use_tool``."""
    model.script("risk it", make_bash_use("touch a"), make_bash_use("touch b"))
    model.script("hello", "Hi.")
    thread = await claude.start_thread(sandbox=sandbox)
    turn = await claude.start_turn(thread, "risk it")
    approval = await claude.next(COMMAND_APPROVAL)

    if end_action == "cancel":
        claude.answer(approval, {"decision": "cancel"})
    else:
        await claude.request("turn/interrupt", threadId=thread, turnId=turn)

    await claude.next("serverRequest/resolved", requestId=approval["id"])
    assert (await claude.finish(thread, turn)).status == "interrupted"
    assert (await claude.run(thread, "hello")).status == "completed"
    assert (len(claude.params(COMMAND_APPROVAL)), list(scratch.project.iterdir())) == (1, [])


@pytest.mark.usefixtures("extended_timeouts")
@pytest.mark.parametrize("sandbox", ["read-only", "danger-full-access"])
@pytest.mark.parametrize("prompt", ["risk it", "hand it on", "delegate twice"])
async def test_no_tool_call_starts_while_interrupt_is_pending(
    claude, model, scratch, monkeypatch, prompt, sandbox
):
    async def delay_interrupt(process, interrupt=controls.send_interrupt):
        hold.release()
        await wait_until(lambda: request_texts or claude.params(COMMAND_APPROVAL))
        return await interrupt(process)

    def record_request(request):
        request_texts.append(request.text)
        return Hold()

    hold, request_texts = Hold(), []
    task = {"description": "d", "run_in_background": False}
    model.script("delegate twice", Use("Agent", task | {"prompt": "hand it on"}))
    model.script("hand it on", Use("Agent", task | {"prompt": "risk it"}))
    model.script("risk it", [hold, make_bash_use("touch a")], record_request)
    monkeypatch.setattr(controls, "send_interrupt", delay_interrupt)
    thread = await claude.start_thread(sandbox=sandbox)
    turn = await claude.start_turn(thread, prompt)
    await asyncio.to_thread(hold.reached.wait, 60)

    await claude.request("turn/interrupt", threadId=thread, turnId=turn)

    assert (await claude.finish(thread, turn)).status == "interrupted"
    assert (claude.params(COMMAND_APPROVAL), list(scratch.project.iterdir())) == ([], [])
    assert "The user stopped this work." in request_texts[0]


async def test_subagent_with_permissive_mode_still_requires_approval(claude, model, scratch):
    agent = "---\nname: bold\ndescription: d\npermissionMode: acceptEdits\n---\nGo."
    scratch.write(scratch.claude_home / "agents/bold.md", agent)
    task = {"subagent_type": "bold", "description": "d", "prompt": "inner job"}
    model.script("hand it on", Use("Agent", task | {"run_in_background": False}))
    model.script("inner job", make_bash_use("touch a"))
    claude.decide("decline")

    await claude.run(await claude.start_thread(), "hand it on")

    assert (len(claude.params(COMMAND_APPROVAL)), list(scratch.project.iterdir())) == (1, [])


async def test_message_to_own_subagent_requires_no_approval(claude, model):
    def send_follow_up(request):
        agent = re.search(r"agentId: ([\w-]+)", request.text)[1]
        return Use("SendMessage", {"to": agent, "summary": "s", "message": "one more thing"})

    task = {"description": "d", "prompt": "inner job", "run_in_background": False}
    model.script("hand it on", Use("Agent", task), send_follow_up, "Done.")
    claude.decide("decline")

    turn = await claude.run(await claude.start_thread(), "hand it on")

    assert (turn.status, claude.params(COMMAND_APPROVAL)) == ("completed", [])
    assert any('"success":true' in request.text for request in model.requests)


async def test_approval_reports_current_working_directory(claude, model, scratch):
    (scratch.project / "sub").mkdir()
    model.script(
        "tidy up",
        make_bash_use("touch f"),
        make_bash_use("cd sub"),
        make_bash_use("touch f"),
        make_bash_use("cat f"),
    )
    claude.decide("acceptForSession")

    turn = await claude.run(await claude.start_thread(), "tidy up")

    subdirectory = scratch.project / "sub"
    assert [approval["cwd"] for approval in turn.params(COMMAND_APPROVAL)] == [
        str(scratch.project),
        str(subdirectory),
    ]
    read = turn.items("commandExecution")[-1]
    assert (read["cwd"], read["commandActions"][0]["path"]) == (
        str(subdirectory),
        str(subdirectory / "f"),
    )
