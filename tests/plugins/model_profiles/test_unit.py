"""How a profile configures a session and stays bound to its thread."""

import json
from dataclasses import replace

import pytest

from claude_codex.core.api import RpcError, hookspecs

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    profiles = [
        {"id": "north", "sdkModel": "opus", "env": {"REGION": "north"}},
        {"id": "south", "sdkModel": "sonnet", "env": {"REGION": "south"}, "isDefault": True},
    ]
    return {"MODEL_PROFILES": json.dumps(profiles)}


async def test_profiles_replace_model_list(app):
    models = await app.backends.list_models()

    assert [(m["id"], m["isDefault"]) for m in models] == [("north", False), ("south", True)]


async def test_session_gets_profile_environment_without_server_credentials(build_spec):
    spec = await build_spec(model="north")

    assert (spec.agent_model, spec.env["REGION"]) == ("opus", "north")
    assert "ANTHROPIC_API_KEY" not in spec.env


async def test_profile_can_change_only_before_first_turn(app, add_thread):
    thread = await add_thread(model="north")
    await app.threads.update_options(thread, replace(thread.options, model="south"))
    await app.hooks.fire(hookspecs.turn_starting, thread=thread)

    with pytest.raises(RpcError, match="from south to north"):
        await app.threads.update_options(thread, replace(thread.options, model="north"))
