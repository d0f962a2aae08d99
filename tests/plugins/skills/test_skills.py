import base64
from urllib.parse import quote

import pytest

from claude_codex.core.api import RpcError, hookimpl
from claude_codex.core.testing import Use
from claude_codex.plugins.skills.selection import SKILL_LINK_PATTERN

pytestmark = pytest.mark.anyio

GIF = base64.b64encode(
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;"
).decode()


def write_skill(root, name, header=None):
    path = root / name / "SKILL.md"
    path.parent.mkdir(parents=True)
    header = header or f"description: about-{name}"
    path.write_bytes(f"\ufeff---\r\n{header}\r\n---\r\nbody-{name}\r\n".encode())
    return str(path)


async def list_skills_by_name(client):
    (entry,) = (await client.request("skills/list"))["data"]
    return {found["name"]: found for found in entry["skills"]}


async def start_thread_and_list_skills(claude):
    thread = await claude.start_thread()
    await claude.next("skills/changed")
    return thread, await list_skills_by_name(claude)


async def test_skills_are_listed_by_scope_and_invalid_one_is_reported(client, scratch):
    write_skill(
        scratch.claude_home / "skills", "folder", "name: mine\ndescription: Use when: asked"
    )
    write_skill(scratch.project / ".claude/skills", "ours")
    write_skill(scratch.home / ".agents/skills", "shared")
    broken = write_skill(scratch.project / ".agents/skills", "broken", "- a list")
    write_skill(scratch.root / "more", "extra")
    escaping_link = scratch.project / ".claude/skills/stolen"
    escaping_link.symlink_to(
        write_skill(scratch.root / "private", "secret").removesuffix("/SKILL.md")
    )

    await client.request("skills/extraRoots/set", extraRoots=[str(scratch.root / "more")])

    await client.next("skills/changed")
    skills = await list_skills_by_name(client)
    scopes = {name: found["scope"] for name, found in skills.items()}
    found = {"mine": "user", "shared": "user", "extra": "user", "ours": "repo"}
    assert scopes == found | {"usage": "system", "workflows": "system"}
    assert skills["mine"]["description"] == "Use when: asked"
    (error,) = (await client.request("skills/list"))["data"][0]["errors"]
    assert error["path"] == broken


async def test_plugin_command_is_selectable_as_skill_only_by_user(client):
    thread, path = (
        await client.start_thread(),
        (await list_skills_by_name(client))["workflows"]["path"],
    )
    link, item = f"[$workflows]({path})", {"type": "skill", "name": "workflows", "path": path}

    async def run_message(text, *extra_input):
        return (await client.run(thread, input=[{"type": "text", "text": text}, *extra_input])).text

    assert (await run_message(link)).startswith("No workflow has run")
    assert (await run_message("$workflows ", item)).startswith("No workflow has run")
    assert (await run_message(f"A page\n## My request:\n{link}")).startswith("No workflow has run")
    assert (await run_message("$workflows dig", item)).endswith("ultracode: dig")
    assert (await run_message(f"{link}\n## My request:\nhello")).endswith("hello")
    turn = await client.start_turn(thread, "mock: wait")
    with pytest.raises(RpcError, match="cannot run during a turn"):
        await client.request("turn/steer", threadId=thread, expectedTurnId=turn, input=[item])


@pytest.mark.parametrize(("trusted", "bridged"), [(False, False), (True, False), (True, True)])
async def test_each_skill_appears_once_in_prompt(server, model, scratch, trusted, bridged):
    claude = await server.start(CLAUDE_CONFIG_DIR=scratch.claude_home if bridged else "")
    if trusted:
        scratch.trust()
    write_skill(scratch.claude_home / "skills", "mine")
    write_skill(scratch.project / ".claude/skills", "ours")
    write_skill(scratch.codex_home / "skills", "codex")

    await claude.run(await claude.start_thread(), "hello")

    prompt_text = model.requests[0].system + model.requests[0].text
    assert [prompt_text.count(f"about-{name}") for name in ("mine", "ours", "codex")] == [1, 1, 1]


@pytest.mark.app_rule("skill-injection")
async def test_selected_skill_is_injected_only_from_skill_directory(claude, model, scratch):
    root = scratch.claude_home / "skills"
    a, b, c = write_skill(root, "a (1)"), write_skill(root, "b b"), write_skill(root, "c")
    external_path = write_skill(scratch.root / "elsewhere", "d")
    links = f"[$a](<{a}>) [$b?label=B]({quote(b)}) [$d]({external_path})"
    parts = [{"type": "text", "text": links}, {"type": "skill", "name": "c", "path": c}]

    turn = await claude.run(await claude.start_thread(), input=parts)

    prompt_text = model.requests[0].text
    assert [f"body-{name}" in prompt_text for name in "abcd"] == [True, True, True, False]
    assert f'<skill_file name="d">\n{external_path}' in prompt_text
    assert "body-" not in str(turn.items())


