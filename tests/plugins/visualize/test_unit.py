"""The instructions, the markers in a reply, and the validation of files."""

import pytest

from claude_codex.core.api import hookspecs
from claude_codex.plugins.visualize.rules import get_validation_error

pytestmark = pytest.mark.anyio


@pytest.fixture
def app_settings():
    return {"VISUALIZE": 1}


async def test_instructions_require_installed_skill(scratch, build_spec):
    assert "Inline visualizations" not in (await build_spec()).instructions
    skill_path = scratch.codex_home / "plugins/cache/market/visualize/1/skills/chart/SKILL.md"
    scratch.write(skill_path, "---\nname: chart\ndescription: Charts\n---\n")
    scratch.write(scratch.codex_home / "config.toml", '[plugins."visualize@market"]')

    assert f"Read the skill at {skill_path}" in (await build_spec()).instructions


async def test_markers_are_added_outside_code_fences(app, add_thread, create_turn):
    line = 'visualize{"path": "/a.html"}'
    item = {"type": "agentMessage", "id": "answer", "text": f"```\n{line}\n```\n{line}"}

    await app.hooks.fire(hookspecs.item_completing, turn=create_turn(await add_thread()), item=item)

    marked_line = '\ue200visualize\ue202{"path": "/a.html"}\ue201'
    assert item["text"] == f"```\n{line}\n```\n{marked_line}"


@pytest.mark.parametrize(
    ("name", "expected_error"),
    [
        ("root/Chart.html", "lowercase"),
        ("root/missing.html", "no such file"),
        ("root/link.html", "symbolic link"),
        ("outside.html", "must be in one of"),
    ],
)
def test_file_that_app_rejects_is_reported(scratch, name, expected_error):
    valid_path = scratch.write("root/chart.html")
    valid_path.with_name("link.html").symlink_to(valid_path)
    scratch.write("outside.html")
    roots = [str(valid_path.parent)]

    assert get_validation_error(str(valid_path), roots) is None
    assert expected_error in get_validation_error(str(scratch.project / name), roots)
