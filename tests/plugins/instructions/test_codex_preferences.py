"""Instruction settings that users bring from Codex, on the real Claude Code."""

import pytest

pytestmark = pytest.mark.anyio


def get_prompt(model):
    return model.requests[-1].system + model.requests[-1].text


async def test_agents_md_of_an_untrusted_project_is_withheld(claude, model, scratch):
    user_file = scratch.write(scratch.codex_home / "AGENTS.md", "rule-user")
    scratch.write("AGENTS.md", "rule-project")
    config = f'[projects."{scratch.project}"]\ntrust_level = "untrusted"'
    scratch.write(scratch.codex_home / "config.toml", config)

    started = await claude.request("thread/start")
    await claude.run(started["thread"]["id"], "hello")

    assert started["instructionSources"] == [str(user_file)]
    assert "rule-user" in get_prompt(model)
    assert "rule-project" not in get_prompt(model)


async def test_invalid_bytes_in_instruction_files_are_replaced(claude, model, scratch):
    for name in ("AGENTS.md", "CLAUDE.md", ".agents/skills/charts/SKILL.md"):
        scratch.write(name).write_bytes(b"Don\x92t skip " + name.encode())

    await claude.run(await claude.start_thread(), "hello")

    for name in ("AGENTS.md", "CLAUDE.md", ".agents/skills/charts/SKILL.md"):
        assert f"Don\ufffdt skip {name}" in get_prompt(model)


async def test_developer_instructions_follow_codex_precedence(claude, model, scratch):
    scratch.write(scratch.codex_home / "config.toml", 'developer_instructions = "from-file"')
    config = {"developer_instructions": "from-config"}
    cases = {
        "from-file": {},
        "from-config": {"config": config},
        "from-field": {"config": config, "developerInstructions": "from-field"},
    }
    for expected, params in cases.items():
        await claude.run(await claude.start_thread(**params), "hello")
        assert [text for text in cases if text in get_prompt(model)] == [expected]
