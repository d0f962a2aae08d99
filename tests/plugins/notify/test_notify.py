import json

import pytest

from claude_codex.core.testing import wait_until
from claude_codex.plugins import notify

pytestmark = pytest.mark.anyio


@pytest.fixture
def set_notify_program(scratch):
    """Return a function that sets `notify` to a shell script, with its output file in $0."""
    output = scratch.root / "notified"

    def set_notify_program(
        script='printf "%s\\n" "$1" >> "$0.part"; cp "$0.part" "$0.new"; mv "$0.new" "$0"',
    ):
        line = f"notify = {json.dumps(['sh', '-c', script, str(output)])}\n"
        (scratch.codex_home / "config.toml").write_text(line)
        return output

    return set_notify_program


async def test_claude_turn_sends_codex_notify_payload(server, scratch, set_notify_program):
    output = set_notify_program()
    claude = await server.start(CODEX_NOTIFY=1)
    thread = await claude.start_thread()

    turn = await claude.run(thread, "it's $(done)")

    await wait_until(output.exists)
    assert json.loads(output.read_text()) == {
        "type": "agent-turn-complete",
        "thread-id": thread,
        "turn-id": turn.turn["id"],
        "cwd": str(scratch.project),
        "client": "test",
        "input-messages": ["it's $(done)"],
        "last-assistant-message": "Scripted reply.",
    }


async def test_failed_and_helper_turns_do_not_notify_and_long_text_is_truncated(
    server, set_notify_program
):
    output = set_notify_program()
    client = await server.start(MOCK=1, CODEX_NOTIFY=1)
    thread, helper = await client.start_thread(), await client.start_thread(ephemeral=True)
    server.app.threads.loaded[helper].internal = True

    await client.run(thread, "mock: fail")
    await client.run(helper, "title")
    await client.run(thread, "é" * 500_000)

    await wait_until(output.exists)
    (line,) = output.read_text().splitlines()
    assert json.loads(line)["input-messages"] == ["é" * 15_000]


async def test_stderr_is_logged_without_conversation_text(server, set_notify_program, caplog):
    set_notify_program('echo "cannot send $1" >&2')
    client = await server.start(MOCK=1, CODEX_NOTIFY=1)

    await client.run(await client.start_thread(), 'my "pelican"\nplan')

    await wait_until(lambda: "cannot send" in caplog.text)
    assert "pelican" not in caplog.text


async def test_program_is_terminated_after_timeout(server, set_notify_program, monkeypatch, caplog):
    monkeypatch.setattr(notify, "TIMEOUT_SECONDS", 0.05)
    set_notify_program("exec sleep 600")
    client = await server.start(MOCK=1, CODEX_NOTIFY=1)
    children, spawn = [], server.app.children.spawn

    async def record_spawn(*args, **options):
        children.append(await spawn(*args, **options))
        return children[-1]

    monkeypatch.setattr(server.app.children, "spawn", record_spawn)

    await client.run(await client.start_thread(), "hi")

    await wait_until(lambda: "took too long" in caplog.text)
    (child,) = children
    await wait_until(lambda: child.returncode is not None)
    assert child.returncode < 0


async def test_background_child_of_program_is_not_terminated(
    server, scratch, set_notify_program, caplog
):
    release_file = scratch.root / "go"
    wait = f"for n in $(seq 3000); do [ -e {release_file} ] && break; sleep 0.02; done"
    output = set_notify_program(f'({wait}; touch "$0") 2>/dev/null & echo queued >&2')
    client = await server.start(MOCK=1, CODEX_NOTIFY=1)

    await client.run(await client.start_thread(), "hi")
    await wait_until(lambda: "queued" in caplog.text)
    release_file.touch()

    await wait_until(output.exists)


@pytest.mark.parametrize("value", ['"beep"', '["/no/such"]'])
async def test_invalid_program_causes_warning(server, scratch, value):
    (scratch.codex_home / "config.toml").write_text(f"notify = {value}")
    client = await server.start(MOCK=1, CODEX_NOTIFY=1)

    turn = await client.run(await client.start_thread(), "hi")

    assert turn.status == "completed"
    await client.next("configWarning", lambda warning: "notify" in warning["summary"])
