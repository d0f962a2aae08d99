"""Terminal sessions together with model profiles, on the real Claude Code."""

import subprocess

import anyio
import pytest

from claude_codex.core.api import RpcError, SessionSpec, dumps
from claude_codex.plugins.backends.claude.process import launch
from claude_codex.plugins.backends.claude.terminal.index import SessionIndex

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("extended_timeouts")]


async def test_terminal_session_continues_under_model_profile(server, scratch, model):
    scratch.env["WORK_TOKEN"] = "work-token"
    env = {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_AUTH_TOKEN": "${WORK_TOKEN}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    profiles = dumps(
        [{"id": id, "sdkModel": "opus", "env": env} for id in ("work", "other")]
    ).decode()
    client = await server.start(TERMINAL_SESSIONS=1, MODEL_PROFILES=profiles)
    executable = launch.find_executable(server.app, SessionSpec("/", None, scratch.env))
    await anyio.run_process(
        [executable, "-p", "pelican"],
        stdin=subprocess.DEVNULL,
        env=scratch.env,
        cwd=scratch.project,
    )
    await server.app.service(SessionIndex).refresh()
    (thread,) = (await client.request("thread/list"))["data"]

    await client.request("thread/resume", threadId=thread["id"])
    turn = await client.run(thread["id"], "and then?")

    assert (thread["model"], turn.status) == ("work", "completed")
    assert "pelican" in str(model.requests[-1].body["messages"])
    assert "opus" in model.requests[-1].body["model"]
    with pytest.raises(RpcError, match="cannot change model process profile from work to other"):
        await client.run(thread["id"], "again", model="other")
