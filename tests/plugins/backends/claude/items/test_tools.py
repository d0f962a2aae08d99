"""How Claude's tool calls map to items, on the real Claude Code."""

import asyncio
import base64
import shutil
import ssl
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from claude_codex.core.api import Tool, format_command_line, hookimpl
from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.items import tool_calls

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"sandbox": "danger-full-access", "approvalPolicy": "never"}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


@pytest.fixture
def https_site(scratch):
    """A page on loopback, and its certificate: Claude Code fetches only over HTTPS."""

    class QuietHandler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    scratch.write("index.html", "<p>A heron stands here.</p>")
    key, certificate = scratch.root / "key.pem", scratch.root / "site.pem"
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=site"
    files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=scratch.project)
    ) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/", certificate
        server.shutdown()


class SessionConfigPlugin:
    def __init__(self, **fields):
        self.fields = fields

    @hookimpl
    def session_configure(self, spec):
        for name, value in self.fields.items():
            getattr(spec, name).update(value)


@pytest.mark.app_rule("explored-commands")
async def test_reads_and_searches_have_command_actions(claude, model, scratch):
    file = scratch.project / "a.txt"
    file.write_text("heron\n")
    uses = [
        Use("Read", {"file_path": str(file)}),
        Use("Grep", {"pattern": "heron", "path": "."}),
        Use("Glob", {"pattern": "*.txt"}),
        Use("Bash", {"command": "cat a.txt | head -1"}),
    ]
    model.script("rummage", *uses, "Done.")

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "rummage")

    read, grep, glob, cat = items = turn.items("commandExecution")
    assert [[action["type"] for action in item["commandActions"]] for item in items] == [
        *(["read"], ["search"], ["search"], ["read"])
    ]
    assert (read["command"], read["aggregatedOutput"]) == (f"Read {file}", "heron\n")
    assert (grep["command"], glob["aggregatedOutput"]) == ("Grep heron in .", "a.txt")
    assert cat["commandActions"][0]["path"] == str(file)
    assert "EnterPlanMode" not in model.requests[0].text


async def test_each_command_has_output_exit_code_and_duration(claude, model):
    commands = ["echo no >&2; exit 3", "sleep 0.2", "echo a | grep b", "seq 20000"]
    model.script("run them", [Use("Bash", {"command": c}) for c in commands], "Done.")

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "run them")

    items_by_command = {item["command"]: item for item in turn.items("commandExecution")}
    failed, slept, unmatched, long = (
        items_by_command[format_command_line(command)] for command in commands
    )
    assert (failed["status"], failed["exitCode"], failed["aggregatedOutput"]) == ("failed", 3, "no")
    assert (slept["status"], slept["exitCode"], slept["aggregatedOutput"]) == ("completed", 0, "")
    assert slept["durationMs"] >= 200
    assert unmatched["exitCode"] == 1
    assert long["aggregatedOutput"].startswith("1\n2\n")
    assert "[output truncated; all of it is in /" in long["aggregatedOutput"]


@pytest.mark.app_rule("item-completed-replaces")
async def test_image_read_is_image_view_and_missing_image_is_failed_read(claude, model, scratch):
    (scratch.project / "a.PNG").write_bytes(base64.b64decode(PNG))
    uses = [Use("Read", {"file_path": str(scratch.project / n)}) for n in ("a.PNG", "b.png")]
    model.script("peek", *uses, "Done.")

    turn = await claude.run(await claude.start_thread(), "peek")

    assert [item["path"] for item in turn.items("imageView")] == [str(scratch.project / "a.PNG")]
    assert [item["status"] for item in turn.items("commandExecution")] == ["failed"]


