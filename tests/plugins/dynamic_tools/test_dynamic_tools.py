import json

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Use
from claude_codex.plugins.dynamic_tools.calls import parse_response

pytestmark = pytest.mark.anyio

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "YPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)


def make_flat_spec(name, **fields):
    return {"name": name, "description": "Does it.", "inputSchema": {"type": "object"}, **fields}


def make_function_spec(name, **fields):
    return make_flat_spec(name, type="function", **fields)


def make_namespace_spec(name, *tools):
    return {"type": "namespace", "name": name, "description": "Some.", "tools": list(tools)}


def make_text_content(text):
    return {"type": "inputText", "text": text}


async def list_offered_tools(server, thread):
    spec = await server.app.sessions.build_spec(await server.app.threads.get(thread))
    return [(t.server, t.name, t.deferred) for t in spec.tools if t.description == "Does it."]


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ([make_function_spec("a b")], "must match"),
        ([make_function_spec("a" * 129)], "at most 128"),
        ([make_function_spec("a"), make_function_spec("a")], "duplicate dynamic tool name: a"),
        ([make_function_spec("mcp__a")], "is reserved"),
        ([make_function_spec("a", deferLoading=True)], "must include a namespace"),
        ([make_function_spec("a", inputSchema={"type": "null"})], "must describe an object"),
        ([make_namespace_spec("web", make_function_spec("a"))], "reserved Responses API namespace"),
        ([make_namespace_spec("n")], "at least one tool"),
        ([make_flat_spec("a", namespace=["n"])], "namespace must match"),
        ([make_function_spec("a"), make_flat_spec("b")], "Invalid request"),
    ],
)
async def test_invalid_tool_fails_thread_start(server, tools, message):
    client = await server.start(MOCK=1, DYNAMIC_TOOLS=1)

    with pytest.raises(RpcError, match=message):
        await client.start_thread(dynamicTools=tools)

    assert not server.app.threads.loaded


async def test_tools_persist_across_restart_and_fork_and_are_hidden_in_plan_mode(server):
    client = await server.start(MOCK=1, DYNAMIC_TOOLS=1)
    tools = [make_flat_spec("a"), make_flat_spec("b", namespace="app", exposeToContext=False)]
    thread = await client.start_thread(dynamicTools=tools)
    await client.run(thread, "hello")

    client = await server.start(MOCK=1, DYNAMIC_TOOLS=1)
    fork = (await client.request("thread/fork", threadId=thread))["thread"]["id"]

    expected = [("dynamic_tools", "a", False), ("app", "b", True)]
    assert (
        await list_offered_tools(server, thread)
        == await list_offered_tools(server, fork)
        == expected
    )
    plan = {"mode": "plan", "settings": {"model": ""}}
    await client.run(fork, "plan", collaborationMode=plan)
    assert await list_offered_tools(server, fork) == []


async def test_overlong_name_and_conflicting_namespace_are_omitted(server):
    client = await server.start(MOCK=1, DYNAMIC_TOOLS=1, MCP_SERVERS='{"own": {"command": "x"}}')
    reserved = [
        make_namespace_spec(name, make_function_spec("a")) for name in ("own", "codex_goal")
    ]

    thread = await client.start_thread(
        dynamicTools=[*reserved, make_function_spec("x" * 60), make_function_spec("kept")]
    )

    assert await list_offered_tools(server, thread) == [("dynamic_tools", "kept", False)]


async def test_no_tools_are_offered_without_switch(server, client):
    assert (
        await list_offered_tools(
            server, await client.start_thread(dynamicTools=[make_flat_spec("a")])
        )
        == []
    )


@pytest.mark.parametrize(
    ("answer", "words", "success"),
    [
        ({"contentItems": [make_text_content("No.")], "success": False}, "No.", False),
        ({"structuredContent": {"a": 1}}, '{"a":1}', True),
        ({"errorMessage": "Broke."}, "Broke.", False),
        ({"contentItems": [{"type": "inputText"}], "success": True}, "not valid", False),
        ({"success": True}, "not valid", False),
        (
            {"contentItems": [{"type": "inputImage", "imageUrl": "http://a/b"}], "success": True},
            "remote URL",
            False,
        ),
    ],
)
def test_response_is_parsed_or_reported_as_failure(answer, words, success):
    (content,), succeeded = parse_response(answer)

    assert words in content["text"]
    assert succeeded == success


@pytest.mark.app_rule("dynamic-tools")
async def test_claude_calls_client_tool_without_approval(server, model):
    client = await server.start(DYNAMIC_TOOLS=1)
    contents = [
        make_text_content("Opened."),
        {"type": "inputImage", "imageUrl": f"data:image/png;base64,{PIXEL}"},
        {"type": "inputAudio", "audioUrl": "data:audio/wav;base64,AAAA"},
    ]
    client.answers["item/tool/call"] = {"contentItems": contents, "success": True}
    model.script("show", Use("mcp__app__open", {"file": "a"}, id="toolu_1"), "Done.")
    thread = await client.start_thread(
        dynamicTools=[make_namespace_spec("app", make_function_spec("open"))]
    )

    turn = await client.run(thread, "show")

    ids = {"threadId": thread, "turnId": turn.turn["id"], "callId": "toolu_1"}
    call = {"namespace": "app", "tool": "open", "arguments": {"file": "a"}}
    assert turn.params("item/tool/call") == [ids | call]
    _, item, _ = turn.items()
    assert (item["type"], item["id"], item["status"]) == ("dynamicToolCall", "toolu_1", "completed")
    assert item["contentItems"] == contents
    assert "Opened." in model.requests[-1].text
    assert "audio/wav, which Claude cannot take in" in model.requests[-1].text
    assert '"media_type": "image/png"' in json.dumps(model.requests[-1].body)


async def test_interrupt_withdraws_pending_call(server, model):
    client = await server.start(DYNAMIC_TOOLS=1)
    model.script("wait", Use("mcp__dynamic_tools__slow"), "Done.")
    thread = await client.start_thread(dynamicTools=[make_function_spec("slow")])
    turn_id = await client.start_turn(thread, "wait")
    request = await client.next("item/tool/call")

    await client.request("turn/interrupt", threadId=thread, turnId=turn_id)
    turn = await client.finish(thread)

    assert (turn.status, turn.items("dynamicToolCall")[0]["status"]) == ("interrupted", "failed")
    await client.next("serverRequest/resolved", requestId=request["id"])
    model.script("hello", "Hi.")
    assert (await client.run(thread, "hello")).text == "Hi."


async def test_subagent_call_is_sent_in_root_thread_turn(server, model):
    client = await server.start(DYNAMIC_TOOLS=1)
    client.answers["item/tool/call"] = {
        "contentItems": [make_text_content("Opened.")],
        "success": True,
    }
    task = {"description": "Open it", "prompt": "inner-job", "run_in_background": False}
    model.script("outer-job", Use("Agent", task), "Done.")
    model.script("inner-job", Use("mcp__dynamic_tools__open"), "It is open.")
    thread = await client.start_thread(dynamicTools=[make_function_spec("open")])

    turn = await client.run(thread, "outer-job")

    assert [item["status"] for item in turn.items("dynamicToolCall")] == ["completed"]
    assert any("Opened." in request.text for request in model.requests)
