"""User questions and plan items, on the real Claude Code."""

import re

import pytest

from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio

OPTIONS = [{"label": label, "description": label.lower()} for label in ("Red", "Blue")]
QUESTION = {"question": "Which?", "header": "Colour", "multiSelect": False, "options": OPTIONS}


def make_mode_params(name):
    return {"collaborationMode": {"mode": name, "settings": {"model": "sonnet"}}}


@pytest.mark.parametrize(
    ("answers", "expected_text"),
    [({"q1": {"answers": ["Blue"]}}, '"Which?"="Blue"'), ({}, "skipped")],
)
async def test_question_reaches_user_with_approvals_disabled(claude, model, answers, expected_text):
    model.script("ask me", Use("AskUserQuestion", {"questions": [QUESTION]}), "Done.")
    claude.answers["item/tool/requestUserInput"] = {"answers": answers}

    turn = await claude.run(await claude.start_thread(approvalPolicy="never"), "ask me")

    (request,), (item,) = turn.params("item/tool/requestUserInput"), turn.items("dynamicToolCall")
    assert (request["itemId"], request["questions"][0]["options"]) == (item["id"], OPTIONS)
    assert item["success"] == bool(answers)
    assert ("Which? Blue" in str(item["contentItems"])) == bool(answers)
    assert expected_text in model.requests[-1].text
    flags = [p["status"].get("activeFlags") for p in claude.params("thread/status/changed")]
    assert ["waitingOnUserInput"] in flags


async def test_multi_select_and_free_text_answers_are_sent_without_prefixes(claude, model):
    multi_select = QUESTION | {"question": "Which ones?", "multiSelect": True}
    model.script("ask me", Use("AskUserQuestion", {"questions": [QUESTION, multi_select]}), "Done.")
    claude.answers["item/tool/requestUserInput"] = {
        "answers": {
            "q2": {"answers": ["Red", "user_note: Blue"]},
            "q1": {"answers": ["None of the above", "user_note: Teal"]},
        }
    }

    turn = await claude.run(await claude.start_thread(), "ask me")

    questions = turn.params("item/tool/requestUserInput")[0]["questions"]
    assert ["Several may apply" in question["question"] for question in questions] == [False, True]
    assert '"Which?"="Teal", "Which ones?"="Red, Blue"' in model.requests[-1].text


@pytest.mark.app_rule("plan-implementation")
async def test_plan_is_one_item_and_implementation_waits_for_user(claude, model, scratch):
    def write_plan(text):
        def step(request):
            path = re.search(r"/\S+/plans/\S+\.md", request.text)[0]
            return Use("Write", {"file_path": path, "content": text})

        return step

    write_use = Use("Write", {"file_path": str(scratch.project / "made"), "content": "x"})
    exit_plan_use = Use("ExitPlanMode")
    model.script(
        "think ahead",
        write_plan("1. Dig"),
        exit_plan_use,
        write_plan("1. Fill"),
        exit_plan_use,
        write_use,
    )
    model.script("Implement the plan.", write_use, "Done.")
    thread = await claude.start_thread(sandbox="danger-full-access", approvalPolicy="never")

    plan_turn = await claude.run(thread, "think ahead", **make_mode_params("plan"))

    assert [item["text"] for item in plan_turn.items("plan")] == ["1. Fill"]
    assert [item["status"] for item in plan_turn.items("fileChange")] == ["declined"]
    assert not (scratch.project / "made").exists()

    await claude.run(thread, "Implement the plan.", **make_mode_params("default"))

    assert (scratch.project / "made").exists()