async def test_web_search_shows_query_and_declined_fetch_is_declined(claude, model):
    fetch = Use("WebFetch", {"url": model.url, "prompt": "x"})
    model.script("browse", Use("WebSearch", {"query": "herons"}), fetch, "Done.")
    claude.answers["item/commandExecution/requestApproval"] = lambda approval: {
        "decision": "accept" if "herons" in approval["command"] else "decline"
    }

    turn = await claude.run(await claude.start_thread(), "browse")

    (search,), (fetched,) = turn.items("webSearch"), turn.items("commandExecution")
    assert search["action"] == {"type": "search", "query": "herons", "queries": None}
    assert (fetched["command"], fetched["status"]) == (f"WebFetch {model.url}", "declined")
    assert "openPage" in str(turn.params("item/started"))
    assert "openPage" not in str(turn.params("item/completed"))


@pytest.mark.parametrize(("caller", "status"), [("chat", "declined"), ("subagent", "failed")])
async def test_interrupted_fetch_is_not_reported_as_success(claude, model, caller, status):
    """A thread's call ends with Claude Code's refusal. A stopped subagent's has no result."""
    fetch = Use("WebFetch", {"url": model.url, "prompt": "x"})
    agent = Use("Agent", {"description": "Look", "prompt": "[chat]", "run_in_background": False})
    model.script("[chat]", fetch)
    model.script("[subagent]", agent)
    await claude.start_turn(await claude.start_thread(), f"[{caller}]")
    approval = (await claude.next("item/commandExecution/requestApproval"))["params"]

    await claude.request("turn/interrupt", threadId=approval["threadId"], turnId="")

    turn = await claude.finish(approval["threadId"])
    assert turn.items("webSearch") == []
    assert turn.items("commandExecution")[0]["status"] == status


async def test_fetched_page_reaches_model(server, model, https_site):
    url, certificate = https_site
    model.script("[fetch]", Use("WebFetch", {"url": url, "prompt": "Which bird?"}), "Done.")
    ca_env = {"NODE_EXTRA_CA_CERTS": str(certificate)}
    claude = await server.start(
        SessionConfigPlugin(settings={"skipWebFetchPreflight": True}, env=ca_env)
    )

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "[fetch]")

    assert [item["action"] for item in turn.items("webSearch")] == [
        {"type": "openPage", "url": url}
    ]
    assert any("A heron stands here." in request.text for request in model.requests)


async def test_tasks_are_plan_updates_and_survive_restart(server, claude, model):
    creates = [Use("TaskCreate", {"subject": s, "description": s}) for s in ("Dig", "Fill", "Go")]
    model.script(
        "jot it down", *creates, Use("TaskUpdate", {"taskId": "1", "status": "in_progress"})
    )
    model.script("carry on", Use("TaskUpdate", {"taskId": "3", "status": "deleted"}))
    thread = await claude.start_thread()
    first = await claude.run(thread, "jot it down")
    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)

    second = await claude.run(thread, "carry on")

    assert [item["type"] for item in first.items()] == ["userMessage", "agentMessage"]
    assert second.params("turn/plan/updated")[-1]["plan"] == [
        {"step": "Dig", "status": "inProgress"},
        {"step": "Fill", "status": "pending"},
    ]


async def test_todo_write_is_plan_update(server, model):
    todos = [{"content": "Dig", "status": "completed", "activeForm": "Digging"}]
    model.script("jot it down", Use("TodoWrite", {"todos": todos}), "Done.")
    claude = await server.start(SessionConfigPlugin(env={"CLAUDE_CODE_ENABLE_TASKS": "0"}))

    turn = await claude.run(await claude.start_thread(), "jot it down")

    assert turn.params("turn/plan/updated")[0]["plan"] == [{"step": "Dig", "status": "completed"}]


