"""Commands and tool calls in the newest real TUI, opened through the installed shim."""

import pytest

from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio


def list_threads(host):
    return host.daemon.send_request("thread/list")["data"]


async def select_option(shell, label):
    await shell.wait_for_text(f". {label}")
    for _ in range(12):
        screen = shell.capture_screen()
        if any(
            line.lstrip().startswith("›") and f". {label}" in line for line in screen.splitlines()
        ):
            shell.run_tmux("send-keys", "Enter")
            return
        shell.run_tmux("send-keys", "Down")
        await wait_until(lambda screen=screen: shell.capture_screen() != screen)
    pytest.fail(f"{label!r} cannot be selected:\n{shell.capture_screen()}")


async def run_turn(shell, host, prompt, expected_text):
    await shell.submit_text(prompt)
    await shell.wait_for_text(expected_text)
    await wait_until(lambda: all(t["status"]["type"] != "active" for t in list_threads(host)))


async def test_thread_moves_with_its_history(signed_out_codex, shell, host, model):
    project = host.scratch.project
    host.scratch.write(project / "shop" / "cart.py", "total = 1\n")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        host.run("git", *identity, *arguments)
    model.script("alpha", "Claude answers alpha")
    for prompt in ("bravo", "charlie"):
        model.script(
            prompt,
            Use("Bash", {"command": f"touch {prompt.upper()}"}),
            lambda request, prompt=prompt: f"{prompt} recalls: {'answers alpha' in request.text}",
        )
    await shell.run_command("codex", "Sonnet")
    await run_turn(shell, host, "alpha", "Claude answers alpha")

    await shell.submit_text("/cd shop")
    await shell.wait_for_text("project/shop")
    await run_turn(shell, host, "bravo", "bravo recalls: True")
    assert (project / "shop" / "BRAVO").exists()

    await shell.submit_text("/worktree")
    await select_option(shell, "Continue")
    await wait_until(lambda: len(list_threads(host)) == 3)
    await shell.wait_for_text("worktrees/")
    await run_turn(shell, host, "charlie", "charlie recalls: True")
    assert list((host.scratch.codex_home / "worktrees").glob("**/shop/CHARLIE"))
    await shell.quit_tui()

    params = {"threadId": list_threads(host)[-1]["id"], "name": "pelican"}
    host.daemon.send_request("thread/name/set", params=params)
    await shell.run_command("codex resume pelican", "Claude answers alpha")


async def test_edits_recap_mcp_hint_and_model(signed_out_codex, shell, host, model):
    cart_path = host.scratch.write(host.scratch.project / "cart.py", "total = 1\n")
    read = Use("Read", {"file_path": str(cart_path)})
    edit = {"file_path": str(cart_path), "old_string": "total = 1", "new_string": "total = 2"}
    recap = {"summary": "Two edits failed", "next_action": None}
    model.script("Bravo is done", Use("StructuredOutput", recap))
    model.script("alpha", read, Use("Edit", edit | {"old_string": "absent"}), "Alpha is done")
    model.script("bravo", Use("Edit", edit), "Bravo is done")
    assert not host.codex("mcp", "add", "docs", "--", "docs-server").returncode
    await shell.run_command("codex -c tui.collapse_turn_details=false", "Sonnet")

    await run_turn(shell, host, "alpha", "Alpha is done")
    await shell.submit_text("/plan bravo")
    await shell.wait_for_text("Bravo is done")
    screen = shell.capture_screen()
    assert "Failed: String to replace not found" in screen
    assert "Refused: Plan mode changes nothing" in screen
    assert "Edited" not in screen
    assert cart_path.read_text() == "total = 1\n"

    await shell.submit_text("/mcp")
    await shell.wait_for_text("CLAUDE_CODEX_CODEX_MCP_SERVERS=1")

    await shell.submit_text("/recap")
    await shell.wait_for_text("Two edits failed")
    request = next(r for r in model.requests if "next_action" in str(r.body))
    assert "haiku" in request.body["model"]
    assert set(request.tools) <= {"StructuredOutput", "DeferredToolPlaceholder"}

    shell.run_tmux("send-keys", "BTab")
    await wait_until(lambda: "Plan mode" not in shell.capture_screen().rstrip().splitlines()[-1])
    await shell.submit_text("/model")
    await select_option(shell, "Claude Opus")
    await select_option(shell, "High")
    await shell.wait_for_text("Model changed")
    await shell.quit_tui()
    model.script("charlie", lambda request: f"The model is {request.body['model']}")
    await shell.run_command("codex charlie", "The model is claude-")
    assert "The model is claude-opus" in shell.capture_screen()
