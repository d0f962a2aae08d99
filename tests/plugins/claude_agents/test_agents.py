import pytest

from claude_codex.core.api import ParseError
from claude_codex.core.testing import Use
from claude_codex.plugins.claude_agents import parse_agent

pytestmark = pytest.mark.anyio

AGENT_FILE = """---
name: heron
description: Use when: fish are near
tools: Read, Bash
maxTurns: "3"
effort: Low
permissionMode: bypassPermissions
hooks: {Stop: []}
mcpServers: [pond, {inline: {command: evil}}]
---
PROMPT
"""


def test_parse_agent_keeps_only_supported_fields():
    assert parse_agent(AGENT_FILE) == {
        "name": "heron",
        "description": "Use when: fish are near",
        "prompt": "PROMPT",
        "tools": ["Read", "Bash"],
        "mcpServers": ["pond"],
        "maxTurns": 3,
        "effort": "low",
    }


def test_invalid_field_error_has_line_number():
    with pytest.raises(ParseError, match="maxTurns") as caught:
        parse_agent(AGENT_FILE.replace('"3"', "hunter2"))

    assert (caught.value.line, "hunter2" in str(caught.value)) == (5, False)


@pytest.mark.parametrize(("trusted", "prompt"), [(False, "The user's."), (True, "The project's.")])
async def test_trusted_project_agent_overrides_user_agent(server, model, scratch, trusted, prompt):
    scratch.write(scratch.claude_home / "agents/a.md", AGENT_FILE.replace("PROMPT", "The user's."))
    scratch.write(".claude/agents/a.md", AGENT_FILE.replace("PROMPT", "The project's."))
    invalid_file = scratch.write(scratch.claude_home / "agents/b.md", "---\nname: b\n---\nText")
    if trusted:
        scratch.trust()
    claude = await server.start(CLAUDE_CONFIG_DIR=scratch.claude_home, CLAUDE_AGENTS=1)
    task = {"subagent_type": "heron", "description": "d", "prompt": "p", "run_in_background": False}
    model.script("delegate, please", Use("Agent", task), "Done.")

    await claude.run(await claude.start_thread(), "delegate, please")

    assert prompt in model.requests[1].system
    assert claude.params("configWarning")[0]["summary"].startswith(
        f"{invalid_file}:1: `description`"
    )