async def test_mcp_calls_and_elicitations_are_reported(server, model):
    stdio = {"command": sys.executable, "args": [str(Path(__file__).parent / "mcp_fixture.py")]}
    claude = await server.start(SessionConfigPlugin(mcp_servers={"a__b.c": stdio}))
    names = "say_it", "fail", "ask", "link"
    model.script("ring them", *(Use(f"mcp__a__b_c__{name}") for name in names))
    form_response = {"action": "accept", "content": {"name": "Ada"}}
    claude.answers["mcpServer/elicitation/request"] = form_response

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "ring them")

    text_call, failed, form_call, url_call = turn.items("mcpToolCall")
    assert (text_call["server"], text_call["tool"]) == ("a__b.c", "say.it")
    assert text_call["result"]["content"] == [{"type": "text", "text": "say.it"}]
    assert (failed["status"], failed["error"]["message"].split()[0]) == ("failed", "fail")
    form, link = turn.params("mcpServer/elicitation/request")
    assert (form["serverName"], form["mode"]) == ("a__b.c", "form")
    assert (link["mode"], link["url"], link["elicitationId"]) == (
        "url",
        "https://127.0.0.1/in",
        "1",
    )
    assert url_call["result"]["structuredContent"]["action"] == "accept"
    assert form_call["result"]["structuredContent"] == form_response


async def test_plugin_tool_can_emit_custom_item(server, model):
    async def run(use):
        await use.turn.complete_item({"type": "imageView", "id": use.id, "path": "/own.png"})
        return "ok"

    class Plugin:
        @hookimpl
        def session_tools(self):
            schema = {"type": "object", "required": ["x"]}
            return [
                Tool("demo", "own", "Own.", {"type": "object"}, run, "internal", shown=False),
                Tool("demo", "strict", "Strict.", schema, run, "internal"),
            ]

    model.script("ring them", Use("mcp__demo__own"), Use("mcp__demo__strict"), "Done.")
    claude = await server.start(Plugin())

    turn = await claude.run(await claude.start_thread(), "ring them")

    started = [p["item"]["type"] for p in turn.params("item/started")]
    assert started == ["userMessage", "imageView", "mcpToolCall", "agentMessage"]
    assert "'x' is a required property" in turn.items("mcpToolCall")[0]["error"]["message"]


async def test_hook_runs_are_shown_and_not_stored(server, model):
    def make_hook(command):
        return [{"hooks": [{"type": "command", "command": command}]}]

    hooks = {"PreToolUse": make_hook("echo not now >&2; exit 2"), "Stop": make_hook("true")}
    claude = await server.start(SessionConfigPlugin(settings={"hooks": hooks}))
    model.script("have a go", Use("Bash", {"command": "ls"}), "Done.")

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "have a go")

    blocked, stop = (p["run"] for p in turn.params("hook/completed"))
    assert [p["run"]["id"] for p in turn.params("hook/started")] == [blocked["id"], stop["id"]]
    assert (blocked["eventName"], blocked["status"]) == ("preToolUse", "blocked")
    assert blocked["entries"] == [{"kind": "feedback", "text": "not now"}]
    assert (stop["eventName"], stop["status"]) == ("stop", "completed")


@pytest.mark.parametrize("name", ["Read", "Grep", "WebFetch", "Bash", "Novel"])
def test_call_with_invalid_input_still_creates_item(name):
    call = tool_calls.ClaudeToolCall("id", name, {"file_path": 3, "pattern": None})

    assert tool_calls.build_started_item(call, "/p", [])["status"] == "inProgress"


async def test_interrupt_cancels_plugin_tool(server, model):
    running, ended = asyncio.Event(), asyncio.Event()

    async def run(use):
        running.set()
        try:
            await asyncio.Future()
        finally:
            ended.set()

    class Plugin:
        @hookimpl
        def session_tools(self):
            return [Tool("demo", "wait", "Wait.", {"type": "object"}, run, "internal")]

    model.script("hang on", Use("mcp__demo__wait"))
    claude = await server.start(Plugin())
    thread = await claude.start_thread()
    turn = await claude.start_turn(thread, "hang on")
    await asyncio.wait_for(running.wait(), 60)

    await claude.request("turn/interrupt", threadId=thread, turnId=turn)

    assert (await claude.finish(thread)).items("mcpToolCall")[0]["status"] == "failed"
    await asyncio.wait_for(ended.wait(), 60)
