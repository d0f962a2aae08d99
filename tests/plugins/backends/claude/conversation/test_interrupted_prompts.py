"""A prompt whose turn ended early is in Claude's context exactly once."""

import pytest

from claude_codex.core.testing import Hold, wait_until

pytestmark = pytest.mark.anyio


async def test_merged_prompt_after_lost_checkpoint_is_not_retold(server, claude, model, scratch):
    """Claude Code stores a merged prompt under one id, so only its text identifies the others."""
    thread = await claude.start_thread()
    await claude.run(thread, "prompt-0")
    (transcript,) = scratch.claude_home.glob("projects/*/*.jsonl")

    async def kill_during_turn(*prompts):
        hold = Hold()
        model.script(prompts[-1], hold)
        for prompt in prompts:  # Sent before the process has started, so they are merged.
            await claude.start_turn(thread, prompt)
        await wait_until(lambda: hold.reached.is_set() and prompts[-1] in transcript.read_text())
        await server.app.sessions.sessions[0].process.kill()
        await claude.finish(thread)

    await kill_during_turn("prompt-1")
    content = transcript.read_text()
    transcript.write_text(content[: content.rindex("\n", 0, content.index("prompt-1")) + 1])
    await kill_during_turn("prompt-2", "prompt-3")

    await claude.run(thread, "prompt-4")

    assert [model.requests[-1].text.count(f"prompt-{index}") for index in range(5)] == [1] * 5
