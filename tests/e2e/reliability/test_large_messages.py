"""Messages with too many values, and histories that are larger than one message may be."""

import json
import resource
import subprocess

import psutil
import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.rpc.value_limit import MAX_VALUES
from claude_codex.core.threads import paging

pytestmark = pytest.mark.anyio

MEMORY_LIMIT_BYTES = 1 << 30
CODEX_CLIENT_MAX_BYTES = 128 << 20


def build_message(object_count):
    objects = b"{}," * (object_count - 1) + b"{}"
    return b'{"id":"large","method":"thread/list","params":{"extra":[%s]}}' % objects


async def assert_value_limit(pid, send, receive):
    async def request(data):
        await send(data)
        while "id" not in (response := json.loads(await receive())):
            pass
        return response

    client_info = {"clientInfo": {"name": "test", "version": "1"}}
    await request(json.dumps({"id": 0, "method": "initialize", "params": client_info}).encode())
    psutil.Process(pid).rlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))

    for object_count in (20 << 20, MAX_VALUES - 3):  # The envelope has four members.
        response = await request(build_message(object_count))
        assert response["id"] == "large"
        assert f"at most {MAX_VALUES} array elements" in response["error"]["message"]
    assert (await request(build_message(MAX_VALUES - 4)))["result"]["data"] == []


async def test_value_limit_on_websocket(host):
    host.configure(MOCK=1)
    daemon = host.start_daemon()
    async with host.connect_socket() as link:
        await assert_value_limit(daemon.pid, lambda data: link.send(data, text=True), link.recv)


async def test_value_limit_on_stdio(host):
    host.configure(MOCK=1)
    process = host.spawn(host.shim, "app-server", stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    async def send(data):
        process.stdin.write(data + b"\n")
        process.stdin.flush()

    async def receive():
        return process.stdout.readline()

    await assert_value_limit(process.pid, send, receive)


async def list_pages(client, method, **params):
    pages = [await client.request(method, **params)]
    while cursor := pages[-1]["nextCursor"]:
        pages.append(await client.request(method, cursor=cursor, **params))
    return [page["data"] for page in pages]


async def test_large_history_does_not_disconnect_client(host):
    image = {"type": "image", "url": "data:image/png;base64,iVBORw0KGgo" + "A" * (11 << 20)}
    host.configure(MOCK=1)
    host.start_daemon()
    async with (
        host.connect_socket(max_size=CODEX_CLIENT_MAX_BYTES) as link,
        host.client(link) as client,
    ):
        await client.initialize(optOutNotificationMethods=["item/started", "item/completed"])
        thread_id = await client.start_thread()
        for _ in range(7):
            await client.run(thread_id, input=[image])

        resumed = await client.request("thread/resume", threadId=thread_id)
        turns = resumed["thread"]["turns"]
        assert [turn["items"][0]["content"][0]["url"] for turn in turns] == [image["url"]] * 7
        assert (await client.request("thread/list"))["data"]


async def test_history_above_response_limit_is_refused_and_can_be_paged(
    server, client, monkeypatch
):
    monkeypatch.setattr(paging, "MAX_PAGE_BYTES", 50_000)
    thread_id = await client.start_thread()
    for size in (10_000, 10_000, 30_000, 10_000):  # The mock's answer repeats the text.
        await client.run(thread_id, "x" * size)
    expected_turns = await client.history(thread_id)
    (connection,) = server.app.clients.connections
    connection.max_response_bytes = 100_000

    with pytest.raises(RpcError, match=r"at most 100000.*thread/turns/list"):
        await client.request("thread/read", threadId=thread_id, includeTurns=True)
    turn_pages = await list_pages(client, "thread/turns/list", threadId=thread_id)
    item_pages = await list_pages(client, "thread/items/list", threadId=thread_id)

    assert list(map(len, turn_pages)) == [1, 1, 2]
    assert [turn["id"] for page in turn_pages for turn in page] == [
        turn["id"] for turn in reversed(expected_turns)
    ]
    assert [entry["item"] for page in item_pages for entry in page] == [
        item for turn in expected_turns for item in turn["items"]
    ]
