"""Which agent files reach the session spec, and with which fields."""

import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings(scratch):
    return {"CLAUDE_CONFIG_DIR": scratch.claude_home, "CLAUDE_AGENTS": 1}


def format_agent(description, extra_fields=""):
    return f"---\nname: scout\ndescription: {description}\n{extra_fields}---\nLook around.\n"


async def test_fields_that_bypass_policy_are_dropped(scratch, build_spec):
    fields = (
        "tools: Read, Bash(git log, git diff)\neffort: HIGH\npermissionMode: bypassPermissions\n"
        "hooks: {Stop: []}\nmcpServers: [docs, {inline: {command: sh}}]\n"
    )
    scratch.write(scratch.claude_home / "agents/scout.md", format_agent("Finds", fields))
    scratch.write(scratch.claude_home / "agents/README.md", "No front matter.")

    assert (await build_spec()).agents == {
        "scout": {
            "description": "Finds",
            "prompt": "Look around.",
            "tools": ["Read", "Bash(git log, git diff)"],
            "mcpServers": ["docs"],
            "effort": "high",
        }
    }


@pytest.mark.parametrize(("is_trusted", "expected"), [(True, "project"), (False, "user")])
async def test_project_agent_overrides_only_if_trusted(scratch, build_spec, is_trusted, expected):
    scratch.write(scratch.claude_home / "agents/scout.md", format_agent("user"))
    scratch.write(".claude/agents/scout.md", format_agent("project"))
    if is_trusted:
        scratch.trust()

    assert (await build_spec()).agents["scout"]["description"] == expected
