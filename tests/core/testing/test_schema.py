"""The check of server messages against Codex's schema."""

import pytest

from claude_codex.core.testing.schema import find_schema_violation

ITEM = {"type": "agentMessage", "id": "item", "text": "hello"}


def build_notification(item):
    params = {"threadId": "thread", "turnId": "turn", "completedAtMs": 1, "item": item}
    return {"method": "item/completed", "params": params}


def test_valid_message_and_unknown_method_pass():
    assert find_schema_violation(build_notification(ITEM)) is None
    assert find_schema_violation({"method": "plugin/own", "params": 1}) is None


@pytest.mark.parametrize("fields", [{"text": 1}, {"type": "unknown"}, {"phase": "unknown"}])
def test_invalid_nested_value_is_reported_with_its_path(fields):
    assert "item/completed: $.item" in find_schema_violation(build_notification(ITEM | fields))


def test_result_is_checked_against_its_request_method():
    violation = find_schema_violation({"id": 1, "result": {}}, "thread/list")

    assert violation == "thread/list: $: 'data' is a required property"
