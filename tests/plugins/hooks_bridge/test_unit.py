"""Which hooks and allow rules each switch forwards."""

import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings(scratch, switches):
    return {"CLAUDE_CONFIG_DIR": scratch.claude_home, **switches}


@pytest.mark.parametrize(
    ("switches", "is_trusted", "expected_hooks", "expected_rules"),
    [
        ({"CLAUDE_HOOKS": "user"}, True, {"home"}, set()),
        ({"CLAUDE_HOOKS": "Project"}, True, {"home", "project"}, set()),
        ({"CLAUDE_PERMISSIONS": 1}, True, set(), {"home", "project"}),
        ({"CLAUDE_HOOKS": "project", "CLAUDE_PERMISSIONS": 1}, False, {"home"}, {"home"}),
    ],
)
async def test_switches_and_trust_select_sources(
    scratch, build_spec, is_trusted, expected_hooks, expected_rules
):
    for source in ("home", "project"):
        settings = {
            "hooks": {"Stop": [{"hooks": [{"type": "command", "command": source}]}]},
            "permissions": {"allow": [f"Bash({source})"]},
        }
        scratch.write(getattr(scratch, source) / ".claude/settings.json", settings)
    if is_trusted:
        scratch.trust()

    settings = (await build_spec()).settings

    groups = settings.get("hooks", {}).get("Stop", [])
    assert {hook["command"] for group in groups for hook in group["hooks"]} == expected_hooks
    rules = settings.get("permissions", {}).get("allow", [])
    assert set(rules) == {f"Bash({source})" for source in expected_rules}
