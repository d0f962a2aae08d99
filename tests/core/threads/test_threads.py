"""Thread lifecycle, listing and paged history."""

import asyncio
import subprocess
import uuid

import pytest

from claude_codex.core.api import RpcError, hookimpl
from claude_codex.core.testing import wait_until

pytestmark = pytest.mark.anyio


async def create_thread(client, *texts, **params):
    thread = await client.start_thread(**params)
    for text in texts:
        await client.run(thread, text)
    return thread


async def list_thread_ids(client, **params):
    return [thread["id"] for thread in (await client.request("thread/list", **params))["data"]]


async def fetch_all_pages(client, method, **params):
    data, cursor = [], None
    while True:
        page = await client.request(method, limit=2, cursor=cursor, **params)
        data += page["data"]
        if (cursor := page["nextCursor"]) is None:
            return data


@pytest.mark.app_rule("prediction-provider")
async def test_new_thread_has_safe_defaults(client, scratch):
    started = await client.request("thread/start")

    assert uuid.UUID(started["thread"]["id"]).version == 7
    assert started["cwd"] == str(scratch.project)
    assert started["approvalPolicy"] == "on-request"
    assert started["sandbox"]["type"] == "workspaceWrite"
    assert started["sandbox"]["networkAccess"] is False
    assert started["thread"]["modelProvider"] == "claude-code"


async def test_start_response_precedes_started_notification(client):
    await client.start_thread()
    notification = await client.next("thread/started")

    assert "thread" in client.messages[client.messages.index(notification) - 1]["result"]


@pytest.mark.app_rule("prewarmed-threads")
async def test_thread_is_listed_after_first_turn(client):
    thread = await client.start_thread()
    assert await list_thread_ids(client) == []

    await client.run(thread, "  first words ")

    assert (await client.request("thread/list"))["data"][0]["preview"] == "first words"


async def test_ephemeral_thread_is_not_persisted(server, client):
    thread = await create_thread(client, "secret", ephemeral=True)
    assert await list_thread_ids(client) == []
    with pytest.raises(RpcError, match="ephemeral threads do not support thread/turns/list"):
        await client.request("thread/turns/list", threadId=thread)

    assert await server.app.db.rows("SELECT * FROM items") == []


async def test_listing_sorts_filters_and_pages(client, scratch):
    a, b, c = [await create_thread(client, text) for text in ("Über", "two", "100%")]
    d = await create_thread(client, "elsewhere", cwd=str(scratch.home))
    await client.run(a, "again")

    assert [t["id"] for t in await fetch_all_pages(client, "thread/list")] == [d, c, b, a]
    assert await list_thread_ids(client, sortKey="updated_at", sortDirection="asc") == [b, c, d, a]
    assert await list_thread_ids(client, cwd=str(scratch.home)) == [d]
    assert await list_thread_ids(client, searchTerm="üBER") == [a]
    assert await list_thread_ids(client, searchTerm="%") == [c]
    assert await list_thread_ids(client, excludedThreadIds=[a, d]) == [c, b]
    assert await list_thread_ids(client, modelProviders=["openai"]) == []
    assert await list_thread_ids(client, sourceKinds=["subAgent"]) == []


@pytest.mark.app_rule("thread-git-info")
async def test_git_info_is_stored_without_credentials(server, client, scratch):
    for args in ("init -qb topic", "remote add origin https://me:pw@example.com/r.git"):
        subprocess.run(["git", *args.split()], env=scratch.env, check=True)
    thread = await create_thread(client, "hi")
    await wait_until(lambda: server.app.threads.loaded[thread].git_info)

    client = await server.start(MOCK=1)

    info = (await client.request("thread/list"))["data"][0]["gitInfo"]
    assert info == {"sha": None, "branch": "topic", "originUrl": "https://example.com/r.git"}


async def test_history_pages_in_both_directions(client):
    thread = await create_thread(client, "one", "two\nmock: think", "three")
    turns = await client.history(thread)
    items = [item for turn in turns for item in turn["items"]]

    newest_first = await fetch_all_pages(
        client, "thread/turns/list", threadId=thread, itemsView="full"
    )
    summaries = await fetch_all_pages(
        client, "thread/turns/list", threadId=thread, sortDirection="asc"
    )
    entries = await fetch_all_pages(client, "thread/items/list", threadId=thread)

    assert newest_first == turns[::-1]
    assert [item["type"] for item in summaries[1]["items"]] == ["userMessage", "agentMessage"]
    assert [entry["item"] for entry in entries] == items
    resumed = await client.request("thread/resume", threadId=thread, excludeTurns=True)
    cursor = resumed["itemsBackwardsCursor"]
    backward_page = await client.request(
        "thread/items/list", threadId=thread, cursor=cursor, sortDirection="desc"
    )
    assert [entry["item"] for entry in backward_page["data"]] == items[::-1]


