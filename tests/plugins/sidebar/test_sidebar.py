"""Cases that the comparison with real Codex omits: restarts, reverts and long histories."""

import pytest

from claude_codex.core.api import RpcError
from claude_codex.plugins.sidebar.tables import PINNED_SECTION_ID

pytestmark = pytest.mark.anyio

WORKTREE_ATTACHMENT = {"attachmentType": "worktree", "identityKey": "/w"}


async def list_thread_ids(client, **params):
    return [thread["id"] for thread in (await client.request("thread/list", **params))["data"]]


async def create_project(client, key="key"):
    created = await client.request("project/create", idempotencyKey=key, name="P", roots=[])
    return created["project"]["id"]


@pytest.mark.app_rule("projects")
async def test_project_and_membership_survive_restart(server, client, create_thread):
    project = await create_project(client)
    inside, outside = await create_thread("a", projectId=project), await create_thread("b")

    client = await server.start(MOCK=1)
    assert await create_project(client) == project
    assert await list_thread_ids(client, projectId=project) == [inside]
    assert await list_thread_ids(client, projectId=None) == [outside]

    await client.request("project/delete", projectId=project)
    client = await server.start(MOCK=1)
    with pytest.raises(RpcError, match=f"^project not found: {project}$"):
        await client.request("project/read", projectId=project)
    with pytest.raises(RpcError, match=r"^idempotency key refers to deleted project: key$"):
        await create_project(client)


async def test_failed_import_does_not_consume_idempotency_key(client, create_thread):
    thread, params = await create_thread("a"), {"idempotencyKey": "k", "name": "P", "roots": []}
    with pytest.raises(RpcError, match="thread not found: gone"):
        await client.request("project/import", threads=[thread, "gone"], **params)
    assert (await client.request("project/list"))["data"] == []
    assert await list_thread_ids(client, projectId=await create_project(client, "k")) == []


@pytest.mark.app_rule("prewarmed-threads")
async def test_empty_thread_is_listed_only_in_its_section(client, create_thread):
    thread = await create_thread()
    await client.request("thread/section/move", threadId=thread, sectionId=PINNED_SECTION_ID)
    assert await list_thread_ids(client) == []
    assert await list_thread_ids(client, sectionId=PINNED_SECTION_ID) == [thread]


@pytest.mark.app_rule("thread-git-info")
async def test_client_set_branch_survives_restart(server, client, create_thread):
    thread, git = (
        await create_thread("a"),
        {"branch": "feat", "originUrl": "https://me:token@host/x"},
    )
    await client.request("thread/metadata/update", threadId=thread, gitInfo=git)
    read = await (await server.start(MOCK=1)).request("thread/read", threadId=thread)
    assert read["thread"]["gitInfo"] == {
        "sha": None,
        "branch": "feat",
        "originUrl": "https://host/x",
    }


async def test_fork_keeps_project_and_attachments_but_not_section(client, create_thread):
    project = await create_project(client)
    thread = await create_thread("a", projectId=project)
    await client.request("thread/section/move", threadId=thread, sectionId=PINNED_SECTION_ID)
    await client.request("thread/attachment/add", threadId=thread, payload=1, **WORKTREE_ATTACHMENT)

    fork = (await client.request("thread/fork", threadId=thread))["thread"]
    await client.request("thread/delete", threadId=thread)

    assert (fork["projectId"], fork["section"]) == (project, None)
    owners = await client.request("thread/attachmentOwner/list", **WORKTREE_ATTACHMENT)
    assert owners["data"] == [{"threadId": fork["id"], "archived": False}]


async def test_reverted_turn_is_no_longer_unread(client, create_thread):
    thread = await create_thread("a")
    first = (await client.request("thread/read", threadId=thread))["readState"]["firstUnread"]
    await client.request("thread/revert", threadId=thread, beforeTurnId=first["turnId"])
    assert (await client.request("thread/read", threadId=thread))["readState"][
        "firstUnread"
    ] is None


@pytest.mark.parametrize("limit", [1, 2, 5])
async def test_timeline_pages_are_contiguous_and_running_turn_has_no_end(
    client, create_thread, limit
):
    thread = await create_thread("a", "mock: think")
    await client.start_turn(thread, "mock: wait")
    await client.next("item/agentMessage/delta", delta="Waiting.")
    entries, cursor = [], None
    while cursor or not entries:
        page = await client.request(
            "thread/timeline/list", threadId=thread, limit=limit, cursor=cursor
        )
        entries, cursor = page["data"] + entries, page["nextCursor"]

    assert [entry.get("item", entry)["type"] for entry in entries] == [
        *("turnStarted", "userMessage", "agentMessage", "turnCompleted"),
        *("turnStarted", "userMessage", "reasoning", "agentMessage", "turnCompleted"),
        *("turnStarted", "userMessage", "agentMessage"),
    ]
    positions = [entry["position"] for entry in entries]
    assert positions == sorted(set(positions))


async def test_legacy_method_lists_items_of_one_turn(client, create_thread):
    thread = await create_thread("a", "b")
    turn = (await client.history(thread))[0]
    listed = await client.request("thread/turns/items/list", threadId=thread, turnId=turn["id"])
    assert listed["data"] == turn["items"]
