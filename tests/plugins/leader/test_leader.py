import json

import pytest

from claude_codex.core.api import Policy, create_agent_message
from claude_codex.core.testing import Use
from claude_codex.plugins.leader import reading
from claude_codex.plugins.leader.child_threads import exceeds_policy

pytestmark = pytest.mark.anyio

PLAN = {"mode": "plan", "settings": {"model": "mock"}}


@pytest.fixture
async def call_leader_tool(server):
    """Return a function that calls a leader tool from one thread on the mock backend."""
    client = await server.start(MOCK=1, LEADER_TOOLS=1, LEADER_MAX_RUNNING=2)
    leader = await client.start_thread()

    async def call_leader_tool(tool, turn=None, **arguments):
        outcome = await client.run(
            leader, f"mock: tool {tool} {json.dumps(arguments)}", **turn or {}
        )
        text = outcome.text
        return text if text.startswith("Error") else json.loads(text.splitlines()[0])

    call_leader_tool.client, call_leader_tool.thread = client, leader
    return call_leader_tool


@pytest.mark.app_rule("server-started-threads", "added-thread-titles", "created-thread-card")
async def test_claude_starts_child_thread_without_leader_tools(server, model, scratch):
    (scratch.project / "secret.txt").write_text("the key is under the mat")
    prompt = f"count herons @{scratch.project}/secret.txt"
    model.script("delegate", Use("mcp__codex_leader__thread_start", {"prompt": prompt}), "Sent.")
    model.script("count herons @", "Nine.")
    claude = await server.start(LEADER_TOOLS=1)
    leader = await claude.start_thread(approvalPolicy="untrusted")

    await claude.run(leader, "delegate")

    child = claude.params("thread/started")[-1]["thread"]
    outcome = await claude.finish(child["id"])
    assert (child["preview"], child["name"]) == (prompt[:200], None)
    assert outcome.items("userMessage")[0]["content"][0]["text"] == prompt
    assert outcome.text == "Nine."
    assert any(f'::created-thread{{threadId="{child["id"]}"}}' in r.text for r in model.requests)
    (child_request,) = [request for request in model.requests if "delegate" not in request.text]
    assert not any("leader" in tool for tool in child_request.tools)
    assert "under the mat" not in child_request.text
    assert (await claude.request("thread/resume", threadId=child["id"]))["approvalPolicy"] == (
        "untrusted"
    )


@pytest.mark.parametrize("action", ["accept", "decline"])
async def test_cwd_outside_writable_paths_requires_approval(server, model, scratch, action):
    (scratch.project / "link").symlink_to(scratch.home)
    start = {"prompt": "tidy", "cwd": str(scratch.project / "link")}
    model.script("delegate", Use("mcp__codex_leader__thread_start", start), "Sent.")
    claude = await server.start(LEADER_TOOLS=1)
    claude.decide(action)
    claude.answers["mcpServer/elicitation/request"] = {"action": action}

    await claude.run(await claude.start_thread(), "delegate")

    (approval_request,) = [m for m in claude.messages if "id" in m and "method" in m]
    assert f"would work in {scratch.home}" in json.dumps(approval_request)
    assert len(claude.params("thread/started")) == (2 if action == "accept" else 1)


@pytest.mark.parametrize("sandbox", ["workspace-write", "read-only"])
async def test_protected_directory_is_rejected_as_child_cwd(server, model, scratch, sandbox):
    directories = [
        scratch.write(f"{name}/file").parent for name in (".claude", ".git/hooks", "src")
    ]
    starts = [{"prompt": "tidy", "cwd": str(directory)} for directory in directories]
    model.script("delegate", *(Use("mcp__codex_leader__thread_start", start) for start in starts))
    claude = await server.start(LEADER_TOOLS=1)

    await claude.run(await claude.start_thread(approvalPolicy="never", sandbox=sandbox), "delegate")

    assert [p["thread"]["cwd"] for p in claude.params("thread/started")[1:]] == [
        str(directories[2])
    ]


async def test_wait_returns_answer_and_marks_it_read(call_leader_tool):
    child = (await call_leader_tool("thread_start", prompt="count", title=" Two\nlines "))[
        "threadId"
    ]
    await call_leader_tool.client.finish(child)
    assert (await call_leader_tool("thread_list"))["threads"][0]["status"] == "done-unread"

    (entry,) = (await call_leader_tool("thread_wait", threadIds=[child]))["threads"]

    assert (entry["title"], entry["turnStatus"]) == ("Two lines", "completed")
    assert entry["lastAgentMessage"].startswith("Claude Code adapter mock response")
    listing = (await call_leader_tool("thread_list", scope="all"))["threads"]
    assert {t["threadId"]: (t["status"], t["startedByYou"]) for t in listing} == {
        child: ("idle", True),
        call_leader_tool.thread: ("working", False),
    }


