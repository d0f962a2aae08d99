"""API and Claude Code failures, and recovery in the next turn."""

import asyncio
import os
import shutil
import signal
import socket

import pytest

from claude_codex.core.api import SessionSpec
from claude_codex.core.testing import ApiError, Hold, wait_until
from claude_codex.plugins.backends.claude import Settings
from claude_codex.plugins.backends.claude import errors as failures
from claude_codex.plugins.backends.claude.process import launch

pytestmark = pytest.mark.anyio


@pytest.fixture
def start_with_wrapper(server, scratch):
    """Return a function that starts a server whose `claude` first runs the given shell lines."""
    path = scratch.root / "claude"

    async def start(lines, **settings):
        await server.start()
        real_executable = launch.find_executable(server.app, SessionSpec("/", None, {}))
        path.write_text(f'#!/bin/sh\nREAL="{real_executable}"\n{lines}\nexec "$REAL" "$@"\n')
        path.chmod(0o700)
        return await server.start(CLI=path, **settings)

    return start


@pytest.mark.app_rule("reconnecting-errors")
async def test_retries_are_reported_before_reply(claude, model):
    replies = iter([ApiError(529, "overloaded_error"), ApiError(500), "At last."])
    model.script("knock", lambda request: next(replies))

    turn = await claude.run(await claude.start_thread(), "knock")

    errors = [params["error"] for params in turn.params("error") if params["willRetry"]]
    assert [e["message"] for e in errors] == ["Reconnecting... 1/10", "Reconnecting... 2/10"]
    assert errors[0]["codexErrorInfo"] == {"responseStreamDisconnected": {"httpStatusCode": 529}}
    assert (turn.status, turn.text) == ("completed", "At last.")


@pytest.mark.app_rule("error-codes")
async def test_api_error_fails_turn_with_matching_code(server, model, scratch):
    scratch.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    claude = await server.start()
    thread = await claude.start_thread()
    for error, code in [
        (ApiError(400, "invalid_request_error"), "badRequest"),
        (ApiError(403, "permission_error"), "other"),
        (ApiError(429, "rate_limit_error"), "rateLimitExceeded"),
        (ApiError(503), "internalServerError"),
        (ApiError(529, "overloaded_error"), "serverOverloaded"),
    ]:
        model.script("knock", error)

        turn = await claude.run(thread, "knock")

        assert (turn.status, turn.turn["error"]["codexErrorInfo"]) == ("failed", code)
        assert "Scripted failure" in turn.error
        assert turn.items("agentMessage") == []
    model.script("knock", "Come in.")
    assert (await claude.run(thread, "knock")).text == "Come in."


async def test_oversized_prompt_reports_context_window_exceeded(claude, model):
    model.script("knock", ApiError(400, "invalid_request_error", "prompt is too long: 2 > 1"))

    turn = await claude.run(await claude.start_thread(), "knock")

    assert turn.turn["error"]["codexErrorInfo"] == "contextWindowExceeded"


async def test_unreachable_api_reports_connection_failure(server, scratch):
    scratch.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    with socket.socket() as unlistened_socket:  # Reserves the port against other tests' servers.
        unlistened_socket.bind(("127.0.0.1", 0))
        scratch.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{unlistened_socket.getsockname()[1]}"
        claude = await server.start()

        turn = await claude.run(await claude.start_thread(), "knock")

    assert "httpConnectionFailed" in turn.turn["error"]["codexErrorInfo"]


async def test_invalid_api_key_fails_early_with_login_instructions(claude, model):
    auth_errors = iter([ApiError(401, "authentication_error")] * failures.MAX_UNAUTHORIZED_ATTEMPTS)
    # Waiting for another attempt would hang.
    model.script("knock", lambda request: next(auth_errors, Hold()))
    thread = await claude.start_thread()

    turn = await claude.run(thread, "knock")

    assert "claude /login" in turn.error
    model.script("knock", "Come in.")
    assert (await claude.run(thread, "knock")).text == "Come in."


async def test_thread_recovers_after_login(start_with_wrapper, scratch):
    claude = await start_with_wrapper('[ -e "$HOME/signed-in" ] || unset ANTHROPIC_API_KEY')
    thread = await claude.start_thread()

    assert "claude /login" in (await claude.run(thread, "hello")).error

    (scratch.home / "signed-in").touch()
    assert (await claude.run(thread, "hello")).status == "completed"


async def test_missing_executable_error_names_setting(server):
    claude = await server.start(CLI="/no/such/claude")

    turn = await claude.run(await claude.start_thread(), "hello")

    assert "not found at /no/such/claude" in turn.error
    assert "CLAUDE_CODEX_CLI" in turn.error


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("echo https://user:secret@proxy >&2; exit 3", "exited with code 3"),
        ("echo \"error: unknown option '--x'\" >&2; exit 1", "too old"),
        ("exec sleep 600", "did not start within 0.5 seconds"),
    ],
)
async def test_launch_failure_fails_only_current_turn(
    server, start_with_wrapper, scratch, fault, cause
):
    claude = await start_with_wrapper(
        f'[ -e "$HOME/mended" ] || {{ {fault}; }}',
        CLI_START_TIMEOUT_MS=500 if "sleep" in fault else 60_000,
    )
    thread = await claude.start_thread()

    turn = await claude.run(thread, "hello")

    assert cause in turn.error
    assert "secret" not in str(claude.messages)
    assert list((scratch.state / "sessions").iterdir()) == []
    (scratch.home / "mended").touch()
    vars(server.app.env.of(Settings))["cli_start_timeout_ms"] = 60_000  # A real start needs longer.
    assert (await claude.run(thread, "hello")).status == "completed"


