"""One client on standard input and output."""

import json
import subprocess

import psutil
import pytest

from claude_codex.core.installation import COMPAT_VERSION
from claude_codex.core.rpc.dispatch import MAX_MESSAGE_BYTES
from claude_codex.core.testing import wait_until

pytestmark = pytest.mark.anyio

INITIALIZE_PARAMS = {"clientInfo": {"name": "test", "version": "1"}}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


@pytest.fixture(autouse=True)
def mock_backend(host):
    host.configure(MOCK=1)


def format_request(request_id, method, **params):
    return json.dumps({"id": request_id, "method": method, "params": params}) + "\n"


def send_request(child, *args, **params):
    child.stdin.write(format_request(*args, **params).encode())
    child.stdin.flush()


def read_response(child):
    return next(message for message in map(json.loads, child.stdout) if "id" in message)


def test_every_request_from_file_stdin_gets_response(host):
    script = host.scratch.root / "requests"
    text = (
        format_request(1, "initialize", **INITIALIZE_PARAMS)
        + "\n{broken\n"
        + format_request(2, "thread/start").strip()
    )
    script.write_text(text, "utf-8-sig", newline="\r\n")

    with script.open() as file:
        result = host.codex("app-server", stdin=file, input=None)

    replies = {m["id"]: m for m in map(json.loads, result.stdout.splitlines()) if "id" in m}
    assert replies[None]["error"]["code"] == -32700
    assert "thread" in replies[2]["result"]
    assert (result.returncode, result.stderr) == (0, "")


async def test_flags_around_subcommand_merge_and_last_wins(host):
    before = [
        "-c",
        "sandbox_mode=read-only",
        "--enable",
        "one",
        "--config=features.two=true",
        "-m",
        "x",
    ]
    after = ["--analytics-default-enabled", "--disable=two", "--code-mode-host", "u", "--stdio"]

    async with host.stdio(*before, "app-server", *after) as client:
        await client.initialize()
        config = (await client.request("config/read"))["config"]

    assert config["sandbox_mode"] == "read-only"
    assert (config["features"]["one"], config["features"]["two"]) == (True, False)


@pytest.mark.parametrize(
    ("flags", "settings", "expected_error"),
    [
        (["--frobnicate"], {}, "--frobnicate"),
        (["--listen", "http://x"], {}, "--listen http://x"),
        (["--listen", "ws://127.0.0.1"], {}, "ws://IP:PORT"),
        (["daemon", "update"], {}, "daemon update"),
        (["-c", "novalue"], {}, "key=value"),
        ([], {"MAX_IDLE_SESSIONS": "many"}, "CLAUDE_CODEX_MAX_IDLE_SESSIONS"),
        ([], {"APP_PLUGIN_MCP": 1, "APP_PLUGIN_SERVER": 1}, "second app-server"),
    ],
)
def test_startup_error_is_one_line_and_creates_no_state(host, flags, settings, expected_error):
    host.configure(**settings)

    result = host.codex("app-server", *flags)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert expected_error in result.stderr
    assert not host.scratch.state.exists()


def test_startup_probe_does_not_open_store(host):
    result = host.codex("app-server", "--print-startup-config", "--startup-client-info", "{}")

    assert json.loads(result.stdout) == {
        "appServerVersion": COMPAT_VERSION,
        "configRequirements": {"requirements": None},
    }
    assert not host.scratch.state.exists()


def test_oversized_line_is_rejected_with_bounded_memory_and_next_is_served(host):
    child = host.spawn("sh", "-c", "ulimit -d 400000; exec codex app-server", **PIPES)
    server, megabyte = psutil.Process(child.pid), b"x" * (1 << 20)
    for _ in range((MAX_MESSAGE_BYTES >> 20) + 1):
        child.stdin.write(megabyte)

    assert "at most 64 MiB" in read_response(child)["error"]["message"]

    for _ in range(400):
        child.stdin.write(megabyte)
    assert server.memory_info().rss < 300 << 20
    child.stdin.write(b"\n")
    send_request(child, 1, "initialize", **INITIALIZE_PARAMS)
    assert "userAgent" in read_response(child)["result"]


async def test_stalled_client_blocks_neither_turn_nor_exit(host):
    child = host.spawn(host.shim, "app-server", **PIPES)
    send_request(child, 1, "initialize", **INITIALIZE_PARAMS)
    read_response(child)
    send_request(child, 2, "thread/start")
    thread = read_response(child)["result"]["thread"]["id"]

    send_request(
        child, 3, "turn/start", threadId=thread, input=[{"type": "text", "text": "x" * 500_000}]
    )

    log = host.scratch.state / "debug.jsonl"
    await wait_until(lambda: log.exists() and "turn.completed" in log.read_text())
    child.stdin.close()
    assert child.wait(60) == 0
