"""Skills are found where Codex finds them, and keep their invocation policy."""

import pytest

from claude_codex.core.testing import Client
from claude_codex.plugins.skills import discovery

pytestmark = pytest.mark.anyio

EXPLICIT_ONLY = "policy:\n  allow_implicit_invocation: false\n"


def write_skill(scratch, directory, policy=None):
    if policy:
        scratch.write(directory / "agents/openai.yaml", policy)
    header = f"name: {directory.name}\ndescription: about-{directory.name}"
    return scratch.write(directory / "SKILL.md", f"---\n{header}\n---\nbody-{directory.name}\n")


async def list_skill_names(client):
    (entry,) = (await client.request("skills/list"))["data"]
    return {skill["name"] for skill in entry["skills"] if skill["scope"] != "system"}


async def test_listing_matches_codex(client, scratch, codex_model, newest_codex):
    scratch.trust()
    root = scratch.project / ".agents/skills"
    for depth in range(1, 9):
        write_skill(scratch, root.joinpath(*["group"] * (depth - 1), f"depth{depth}"))
    for path in ("", "depth1/nested", ".hidden/concealed"):
        write_skill(scratch, root / path)
    write_skill(scratch, scratch.root / "pack/tools/linked")
    (root / "pack").symlink_to(scratch.root / "pack")
    (root / "group/cycle").symlink_to(root)
    (root / "loop").symlink_to("loop")

    async with Client.stdio([str(newest_codex), "app-server"], scratch.env) as codex:
        await codex.initialize()
        expected = await list_skill_names(codex)

    assert {"depth2", "linked"} <= expected
    assert await list_skill_names(client) == expected


async def test_explicit_only_skills_are_hidden_from_model_but_selectable(claude, model, scratch):
    root = scratch.project / ".agents/skills"
    write_skill(scratch, root / "frontend/charts", "policy:\n  allow_implicit_invocation: true")
    deploy = write_skill(scratch, root / "deploy", EXPLICIT_ONLY)
    write_skill(scratch, root / "malformed", "policy: [")
    write_skill(scratch, scratch.claude_home / "skills/native")
    write_skill(scratch, scratch.claude_home / "skills/mirrored")
    write_skill(scratch, scratch.home / ".agents/skills/mirrored", EXPLICIT_ONLY)
    thread = await claude.start_thread()

    await claude.run(thread, "hello")
    await claude.run(thread, input=[{"type": "skill", "name": "deploy", "path": str(deploy)}])

    prompt = str(model.requests[0].body)
    names = ("charts", "deploy", "malformed", "native", "mirrored")
    assert [name for name in names if f"about-{name}" in prompt] == ["charts", "native"]
    assert "body-deploy" in model.requests[-1].text
    (entry,) = (await claude.request("skills/list"))["data"]
    assert [e["path"] for e in entry["errors"]] == [str(root / "malformed/agents/openai.yaml")]


def test_cached_scan_expires_when_a_skill_is_added(scratch, monkeypatch):
    monkeypatch.setattr(discovery, "TIMESTAMP_RESOLUTION_NS", 0)
    write_skill(scratch, scratch.project / "group/first")
    scan = discovery.scan_directory(scratch.project, discovery.MAX_DEPTH)
    assert scan.is_current()
    assert list(scan.versions) == [str(scratch.project), str(scratch.project / "group")]

    (scratch.project / "group").rename(scratch.project / "renamed")

    assert not scan.is_current()


def test_scan_stops_at_the_directory_limit(scratch, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_DIRECTORIES", 3)
    files = [write_skill(scratch, scratch.project / name) for name in "abc"]

    scan = discovery.scan_directory(scratch.project, discovery.MAX_DEPTH)

    assert (scan.files, scan.truncated) == (files[:2], True)
