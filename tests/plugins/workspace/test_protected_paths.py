"""What ``command/exec`` cannot change inside a writable root."""

import os
import shutil

import pytest

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap"),
]

PROTECTED_NAMES = (".git", ".mcp.json", ".codex", ".claude", ".agents")


async def run_script(client, script, *writable_roots, **params):
    policy = {"type": "workspaceWrite", "excludeSlashTmp": True}
    policy["writableRoots"] = [*map(str, writable_roots)]
    command = ["sh", "-c", script]
    return await client.request("command/exec", command=command, sandboxPolicy=policy, **params)


async def test_missing_names_cannot_be_created_and_leave_no_placeholder(client, scratch):
    script = "git init; mkdir -p .git; echo x > .git/config; rm -r .mcp.json; echo x > .mcp.json"

    await run_script(client, f"{script}; touch allowed")

    assert os.listdir(scratch.project) == ["allowed"]


async def test_placeholders_do_not_affect_git_in_an_enclosing_repository(client, scratch, run_git):
    run_git("init", cwd=scratch.root)

    result = await run_script(client, "git rev-parse --show-toplevel; git status --porcelain .")

    assert (result["stdout"], result["stderr"]) == (f"{scratch.root}\n", "")


async def test_symlinked_names_cannot_be_replaced(client, scratch):
    for name in PROTECTED_NAMES:
        scratch.write(f"real/{name}/file", "original")
        (scratch.project / name).symlink_to(f"alias/{name}")
    (scratch.project / "alias").symlink_to("real")
    script = f"""
        for name in {" ".join(PROTECTED_NAMES)} alias real; do
            echo changed > $name/file; umount -l $name; mv $name moved$name; rm $name
        done 2>/dev/null
        cat .codex/file; grep CapEff /proc/self/status; echo "${{LC_CTYPE-unset}}"
    """

    result = await run_script(client, script, env={"LANG": None})

    assert result["stdout"].split() == ["originalCapEff:", "0" * 16, "unset"], result["stderr"]
    assert set(os.listdir(scratch.project)) == {*PROTECTED_NAMES, "alias", "real"}
    assert {(scratch.project / name / "file").read_text() for name in PROTECTED_NAMES} == {
        "original"
    }


async def test_target_of_a_dangling_link_cannot_be_created(client, scratch):
    (scratch.project / ".mcp.json").symlink_to("servers.json")

    await run_script(client, "echo x > servers.json; touch allowed")

    assert set(os.listdir(scratch.project)) == {".mcp.json", "allowed"}


async def test_rules_files_stay_read_only(client, scratch):
    target = scratch.write("dotfiles/default.rules", "# original")
    (scratch.codex_home / "rules").mkdir()
    (scratch.codex_home / "rules/default.rules").symlink_to(target)
    script = f"echo > {target}; mv dotfiles moved; cd {scratch.codex_home}/rules; rm *; touch new"

    await run_script(client, script, scratch.codex_home)

    assert os.listdir(scratch.codex_home / "rules") == ["default.rules"]
    assert target.read_text() == "# original"


async def test_denied_path_with_missing_parents_cannot_be_created(client, scratch):
    scratch.write(
        scratch.codex_home / "config.toml",
        'permissions.guarded.extends = ":workspace"\n'
        'permissions.guarded.filesystem.":workspace_roots" = '
        '{ "a/b/secret" = "deny", "c/d/locked" = "read" }',
    )
    script = "mkdir -p a/b; touch a/b/allowed; echo x > a/b/secret; echo x > c/d/locked/file"

    await client.request("command/exec", command=["sh", "-c", script], permissionProfile="guarded")

    names = [str(path.relative_to(scratch.project)) for path in scratch.project.rglob("*")]
    assert sorted(names) == ["a", "a/b", "a/b/allowed"]
