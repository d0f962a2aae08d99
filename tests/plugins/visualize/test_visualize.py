import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_codex.core.testing import Use
from claude_codex.plugins.visualize import directives, rules

pytestmark = pytest.mark.anyio

UNMARKED_LINE = 'visualize{"path":"/a.html"}'
MARKED_LINE = '\ue200visualize\ue202{"path":"/a.html"}\ue201'
FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


def format_directive(path):
    return f'::codex-inline-vis{{path="{path}"}}'


@pytest.mark.app_rule("inline-visualizations")
async def test_claude_receives_skill_path_and_repairs_invalid_file(server, model, scratch):
    plugin = scratch.codex_home / "plugins/cache/openai-bundled/visualize/1.0"
    skill = plugin / "skills/visualize/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.touch()
    (scratch.codex_home / "config.toml").write_text('[plugins."visualize@openai-bundled"]\n')
    (link := scratch.root / "link").symlink_to(scratch.codex_home)
    scratch.env["CODEX_HOME"] = str(link)  # The directory given to Claude must contain no symlink.
    claude = await server.start(VISUALIZE=1)
    thread = await claude.start_thread(**FULL_ACCESS)
    directory = (
        scratch.codex_home
        / "visualizations"
        / time.strftime("%Y/%m/%d", time.gmtime(int(thread.replace("-", "")[:12], 16) / 1000))
        / thread
    )
    valid_path = directory / "my-chart.html"
    model.script("chart it", format_directive(directory / "My_Chart.html"))
    write = Use("Write", {"file_path": str(valid_path), "content": "<p>"})
    model.script(
        "lowercase words joined by hyphens, ending in .html\n</",
        write,
        format_directive(valid_path),
    )

    await claude.run(thread, "chart it")
    repair_turn = await claude.finish(thread)

    assert str(link / skill.relative_to(scratch.codex_home)) in model.requests[0].system
    assert str(directory) in model.requests[0].system
    assert (repair_turn.text, repair_turn.items("userMessage")) == (
        format_directive(valid_path),
        [],
    )
    assert valid_path.exists()


async def test_no_instructions_without_app_plugin(server):
    client = await server.start(MOCK=1, VISUALIZE=1)
    thread = server.app.threads.loaded[await client.start_thread()]

    assert "codex-inline-vis" not in (await server.app.sessions.build_spec(thread)).instructions


@pytest.mark.app_rule("visualize-line")
async def test_invalid_visualization_starts_one_repair_turn(server, model):
    model.script("chart it", UNMARKED_LINE)
    model.script("no such file", UNMARKED_LINE)
    claude = await server.start(VISUALIZE=1)
    thread = await claude.start_thread()

    turn = await claude.run(thread, "chart it")

    assert turn.params("item/agentMessage/delta")[0]["delta"] == UNMARKED_LINE
    assert turn.text == (await claude.history(thread))[0]["items"][-1]["text"] == MARKED_LINE
    await claude.next("warning", lambda params: "cannot be shown" in params["message"])
    assert len(await claude.history(thread)) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"a\n   {UNMARKED_LINE} \t\r\nb", f"a\n   {MARKED_LINE}\r\nb"),
        (
            f"````\n```\n{UNMARKED_LINE}\n````\n{UNMARKED_LINE}",
            f"````\n```\n{UNMARKED_LINE}\n````\n{MARKED_LINE}",
        ),
        (f"```a``` is code\n{UNMARKED_LINE}", f"```a``` is code\n{MARKED_LINE}"),
        *(
            (unchanged, unchanged)
            for unchanged in (
                f"    {UNMARKED_LINE}",
                f"see {UNMARKED_LINE}",
                f"~~~\n```\n{UNMARKED_LINE}",
            )
        ),
        *(
            (unchanged, unchanged)
            for unchanged in ('visualize{"path":""}', 'visualize{"path":1}', "visualize{x}")
        ),
    ],
)
def test_only_valid_lines_outside_code_are_marked(text, expected):
    assert directives.add_markers(text) == expected


TEXT_FRAGMENTS = [
    UNMARKED_LINE,
    MARKED_LINE,
    format_directive("/b"),
    "\n",
    "\r",
    " ",
    "```",
    "~~~",
    "{",
    "}",
    '"',
    "visualize",
    "\0",
]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(TEXT_FRAGMENTS) | st.text(max_size=3)).map("".join))
def test_marking_is_idempotent_and_validation_never_raises(text):
    marked_text = directives.add_markers(text)

    assert directives.add_markers(marked_text) == marked_text
    assert all(
        rules.get_validation_error(path, ["/nowhere"])
        for path in directives.iter_visualization_paths(marked_text)
    )


def test_each_app_rule_has_validation_error(tmp_path):
    (tmp_path / "in").mkdir()
    for name, size in {"in/ok.html": 5_000_000, "in/big.html": 5_000_001, "out.html": 1}.items():
        (tmp_path / name).write_bytes(b"x" * size)
    (tmp_path / "in/link.html").symlink_to("ok.html")

    def get_error(name):
        return rules.get_validation_error(str(tmp_path / name), [str(tmp_path / "in")])

    assert get_error("in/ok.html") is None
    assert "at most 5,000,000 bytes" in get_error("in/big.html")
    assert "symbolic link" in get_error("in/link.html")
    assert "must be in" in get_error("in/../out.html")
    assert "absolute" in rules.get_validation_error("ok.html", [])
    assert rules.get_thread_directory(tmp_path, "8d4f6a52-7c1e-4b9a-9f3d-2e6b1c0a5d77") is None
