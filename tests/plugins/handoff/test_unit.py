"""When a thread may change its backend."""

import pytest

from claude_codex.core.api import RpcError, hookspecs

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"HANDOFF": 1}


async def test_idle_thread_may_change_backend(app, add_thread):
    thread = await add_thread()

    assert await app.hooks.first(hookspecs.backend_changing, thread=thread, name="codex-proxy")


async def test_backend_change_is_rejected_during_turn(app, add_thread, create_turn):
    thread = await add_thread()
    thread.turn = create_turn(thread)

    with pytest.raises(RpcError, match="during a turn"):
        await app.hooks.first(hookspecs.backend_changing, thread=thread, name="codex-proxy")


@pytest.mark.parametrize(("model_id", "is_kept"), [("opus", True), ("gpt-5.5", False)])
async def test_resume_drops_model_of_other_backend(
    add_thread, preprocess_request, model_id, is_kept
):
    thread = await add_thread()
    thread.last_turn_id = "earlier"

    params = await preprocess_request(
        "thread/resume", threadId=thread.id, model=model_id, config={"model": model_id}
    )

    assert ("model" in params, "model" in params["config"]) == (is_kept, is_kept)