@pytest.mark.app_rule("skills-popup")
async def test_commands_are_listed_and_run_with_image_and_context(server, claude, model, scratch):
    (scratch.claude_home / "commands").mkdir()
    (scratch.claude_home / "commands/greet.md").write_text("Say hello to $ARGUMENTS")
    thread, skills = await start_thread_and_list_skills(claude)
    assert (skills["simplify"]["scope"], skills["greet"]["scope"]) == ("system", "user")
    assert not {"compact", "model", "color", "doctor"} & skills.keys()
    parts = [
        {"type": "text", "text": f"[$greet]({skills['greet']['path']}) Ada"},
        {"type": "image", "url": f"data:image/gif;base64,{GIF}"},
    ]

    context = {"k": {"kind": "application", "value": "the tide is out"}}
    await claude.run(thread, input=parts, additionalContext=context)

    assert "Say hello to Ada" in model.requests[0].text
    assert "the tide is out" in model.requests[0].text
    assert "image/gif" in str(model.requests[0].body)
    side = await claude.request(
        "thread/fork", threadId=thread, ephemeral=True, excludeTurns=True, developerInstructions="A"
    )
    await claude.run(side["thread"]["id"], f"[$simplify]({skills['simplify']['path']})")
    assert "<command-name>/simplify" in model.requests[-1].text
    assert await list_skills_by_name(await server.start()) == skills


async def test_disabled_skill_is_unavailable_until_enabled(server, claude, model, scratch):
    skill_path = write_skill(
        scratch.claude_home / "skills", "mine", "name: other\ndescription: about-mine"
    )
    thread, _ = await start_thread_and_list_skills(claude)
    await claude.request("skills/config/write", path=skill_path, enabled=False)
    await claude.request("skills/config/write", name="simplify", enabled=False)
    model.script("try it", Use("Skill", {"skill": "mine"}), "Done.")

    await claude.run(thread, f"try it [$other]({skill_path})")

    prompt_text = model.requests[-1].system + model.requests[-1].text
    assert not any(
        fragment in prompt_text for fragment in ("about-mine", "body-mine", "- simplify")
    )
    assert "switched off" in claude.params("warning")[0]["message"]
    claude = await server.start()
    await claude.request("skills/config/write", name="other", enabled=True)
    skills = await list_skills_by_name(claude)
    assert (skills["other"]["enabled"], skills["simplify"]["enabled"]) == (True, False)
    with pytest.raises(RpcError, match="exactly one"):
        await claude.request("skills/config/write", enabled=False)


async def test_claude_plugin_skill_can_be_listed_run_and_disabled(server, model, scratch):
    directory = scratch.root / "kit"
    write_skill(directory / "skills", "lint")

    class Plugin:
        @hookimpl
        def session_configure(self, spec):
            spec.plugin_dirs.append(str(directory))

    claude = await server.start(Plugin())
    thread, skills = await start_thread_and_list_skills(claude)
    await claude.run(thread, f"[$kit:lint]({skills['kit:lint']['path']})")
    assert "body-lint" in model.requests[0].text

    await claude.request("skills/config/write", name="kit:lint", enabled=False)
    model.script("try it", Use("Skill", {"skill": "kit:lint"}), "Done.")
    await claude.run(await claude.start_thread(sandbox="danger-full-access"), "try it")
    assert "body-lint" not in model.requests[-1].text


@pytest.mark.parametrize("unclosed_prefix", ["[$", "[$a](", "[$a?"])
def test_links_are_found_in_linear_time(unclosed_prefix):
    assert SKILL_LINK_PATTERN.findall(unclosed_prefix * 200_000 + "\n[$a](/b/SKILL.md)") == [
        ("a", "/b/SKILL.md")
    ]


async def test_symlinked_skill_is_disabled_by_real_path(client, scratch):
    real_path = write_skill(scratch.root / "dotfiles", "mine")
    (scratch.claude_home / "skills").symlink_to(scratch.root / "dotfiles")
    entry = f'[[skills.config]]\npath = "{real_path}"\nenabled = false\n'
    scratch.write(scratch.codex_home / "config.toml", entry)

    assert (await list_skills_by_name(client))["mine"]["enabled"] is False
