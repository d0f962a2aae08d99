"""A skill's inline command obeys the thread's policy. This sets the minimum Claude Code."""

import pytest

pytestmark = pytest.mark.anyio

SKILL = "---\ndescription: d\nallowed-tools: Bash\n---\nSkill body: !`touch created; true`"


async def test_inline_command_runs_only_after_approval(claude, scratch):
    scratch.write(scratch.claude_home / "skills/inline/SKILL.md", SKILL)
    thread = await claude.start_thread(sandbox="read-only", approvalPolicy="untrusted")

    for decision in ("decline", "accept"):
        claude.decide(decision)
        await claude.run(thread, "/inline")

        assert (scratch.project / "created").exists() == (decision == "accept")
