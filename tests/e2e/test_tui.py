"""The real Codex TUI under tmux, on the daemon and the real Claude Code."""

import re

import pytest

from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio


async def test_tui_approves_command_and_resumes_thread(terminal, host, model):
    model.script("make the file", Use("Bash", {"command": "touch made"}), "The file is there.")
    await terminal.open()

    await terminal.submit_text("make the file")
    await terminal.wait_for_text("Would you like to run")
    assert not (host.scratch.project / "made").exists()
    terminal.run_tmux("send-keys", "y")
    await terminal.wait_for_text("The file is there.")
    assert (host.scratch.project / "made").exists()
    await terminal.submit_text("/quit")
    await terminal.wait_for_text("EXIT=0")

    host.daemon.stop()
    host.start_daemon()
    host.daemon.send_request()
    terminal.command += ["resume", "--last"]
    await terminal.start()
    await terminal.wait_for_text("The file is there.")
    model.script(
        "what did you do", lambda request: f"Remembered: {'touch made' in str(request.body)}"
    )
    await terminal.submit_text("what did you do")
    await terminal.wait_for_text("Remembered: True")


@pytest.fixture
def file_checkpointing(host):
    host.configure(ENABLE_FILE_CHECKPOINTING=1)


async def test_plan_is_implemented_by_subagent_and_rewound(
    file_checkpointing, terminal, host, model
):
    async def answer_prompt(prompt, key):
        await terminal.wait_for_text(prompt)
        terminal.run_tmux("send-keys", key)

    def write_plan(request):
        if path := re.search(r"/\S+/plans/\S+\.md", request.text):
            return Use("Write", {"file_path": path[0], "content": "1. Dig the pond"})
        return "A title"  # The title request contains the same prompt.

    target_file = host.scratch.project / "pond"
    agent = {"description": "Dig it", "prompt": "[dig]", "run_in_background": False}
    # Codex 0.182 requests no sandbox mode, and under workspace-write `sleep` needs no approval.
    background_command = Use(
        "Bash", {"command": "touch started; sleep 600", "run_in_background": True}
    )
    model.script("think ahead", write_plan, Use("ExitPlanMode"))
    model.script("Implement the plan", Use("Agent", agent), background_command, "All done.")
    model.script("[dig]", Use("Write", {"file_path": str(target_file), "content": "water"}))
    await terminal.open()

    await terminal.submit_text("/plan think ahead")
    await terminal.wait_for_text("1. Dig the pond")
    await answer_prompt("Implement this plan?", "Enter")
    await answer_prompt("Would you like to make the following edits?", "y")
    await answer_prompt("Would you like to run", "y")
    await terminal.wait_for_text("All done.")
    assert "Spawned Dig it" in terminal.capture_screen()
    assert target_file.exists()

    await terminal.wait_for_text("1 background terminal")
    await terminal.submit_text("/stop")
    await wait_until(lambda: "1 background terminal" not in terminal.capture_screen())

    await terminal.type_text("$rewind")
    await answer_prompt("rewind  [Skill]", "Enter")
    await wait_until(lambda: "[Skill]" not in terminal.capture_screen())
    terminal.run_tmux("send-keys", "Enter")
    await answer_prompt("Take these files back", "y")
    await terminal.wait_for_text("Files taken back")
    assert not target_file.exists()
