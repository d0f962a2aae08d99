from claude_codex.plugins.app_compat import tui_edits

APPLIED = {
    "type": "fileChange",
    "id": "a",
    "changes": [{"path": "/p/cart.py"}],
    "status": "completed",
}
REFUSED = APPLIED | {"status": "declined", "failureReason": "Plan mode"}


def test_refused_edit_never_starts_and_completes_with_reason():
    assert tui_edits.adapt_notification("item/started", {"item": REFUSED}) == []
    ((_, params),) = tui_edits.adapt_notification("item/completed", {"item": REFUSED})
    assert params["item"]["command"] == "Edit cart.py"
    assert params["item"]["aggregatedOutput"] == "Refused: Plan mode"


def test_history_shows_reason_and_keeps_applied_edits():
    response = {"thread": {"turns": [{"items": [APPLIED, REFUSED]}]}}
    page = {"data": [{"item": REFUSED}, "thread id"]}

    tui_edits.adapt_history(response)
    tui_edits.adapt_history(page)

    assert response["thread"]["turns"][0]["items"] == [APPLIED, page["data"][0]["item"]]
    assert page["data"][0]["item"]["status"] == "failed"