async def test_running_limit_applies_to_new_turns_but_not_steers(call_leader_tool, server):
    children = [
        (await call_leader_tool("thread_start", prompt="mock: wait"))["threadId"] for _ in range(2)
    ]

    assert "2 of your threads are running" in await call_leader_tool("thread_start", prompt="third")
    assert (await call_leader_tool("thread_wait", threadIds=children, timeoutSec=0))["timedOut"]
    steered = await call_leader_tool("thread_prompt", threadId=children[0], text="stop", wait=True)
    assert (steered["delivered"], steered["turnStatus"]) == ("steered", "completed")
    assert (await call_leader_tool("thread_prompt", threadId=children[0], text="go"))[
        "delivered"
    ] == "newTurn"


async def test_leader_cannot_prompt_blocked_child(call_leader_tool):
    child = (await call_leader_tool("thread_start", prompt="mock: approval"))["threadId"]

    (entry,) = (await call_leader_tool("thread_wait", threadIds=[child]))["threads"]

    assert (entry["status"], entry["blockedOn"]) == ("blocked", "approval")
    assert "waiting for the user" in await call_leader_tool(
        "thread_prompt", threadId=child, text="yes"
    )
    await call_leader_tool.client.next("item/commandExecution/requestApproval", threadId=child)


async def test_leader_reads_and_prompts_only_its_children(call_leader_tool):
    unrelated_thread = await call_leader_tool.client.start_thread()
    await call_leader_tool.client.run(unrelated_thread, "private")
    child = (await call_leader_tool("thread_start", prompt="count"))["threadId"]
    await call_leader_tool.client.finish(child)

    for tool in ("thread_read", "thread_prompt"):
        assert "not an open thread that you" in await call_leader_tool(
            tool, threadId=unrelated_thread, text="x"
        )
    read = await call_leader_tool("thread_read", threadId=child)
    assert [item["type"] for item in read["turns"][0]["items"]] == ["user", "agent"]
    next_page = await call_leader_tool("thread_read", threadId=child, sinceCursor=read["cursor"])
    assert next_page["turns"][0]["items"] == []


async def test_leader_cannot_escalate_permissions_through_child(call_leader_tool):
    child = (await call_leader_tool("thread_start", prompt="count"))["threadId"]

    read_only = {"sandboxPolicy": {"type": "readOnly"}}
    assert "permissions that you lack" in await call_leader_tool(
        "thread_prompt", read_only, threadId=child, text="x"
    )
    assert "Plan mode" in await call_leader_tool(
        "thread_start", {"collaborationMode": PLAN}, prompt="x"
    )


@pytest.mark.parametrize(
    ("policy", "wider"),
    [
        (Policy(), False),
        (Policy("untrusted", {"type": "readOnly"}), False),
        (Policy("never"), True),
        (Policy(sandbox={"type": "dangerFullAccess"}), True),
        (Policy(sandbox={"type": "workspaceWrite", "networkAccess": True}), True),
        (Policy(sandbox={"type": "workspaceWrite", "writableRoots": ["/etc"]}), True),
        (Policy(reviewer="auto_review"), True),
    ],
)
def test_exceeds_policy_detects_wider_policies(policy, wider):
    assert exceeds_policy(policy, Policy(), "/project") == wider


def test_pages_cover_history_once_and_unknown_cursor_resets():
    items = [create_agent_message(str(n) * 9000) for n in range(9)]
    turns = [{"id": str(n), "status": "completed", "items": items[n : n + 3]} for n in (0, 3, 6)]
    page, seen = {"cursor": "gone:3", "hasMore": True}, []
    assert reading.read_page(turns, page["cursor"], set())["cursorReset"]

    while page["hasMore"]:
        page = reading.read_page(turns, page["cursor"], set())
        seen += [item["text"] for turn in page["turns"] for item in turn["items"]]

    assert seen == [str(n) * 4000 for n in range(9)]


async def test_leader_can_prompt_child_in_separate_worktree(server, scratch, run_git):
    run_git("init")
    run_git("commit", "--allow-empty", "-m", "first")
    client = await server.start(MOCK=1, LEADER_TOOLS=1, AUTO_WORKTREE=1)
    leader = await client.start_thread(runtimeWorkspaceRoots=[str(scratch.project)])
    started = await client.run(leader, 'mock: tool thread_start {"prompt": "one"}')
    child = json.loads(started.text.splitlines()[0])["threadId"]

    arguments = json.dumps({"threadId": child, "text": "two"})
    prompted = await client.run(leader, f"mock: tool thread_prompt {arguments}")

    assert json.loads(prompted.text)["threadId"] == child
