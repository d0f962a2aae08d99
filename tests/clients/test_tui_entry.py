"""Opening the newest real TUI through the installed shim, beside real Codex's daemon."""

import json
import shlex

import pytest

from claude_codex.core.installation import PYTHON_COMMAND

pytestmark = pytest.mark.anyio

CLAUDE_CODEX = shlex.join(PYTHON_COMMAND)


def list_threads(host):
    return host.daemon.send_request("thread/list")["data"]


async def test_signed_in_user_reaches_each_agent(codex_daemon, shell, host, model, codex_model):
    for prompt in ("alpha", "bravo", "charlie", "delta"):
        model.script(prompt, f"Claude answers {prompt}")
        codex_model.script(prompt, f"GPT answers {prompt}")

    await shell.run_command("codex --remote unix:// alpha", "Claude answers alpha")
    assert "warning" not in shell.capture_screen()
    await shell.quit_tui()
    assert host.daemon.read_record()
    await shell.run_command("codex bravo", "GPT answers bravo")
    await shell.quit_tui()
    await shell.run_command("codex -m opus charlie", "Claude answers charlie")
    await shell.quit_tui()
    thread_id = list_threads(host)[-1]["id"]
    host.daemon.stop()
    await shell.run_command(f"codex resume {thread_id} delta", "Claude answers delta")

    assert "Claude answers alpha" in shell.capture_screen()
    assert not any("bravo" in request.text for request in model.requests)
    for prompt in ("alpha", "charlie", "delta"):
        assert not any(f'"{prompt}"' in json.dumps(r.body) for r in codex_model.requests)


async def test_signed_out_user_resumes_and_forks_on_claude(signed_out_codex, shell, host, model):
    for prompt in ("alpha", "bravo", "charlie"):
        model.script(prompt, f"Claude answers {prompt}")
    other_directory = host.scratch.project / "shop"
    other_directory.mkdir()
    host.run("git", "init")

    await shell.run_command("codex alpha", "Claude answers alpha")
    await shell.quit_tui()
    await shell.run_command(f"(cd shop; {CLAUDE_CODEX} tui bravo)", "Claude answers bravo")
    await shell.quit_tui()
    assert [thread["cwd"] for thread in list_threads(host)] == [
        str(other_directory),
        str(host.scratch.project),
    ]

    await shell.run_command("codex resume --remote unix:// --last", "Claude answers alpha")
    await shell.quit_tui()
    await shell.run_command(f"{CLAUDE_CODEX} tui fork --last charlie", "Claude answers charlie")
    await shell.quit_tui()
    assert len(list_threads(host)) == 3
    await shell.run_command("codex resume", "alpha")
    shell.run_tmux("send-keys", "Enter")
    await shell.wait_for_text("Claude answers alpha")
    await shell.quit_tui()
    await shell.run_command("codex agents", "bravo")


async def test_tui_treats_daemon_as_local(signed_out_codex, shell, host):
    (host.scratch.project / "shop").mkdir()
    host.run("git", "init")
    await shell.run_command("codex", "Sonnet")

    await shell.submit_text("/cd shop")

    await shell.wait_for_text("project/shop")


def test_login_status_reports_claude_only_when_routed_to_it(signed_out_codex, host, newest_codex):
    host.env["CODEX_REAL"] = str(newest_codex)
    result = host.codex("login", "status")
    assert result.returncode == 0
    assert "Logged in to Claude: an API key from ANTHROPIC_API_KEY" in result.stderr

    host.scratch.write(host.scratch.codex_home / "auth.json", {"OPENAI_API_KEY": "dummy"})
    assert "API key configured" in host.codex("login", "status").stderr

    host.configure(ROUTE="claude")
    del host.env["ANTHROPIC_API_KEY"]
    result = host.codex("login", "status")
    assert result.returncode == 1
    assert "Not logged in: Claude Code is signed out" in result.stderr


async def test_exec_is_routed_by_model(codex_daemon, host, newest_codex, model, codex_model):
    host.env["CODEX_REAL"] = str(newest_codex)
    host.run("git", "init")
    model.script("alpha", "Claude answers")
    codex_model.script("bravo", "GPT answers")

    assert host.codex("-m", "sonnet", "exec", "alpha").stdout == "Claude answers\n"
    assert not codex_model.requests
    assert host.codex("exec", "bravo").stdout == "GPT answers\n"
