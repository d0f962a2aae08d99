"""Credential files reach the model only with the user's approval, on the real Claude Code."""

import os

import pytest

from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.shell_parser import list_read_paths

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("command", "expected_paths"),
    [
        ("cd a && head -n 1 b /c", ["/p/a/b", "/c"]),
        ("rg key", ["/p/."]),
        ("grep -r -e key a; grep key b", ["/p/a", "/p/b"]),
        ("ls /a | grep key; find /b -name key", []),
    ],
)
def test_read_paths_are_listed(command, expected_paths):
    assert list_read_paths(command, "/p") == expected_paths


@pytest.mark.parametrize(("approval_policy", "card_count"), [("untrusted", 6), ("never", 0)])
async def test_credentials_are_not_read_unasked(
    claude, scratch, model, approval_policy, card_count
):
    path = scratch.write(scratch.home / ".claude-codex/runtime.env", "export KEY=file-secret")
    (scratch.project / "link").symlink_to(path)
    scratch.write(scratch.home / "notes", "ordinary-text")
    commands = ("cat link", "cat ~/.claude-codex/*", f"grep -r KEY {scratch.home}/.claude-codex")
    commands += (f"cat /proc/{os.getpid()}/environ", f"cat {scratch.home}/notes")
    reads = [
        Use("Read", {"file_path": name}) for name in (str(path), "~/.claude-codex/runtime.env")
    ]
    model.script("read it", *reads, *(Use("Bash", {"command": c}) for c in commands), "Done.")
    claude.decide("decline")
    thread = await claude.start_thread(approvalPolicy=approval_policy, sandbox="workspace-write")

    await claude.run(thread, "read it")

    assert "file-secret" not in model.requests[-1].text
    assert "ordinary-text" in model.requests[-1].text
    methods = [message.get("method", "") for message in claude.messages]
    assert sum(method.endswith("/requestApproval") for method in methods) == card_count


async def test_keys_in_settings_and_profile_files_are_not_read(server, scratch, model):
    home = scratch.home
    settings = {"env": {"ANTHROPIC_CUSTOM_HEADERS": "x-key: file-secret"}}
    paths = [
        scratch.write(home / ".claude/settings.json", settings),
        scratch.write(home / ".claude.json", {"mcpServers": {}, "storedKey": "file-secret"}),
        scratch.write(home / "other.env", "ANTHROPIC_API_KEY=file-secret"),
    ]
    env = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "${ANTHROPIC_API_KEY}"}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    work = {"id": "work", "sdkModel": "opus", "env": env}
    models = [work, work | {"id": "other", "envFile": "other.env"}]
    profiles = scratch.write(home / "profiles.json", {"defaultModel": "work", "models": models})
    profiles.chmod(0o600)
    command = f"sh -c 'cat {' '.join(map(str, paths))}; echo $((6 * 7))-finished'"
    reads = [Use("Read", {"file_path": str(path)}) for path in paths]
    model.script("read it", *reads, Use("Bash", {"command": command}), "Done.")
    client = await server.start(MODEL_PROFILES_FILE=profiles)

    thread = await client.start_thread(approvalPolicy="never", sandbox="workspace-write")
    await client.run(thread, "read it")

    assert "42-finished" in model.requests[-1].text
    assert "file-secret" not in model.requests[-1].text
