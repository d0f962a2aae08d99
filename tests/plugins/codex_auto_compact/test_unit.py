"""Where the auto-compact limit is read from."""

import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"CODEX_AUTO_COMPACT": 1}


@pytest.mark.parametrize(
    ("is_trusted", "client_config", "expected_window"),
    [
        (False, {}, "200000"),
        (True, {}, "300000"),
        (True, {"model_auto_compact_token_limit": 400_000}, "400000"),
    ],
)
async def test_client_overrides_trusted_project_which_overrides_user(
    scratch, build_spec, is_trusted, client_config, expected_window
):
    scratch.write(scratch.codex_home / "config.toml", "model_auto_compact_token_limit = 200000")
    scratch.write(".codex/config.toml", "model_auto_compact_token_limit = 300000")
    if is_trusted:
        scratch.trust()

    spec = await build_spec(config=client_config)

    assert spec.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] == expected_window
