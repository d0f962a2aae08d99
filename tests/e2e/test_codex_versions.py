"""The newest Codex's additions to the protocol, and compatibility with the oldest."""

import pytest

from claude_codex.core.api import MODEL_PROVIDER, RpcError
from claude_codex.core.protocol.methods import EXPERIMENTAL_FIELDS, REQUESTS
from claude_codex.core.testing.schema import (
    find_schema_violation,
    get_request_types,
    load_codex_schema,
)

pytestmark = pytest.mark.anyio

IMAGE_URL = "data:image/png;base64,aGVsbG8="


def test_request_table_matches_newest_schema(newest_codex):
    assert (
        REQUESTS.keys()
        == get_request_types(load_codex_schema(codex=newest_codex), "ClientRequest").keys()
    )


def test_oldest_stable_requests_need_no_new_field_or_capability(oldest_codex, newest_codex):
    oldest, newest = load_codex_schema(False, oldest_codex), load_codex_schema(codex=newest_codex)
    for method, types in get_request_types(oldest, "ClientRequest").items():
        name, params_required, experimental = REQUESTS[method]
        old_params, new_params = oldest.get(types.params, {}), newest.get(name, {})
        assert not experimental, method
        assert params_required <= types.required, method
        assert set(new_params.get("required", ())) <= set(old_params.get("required", ())), method
        assert not old_params.get("properties", {}).keys() & EXPERIMENTAL_FIELDS.get(method, ())


async def test_responses_to_new_requests_match_newest_schema(newest_codex, client):
    thread = await client.start_thread()
    await client.run(thread, "hello")
    params = {"threadId": thread, "searchTerm": "hello", "markdown": "A plan", "requestId": 1}
    for method in (
        "account/organizationMessages/dismiss",
        "accountSession/list",
        "modelProvider/list",
        "thread/memory/read",
        "thread/metadata/list",
        "thread/prepareApprovedPlan",
        "thread/realtime/list",
        "thread/search/stream",
    ):
        result = await client.request(method, scopeId="s", messageId="m", **params)
        assert find_schema_violation({"result": result}, method, newest_codex) is None
    with pytest.raises(RpcError, match="/login"):
        await client.request("accountSession/add")


async def test_unsupported_fields_are_refused_by_name(client):
    for field in ("disableMcp", "isolatedDynamicTools"):
        with pytest.raises(RpcError, match=f"{field} is not available"):
            await client.start_thread(**{field: True})
    thread = await client.start_thread(disableMcp=False)
    with pytest.raises(RpcError, match="savedSideChatIds is not available"):
        await client.request("thread/delete", threadId=thread, savedSideChatIds=[thread])


async def test_image_is_read_by_content_index(newest_codex, client):
    thread = await client.start_thread()
    content = [{"type": "text", "text": "look"}, {"type": "image", "url": IMAGE_URL}]
    outcome = await client.run(thread, input=content, clientUserMessageId="c")
    (turn,) = await client.history(thread)
    params = {"threadId": thread, "turnId": outcome.turn["id"], "itemId": turn["items"][0]["id"]}
    for source_key in (None, "c:0"):
        result = await client.request("thread/images/read", **params, index=1, sourceKey=source_key)
        assert result == {"url": IMAGE_URL}
        assert find_schema_violation({"result": result}, "thread/images/read", newest_codex) is None
    for change in (
        {"index": 0},
        {"index": 2},
        {"index": -1},
        {"sourceKey": "c:1"},
        {"itemId": "x"},
    ):
        with pytest.raises(RpcError, match="image is unavailable"):
            await client.request("thread/images/read", **params | {"index": 1} | change)


async def test_section_move_is_announced(newest_codex, client):
    thread = await client.start_thread()
    await client.run(thread, "hello")
    section_id = (await client.request("threadSection/create", name="Work"))["section"]["id"]
    for destination in (section_id, None):
        await client.request("thread/section/move", threadId=thread, sectionId=destination)
        message = await client.next("thread/section/changed", threadId=thread)
        assert message["params"]["sectionId"] == destination
        assert find_schema_violation(message, codex=newest_codex) is None


async def test_changed_model_list_is_announced_once(newest_codex, server, scratch):
    client = await server.start()
    scratch.write(server.app.env.home / "claude-models.json", '[{"value": "retired-model"}]')
    assert "retired-model" in str(await client.request("model/list"))

    for _ in range(2):  # Each thread starts a Claude Code, which reports its models.
        await client.run(await client.start_thread(model="haiku"), "hello")

    message = await client.next("model/list/changed")
    assert find_schema_violation(message, codex=newest_codex) is None
    assert client.params("model/list/changed") == [{"modelProvider": MODEL_PROVIDER}]
    assert "retired-model" not in str(await client.request("model/list"))
