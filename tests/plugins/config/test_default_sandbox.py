"""The sandbox of a thread for which no request or config names one."""

import pytest

from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio

NO_PROMPTS = {"granular": {"sandbox_approval": False, "rules": True, "mcp_elicitations": True}}


@pytest.mark.parametrize("approval_policy", ["never", "on-failure", NO_PROMPTS])
async def test_unprompted_writes_need_trust(client, scratch, approval_policy):
    async def get_sandbox_type(**params):
        response = await client.request("thread/start", approvalPolicy=approval_policy, **params)
        return response["sandbox"]["type"]

    assert await get_sandbox_type() == "readOnly"
    assert await get_sandbox_type(sandbox="workspace-write") == "workspaceWrite"
    scratch.trust()
    assert await get_sandbox_type() == "workspaceWrite"


async def test_never_on_later_turn_writes_nothing_in_untrusted_directory(claude, model, scratch):
    write = Use("Write", {"file_path": str(scratch.project / "edited"), "content": "x"})
    model.script("write", Use("Bash", {"command": "touch created"}), write, "done")

    turn = await claude.run(await claude.start_thread(), "write", approvalPolicy="never")

    assert "Read-only file system" in turn.items("commandExecution")[0]["aggregatedOutput"]
    assert {"created", "edited"}.isdisjoint(path.name for path in scratch.project.iterdir())
