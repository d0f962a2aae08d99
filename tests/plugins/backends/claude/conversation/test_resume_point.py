"""Verification of transcripts against the history, on synthetic transcripts."""

import json

import pytest

from claude_codex.core.api import TurnCheckpoint
from claude_codex.plugins.backends.claude.conversation.resume_point import find_resume_point
from claude_codex.plugins.backends.claude.conversation.transcripts import TranscriptStore

TURN_COUNT = 4


def format_entry(uuid, parent_id, entry_type, **fields):
    entry = {"parentUuid": parent_id, "type": entry_type, "uuid": uuid, "message": {}, **fields}
    return json.dumps(entry, separators=(",", ":")) + "\n"


def format_turn(number, parent_id=None):
    parent_id = parent_id or (f"answer{number - 1}" if number else None)
    return [
        format_entry(f"prompt{number}", parent_id, "user", origin={"kind": "human"}),
        format_entry(f"answer{number}", f"prompt{number}", "assistant"),
    ]


def create_history(turn_count=TURN_COUNT):
    turns = [
        TurnCheckpoint(f"turn{number}", {"session": "s", "at": f"answer{number}"}, True)
        for number in reversed(range(turn_count))
    ]
    turns[0].is_final = True
    return turns


LINES = [line for number in range(TURN_COUNT) for line in format_turn(number)]


@pytest.fixture
def verify(tmp_path):
    def verify(lines, turns=None, is_branched=False):
        original = tmp_path / "projects" / "project" / "s.jsonl"
        original.parent.mkdir(parents=True, exist_ok=True)
        original.write_text("".join(lines))
        transcripts = TranscriptStore(tmp_path / "thread", tmp_path)
        point = find_resume_point(transcripts, turns or create_history(), is_branched)
        return point and (point.node.uuid, point.is_in_place, point.retained_turn_id)

    return verify


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        pytest.param(LINES, ("answer3", True, None), id="intact"),
        pytest.param([*LINES, '{"type":"last-pr'], ("answer3", False, None), id="torn metadata"),
        pytest.param(LINES[:-1], ("answer2", False, "turn2"), id="truncated"),
        pytest.param(
            [*LINES[:3], LINES[3][:30], *LINES[4:]], ("answer0", False, "turn0"), id="torn"
        ),
        pytest.param(LINES[:4] + LINES[6:], ("answer1", False, "turn1"), id="missing turn"),
        pytest.param(
            LINES[:6] + format_turn(3, "answer1"), ("answer2", False, "turn2"), id="bypassed turn"
        ),
        pytest.param(LINES + format_turn(4), ("answer3", False, None), id="unknown turn"),
        pytest.param(LINES[2:], None, id="missing start"),
        pytest.param([], None, id="empty"),
    ],
)
def test_resume_point_is_last_verified_turn(verify, lines, expected):
    assert verify(lines) == expected


def test_every_truncation_resumes_at_a_complete_turn(verify):
    text = "".join(LINES)
    for length in range(0, len(text), 7):
        complete_count = text[:length].count("\n") // 2
        expected = (f"answer{complete_count - 1}", False, f"turn{complete_count - 1}")
        assert verify([text[:length]]) == (expected if complete_count else None)


def test_damage_before_compaction_is_ignored(verify):
    boundary = format_entry("boundary", None, "system", subtype="compact_boundary")

    assert verify([*LINES[2:6], boundary, *format_turn(3, "boundary")]) == ("answer3", True, None)


def test_killed_turn_keeps_its_recorded_messages(verify):
    killed = TurnCheckpoint("turn4", {"session": "s", "at": "answer4"}, message_id="prompt4")

    point = verify([*LINES, format_turn(4)[0]], [killed, *create_history()])

    assert point == ("prompt4", True, None)


def test_branch_resumes_at_its_checkpoint(verify):
    assert verify(LINES, create_history(2), is_branched=True) == ("answer1", False, None)