@pytest.mark.parametrize("idle", [True, False])
async def test_killed_process_is_replaced_with_context(server, claude, model, idle):
    model.script("ramble", ["Well", Hold()])
    model.script("which word?", "That one.")
    thread = await claude.start_thread()
    await claude.run(thread, "the word is pelican")
    (session,) = server.app.sessions.sessions
    if not idle:
        await claude.start_turn(thread, "ramble")
        await claude.next("item/agentMessage/delta", delta="Well")

    os.kill(session.process.pid, signal.SIGKILL)

    await asyncio.wait([session.process.exited])
    if not idle:
        failed_turn = await claude.finish(thread)
        assert ("killed by signal 9" in failed_turn.error, failed_turn.text) == (True, "Well")
    assert (await claude.run(thread, "which word?")).text == "That one."
    assert "the word is pelican" in model.requests[-1].text


@pytest.mark.parametrize("started", [True, False])
async def test_deleted_cwd_is_reported_and_can_be_restored(server, model, scratch, started):
    directory = scratch.root / "gone"
    directory.mkdir()
    claude = await server.start(MAX_IDLE_SESSIONS=int(started))
    thread = await claude.start_thread(cwd=str(directory))
    await claude.run(thread, "hello")
    shutil.rmtree(directory)

    assert f"directory {directory} cannot be opened" in (await claude.run(thread, "hello")).error

    directory.mkdir()
    assert (await claude.run(thread, "hello")).status == "completed"


async def test_unknown_lines_frames_and_blocks_are_skipped(start_with_wrapper):
    unknown_lines = [
        "not json",
        "[1]",
        "{}",
        '{"type":"novel"}',
        '{"type":"system","subtype":"novel"}',
        '{"type":"stream_event","event":{"type":"novel"}}',
        '{"type":"assistant","uuid":"u","message":{"content":[{"type":"novel"}]}}',
        '{"type":"control_request","request_id":"x","request":{"subtype":"novel"}}',
    ]
    quoted_lines = " ".join(f"'{line}'" for line in unknown_lines)
    claude = await start_with_wrapper(
        '"$REAL" "$@" | while IFS= read -r line; do printf "%s\\n" "$line"; '
        f"case $line in *message_start*) printf '%s\\n' {quoted_lines};; esac; done; exit"
    )

    turn = await claude.run(await claude.start_thread(), "hello")

    assert (turn.status, turn.text) == ("completed", "Scripted reply.")


async def test_frozen_process_is_killed_without_affecting_other_threads(server, claude, model):
    model.script("ramble", ["Well", Hold()])
    model.script("be brief", "Yes.")
    thread = await claude.start_thread()
    id = await claude.start_turn(thread, "ramble")
    await claude.next("item/agentMessage/delta")
    (session,) = server.app.sessions.sessions
    os.kill(session.process.pid, signal.SIGSTOP)  # It now ignores interrupts and SIGTERM.

    await claude.request("turn/interrupt", threadId=thread, turnId=id)

    assert (await claude.run(await claude.start_thread(), "be brief")).text == "Yes."
    assert (await claude.finish(thread, id)).status == "interrupted"
    await wait_until(session.process.exited.done)
    assert session.process.exited.result() == -signal.SIGKILL
    assert (await claude.run(thread, "be brief")).text == "Yes."


async def test_model_fallback_is_reported(server, claude):
    """The scripted model cannot provoke these frames."""
    await claude.run(await claude.start_thread(), "hello")
    (session,) = server.app.sessions.sessions
    switch = {"type": "system", "original_model": "big", "fallback_model": "small"}

    await session.on_frame(switch | {"subtype": "model_fallback"})
    await session.on_frame(
        switch | {"subtype": "model_refusal_fallback", "api_refusal_category": "cyber"}
    )

    assert "from big to small" in (await claude.next("warning"))["params"]["message"]
    assert (await claude.next("model/rerouted"))["params"]["toModel"] == "small"


@pytest.mark.parametrize(
    ("raw_error", "expected"),
    [
        ("<error>Boom</error>\n    at run (cli.js:1:2)\n<usage>tokens: 5</usage>", "Boom"),
        ('API Error: 400 {"error":{"message":"No such model"}}', "API Error: 400 No such model"),
        ("\x1b[31mRed\x00\nalert", "Red alert"),
        ("", "The subagent failed without saying why."),
    ],
)
def test_subagent_failure_is_formatted_as_one_line(raw_error, expected):
    assert str(failures.create_subagent_error(raw_error)) == expected
