import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio

FIXED_MODEL = "gpt-5.6-sol"


def list_notices(client):
    return [w["message"] for w in client.params("warning") if FIXED_MODEL in w["message"]]


async def test_fixed_model_runs_on_claude_across_restart(server, scratch, model, codex_model):
    scratch.env["CODEX_REAL"] = str(get_codex_executable())
    client = await server.start(ROUTE="claude")
    started = await client.request("thread/start", model=FIXED_MODEL)
    thread = started["thread"]["id"]
    assert (started["model"], started["thread"]["model"]) == ("sonnet", "sonnet")
    for prompt in ("first", "second"):
        assert (await client.run(thread, prompt, model=FIXED_MODEL)).status == "completed"
    assert list_notices(client) == [
        f"This thread runs on sonnet instead of {FIXED_MODEL}, "
        "because CLAUDE_CODEX_ROUTE is claude."
    ]
    assert not any("gpt" in entry["id"] for entry in (await client.request("model/list"))["data"])

    client = await server.start()
    await client.request("thread/resume", threadId=thread, model=FIXED_MODEL)
    assert (await client.run(thread, "third", model=FIXED_MODEL)).status == "completed"
    fork = await client.request("thread/fork", threadId=thread, model=FIXED_MODEL)
    assert fork["model"] == "sonnet"
    with pytest.raises(RpcError, match="cannot change runtime backend"):
        await client.request("thread/settings/update", threadId=thread, model="gpt-5.5")
    assert "third" in model.requests[-1].text
    assert (list_notices(client), codex_model.requests) == ([], [])


@pytest.mark.parametrize(
    ("start_params", "turn_params", "expected_model"),
    [
        ({"model": "opus"}, {"model": FIXED_MODEL}, "opus"),
        ({"config": {"model": FIXED_MODEL}}, {}, "sonnet"),
    ],
)
async def test_notice_names_missing_codex(claude, model, start_params, turn_params, expected_model):
    await claude.run(await claude.start_thread(**start_params), "hello", **turn_params)

    assert expected_model in model.requests[-1].body["model"]
    (notice,) = list_notices(claude)
    assert notice.endswith("because no real Codex was found.")


@pytest.mark.parametrize("app_settings", [{"DISABLE_CODEX_PROXY": 1, "DEFAULT_MODEL": "opus"}])
async def test_substitute_is_configured_default_model(add_thread):
    assert (await add_thread(model=FIXED_MODEL)).options.model == "opus"
