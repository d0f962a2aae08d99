"""The handshake, and the errors for invalid input."""

import ast
import importlib.util
from pathlib import Path

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.rpc import connection, dispatch

pytestmark = pytest.mark.anyio

UNKNOWN_THREAD_ID = "01900000-0000-7000-8000-000000000000"


@pytest.mark.app_rule("feature-gates")
async def test_user_agent_contains_compat_version(server):
    await server.start(MOCK=1, COMPAT_VERSION="0.150.0")
    client = await server.connect(None)
    with pytest.raises(RpcError, match=r"^Not initialized$"):
        await client.request("thread/list")

    result = await client.initialize("a/b", "2.0")

    assert result["userAgent"].partition("/")[2].split()[0] == "0.150.0"
    assert result["userAgent"].endswith("(a/b; 2.0)")
    assert result["codexHome"] == str(server.scratch.codex_home)
    with pytest.raises(RpcError, match=r"^Already initialized$"):
        await client.initialize()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"not json", -32700),
        (b"\xff\xfe", -32700),
        (b"[" * 100_000, -32700),
        (b"[1, 2]", -32600),
        (b'{"id": {}, "method": "thread/list"}', -32600),
        (b'{"id": "a"}', -32600),
        (b'{"id": "a", "method": ["x"]}', -32600),
        (b'{"id": "a", "method": "thread/list"}', -32600),
        (b'{"id": "a", "method": "thread/list", "params": []}', -32600),
        (b'{"id": "a", "method": "nope", "params": {}}', -32601),
    ],
    ids=lambda value: repr(value)[:50],
)
async def test_malformed_message_returns_error_and_keeps_connection(client, data, code):
    client.write(data)

    assert (await client.request("thread/list"))["data"] == []
    assert [m["error"]["code"] for m in client.messages if "error" in m] == [code]


@pytest.mark.parametrize(
    ("method", "params", "text"),
    [
        ("thread/read", {}, "missing field `threadId`"),
        ("thread/read", {"threadId": 5}, "invalid `threadId`"),
        ("thread/list", {"limit": "3"}, "invalid `limit`"),
        ("thread/list", {"cursor": "zz"}, "invalid cursor: zz"),
        ("thread/start", {"sandbox": "bogus"}, "invalid `sandbox`"),
        ("thread/start", {"approvalPolicy": "bogus"}, "invalid `approvalPolicy`"),
        ("thread/start", {"cwd": "/no/such"}, "cwd is not a directory: /no/such"),
        ("thread/start", {"permissions": "x"}, "unknown permission profile `x`"),
        ("turn/start", {"threadId": "t", "input": [{"type": "text"}]}, "field `input.0.text`"),
        ("turn/start", {"threadId": "t", "input": [{"type": "x"}]}, "`input.0.type`"),
        (
            "turn/start",
            {"threadId": UNKNOWN_THREAD_ID, "input": []},
            f"thread not found: {UNKNOWN_THREAD_ID}",
        ),
        ("thread/read", {"threadId": UNKNOWN_THREAD_ID}, f"thread not loaded: {UNKNOWN_THREAD_ID}"),
        (
            "thread/resume",
            {"threadId": UNKNOWN_THREAD_ID},
            f"no rollout found for thread id {UNKNOWN_THREAD_ID}",
        ),
    ],
)
async def test_invalid_params_error_names_field(client, method, params, text):
    with pytest.raises(RpcError) as exc_info:
        await client.request(method, **params)

    assert text in str(exc_info.value)
    assert exc_info.value.code == -32600


async def test_experimental_fields_require_capability(server, client):
    stable_client = await server.connect(experimentalApi=False)

    with pytest.raises(RpcError, match=r"thread/start\.dynamicTools requires experimentalApi"):
        await stable_client.request("thread/start", dynamicTools=[])


async def test_client_can_opt_out_of_notifications(server, client):
    opted_out_client = await server.connect(optOutNotificationMethods=["thread/started"])

    await opted_out_client.run(await opted_out_client.start_thread(), "hi")

    assert len(client.params("thread/started")) == 1
    assert opted_out_client.params("thread/started") == []


async def test_lone_surrogate_becomes_replacement_character(client):
    thread = await client.start_thread()
    text = rb"a\ud83d b\\ud83d \ud83d\ude00 \u2028\u0085\u0000"
    params = b'{"threadId":"%s","input":[{"type":"text","text":"%s"}]}' % (thread.encode(), text)

    client.write(b'{"id":"x","method":"turn/start","params":%s}' % params)

    expected = "a\ufffd b\\ud83d \U0001f600 \u2028\u0085\0"
    assert (await client.finish(thread)).text.endswith(expected)
    assert (await client.history(thread))[0]["items"][0]["content"][0]["text"] == expected


async def test_oversized_input_is_rejected(client):
    thread = await client.start_thread()

    with pytest.raises(RpcError) as exc_info:
        await client.start_turn(thread, "x" * (2**20 + 1))

    assert exc_info.value.code == -32602
    assert exc_info.value.data["input_error_code"] == "input_too_large"
    assert (await client.run(thread, "x" * 2**20)).status == "completed"


async def test_deeply_nested_response_is_treated_as_error(client):
    thread, nested = await client.start_thread(), []
    for _ in range(dispatch.MAX_NESTING):
        nested = [nested]
    client.answers["item/commandExecution/requestApproval"] = {
        "decision": "accept",
        "extra": nested,
    }

    turn = await client.run(thread, "mock: approval")

    assert turn.items("commandExecution")[0]["status"] == "declined"


async def test_stalled_client_is_disconnected(monkeypatch):
    monkeypatch.setattr(connection, "MAX_BACKLOG_BYTES", 1000)
    stalled = connection.Connection()

    for _ in range(100):
        stalled.notify("warning", {"message": "x" * 100})

    assert stalled.closed.is_set()
    assert [batch async for batch in stalled.iter_outgoing_batches()] == []


def test_every_wire_type_is_defined_on_first_use():
    spec = importlib.util.find_spec("claude_codex.core.protocol.types")
    types = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(types)
    stub = ast.parse(Path(spec.origin).with_suffix(".pyi").read_text())
    definitions = [node for node in stub.body if isinstance(node, ast.ClassDef | ast.AnnAssign)]
    names = [
        node.name if isinstance(node, ast.ClassDef) else node.target.id for node in definitions
    ]

    assert "ThreadItem" not in vars(types)
    assert [name for name in reversed(names) if not hasattr(types, name)] == []
    assert not hasattr(types, "NoSuchType")
