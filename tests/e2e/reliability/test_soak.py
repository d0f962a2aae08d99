"""A short run of the soak, and unit tests that its checks detect each kind of fault."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from soak.checker import BLOCK_REASON, Interval, ThreadChecker
from soak.driver import OPERATION_WEIGHTS
from soak.faults import FaultLog
from soak.memory import MemorySample, check_memory_growth
from soak.workspace import Workspace, check_commands
from tests.mount_namespace import MountNamespace

ROOT = Path(__file__).parents[3]
FIRST_TURN = "message-0-0. word-0-0-1."


def test_short_soak_finds_no_fault(host):
    MountNamespace(host)  # Skips the test without user namespaces.
    size = ["--threads=4", "--clients=2", "--turns=30", "--kills=10", "--disk-fills=1"]
    # Other tests compete for the processors, which delays the periodic save.
    argv = [sys.executable, "-m", "soak", *size, "--unsaved-seconds=5"]
    env = host.env | {"TMPDIR": "/tmp"}  # A longer path is too long for the daemons' sockets.

    process = subprocess.run(argv, cwd=ROOT, env=env, capture_output=True, text=True)

    assert process.returncode == 0, process.stdout + process.stderr
    counts = dict(re.findall(r"^([a-z ]+): (\d+)", process.stdout, re.MULTILINE))
    assert (counts["kills"], counts["disk fills"]) == ("10", "1")
    assert int(counts["turns"]) >= 30
    assert int(counts["checked model requests"]) > 0
    assert [name for name in OPERATION_WEIGHTS if name not in process.stdout] == []


def create_turn(text, status="completed", error="unknown error", completed_at=1):
    """A turn with an item for each tag in ``text``."""
    items = [
        {"type": "agentMessage", "text": tag}
        if tag.startswith("word")
        else {"type": "userMessage", "content": [{"text": tag}]}
        for tag in text.split()
    ]
    header = {"id": text, "status": status, "completedAt": completed_at}
    return header | {"error": {"message": error}, "items": items}


def list_kinds(faults):
    return [kind for kind, _ in faults]


@pytest.fixture
def faults():
    return FaultLog()


@pytest.fixture
def checker(faults):
    """Message 0 was accepted and answered at second 10. Message 1 was refused."""
    checker = ThreadChecker(0, faults)
    checker.accepted.add(checker.create_message_tag())
    checker.refused.add(checker.create_message_tag())
    checker.record_request("message-0-0.")
    checker.record_delta("word-0-0-1.", 10)
    return checker


@pytest.mark.parametrize(
    ("turn", "unsaved", "expected_kinds"),
    [
        (create_turn(FIRST_TURN), (), []),
        (create_turn("message-0-0.", "interrupted"), [Interval(10.1, 12)], ["missing"]),
        (create_turn("message-0-0.", "interrupted"), [Interval(9.9, 12)], []),
        (create_turn("message-0-0."), [Interval(9.9, 12)], ["missing"]),
        (create_turn(f"message-0-0. {FIRST_TURN}"), (), ["duplicate"]),
        (create_turn(f"{FIRST_TURN} message-0-1.", "interrupted"), (), ["unexpected"]),
        (create_turn(FIRST_TURN, "inProgress"), (), ["hang"]),
        (create_turn(FIRST_TURN, "failed"), (), ["error"]),
        (create_turn(FIRST_TURN, "failed", BLOCK_REASON), (), ["error"]),
    ],
)
def test_history_check(checker, faults, turn, unsaved, expected_kinds):
    checker.check_history([turn], unsaved)

    assert list_kinds(faults) == expected_kinds


def test_history_check_detects_lost_message_and_unprompted_turn(checker, faults):
    checker.check_history([create_turn(FIRST_TURN)])
    checker.accepted.add(checker.create_message_tag())

    checker.check_history([create_turn(FIRST_TURN), create_turn("")])

    assert list_kinds(faults) == ["missing", "unexpected"]


@pytest.mark.parametrize(
    ("context", "expected_kinds"),
    [
        (FIRST_TURN, []),
        ("summarized-message-0-0. summarized-word-0-0-1. word-0-0-1.", []),
        ("word-0-0-1.", ["missing"]),
        ("message-0-0.", ["missing"]),
        (f"{FIRST_TURN} word-0-0-1.", ["duplicate"]),
        (f"{FIRST_TURN} message-0-1.", ["unexpected"]),
        (f"{FIRST_TURN} message-7-0.", ["unexpected"]),
        (f"{FIRST_TURN} message-0-2.", ["unexpected"]),
        (f"{FIRST_TURN} word-0-2-2.", ["unexpected"]),
        (f"{FIRST_TURN} blocked-0-3.", ["unexpected"]),
    ],
)
def test_context_check(checker, faults, context, expected_kinds):
    """Message 2 is reverted, and message 3 is blocked."""
    first = create_turn(FIRST_TURN)
    reverted = create_turn(f"{checker.create_message_tag()} word-0-2-2.", "interrupted")
    checker.check_history([first, reverted])
    checker.truncate_history(1)
    blocked = create_turn(checker.create_message_tag(is_blocked=True), "failed", BLOCK_REASON)
    message = checker.create_message_tag()

    checker.record_request(f"{context} {message}")
    checker.check_history([first, blocked, create_turn(message, "interrupted")])

    assert list_kinds(faults) == expected_kinds


@pytest.mark.parametrize(
    ("words", "completed_at", "is_resent", "expected_kinds"),
    [
        ("", None, False, []),
        ("", None, True, ["missing"]),
        ("", 1, False, ["missing"]),
        ("word-0-0-1.", None, False, ["missing"]),
    ],
)
def test_only_a_crash_before_the_verdict_may_withhold_a_requested_message(
    faults, words, completed_at, is_resent, expected_kinds
):
    checker = ThreadChecker(0, faults)
    first, second = checker.create_message_tag(), checker.create_message_tag()
    checker.record_request(first)
    if is_resent:
        checker.record_request(f"{first} {second}")
    checker.record_request(f"{words} {second}")

    stopped = create_turn(f"{first} {words}", "interrupted", completed_at=completed_at)
    checker.check_history([stopped, create_turn(second, "interrupted")])

    assert list_kinds(faults) == expected_kinds


def test_command_check(faults):
    executed = ["command-1.", "command-2.", "command-2.", "command-3.", "sandboxed-command-4."]

    check_commands(executed, {"command-1.", "command-2."}, faults)

    assert list_kinds(faults) == ["duplicate", "unexpected"]


def test_leftover_file_check(scratch, faults):
    workspace = Workspace(scratch)
    scratch.write(".git/config.lock")

    workspace.check_leftover_files(faults)

    assert list(faults) == [("leak", "project/.git/config.lock was not removed")]


@pytest.mark.parametrize(("kilobytes_per_turn", "expected_kinds"), [(0, []), (5, ["memory"])])
def test_memory_check_ignores_warm_up(faults, kilobytes_per_turn, expected_kinds):
    samples = [
        MemorySample(n, min(n / 20, 10) + n * kilobytes_per_turn / 1024) for n in range(1000)
    ]

    check_memory_growth(samples, faults)

    assert list_kinds(faults) == expected_kinds
