"""The model list, and the model and effort that are passed to Claude Code."""

import json

import pytest

from claude_codex.core.api import App, Options, SessionSpec, SetupError
from claude_codex.plugins.backends.claude.models import ModelCatalog

pytestmark = pytest.mark.anyio

ALL_EFFORTS = ["low", "medium", "high", "xhigh", "max"]
MODEL_REPORT = [
    {"value": "default", "resolvedModel": "claude-opus-9", "supportedEffortLevels": ALL_EFFORTS},
    {
        "value": "sonnet",
        "resolvedModel": "claude-sonnet-9",
        "supportedEffortLevels": ALL_EFFORTS[:3],
    },
    {"value": "haiku", "resolvedModel": "claude-haiku-9"},
    {"value": "acme/large", "displayName": "Acme Large"},
]


@pytest.fixture
def load_catalog(scratch):
    async def make(report=MODEL_REPORT, **settings):
        scratch.state.mkdir(exist_ok=True)
        (scratch.state / "claude-models.json").write_text(json.dumps(report))
        app = App(scratch.env | {f"CLAUDE_CODEX_{k}": v for k, v in settings.items()})
        model_catalog = app.service(ModelCatalog)
        await model_catalog.load_report()
        return model_catalog

    return make


def make_spec(model, effort=None):
    return SessionSpec("/", Options(model, effort), {})


def get_efforts(entry):
    return [option["reasoningEffort"] for option in entry["supportedReasoningEfforts"]]


def get_default_id(picker):
    (id,) = [entry["id"] for entry in picker if entry["isDefault"]]
    return id


@pytest.mark.app_rule("model-efforts")
@pytest.mark.usefixtures("extended_timeouts")
async def test_first_run_lists_models_reported_by_claude_code(claude, model):
    models = {entry["id"]: entry for entry in (await claude.request("model/list"))["data"]}

    assert get_efforts(models["opus"]) == ALL_EFFORTS
    assert models["opus"]["description"] != "On Claude Code"
    assert model.requests == []


async def test_slash_commands_cannot_change_model_or_effort(claude, model):
    thread = await claude.start_thread(model="sonnet")

    for command in ("/model haiku", "/effort low"):
        assert "model picker" in (await claude.run(thread, command)).error
    await claude.run(thread, "hello")

    assert "sonnet" in model.requests[-1].body["model"]


async def test_builtin_models_are_listed_without_claude_code(server):
    client = await server.start(CLI="/no/such/claude")

    models = (await client.request("model/list"))["data"]

    assert [entry["id"] for entry in models][:4] == ["sonnet", "opus", "fable", "haiku"]


@pytest.mark.app_rule("model-efforts")
async def test_model_list_follows_report(load_catalog):
    picker = {
        entry["id"]: entry
        for entry in await (await load_catalog(DEFAULT_EFFORT="Max")).list_picker_models()
    }

    assert list(picker) == ["sonnet", "opus", "haiku", "sonnet-1m", "opus-plan", "acme/large"]
    assert picker["acme/large"]["displayName"] == "Acme Large"
    assert get_efforts(picker["sonnet-1m"]) == ALL_EFFORTS[:3]
    default_efforts = [picker[id]["defaultReasoningEffort"] for id in ("opus", "sonnet", "haiku")]
    assert default_efforts == ["max", "high", "none"]


@pytest.mark.parametrize(
    "setting_value", [" opus , haiku,", '["opus", "haiku"]', '[{"model": "opus"}, "haiku"]']
)
async def test_all_models_setting_formats_are_equivalent(load_catalog, setting_value):
    picker = await (await load_catalog(MODELS=setting_value)).list_picker_models()

    assert [(entry["id"], entry["displayName"], entry["isDefault"]) for entry in picker] == [
        ("opus", "Claude Opus", True),
        ("haiku", "Claude Haiku", False),
    ]


async def test_model_object_sets_sdk_model_and_default(load_catalog):
    custom_model = {"id": "work", "sdkModel": "sonnet", "displayName": "Work", "isDefault": True}
    model_catalog = await load_catalog(MODELS=json.dumps(["opus", custom_model]))

    picker = await model_catalog.list_picker_models()

    assert (get_default_id(picker), picker[1]["displayName"]) == ("work", "Work")
    assert (
        model_catalog.resolve_model(make_spec("work"))
        == model_catalog.resolve_model(make_spec("default"))
        == "sonnet"
    )


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("MODELS", '["opus",', "not valid JSON"),
        ("MODELS", '{"id": "opus"}', "give a JSON array"),
        ("MODELS", '[{"displayName": "x"}]', "at 0.id: Field required"),
        ("MODELS", '[{"id": "x", "sdkmodel": "y"}]', "at 0.sdkmodel"),
        ("MODELS", "opus,opus", "opus is listed twice"),
        ("MODELS", "gpt-5", "gpt-5 is a Codex id"),
        ("MODEL_ALIASES", "opus=x", "not valid JSON"),
        ("EFFORT_ALIASES", '{"high": "huge"}', "at high"),
        ("DEFAULT_EFFORT", "huge", "'low'"),
    ],
)
async def test_invalid_setting_error_names_variable_and_cause(server, name, value, cause):
    with pytest.raises(SetupError, match=f"CLAUDE_CODEX_{name}.*{cause}"):
        await server.start(**{name: value})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "sonnet"),
        ({"DEFAULT_MODEL": "claude-opus"}, "opus"),
        ({"DEFAULT_MODEL": "claude-opus-4-1"}, "claude-opus-4-1"),
        ({"DEFAULT_MODEL": "gpt-5"}, "sonnet"),
        ({"DEFAULT_MODEL": "opus", "MODELS": "haiku,sonnet"}, "haiku"),
    ],
)
async def test_default_model_follows_settings(load_catalog, settings, expected):
    assert get_default_id(await (await load_catalog(**settings)).list_picker_models()) == expected


@pytest.mark.parametrize(
    ("id", "expected"),
    [
        ("sonnet-1m", "sonnet[1m]"),
        ("claude-opus-plan", "opusplan"),
        ("claude-code", "sonnet"),
        ("claude-opus", "acme/large"),
        ("claude-opus-4-1", "claude-opus-4-1"),
    ],
)
async def test_ids_resolve_through_aliases(load_catalog, id, expected):
    model_catalog = await load_catalog(MODEL_ALIASES='{"opus": "acme/large"}')

    assert model_catalog.resolve_model(make_spec(id)) == expected


@pytest.mark.parametrize(
    ("id", "effort", "expected"),
    [
        ("opus", None, "medium"),
        ("opus", "minimal", "low"),
        ("opus", "xhigh", "max"),
        ("opus", "none", None),
        ("sonnet", "max", "high"),
        ("haiku", "high", None),
    ],
)
async def test_effort_is_mapped_to_supported_level(load_catalog, id, effort, expected):
    model_catalog = await load_catalog(EFFORT_ALIASES='{"xhigh": "max"}')

    assert model_catalog.resolve_effort(make_spec(id, effort)) == expected


@pytest.mark.parametrize("stored", [7, {"value": 1}, ["x"]])
async def test_corrupt_report_is_ignored(load_catalog, stored):
    assert get_default_id(await (await load_catalog(stored)).list_picker_models()) == "sonnet"
