"""Which threads are routed to the Codex backend. The backend's own tests run the real Codex."""

import pytest

from claude_codex.core.api import Thread, hookspecs
from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings(scratch, codex_model, is_disabled):
    scratch.env["CODEX_REAL"] = str(get_codex_executable())
    return {"DISABLE_CODEX_PROXY": int(is_disabled)}


@pytest.mark.parametrize(
    ("model_id", "is_internal", "is_disabled", "expected_backend"),
    [
        ("gpt-5.5", False, False, "codex-proxy"),
        ("opus", False, False, None),
        ("gpt-5.5", True, False, None),
        ("gpt-5.5", False, True, None),
    ],
)
async def test_only_user_thread_with_codex_model_is_routed(
    app, scratch, model_id, is_internal, expected_backend
):
    thread = Thread(cwd=str(scratch.project), internal=is_internal)

    backend = await app.hooks.first(hookspecs.choose_backend, thread=thread, model=model_id)

    assert backend == expected_backend
