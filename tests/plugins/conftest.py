import asyncio
import subprocess
from types import SimpleNamespace

import psutil
import pytest

from claude_codex.core.api import Message, Request, Turn, hookspecs
from claude_codex.core.testing import wait_until
from claude_codex.plugins.backends.claude import backend
from claude_codex.plugins.backends.claude.conversation import run_tracker
from claude_codex.plugins.backends.claude.process.stream import ClaudeProcess
from claude_codex.plugins.backends.claude.session import ClaudeSession
from claude_codex.plugins.backends.claude.tasks import tracker, watchdog, workflow


@pytest.fixture
def build_spec(app, add_thread):
    """Return a function that builds the session spec of a new thread."""

    async def build(**params):
        return await app.sessions.build_spec(await add_thread(**params))

    return build


@pytest.fixture
def create_turn(app):
    """Return a function that creates a turn of ``thread`` that no agent runs."""

    def create(thread, prompt="prompt"):
        turn = Turn(app, thread, "user", thread.options)
        turn.messages.append(Message.from_params({"input": [{"type": "text", "text": prompt}]}))
        return turn

    return create


@pytest.fixture
def preprocess_request(app):
    """Return a function that calls the `request_received` hooks and returns the params."""

    async def preprocess(method, **params):
        async with app.rpc.connect() as connection:
            request = Request(app, connection, 1, method, params)
            await app.hooks.fire(hookspecs.request_received, request=request)
        return request.params

    return preprocess


@pytest.fixture
def run_git(scratch):
    """Return a function that runs git in the project, or in ``cwd``."""

    def run(*args, cwd=scratch.project, input=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, *map(str, args)]
        result = subprocess.run(
            command, cwd=cwd, env=scratch.env, input=input, check=True, capture_output=True
        )
        return result.stdout.decode().strip()

    return run


@pytest.fixture
def wait_for_process_exit():
    """Return a function that waits until the process ``pid`` has exited."""

    async def wait(pid):
        async with asyncio.timeout(30):
            while True:
                try:
                    if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                        return True
                except psutil.NoSuchProcess:
                    return True
                await asyncio.sleep(0.01)

    return wait


@pytest.fixture
def extended_timeouts(scratch, monkeypatch):
    """Extend the short timeouts of the server's waits for Claude Code."""
    seconds = 20
    scratch.env["CLAUDE_CODEX_HOOK_TIMEOUT_MS"] = "60000"
    monkeypatch.setattr(backend, "MODEL_DISCOVERY_TIMEOUT_SECONDS", seconds)
    monkeypatch.setattr(run_tracker, "INTERRUPT_TIMEOUT_SECONDS", seconds)
    monkeypatch.setattr(run_tracker, "FOLLOW_UP_TIMEOUT_SECONDS", seconds)
    monkeypatch.setattr(tracker, "AGENT_REGISTRATION_TIMEOUT_SECONDS", seconds)
    monkeypatch.setattr(workflow, "MAX_FLUSH_POLLS", int(seconds / workflow.FLUSH_POLL_SECONDS))


@pytest.fixture
def wait_until_queued(mocker):
    """Return a function that waits until Claude Code has queued the message with ``text``.

    The response to a steer arrives before that.
    """
    write_spy, frame_spy = (
        mocker.spy(ClaudeProcess, "write_frame"),
        mocker.spy(ClaudeSession, "on_frame"),
    )

    def is_queued(text):
        frames = (call.args[1] for call in write_spy.call_args_list)
        ids = {f["uuid"] for f in frames if f["type"] == "user" and text in str(f["message"])}
        return any(call.args[1].get("command_uuid") in ids for call in frame_spy.call_args_list)

    return lambda text: wait_until(lambda: is_queued(text))


@pytest.fixture
def advance_watchdog(monkeypatch):
    """Stop the subagent watchdog's clock. Return a function that advances it.

    Its argument is a fraction of the timeout.
    """
    scheduled = set()

    def schedule(instance):
        scheduled.add(instance)
        instance._timer = SimpleNamespace(cancel=lambda: scheduled.discard(instance))

    def elapse(fraction):
        assert scheduled, "no watchdog is counting"
        for _ in range(round(fraction * watchdog.TICK_COUNT)):
            for instance in list(scheduled):
                scheduled.remove(instance)
                instance._handle_tick()

    monkeypatch.setattr(watchdog.Watchdog, "_schedule_tick", schedule)
    return elapse
