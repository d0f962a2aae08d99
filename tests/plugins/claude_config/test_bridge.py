import pytest

from claude_codex.plugins.claude_config import extract_provider_settings

pytestmark = pytest.mark.anyio


async def test_loads_instructions_skills_and_provider_but_no_hooks(server, model, scratch):
    home, marker = scratch.claude_home, scratch.root / "ran"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}
    provider = {"ANTHROPIC_API_KEY": "from-settings", "ANTHROPIC_BASE_URL": model.url}
    scratch.write(home / "settings.json", {"env": provider, "hooks": hooks})
    scratch.write(home / "CLAUDE.md", "Mine. @~/more.md")
    scratch.write(scratch.home / "more.md", "More of mine.")
    scratch.write(home / "rules/r.md", "My rule.")
    scratch.write("CLAUDE.md", "The project's.")
    scratch.write("CLAUDE.local.md", "Local notes.")
    scratch.write(home / "skills/fish/SKILL.md", "---\ndescription: Overridden.\n---\n")
    skill = scratch.write(".claude/skills/fish/SKILL.md", "---\ndescription: Catch one.\n---\n")
    scratch.trust()
    claude = await server.start(CLAUDE_CONFIG_DIR="~/.claude")

    await claude.run(await claude.start_thread(), "hello")

    (request,) = model.requests
    texts = ["Mine.", "More of mine.", "My rule.", "The project's.", "Local notes."]
    assert [(request.system + request.text).count(text) for text in texts] == [1] * 5
    assert sorted(texts, key=request.system.index) == texts
    assert "Catch one." in request.system
    assert str(skill) in request.system
    assert request.headers["x-api-key"] == "from-settings"
    assert not marker.exists()


def test_setting_of_wrong_type_is_not_forwarded():
    values = {
        "apiKeyHelper": 3,
        "env": {"A": "a", "B": None},
        "cleanupPeriodDays": 90,
        "model": "x",
    }

    assert extract_provider_settings(values) == {"env": {"A": "a"}, "cleanupPeriodDays": 90}


@pytest.mark.parametrize(
    "switch", ["CLAUDE_AGENTS", "CLAUDE_MCP_SERVERS", "CLAUDE_PERMISSIONS", "CLAUDE_HOOKS"]
)
async def test_switch_warns_without_config_directory(server, switch):
    client = await server.start(MOCK=1, **{switch: "user" if "HOOKS" in switch else 1})

    summary = (await client.next("configWarning"))["params"]["summary"]

    assert summary.startswith(
        f"CLAUDE_CODEX_{switch} does nothing until CLAUDE_CODEX_CLAUDE_CONFIG"
    )
