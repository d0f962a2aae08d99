"""Changing model family with the real TUI's picker, on the real Claude Code and real Codex."""

import pytest

from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio


@pytest.fixture
def tui_codex(host, codex_model):
    host.env["CODEX_REAL"] = str(get_codex_executable())
    host.configure(HANDOFF=1, MODELS="sonnet", CODEX_MODELS="gpt-5.5")
    return get_codex_executable()


async def select_model(terminal, key, name):
    await terminal.submit_text("/model")
    await terminal.wait_for_text("2. Codex · gpt-5.5")
    terminal.run_tmux("send-keys", key)
    await terminal.wait_for_text("Select Reasoning Level")
    terminal.run_tmux("send-keys", "Enter")
    await terminal.wait_for_text(f"Model changed to {name}")


async def test_thread_hands_off_to_codex_and_back(terminal, model, codex_model):
    model.script("the code", "Noted, it is 4711.")
    codex_model.script("repeat it", lambda request: f"Codex knows it: {'4711' in request.text}")
    model.script(
        "who answered", lambda request: f"Claude saw that: {'Codex knows it' in request.text}"
    )
    await terminal.open()
    await terminal.submit_text("note the code")
    await terminal.wait_for_text("Noted, it is 4711.")

    await select_model(terminal, "2", "gpt-5.5")
    await terminal.submit_text("repeat it")
    await terminal.wait_for_text("Codex knows it: True")

    await select_model(terminal, "1", "sonnet")
    await terminal.submit_text("who answered")
    await terminal.wait_for_text("Claude saw that: True")
    terminal.run_tmux("send-keys", "F2", "Right")  # The first warning is about Codex's version.
    await terminal.wait_for_text("This thread now runs on Codex")
