import asyncio
import json
import sys
from pathlib import Path

import pytest

from claude_codex.core.api import RuntimeEnv
from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio


@pytest.fixture
def run_mode(host):
    def run(*args, code=0):
        result = host.run(Path(sys.executable).with_name("claude-codex-mode"), *args)
        assert result.returncode == code, result.stderr
        return json.loads(result.stdout) if "--json" in args else result.stdout + result.stderr

    return run


def test_mode_command_sets_mode_and_model(run_mode, host, scratch):
    assert "* agent-sdk-sidecar" in run_mode("list").splitlines()
    scratch.state.mkdir(exist_ok=True)
    (scratch.state / "config.toml").write_text('model = "haiku"\n')
    assert run_mode("set", "Claude-P", "opus").splitlines()[:2] == ["mode: claude-p", "model: opus"]
    assert run_mode("model") == "opus\n"

    host.env["CODEX_REAL"] = str(get_codex_executable())
    assert run_mode("codex", "--json")["mode"] == "codex"
    assert host.codex("--version").stdout == "codex-cli 0.173.0\n"


def test_invalid_mode_or_model_is_not_saved(run_mode, host):
    assert "no backend is called 'nope'" in run_mode("set", "nope", code=1)
    assert "has no model gpt-5.5: use sonnet" in run_mode("model", "gpt-5.5", code=1)
    assert "needs a real Codex" in run_mode("codex-proxy", code=1)
    run_mode("nope", code=2)
    host.configure(MOCK=1)
    assert "CLAUDE_CODEX_MOCK" in run_mode("claude-p", code=1)
    assert not RuntimeEnv(host.env).path.exists()


async def test_daemon_finishes_turn_and_exits_after_mode_change(run_mode, host):
    run_mode("mock")
    daemon = host.start_daemon()
    async with host.proxy() as client:
        await client.initialize()
        thread = await client.start_thread()
        turn = await client.start_turn(thread, "mock: wait")
        assert "once its turns have ended" in await asyncio.to_thread(run_mode, "claude-p")
        steer = [{"type": "text", "text": "done"}]
        await client.request("turn/steer", threadId=thread, expectedTurnId=turn, input=steer)
        assert (await client.finish(thread)).status == "completed"
        assert await asyncio.to_thread(daemon.wait, 30) == 0
