import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio


async def test_a_decision_reaches_the_next_chat(server, model):
    model.script("we chose", Use("mcp__decisions__record", {"text": "Use SQLite."}), "Noted.")
    claude = await server.start(DECISIONS=1)
    await claude.run(await claude.start_thread(), "we chose a database")

    await claude.run(await claude.start_thread(), "add a table")

    assert "Use SQLite." in model.requests[-1].text


async def test_each_project_lists_its_own_latest(server, scratch):
    client = await server.start(MOCK=1, DECISIONS=1, DECISIONS_SHOWN=2)
    thread = await client.start_thread()

    for text in "abc":
        await client.run(thread, f'mock: tool record {{"text": "{text}"}}')

    assert await client.request("decisions/list", cwd=str(scratch.project)) == {"data": ["b", "c"]}
    assert await client.request("decisions/list", cwd=str(scratch.home)) == {"data": []}
    with pytest.raises(RpcError, match="missing field `cwd`"):
        await client.request("decisions/list")


async def test_it_is_off_until_its_switch_is_set(client):
    with pytest.raises(RpcError, match="method not found"):
        await client.request("decisions/list", cwd="/")
