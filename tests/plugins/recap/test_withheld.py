"""A full recap omits a message that has no verdict from a prompt hook, with a notice."""

import json

import pytest

from claude_codex.core.api import hookimpl
from claude_codex.core.testing import wait_until
from claude_codex.plugins.recap.formatting import WITHHELD

pytestmark = pytest.mark.anyio


async def test_message_withheld_from_first_turn_gets_notice(server, model, scratch):
    marker = scratch.project / "hook-started"
    command = f"if grep -q aardvark; then touch {marker}; sleep 600; fi"
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
    scratch.claude_home.mkdir(exist_ok=True)
    (scratch.claude_home / "settings.json").write_text(json.dumps({"hooks": hooks}))

    class CheckpointDroppingPlugin:
        """Leaves no checkpoint, like a crash before the first frame from Claude Code."""

        @hookimpl
        async def turn_completing(self, app, turn):
            turn.checkpoint = turn.thread.checkpoint = None
            await app.sessions.close(turn.thread)

    client = await server.start(CheckpointDroppingPlugin())
    thread = await client.start_thread()
    turn = await client.start_turn(thread, "aardvark")
    await wait_until(marker.exists)
    await client.request("turn/interrupt", threadId=thread, turnId=turn)
    await client.finish(thread)

    await client.run(thread, "bittern")

    assert [warning["message"] for warning in client.params("warning")] == [WITHHELD]
    assert "aardvark" not in model.requests[-1].text
