"""The settings that are forwarded while Claude Code loads none itself."""

import pytest

from claude_codex.core.api import hookspecs

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings(scratch):
    return {"CLAUDE_CONFIG_DIR": scratch.claude_home}


async def test_only_valid_provider_settings_are_forwarded(scratch, build_spec):
    settings = {
        "apiKeyHelper": "print-key",
        "awsAuthRefresh": 7,
        "cleanupPeriodDays": 0,
        "env": {"REGION": "north", "NESTED": {}},
        "statusLine": {"type": "command", "command": "date"},
    }
    scratch.write(scratch.claude_home / "settings.json", settings)

    spec = await build_spec()

    assert spec.setting_sources == []
    assert spec.settings.keys() & settings.keys() == {"apiKeyHelper", "env"}
    assert spec.settings["env"]["REGION"] == "north"
    assert "NESTED" not in spec.settings["env"]


async def test_missing_directory_is_reported(app, scratch):
    scratch.claude_home.rmdir()

    await app.hooks.fire(hookspecs.check_settings)

    (warning,) = app.clients.warnings
    assert str(scratch.claude_home) in warning
