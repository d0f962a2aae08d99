"""Which of a client's tools are accepted and offered to the agent."""

from dataclasses import replace

import pytest

from claude_codex.core.api import RpcError, hookspecs

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"DYNAMIC_TOOLS": 1}


def build_function(name):
    return {"type": "function", "name": name, "description": "", "inputSchema": {"type": "object"}}


async def list_tool_names(app, thread):
    tools = await app.hooks.collect_by_plugin(hookspecs.session_tools, thread=thread)
    return [tool.name for tool in tools["dynamic_tools"]]


async def test_tool_with_name_over_api_limit_is_not_offered(app, add_thread):
    thread = await add_thread(dynamicTools=[build_function("ping"), build_function("x" * 64)])

    assert await list_tool_names(app, thread) == ["ping"]


async def test_plan_mode_offers_no_tool(app, add_thread):
    thread = await add_thread(dynamicTools=[build_function("ping")])
    thread.options = replace(thread.options, policy=replace(thread.options.policy, plan=True))

    assert await list_tool_names(app, thread) == []


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a", "a"], "duplicate"), (["a b"], "must match"), (["mcp__a"], "is reserved")],
)
async def test_invalid_name_rejects_thread_start(preprocess_request, names, message):
    with pytest.raises(RpcError, match=message):
        await preprocess_request("thread/start", dynamicTools=[*map(build_function, names)])