async def test_items_page_from_anchor(client):
    thread = await create_thread(client, "mock: think")
    (turn,) = await client.history(thread)
    scope = {"threadId": thread, "turnId": turn["id"]}

    anchor = {"type": "item", "itemId": turn["items"][1]["id"]}
    page = await client.request("thread/items/list", cursor=anchor, **scope)

    assert [entry["item"] for entry in page["data"]] == turn["items"][2:]
    with pytest.raises(RpcError, match="does not identify an item"):
        await client.request("thread/items/list", cursor=anchor | {"itemId": "x"}, **scope)


async def test_restart_preserves_name_options_and_history(server, client):
    thread = await create_thread(
        client, "one", "two", approvalPolicy="untrusted", sandbox="read-only"
    )
    await client.request("thread/name/set", threadId=thread, name="  Plans ")
    before = await client.history(thread)

    client = await server.start(MOCK=1)
    resumed = await client.request("thread/resume", threadId=thread)

    assert resumed["thread"]["turns"] == before
    assert resumed["thread"]["name"] == "Plans"
    assert (resumed["approvalPolicy"], resumed["sandbox"]["type"]) == ("untrusted", "readOnly")


async def test_archive_interrupts_turn_and_is_reversible(client):
    thread = await client.start_thread()
    await client.start_turn(thread, "mock: wait")

    await client.request("thread/archive", threadId=thread)

    assert (await client.finish(thread)).status == "interrupted"
    assert (await list_thread_ids(client), await list_thread_ids(client, archived=True)) == (
        [],
        [thread],
    )
    with pytest.raises(RpcError, match="is archived"):
        await client.request("thread/resume", threadId=thread)
    await client.request("thread/unarchive", threadId=thread)
    await client.request("thread/resume", threadId=thread)
    assert (await client.run(thread, "back")).status == "completed"


@pytest.mark.app_rule("delete-missing-rollout")
async def test_deleting_removes_every_row(server, client):
    thread = await create_thread(client, "one")

    await client.request("thread/delete", threadId=thread)

    await client.next("thread/deleted", threadId=thread)
    for table in ("threads", "turns", "items"):
        assert await server.app.db.rows(f"SELECT * FROM {table}") == []
    with pytest.raises(RpcError, match=f"^no rollout found for thread id {thread}$"):
        await client.request("thread/delete", threadId=thread)
    assert await client.request("thread/delete", threadId=thread, missingRolloutRecovery=True) == {}


async def test_only_subscribers_receive_turn_notifications(server, client):
    subscriber, non_subscriber = await server.connect(), await server.connect()
    thread = await client.start_thread()
    await subscriber.request("thread/resume", threadId=thread)

    turn = await client.run(thread, "hi")

    assert (await subscriber.finish(thread)).items() == turn.items()
    assert non_subscriber.params("item/completed") == []
    assert non_subscriber.params("thread/status/changed")[-1]["status"] == {"type": "idle"}
    statuses = [(await subscriber.request("thread/unsubscribe", threadId=thread)) for _ in "ab"]
    assert statuses == [{"status": "unsubscribed"}, {"status": "notSubscribed"}]


async def test_thread_is_not_unloaded_during_start(server):
    class SlowPlugin:
        @hookimpl
        async def threads_described(self):
            await asyncio.sleep(0.02)

    client = await server.start(SlowPlugin(), MOCK=1, SESSION_IDLE_MS=1)

    assert (await client.run(await client.start_thread(), "hi")).status == "completed"


async def test_thread_without_subscribers_is_unloaded(server):
    watcher = await server.start(MOCK=1, SESSION_IDLE_MS=20)
    client = await server.connect()
    await create_thread(client, "hi")

    await server.disconnect(client)

    await watcher.next("thread/status/changed", status={"type": "notLoaded"})
    assert (await watcher.request("thread/loaded/list"))["data"] == []
