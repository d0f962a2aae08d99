"""Which transcripts are listed, and which of their entries are read."""

import json

import pytest

from claude_codex.core.api import (
    MANAGED_SESSION_SUFFIX,
)
from claude_codex.plugins.backends.claude.terminal import reader

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"TERMINAL_SESSIONS": 1}


def format_entry(entry_id, parent_id, **fields):
    entry = {"type": "user", "uuid": entry_id, "parentUuid": parent_id, **fields}
    return json.dumps(entry) + "\n"


async def test_managed_session_is_listed_only_after_handover(app, scratch):
    terminal_id = "11111111-1111-4111-8111-111111111111"
    managed_id = terminal_id[: -len(MANAGED_SESSION_SUFFIX)] + MANAGED_SESSION_SUFFIX
    for name in (terminal_id, managed_id, "agent-1"):
        scratch.write(scratch.claude_home / f"projects/project/{name}.jsonl")

    def list_session_ids(handed_over_ids):
        files = reader.scan_transcripts(reader.get_config_directory(app), handed_over_ids)
        return {file.session for file in files}

    assert list_session_ids([]) == {terminal_id}
    assert list_session_ids([managed_id]) == {terminal_id, managed_id}


def test_corrupt_sidechain_and_partial_lines_are_skipped(tmp_path):
    complete_lines = (
        format_entry("first", None)
        + "{corrupt\n"
        + format_entry("sidechain", "first", isSidechain=True)
        + format_entry("second", "corrupt")
    )
    path = tmp_path / "session.jsonl"
    path.write_text(complete_lines + format_entry("partial", "second").rstrip())

    entries, end_offset = reader.read_entries(str(path), 0, None)

    assert [entry["uuid"] for entry in entries] == ["first", "second"]
    assert end_offset == len(complete_lines)
