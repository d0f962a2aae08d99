"""Runs the same calls on real Codex's `exec` and on ours, and compares events and exit codes."""

import json
import signal
import subprocess

import pytest

from claude_codex.core.installation import PYTHON_COMMAND
from claude_codex.core.testing import ApiError, Hold, Thinking, Use
from tests.clients.exec_helpers import create_repository, parse_events

COMMAND = "echo out; exit 3"
PATCH = "*** Begin Patch\n*** Add File: {}\n+text\n*** End Patch"


@pytest.fixture
def commands(host, model, codex_model, newest_codex, scratch):
    """The command lines of real Codex and of this product, on models with equivalent scripts."""
    create_repository(host)
    codex_model.configure(scratch, approval_policy="never")
    path = scratch.project / "new.txt"
    for scripted, run_command, write_file in [
        (
            codex_model,
            Use("exec_command", {"cmd": COMMAND}),
            Use("apply_patch", {"input": PATCH.format(path)}),
        ),
        (
            model,
            Use("Bash", {"command": COMMAND}),
            Use("Write", {"file_path": str(path), "content": "text\n"}),
        ),
    ]:
        scripted.script(
            "exercise both tools", [Thinking("Plan it."), run_command], write_file, "Done."
        )
        scripted.script("please fail", ApiError(400, "invalid_request_error"))
        scripted.script("please wait", [Hold(), "Too late."])
    return [newest_codex, "exec"], [*PYTHON_COMMAND, "exec"]


def normalize_events(stdout):
    """Replace the values that depend on the agent or its model with their types."""
    # Claude Code reports that it tries other models after an API error.
    events = [
        event for event in parse_events(stdout) if "Code switched" not in str(event.get("item"))
    ]
    for event in events:
        item = event.get("item", {})
        item.pop("phase", None)  # Optional: the scripted Responses API reports none.
        if "command" in item:
            assert COMMAND in item.pop("command")  # The shell wrappers differ.
            item["aggregated_output"] = item["aggregated_output"].strip()
        for table in (event, event.get("error", {}), event.get("usage", {})):
            for key in table:
                if key in ("thread_id", "message") or key.endswith("_tokens"):
                    table[key] = type(table[key])
    return events


@pytest.mark.parametrize(
    "calls",
    [
        [["--yolo", "exercise both tools"], ["resume", "--last", "hello"]],
        [["please fail"]],
        [["review", "check the names"]],
    ],
    ids=["tools and resume", "failure", "review"],
)
def test_events_equal_those_of_codex(host, commands, calls, scratch):
    def run_calls(command):
        (scratch.project / "new.txt").unlink(missing_ok=True)
        results = [host.run(*command, "--json", *args) for args in calls]
        return [(result.returncode, normalize_events(result.stdout)) for result in results]

    expected, actual = map(run_calls, commands)

    assert actual == expected


@pytest.mark.parametrize(
    "args",
    [["hello"], [], ["--unknown"], ["-C", "..", "hello"], ["review"], ["fork", "unknown", "hello"]],
    ids=" ".join,
)
def test_stdout_and_exit_code_equal_those_of_codex(host, commands, args):
    expected, actual = (host.run(*command, *args) for command in commands)

    assert (actual.returncode, actual.stdout) == (expected.returncode, expected.stdout)


def test_interrupt_equals_that_of_codex(host, commands):
    def run_and_interrupt(command):
        process = host.spawn(*command, "--json", "please wait", stdout=subprocess.PIPE, text=True)
        while json.loads(process.stdout.readline())["type"] != "turn.started":
            pass
        process.send_signal(signal.SIGINT)
        return normalize_events(process.stdout.read()), process.wait()

    expected, actual = map(run_and_interrupt, commands)

    assert actual == expected == ([], 1)
