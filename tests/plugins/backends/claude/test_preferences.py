"""Claude Code's own choice of model and effort."""

import pytest

from claude_codex.core.api import App
from claude_codex.plugins.backends.claude.models import ModelCatalog

pytestmark = pytest.mark.anyio


def get_model_and_effort(model):
    body = model.requests[-1].body
    return body["model"], body["output_config"]["effort"]


@pytest.mark.parametrize(
    ("values", "variables", "expected"),
    [
        ({}, {}, ("sonnet", "medium")),
        ({"model": "opusplan", "effortLevel": "low"}, {}, ("opus-plan", "low")),
        ({"model": "opus"}, {"ANTHROPIC_MODEL": "haiku"}, ("haiku", "medium")),
        ({"env": {"ANTHROPIC_MODEL": "opus"}}, {"ANTHROPIC_MODEL": "haiku"}, ("opus", "medium")),
        ({"effortLevel": "low"}, {"CLAUDE_CODE_EFFORT_LEVEL": "HIGH"}, ("sonnet", "high")),
        ({"model": "x", "modelSettings": {"x": {"effortLevel": "low"}}}, {}, ("x", "low")),
        ({"model": 3, "effortLevel": ["low"], "env": []}, {}, ("sonnet", "medium")),
        ({"model": "opus"}, {"CLAUDE_CODEX_DEFAULT_MODEL": "haiku"}, ("haiku", "medium")),
        ({"model": "opus"}, {"CLAUDE_CODEX_MODELS": "haiku,opus"}, ("opus", "medium")),
        ({"effortLevel": "low"}, {"CLAUDE_CODEX_DEFAULT_EFFORT": "medium"}, ("sonnet", "medium")),
    ],
)
async def test_picker_default(scratch, values, variables, expected):
    scratch.write(scratch.claude_home / "settings.json", values)

    picker = await App(scratch.env | variables).service(ModelCatalog).list_picker_models()

    assert [(m["id"], m["defaultReasoningEffort"]) for m in picker if m["isDefault"]] == [expected]


async def test_settings_choose_the_model_and_effort(claude, model, scratch):
    scratch.write(scratch.claude_home / "settings.json", {"model": "haiku", "effortLevel": "low"})
    await claude.run(await claude.start_thread(), "hello")
    name, effort = get_model_and_effort(model)
    assert ("haiku" in name, effort) == (True, "low")

    scratch.write(".claude/settings.json", {"model": "opus", "effortLevel": "high"})
    scratch.trust()
    started = await claude.request("thread/start")
    await claude.run(started["thread"]["id"], "hello")
    name, effort = get_model_and_effort(model)
    assert ("opus" in name, effort) == (True, "high")
    assert (started["model"], started["reasoningEffort"]) == ("opus", "high")


async def test_gateway_model_runs_at_the_pickers_effort(server, model, scratch):
    scratch.env |= {"ANTHROPIC_MODEL": "gpt-large", "CLAUDE_CODE_EFFORT_LEVEL": "low"}
    client = await server.start()
    picker = (await client.request("model/list"))["data"]
    thread = await client.start_thread()

    await client.run(thread, "hello")
    assert get_model_and_effort(model) == ("gpt-large", "low")
    await client.run(thread, "hello", effort="high")
    assert get_model_and_effort(model) == ("gpt-large", "high")
    assert [entry["id"] for entry in picker if entry["isDefault"]] == ["gateway/gpt-large"]


@pytest.mark.usefixtures("extended_timeouts")
async def test_forbidden_model_is_refused_instead_of_replaced(claude, model, scratch):
    scratch.write(scratch.claude_home / "settings.json", {"availableModels": ["haiku"]})
    thread = await claude.start_thread()

    assert (await claude.run(thread, "hello")).status == "completed"
    refused = await claude.run(thread, "hello", model="sonnet")

    assert len(model.requests) == 1
    assert "availableModels" in refused.error
