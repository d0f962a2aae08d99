import pytest

from claude_codex.core.testing import ApiError, Client, Text, Thinking, Use
from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio


async def test_real_codex_follows_scripted_responses(scratch, codex_model):
    patch = "*** Begin Patch\n*** Add File: new.txt\n+fresh\n*** End Patch\n"
    codex_model.script(
        "work",
        [Thinking("Hm."), Use("exec_command", {"cmd": "echo $((6 * 7))"})],
        Use("apply_patch", {"input": patch}),
        Text(["All ", "done."]),
    )
    codex_model.script("break", ApiError(400, message="No such luck"))
    async with Client.stdio([str(get_codex_executable()), "app-server"], scratch.env) as client:
        await client.initialize()
        thread = await client.start_thread(approvalPolicy="never", sandbox="danger-full-access")
        completed_turn = await client.run(thread, "work")
        failed_turn = await client.run(thread, "break")

    assert completed_turn.items("reasoning")[0]["summary"] == ["Hm."]
    assert completed_turn.items("commandExecution")[0]["aggregatedOutput"] == "42\n"
    assert (scratch.project / "new.txt").read_text() == "fresh\n"
    assert [p["delta"] for p in completed_turn.params("item/agentMessage/delta")] == [
        "All ",
        "done.",
    ]
    assert "42" in codex_model.requests[1].text
    assert "No such luck" in failed_turn.error
