"""Selected skills run as Claude Code's own slash commands."""

from pathlib import Path

import pytest

from claude_codex.core.api import Message
from claude_codex.core.testing import Hold, Use, wait_until
from claude_codex.plugins.skills import selection
from claude_codex.plugins.skills.catalog import Skill

pytestmark = pytest.mark.anyio

SKILLS = [
    Skill(name, "", Path(f"/skills/{name}/SKILL.md"), scope)
    for name, scope in [("kit", "user"), ("kit:lint", "user"), ("context", "system")]
]


def build_message(text):
    return Message.from_params({"input": [{"type": "text", "text": text}]})


def write_skill(scratch, root, name, body, header=""):
    text = f"---\ndescription: {body[:12]}\n{header}\n---\n{body}"
    return scratch.write(root / "skills" / name / "SKILL.md", text)


@pytest.mark.parametrize(
    ("text", "selected_names", "expected_names"),
    [
        (" $kit now", [], ["kit"]),
        ("echo $kit", [], []),
        ("$context is undefined", [], []),
        ("$env:PATH is empty", [], []),
        ("run $kit:lint.", [], ["kit:lint"]),
        ("$kit:lint src", ["kit"], ["kit:lint"]),
        ("$kit:lint and $kit", ["kit"], ["kit:lint", "kit"]),
        ("$kit:lint\n## My request:\nhello", [], []),
    ],
)
def test_plain_mentions_are_resolved(text, selected_names, expected_names):
    selections = {f"/skills/{name}/SKILL.md": name for name in selected_names}
    resolved = selection.resolve_mentions(build_message(text), selections, SKILLS)
    assert list(resolved.values()) == expected_names


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ("$kit a\nb", "/kit a\nb"),
        ("ship it [$kit](/skills/kit/SKILL.md) ", "/kit ship it"),
        ("use [$kit](/skills/kit/SKILL.md) on src", "/kit use $kit on src"),
        ("$kitchen $kit", "/kit $kitchen"),
    ],
)
def test_message_is_rewritten_as_command(text, expected_text):
    message = build_message(text)
    selection.rewrite_as_command(message, SKILLS[0], str(SKILLS[0].path))
    assert message.text == expected_text


async def test_loaded_skill_is_expanded_under_thread_permissions(claude, model, scratch):
    home, project = scratch.claude_home, scratch.project / ".claude"
    body = "Deploy to $ARGUMENTS from ${CLAUDE_SKILL_DIR}: !`echo inline-$((6*7))`"
    header = "name: deploy\nmodel: haiku\nallowed-tools: Bash, Write"
    deploy_path = write_skill(scratch, home, "directory", body, header)
    write_skill(scratch, home, "twin", "user twin $ARGUMENTS")
    twin_path = write_skill(scratch, project, "twin", "project twin $ARGUMENTS")
    write_skill(scratch, project, "local", "local skill $ARGUMENTS")
    scratch.trust()
    target = scratch.project / "created"
    write_call = Use("Write", {"file_path": str(target), "content": ""})
    model.script("Deploy to", Use("Bash", {"command": "touch created"}), write_call, "Done.")
    thread = await claude.start_thread(sandbox="read-only", approvalPolicy="never")

    await claude.run(thread, "$deploy staging")
    assert f"Deploy to staging from {deploy_path.parent}: inline-42" in model.requests[0].text
    assert "haiku" in model.requests[0].body["model"]
    assert len(model.requests) == 3
    assert not target.exists()

    await claude.run(thread, "$local one")
    assert "local skill one" in model.requests[-1].text
    assert "sonnet" in model.requests[-1].body["model"]

    await claude.run(thread, f"[$twin]({twin_path}) two")
    assert "project twin $ARGUMENTS" in model.requests[-1].text
    assert "user twin two" not in model.requests[-1].text
    assert "twin was sent as plain text" in claude.params("warning")[-1]["message"]

    change_count = len(claude.params("skills/changed"))
    write_skill(scratch, home, "late", "late skill $ARGUMENTS")
    await wait_until(lambda: len(claude.params("skills/changed")) > change_count)
    await claude.run(thread, "$late three")
    assert "late skill three" in model.requests[-1].text


async def test_untrusted_project_skill_runs_no_inline_command(claude, model, scratch):
    write_skill(scratch, scratch.project / ".claude", "setup", "Setup output !`touch created`")

    await claude.run(await claude.start_thread(sandbox="danger-full-access"), "$setup")

    assert "!`touch created`" in model.requests[0].text
    assert not (scratch.project / "created").exists()


async def test_steered_skill_runs_after_current_answer(claude, model, scratch):
    write_skill(scratch, scratch.claude_home, "deploy", "Deploy now to $ARGUMENTS")
    model.script("keep working", [hold := Hold(), "First."])
    thread = await claude.start_thread()
    turn_id = await claude.start_turn(thread, "keep working")
    await wait_until(hold.reached.is_set)

    text_input = [{"type": "text", "text": "$deploy staging"}]
    await claude.request("turn/steer", threadId=thread, expectedTurnId=turn_id, input=text_input)
    hold.release()

    assert (await claude.next("turn/completed"))["params"]["turn"]["status"] == "completed"
    assert "Deploy now to staging" in model.requests[-1].text
