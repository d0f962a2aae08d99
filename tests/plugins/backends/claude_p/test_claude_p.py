"""The claude-p backend, on a fake claude-p that runs the real Claude Code."""

import pytest

from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio


async def test_read_only_thread_has_only_read_tools(make_agent, scratch):
    agent = make_agent("claude-p")
    agent.model.script("write", Use("Bash", {"command": "touch made"}))
    client = await agent.start()
    thread = await agent.start_thread(sandbox="read-only", developerInstructions="Be brief.")
    assert (await client.run(thread, "write")).status == "completed"
    assert set(agent.model.requests[-1].tools) - {"DeferredToolPlaceholder"} == {
        "Glob",
        "Grep",
        "Read",
    }
    assert "Be brief." in agent.model.requests[-1].system
    assert not (scratch.project / "made").exists()

    await client.run(thread, "write", sandboxPolicy={"type": "dangerFullAccess"})
    assert (scratch.project / "made").exists()


@pytest.mark.parametrize("sandbox", ["read-only", "danger-full-access"])
async def test_untrusted_directory_is_refused(make_agent, tmp_path, sandbox):
    agent = make_agent("claude-p")
    client = await agent.start()
    outcome = await client.run(
        await agent.start_thread(cwd=str(tmp_path), sandbox=sandbox), "hello"
    )

    assert "not trusted" in outcome.error
    assert agent.model.requests == []


async def test_timeout_does_not_rerun_prompt(make_agent, bin_directory, scratch, expire_timeout):
    (bin_directory / "slow").write_text('echo "$*" >> calls; touch began; exec sleep 300\n')
    agent = make_agent("claude-p")
    client = await agent.start(
        CLAUDE_P_COMMAND="sh",
        CLAUDE_P_ARGS=f'["{bin_directory}/slow"]',
        CLAUDE_P_TIMEOUT_MS=777_000,
    )
    await client.start_turn(
        thread := await agent.start_thread(model="sonnet-1m"), "a private prompt"
    )
    await wait_until((scratch.project / "began").exists)

    await expire_timeout(777)

    assert "was not sent again" in (await client.finish(thread)).error
    (call,) = (scratch.project / "calls").read_text().splitlines()
    assert "--timeout 777 --model sonnet[1m]" in call
    assert "private" not in call
    assert list(scratch.state.glob("claude-p-*")) == []


@pytest.mark.parametrize(
    ("script", "text", "error"),
    [("echo ' plain '", "plain", ""), ("exit 2", None, "exited with code 2")],
)
async def test_plain_output_and_exit_codes(make_agent, bin_directory, scratch, script, text, error):
    (bin_directory / "other").write_text(script)
    scratch.env["CLAUDE_P"] = "sh"
    agent = make_agent("claude-p")
    client = await agent.start(CLAUDE_P_ARGS=f"-e {bin_directory}/other")
    outcome = await client.run(await agent.start_thread(), "hello")

    assert error in outcome.error
    assert [item["text"] for item in outcome.items("agentMessage")] == ([text] if text else [])
