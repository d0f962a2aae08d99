import os
import signal
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_codex.core.api import RpcError, Thread, casefold
from claude_codex.core.testing import Client
from claude_codex.plugins.sidebar import index
from claude_codex.plugins.sidebar.text import build_snippet, iter_matches

pytestmark = pytest.mark.anyio

TEXT = (
    'Über Straße 你好世界 ΟΔΟΣ say "hi" 100% a*b x_y NEAR(p) \0 nul '
    + "İp ışık "
    + "long " * 20
    + "終り"
)


async def search_thread_ids(client, term, **params):
    found = await client.request("thread/search", searchTerm=term, **params)
    return [result["thread"]["id"] for result in found["data"]]


@pytest.mark.parametrize("max_index_hits", [1, index.MAX_INDEX_HITS], ids=["scanned", "indexed"])
async def test_term_matches_literally_and_case_insensitively(
    client, create_thread, monkeypatch, max_index_hits
):
    monkeypatch.setattr(index, "MAX_INDEX_HITS", max_index_hits)
    thread = await create_thread(TEXT)
    await create_thread("another thread: hi 100 ab xzy " + "long " * 20)
    found = ["über", "ü", "STRASSE", "你好", "界", "οδος", '"hi"', '"', "%", "a*b", "*", "x_y"]
    for term in [*found, "ip", "IŞIK", "near(p)", "\0 nul", "終り", "り", "long " * 20 + "終"]:
        assert await search_thread_ids(client, term) == [thread], term
    for term in ["你界", "üb*", "1%", "über OR hi", "uber", "'", "long " * 20 + "x"]:
        assert await search_thread_ids(client, term) == [], term


@pytest.mark.parametrize("max_index_hits", [0, index.MAX_INDEX_HITS], ids=["scanned", "indexed"])
async def test_thread_without_turns_is_found_by_title(server, client, monkeypatch, max_index_hits):
    monkeypatch.setattr(index, "MAX_INDEX_HITS", max_index_hits)
    thread = Thread("/", name="Über", preview="First Words")
    await server.app.store.add_thread(thread)
    for term in ("üBER", "first w"):
        assert await search_thread_ids(client, term) == [thread.id]
        listed = await client.request("thread/list", searchTerm=term)
        assert [found["id"] for found in listed["data"]] == [thread.id]
    assert await search_thread_ids(client, "other") == []


async def test_index_reflects_renames_forks_reverts_and_deletes(client, create_thread):
    thread = await create_thread("first", "second")
    assert await search_thread_ids(client, "second") == [thread]
    fork = (await client.request("thread/fork", threadId=thread))["thread"]["id"]
    assert await search_thread_ids(client, "second") == [fork, thread]

    last = (await client.history(thread))[-1]["id"]
    await client.request("thread/revert", threadId=thread, beforeTurnId=last)
    assert await search_thread_ids(client, "second") == [fork]

    for name in ("Zebra", "Okapi"):
        await client.request("thread/name/set", threadId=thread, name=name)
        assert await search_thread_ids(client, name.lower()) == [thread]
    assert await search_thread_ids(client, "zebra") == []

    await client.request("thread/archive", threadId=thread)
    assert await search_thread_ids(client, "first", archived=True) == [thread]
    await client.request("thread/delete", threadId=fork)
    assert await search_thread_ids(client, "first") == []


async def test_deleted_thread_leaves_no_text_in_index(server, client, create_thread):
    thread = await create_thread("private")
    await search_thread_ids(client, "private")
    await client.request("thread/delete", threadId=thread)
    await server.app.service(index.SearchIndex).update()
    assert await server.app.db.rows("SELECT * FROM search_text") == []


async def test_message_sent_before_sigkill_is_found(server, scratch):
    argv = [sys.executable, "-m", "claude_codex.core", "app-server"]
    async with Client.stdio(argv, scratch.env | {"CLAUDE_CODEX_MOCK": "1"}) as killed_client:
        await killed_client.initialize()
        pid = (await killed_client.request("server/diagnostics"))["process"]["id"]
        thread = await killed_client.start_thread()
        await killed_client.start_turn(thread, "last words\nmock: wait")
        os.kill(pid, signal.SIGKILL)
    assert await search_thread_ids(await server.start(MOCK=1), "last words") == [thread]


async def test_threads_created_while_plugin_was_disabled_are_found(server):
    threads = []
    for _ in range(2):  # Before its tables exist, and after.
        client = await server.start(MOCK=1, SIDEBAR=0)
        threads.insert(0, await client.start_thread())
        await client.run(threads[0], "unwatched")
        assert await search_thread_ids(await server.start(MOCK=1), "unwatched") == threads


async def test_running_turn_is_searched_except_commentary(client, create_thread):
    thread = await create_thread()
    await client.start_turn(thread, "mock: wait")
    await client.next("item/agentMessage/delta")
    assert await search_thread_ids(client, "waiting.") == [thread]
    await client.run(thread, "go on")
    await client.next("item/completed", lambda p: p["item"].get("phase") == "commentary")
    assert await search_thread_ids(client, "waiting.") == []


async def test_results_are_paginated(client, create_thread):
    threads = [await create_thread("same") for _ in range(3)]
    first = await client.request("thread/search/stream", searchTerm="same", limit=2)
    assert await search_thread_ids(client, "same", cursor=first["nextCursor"]) == threads[:1]


async def test_search_occurrences_paginates_through_all_matches(client, create_thread):
    thread = await create_thread("😀 ß Pin pin", "none", "PIN")
    found, cursor = [], None
    while cursor or not found:
        page = await client.request(
            "thread/searchOccurrences", threadId=thread, searchTerm="pin", limit=3, cursor=cursor
        )
        found, cursor = found + page["data"], page["nextCursor"]

    assert len(found) == 6  # The mock's answers repeat the messages.
    assert found[0]["snippetMatchRange"] == {"start": 5, "end": 8}
    turns = await client.request(
        "thread/turns/list", threadId=thread, cursor=found[0]["turnCursor"]
    )
    assert [turn["id"] for turn in turns["data"]] == [found[0]["turnId"]]


async def test_overlong_term_is_rejected(client):
    with pytest.raises(RpcError, match="must not exceed 10000 characters"):
        await search_thread_ids(client, "x" * 10_001)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("aßİﬃ😀Σς ", max_size=200), st.text("asifσ😀", min_size=1, max_size=2))
def test_match_range_covers_term(text, term):
    spans = list(iter_matches(text, casefold(term)))
    assert len(spans) == casefold(text).count(casefold(term))
    for span in spans:
        snippet_text, start, end = build_snippet(text, *span)
        assert casefold(term) in casefold(
            snippet_text.encode("utf-16-le")[start * 2 : end * 2].decode("utf-16-le")
        )
