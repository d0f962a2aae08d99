"""Authentication over ws://, and WebSocket client handling."""

import asyncio
import hashlib
import json
import os
import re
import socket
import struct
import time
import urllib.request
from contextlib import suppress

import jwt
import psutil
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Opcode

from claude_codex.core.api import SetupError, TransportSettings
from claude_codex.core.rpc.dispatch import MAX_MESSAGE_BYTES
from claude_codex.core.testing import wait_until
from claude_codex.core.transport import auth
from claude_codex.core.transport.auth import WebSocketAuthenticator

pytestmark = pytest.mark.anyio
requires_linux = pytest.mark.skipif(not auth.SOCKET_TABLE.exists(), reason="needs Linux")

TOKEN = "a-token-that-is-long-enough-to-sign-with"


@pytest.fixture(autouse=True)
def mock_backend(host):
    host.configure(MOCK=1)


@pytest.fixture
def secret(tmp_path):
    path = tmp_path / "secret"
    path.touch(0o600)
    path.write_text(f"{TOKEN}\r\n", "utf-8-sig")
    return path


async def start_listener(host, *flags):
    host.spawn(host.shim, "app-server", "--listen", "ws://localhost:0", *flags)
    await wait_until(lambda: "listening on" in host.log.read_text())
    return re.search(r"ws://\S+", host.log.read_text())[0]


