"""Messages that Claude Code and its hooks address to the user."""

import json

import pytest

from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.items import frame_types
from claude_codex.plugins.backends.claude.session import ClaudeSession

pytestmark = pytest.mark.anyio

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
STOP = {"continue": False, "stopReason": "REASON"}
BLOCK = {"decision": "block", "reason": "REASON"}
DENY = {
    "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "REASON",
    }
}


@pytest.fixture
def set_hook_output(scratch):
    """Installs a hook for each event. It prints the output that was set for the event, once."""

    def create_hooks(event):
        path = scratch.root / event
        command = f"if [ -e {path} ]; then cat {path}; rm {path}; fi"
        return [{"hooks": [{"type": "command", "command": command}]}]

    hooks = {event: create_hooks(event) for event in EVENTS}
    scratch.write(scratch.claude_home / "settings.json", {"hooks": hooks})
    return lambda event, output: scratch.write(scratch.root / event, output)


def list_notices(turn):
    return [params["error"]["message"] for params in turn.params("error") if params["willRetry"]]


async def test_hook_messages_are_shown_once(set_hook_output, server, model, mocker):
    on_frame = mocker.spy(ClaudeSession, "on_frame")
    model.script("list files", lambda request: Use("Bash", {"command": "ls"}), "Done.")
    for event in EVENTS:
        set_hook_output(event, {"systemMessage": f"from {event}\nsecond line"})
    client = await server.start()
    thread = await client.start_thread()

    turn = await client.run(thread, "list files")

    assert (turn.status, turn.text) == ("completed", "Done.")
    assert [notice.splitlines()[0].split()[-1] for notice in list_notices(turn)] == list(EVENTS)

    for event, output, expected_status in [
        ("UserPromptSubmit", BLOCK, "failed"),
        ("UserPromptSubmit", STOP, "failed"),
        ("PreToolUse", STOP, "failed"),
        ("PostToolUse", STOP, "failed"),
        ("Stop", STOP, "completed"),
        ("PreToolUse", DENY, "completed"),
        ("PostToolUse", BLOCK, "completed"),
        ("Stop", BLOCK, "completed"),
    ]:
        set_hook_output(event, output)

        turn = await client.run(thread, "list files")

        shown = json.dumps([turn.error, list_notices(turn), turn.items("hookPrompt")])
        assert (turn.status, shown.count("REASON")) == (expected_status, 1), (event, shown)
        assert "list files" not in shown
        assert "ctrl+o" not in shown
        statuses = {params["run"]["status"] for params in turn.params("hook/completed")}
        assert ("stopped" if output is STOP else "blocked") in statuses

    assert "REASON" in (await client.history(thread))[1]["error"]["message"]
    received = {frame_types.get_frame_type(call.args[1]) for call in on_frame.call_args_list}
    assert received <= frame_types.FRAME_TYPES.keys()


async def test_blocked_steer_does_not_fail_turn(set_hook_output, server, model, wait_until_queued):
    model.script("create it", Use("Bash", {"command": "touch created"}), "Done.")
    client = await server.start()
    thread = await client.start_thread()
    await client.start_turn(thread, "create it")
    approval = await client.next("item/commandExecution/requestApproval")
    set_hook_output("UserPromptSubmit", BLOCK)

    await client.start_turn(thread, "and another")
    await wait_until_queued("and another")
    client.answer(approval, {"decision": "accept"})

    turn = await client.finish(thread)
    assert (turn.status, turn.text) == ("completed", "Done.")
    assert ["REASON" in notice for notice in list_notices(turn)] == [True]


async def test_blocked_prompt_that_includes_a_steer_fails_turn(server, scratch):
    hook = {"type": "command", "command": f"echo '{json.dumps(BLOCK)}'"}
    settings = {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}
    scratch.write(scratch.claude_home / "settings.json", settings)
    client = await server.start()
    thread = await client.start_thread()

    await client.start_turn(thread, "first")
    await client.start_turn(thread, "second")

    turn = await client.finish(thread)
    assert (turn.status, "REASON" in turn.error) == ("failed", True)


async def test_withdrawal_of_refused_prompt_is_shown(claude, model):
    def refuse(event):
        if event["type"] == "message_delta":
            event["delta"]["stop_reason"] = "refusal"

    model.edit_event = refuse
    thread = await claude.start_thread()
    assert (await claude.run(thread, "hello")).status == "failed"
    model.edit_event = lambda event: None

    turn = await claude.run(thread, "hello again")

    assert ["no longer sees" in notice for notice in list_notices(turn)] == [True]


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ({"type": "system", "subtype": "notification", "text": "{Note}"}, "{Note}"),
        ({"type": "system", "subtype": "future_type", "content": "Note"}, "Note"),
        ({"type": "system", "subtype": "future_type", "content": {"a": 1}}, None),
        ({"type": "system", "subtype": "plugin_install", "status": "started"}, None),
        ({"type": "auth_status", "error": "X"}, "Claude Code could not refresh its credentials: X"),
        ({"type": "future_type", "content": "Note"}, None),
    ],
)
def test_notice_text(frame, expected):
    assert frame_types.get_notice_text(frame) == expected
