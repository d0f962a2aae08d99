import subprocess

import pytest

from claude_codex.core.api import Tool, hookimpl
from claude_codex.plugins.instructions.app_tools import format_availability_note

pytestmark = pytest.mark.anyio


async def start_and_get_instructions(server, client, **params):
    """Start a thread, and return its instruction sources and instructions."""
    started = await client.request("thread/start", **params)
    thread = server.app.threads.get_loaded(started["thread"]["id"])
    return started["instructionSources"], (
        await server.app.sessions.build_spec(thread)
    ).instructions


@pytest.mark.parametrize("trusted", [False, True])
async def test_agents_md_files_are_sent_once_in_order(claude, model, scratch, trusted):
    if trusted:
        scratch.trust()
    subprocess.run(["git", "init", "-q"], env=scratch.env, check=True)
    scratch.write(scratch.root / "AGENTS.md", "rule-outside")
    scratch.write(scratch.project / "app/AGENTS.md", "rule-overridden")
    files = [
        scratch.write(scratch.codex_home / "AGENTS.md", "rule-user"),
        scratch.write(scratch.project / "AGENTS.md", "\ufeffrule-root\r\n"),
        scratch.write(scratch.project / "app/AGENTS.override.md", "rule-app"),
    ]
    expected_sources = list(map(str, files))
    started = await claude.request("thread/start", cwd=str(scratch.project / "app"))
    thread = started["thread"]["id"]

    await claude.run(thread, "hello")

    words = (model.requests[0].system + model.requests[0].text).split()
    assert [w for w in words if "rule-" in w] == ["rule-user", "rule-root", "rule-app"]
    for method in ("thread/resume", "thread/fork"):
        assert (await claude.request(method, threadId=thread))[
            "instructionSources"
        ] == expected_sources
    assert started["instructionSources"] == expected_sources


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize("how", ["import", "link"])
async def test_file_loaded_by_claude_md_is_not_sent_twice(claude, model, scratch, how, trusted):
    if trusted:
        scratch.trust()
    scratch.write(scratch.project / "AGENTS.md", "rule-shared")
    if how == "import":
        scratch.write(scratch.project / "CLAUDE.md", "See @AGENTS.md")
    else:
        (scratch.project / "CLAUDE.md").symlink_to("AGENTS.md")

    await claude.run(await claude.start_thread(), "hello")

    assert (model.requests[0].system + model.requests[0].text).count("rule-shared") == 1


@pytest.mark.parametrize("directory", [".claude", ".claude-work"])
async def test_symlinked_global_file_is_sent_once_in_any_profile(server, model, scratch, directory):
    class ProfilePlugin:
        @hookimpl
        def session_configure(self, spec):
            spec.env["CLAUDE_CONFIG_DIR"] = str(scratch.home / directory)

    shared = scratch.write(scratch.claude_home / "CLAUDE.md", "rule-shared")
    (scratch.codex_home / "AGENTS.md").symlink_to(shared)
    claude = await server.start(ProfilePlugin())

    await claude.run(await claude.start_thread(), "hello")

    assert (model.requests[0].system + model.requests[0].text).count("rule-shared") == 1


async def test_project_files_share_one_size_limit(server, client, scratch):
    subprocess.run(["git", "init", "-q"], env=scratch.env, check=True)
    root = scratch.write(scratch.project / "TEAM.md", "é" * 20_000)
    scratch.write(scratch.project / "app/AGENTS.md", "rule-late")
    config = {"project_doc_fallback_filenames": ["TEAM.md"]}

    sources, text = await start_and_get_instructions(server, client, cwd="app", config=config)

    assert sources == [str(root)]
    assert text.count("é") == 16_384
    assert "Cut short" in text


async def test_untrusted_symlink_outside_project_is_not_followed(server, client, scratch):
    (scratch.project / "AGENTS.md").symlink_to(scratch.write(scratch.home / "key", "swordfish"))

    sources, text = await start_and_get_instructions(server, client)

    assert sources == []
    assert "swordfish" not in text


async def test_long_developer_instructions_and_personality_change_reach_model(claude, model):
    mode = {"mode": "default", "settings": {"model": "sonnet", "developer_instructions": "Pair."}}
    long_instructions = "Mind the gap. " * 15_000
    thread = await claude.start_thread(
        developerInstructions=long_instructions, personality="friendly"
    )

    await claude.run(thread, "one")
    await claude.run(thread, "two", personality="pragmatic", collaborationMode=mode)

    first, second = (request.system for request in model.requests)
    assert long_instructions.strip() in first
    assert "Pair." in second
    assert ("Be warm" in first, "Be warm" in second, "Be direct" in second) == (True, False, True)


async def test_presentation_prompt_is_omitted_for_structured_output_and_terminals(
    server, claude, model
):
    await claude.run(await claude.start_thread(), "prose")
    await claude.run(await claude.start_thread(), "data", outputSchema={"type": "object"})

    assert ["`mermaid`" in request.system for request in model.requests[:2]] == [True, False]
    assert (
        "mermaid"
        not in (await start_and_get_instructions(server, await server.connect("codex-tui")))[1]
    )


@pytest.mark.app_rule("app-tool-availability")
async def test_availability_note_lists_mentioned_but_missing_tools(server, client):
    instructions = "Use `create_thread`, read_thread_terminal and mcp__codex_app__create_worktree."
    tools = [Tool("s", name, "", {}, None) for name in ("thread_start", "create_worktree")]

    _, text = await start_and_get_instructions(server, client, developerInstructions=instructions)

    assert (
        "`create_thread`, `read_thread_terminal`, `create_worktree`." in text.split(instructions)[1]
    )
    assert "`thread_start` in place of `create_thread`" in format_availability_note(
        instructions, tools
    )
    assert "do not have: `read_thread_terminal`." in format_availability_note(instructions, tools)
    assert format_availability_note("Be kind.", tools) is None


async def test_ephemeral_fork_keeps_parent_prompt_and_tools(claude, model):
    thread = await claude.start_thread(developerInstructions="Main rules.")
    await claude.run(thread, "the word is pelican")
    fork_params = {
        "ephemeral": True,
        "excludeTurns": True,
        "developerInstructions": "Main rules. Aside.",
    }
    fork = await claude.request("thread/fork", threadId=thread, **fork_params)

    await claude.run(fork["thread"]["id"], "which word?")

    parent, child = model.requests
    assert child.system.splitlines()[1:] == parent.system.splitlines()[1:]
    assert child.tools == parent.tools
    assert "<side-conversation-instructions>\nAside.\n" in child.text
    assert "pelican" in child.text