async def get_handshake_status(url, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        async with connect(url, additional_headers=headers, proxy=None, **options):
            return 101
    except InvalidStatus as error:
        return error.response.status_code


@requires_linux
async def test_loopback_accepts_same_user_and_rejects_browser_origin(host):
    url = await start_listener(host)

    assert await get_handshake_status(url, origin=url.replace("ws:", "http:")) == 403
    assert await get_handshake_status(url, origin="") == 403
    async with connect(url, proxy=None) as connection, host.client(connection) as client:
        await client.initialize()
        assert (await client.run(await client.start_thread(), "hello")).status == "completed"


@requires_linux
async def test_other_user_requires_token(host):
    url = await start_listener(host)
    if os.geteuid():
        pytest.skip("only root can own a socket as another user")
    os.seteuid(65534)
    try:
        other_user_socket = socket.socket()
    finally:
        os.seteuid(0)
    other_user_socket.connect(("127.0.0.1", int(url.rpartition(":")[2])))

    assert await get_handshake_status(url, sock=other_user_socket) == 401


@requires_linux
def test_closed_socket_has_no_owner():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        endpoints = client.getsockname(), listener.getsockname()
        assert auth.get_peer_uid(*endpoints) == os.geteuid()
        client.close()
        assert auth.get_peer_uid(*endpoints) is None


@pytest.mark.parametrize("source", ["file", "digest", "variable", "generated"])
async def test_capability_token_is_required_and_sufficient(host, secret, source):
    flags = {
        "file": ["--ws-auth", "capability-token", "--ws-token-file", secret],
        "digest": ["--ws-token-sha256", hashlib.sha256(TOKEN.encode()).hexdigest().upper()],
        "variable": [],
        "generated": ["--ws-auth", "capability-token"],
    }
    host.configure(WS_TOKEN=TOKEN * (source == "variable"), WS_ALLOWED_ORIGINS="http://a.test")
    url = await start_listener(host, *flags[source])
    token = (
        (host.scratch.state / "ws-token").read_text().strip() if source == "generated" else TOKEN
    )

    assert [
        await get_handshake_status(url, candidate) for candidate in (None, token[:-1], token)
    ] == [401, 401, 101]
    subprotocols = ["claude-codex.v1", f"claude-codex.bearer.{token}"]
    async with connect(
        url, subprotocols=subprotocols, origin="http://a.test", proxy=None
    ) as connection:
        assert connection.subprotocol == "claude-codex.v1"
    assert await get_handshake_status(url, token, origin="http://b.test") == 403
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(url.replace("ws:", "http:") + "/readyz").status == 200
    assert token not in host.log.read_text()


async def test_signed_token_requires_valid_signature_and_claims(host, secret):
    flags = ["--ws-auth", "signed-bearer-token", "--ws-shared-secret-file", secret]
    url = await start_listener(host, *flags, "--ws-issuer", "me", "--ws-audience", "you")
    valid_claims = {"exp": time.time() + 600, "iss": "me", "aud": "you"}
    invalid_claims = [
        valid_claims | {"exp": 1},
        valid_claims | {"iss": "x"},
        valid_claims | {"aud": "x"},
        {"iss": "me", "aud": "you"},
    ]
    key, wrong_key = (jwt.Key.from_secret(secret, "HS256") for secret in (TOKEN, TOKEN[::-1]))
    forged = [jwt.encode(valid_claims, wrong_key), jwt.encode(valid_claims, None, "none"), TOKEN]

    assert await get_handshake_status(url, jwt.encode(valid_claims, key)) == 101
    for token in [*(jwt.encode(claims, key) for claims in invalid_claims), *forged]:
        assert await get_handshake_status(url, token) == 401


@pytest.mark.parametrize(
    ("address", "settings", "expected_error"),
    [
        ("0.0.0.0", {}, "non-loopback websocket listener 0.0.0.0 without auth"),
        ("::", {"ws_auth": "none"}, "without auth"),
        ("127.0.0.1", {"ws_token": "short"}, "16 or more"),
        ("127.0.0.1", {"ws_token_sha256": "abc"}, "64 hex digits"),
        ("127.0.0.1", {"ws_token": TOKEN, "ws_token_sha256": "0" * 64}, "one token source"),
        ("127.0.0.1", {"ws_token": TOKEN, "ws_auth": "none"}, "does not go with"),
        ("127.0.0.1", {"ws_auth": "signed-bearer-token"}, "needs --ws-shared-secret-file"),
    ],
)
def test_unsafe_settings_are_rejected_before_listening(tmp_path, address, settings, expected_error):
    with pytest.raises(SetupError, match=expected_error):
        WebSocketAuthenticator(TransportSettings(**settings), address, tmp_path)


def test_token_file_readable_by_others_is_rejected(tmp_path, secret):
    secret.chmod(0o644)

    with pytest.raises(SetupError, match="chmod 600"):
        WebSocketAuthenticator(TransportSettings(ws_token_file=secret), "127.0.0.1", tmp_path)


def test_token_is_generated_when_peer_uid_is_unavailable(tmp_path, monkeypatch):
    monkeypatch.setattr(auth, "SOCKET_TABLE", tmp_path / "absent")

    WebSocketAuthenticator(TransportSettings(), "127.0.0.1", tmp_path)

    assert (tmp_path / "ws-token").stat().st_mode & 0o777 == 0o600
    with pytest.raises(SetupError, match="use a token"):
        WebSocketAuthenticator(TransportSettings(ws_auth="none"), "127.0.0.1", tmp_path)


async def test_oversized_message_is_rejected_at_frame_header(host):
    host.start_daemon()
    async with host.socket() as other, host.connect_socket() as connection:
        await other.initialize()

        connection.transport.write(struct.pack("!BBQ4x", 0x81, 0xFF, MAX_MESSAGE_BYTES + 1))

        with pytest.raises(ConnectionClosed, match="1009"):
            await connection.recv()
        assert (await other.run(await other.start_thread(), "hello")).status == "completed"


async def create_large_thread(client):
    """Create a thread with 8 MB of history."""
    await client.initialize()
    thread = await client.start_thread()
    for _ in range(4):
        await client.run(thread, "é" * 500_000)
    return thread


def format_request(method, **params):
    return json.dumps({"id": method, "method": method, "params": params})


async def test_pongs_are_sent_during_large_response(host, mocker):
    host.start_daemon()
    async with host.socket() as client:
        thread = await create_large_thread(client)
    async with host.connect_proxy() as connection:
        await connection.send(
            format_request("initialize", clientInfo={"name": "slow", "version": "1"})
        )
        await connection.send(format_request("thread/read", threadId=thread, includeTurns=True))
        received, pong, before_pong = 0, None, None
        frames = mocker.spy(connection, "process_event")
        while received < 8_000_000:
            async for fragment in connection.recv_streaming():
                received += len(fragment.encode())
                if received > 100_000 and before_pong is None:
                    pong = pong or await connection.ping()
                    before_pong = received if pong.done() else None
                    await asyncio.sleep(0.02)

    assert before_pong < 2_000_000  # The data that was already buffered in transit.
    bytes_since_pong = 0
    for (frame,), _ in frames.call_args_list:
        bytes_since_pong = 0 if frame.opcode is Opcode.PONG else bytes_since_pong + len(frame.data)
        # One second of data on a slow connection, regardless of buffering.
        assert bytes_since_pong < 100_000


async def test_stalled_client_is_disconnected_without_blocking_others(host):
    daemon = psutil.Process(host.start_daemon().pid)
    async with host.socket() as client, host.connect_socket() as stalled:
        thread = await create_large_thread(client)
        stalled.transport.pause_reading()
        await stalled.send(
            format_request("initialize", clientInfo={"name": "stuck", "version": "1"})
        )
        await stalled.send(format_request("thread/resume", threadId=thread))

        for _ in range(20):
            with suppress(ConnectionClosed):  # It may have been dropped already.
                await stalled.send(
                    format_request("thread/read", threadId=thread, includeTurns=True)
                )
            assert (await client.run(thread, "hello")).status == "completed"

        await wait_until(
            lambda: host.daemon.send_request("claudeCodex/status")["clients"] == ["test 1"]
        )
        assert daemon.memory_info().rss < 500 << 20
        stalled.transport.abort()
