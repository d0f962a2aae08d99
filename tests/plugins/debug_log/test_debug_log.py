import json

import pytest

from claude_codex.core.api import RpcError, hookimpl
from claude_codex.core.installation import PYTHON_COMMAND
from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio


class LeakyPlugin:
    @hookimpl
    def turn_input(self, message):
        raise ValueError(message.text)


async def test_log_records_events_without_prompts_or_secrets(server, model, scratch):
    model.script("my pass", Use("Bash", {"command": "echo hunter2 | tee out"}), "It is hunter2.")
    client = await server.start(LeakyPlugin())
    client.decide("accept")
    await client.run(await client.start_thread(), "my password is hunter2")
    with pytest.raises(RpcError):
        await client.request("thread/read", threadId="hunter2")
    await server.stop()

    log = scratch.state / "debug.jsonl"
    text = log.read_text()

    events = {json.loads(line)["event"] for line in text.splitlines()}
    assert events >= {"client.connected", "request", "item", "turn.completed", "server.stopped"}
    assert "turn_input raised ValueError" in text
    assert "thread/read was refused with code -32600" in text
    assert "hunter2" not in text
    assert scratch.env["ANTHROPIC_API_KEY"] not in text
    assert log.stat().st_mode & 0o777 == 0o600


async def test_log_rotates_within_size_and_backup_limits(server, tmp_path):
    path = tmp_path / "logs" / "mine"
    client = await server.start(MOCK=1, DEBUG_LOG=path, DEBUG_LOG_MAX_BYTES=1000, DEBUG_LOG_KEEP=2)
    for _ in range(60):
        await client.request("model/list")
    await server.stop()

    sizes = {file.name: file.stat().st_size for file in path.parent.iterdir()}

    assert sizes.keys() == {"mine", "mine.1", "mine.2"}
    assert max(sizes.values()) <= 1000


@pytest.mark.parametrize("setting", ["0", "/dev/null/log"])
async def test_turn_completes_with_disabled_or_unwritable_log(server, scratch, setting):
    client = await server.start(MOCK=1, DEBUG_LOG=setting)

    assert (await client.run(await client.start_thread(), "hello")).status == "completed"
    assert not (scratch.state / "debug.jsonl").exists()


async def test_logs_command_prints_tail_and_follows_rotation(host):
    def format_event(name):
        return json.dumps({"ts": 0, "pid": 7, "event": name, "ms": 1}) + "\n"

    assert "nothing has been logged" in host.claude_codex("logs").stderr
    log = host.scratch.write(
        host.scratch.state / "debug.jsonl", format_event("first") + format_event("second")
    )
    assert host.claude_codex("logs", "--json").stdout == log.read_text()
    host.spawn(*PYTHON_COMMAND, "logs", "-f", "-n", "1")
    await wait_until(lambda: "[7] second ms=1" in host.log.read_text())

    with log.open("a") as file:
        file.write(format_event("third"))
    log.rename(log.with_suffix(".1"))
    log.write_text(format_event("fourth"))

    await wait_until(lambda: "fourth" in host.log.read_text())
    printed_events = [line.split()[3] for line in host.log.read_text().splitlines()]
    assert printed_events == ["second", "third", "fourth"]
