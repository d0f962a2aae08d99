import pytest

from claude_codex.core.api import SetupError
from claude_codex.core.testing import Use
from claude_codex.core.testing.client import TIMEOUT_SECONDS
from claude_codex.plugins.backends.claude.process import stream

pytestmark = pytest.mark.anyio

EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"]


@pytest.fixture
def log(scratch):
    log = scratch.write(scratch.root / "log")
    for source, directory in (
        ("user", scratch.claude_home),
        ("project", scratch.project / ".claude"),
    ):
        hooks = {
            event: [{"hooks": [{"type": "command", "command": f"echo {source} {event} >> {log}"}]}]
            for event in EVENTS
        }
        rules = {"allow": [f"Bash(make {source})"]}
        scratch.write(
            directory / "settings.json", {"hooks": hooks | {"Odd": 3}, "permissions": rules}
        )
    return log


@pytest.mark.parametrize(
    ("value", "trusted", "whose"),
    [
        ("user", True, ["user"]),
        ("project", False, ["user"]),
        ("Project", True, ["user", "project"]),
        ("No", True, []),
    ],
)
async def test_each_selected_hook_runs_once(
    server, model, scratch, log, monkeypatch, value, trusted, whose
):
    # By default, both the server and Claude Code stop a SessionEnd hook within two seconds.
    monkeypatch.setattr(stream, "EXIT_GRACE_SECONDS", TIMEOUT_SECONDS)
    scratch.env["CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS"] = str(TIMEOUT_SECONDS * 1000)
    if trusted:
        scratch.trust()
    claude = await server.start(
        CLAUDE_CONFIG_DIR=scratch.claude_home, CLAUDE_HOOKS=value, CLAUDE_PERMISSIONS=1
    )
    model.script("look, please", Use("Bash", {"command": "ls"}), "Done.")

    await claude.run(await claude.start_thread(), "look, please")

    (entry,) = (await claude.request("hooks/list"))["data"]
    await server.stop()

    expected = sorted(f"{source} {event}" for source in whose for event in EVENTS)
    assert sorted(log.read_text().splitlines()) == expected
    assert sorted(" ".join(hook["command"].split()[1:3]) for hook in entry["hooks"]) == expected


@pytest.mark.parametrize(
    ("switch", "trusted", "asked"), [(0, True, 2), (1, False, 1), (1, True, 0)]
)
@pytest.mark.usefixtures("log")
async def test_allow_rules_require_switch_and_trust(server, model, scratch, switch, trusted, asked):
    if trusted:
        scratch.trust()
    claude = await server.start(
        CLAUDE_CONFIG_DIR=scratch.claude_home, CLAUDE_PERMISSIONS=switch, SANDBOX_AUTO_ALLOW=0
    )
    model.script(
        "build, please",
        *(Use("Bash", {"command": f"make {source}"}) for source in ("user", "project")),
    )
    claude.decide("decline")

    turn = await claude.run(await claude.start_thread(), "build, please")

    assert len(turn.params("item/commandExecution/requestApproval")) == asked


@pytest.mark.parametrize("value", ["1", "users"])
async def test_invalid_hooks_setting_fails_startup(server, value):
    with pytest.raises(SetupError, match=r"^CLAUDE_CODEX_CLAUDE_HOOKS: .*'user' or 'project'"):
        await server.start(CLAUDE_HOOKS=value)


async def test_user_path_rule_is_relative_to_config_directory(server, model, scratch):
    directory = scratch.home / "my [work]"
    scratch.write(directory / "settings.json", {"permissions": {"deny": ["Read(/note)"]}})
    files = [scratch.write(directory / "note", "hunter2"), scratch.write("note", "open to all")]
    claude = await server.start(CLAUDE_CONFIG_DIR=directory, CLAUDE_PERMISSIONS=1)
    model.script("read, please", *(Use("Read", {"file_path": str(file)}) for file in files))

    await claude.run(await claude.start_thread(), "read, please")

    assert "open to all" in model.requests[-1].text
    assert "hunter2" not in model.requests[-1].text


async def test_hook_that_invalidates_settings_blocks_all_tools(server, model, scratch):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "true", "timeout": "5"}]}]}
    settings = {"hooks": hooks, "permissions": {"deny": ["Bash(touch *)"]}}
    scratch.write(scratch.claude_home / "settings.json", settings)
    (scratch.root / "link").symlink_to(scratch.codex_home)  # Claude Code reports the real path.
    scratch.env["CODEX_HOME"] = str(scratch.root / "link")
    claude = await server.start(CLAUDE_CONFIG_DIR=scratch.claude_home, CLAUDE_HOOKS="user")
    model.script("touch, please", Use("Bash", {"command": "touch x"}))
    thread = await claude.start_thread(approvalPolicy="never", sandbox="danger-full-access")

    await claude.run(thread, "touch, please")

    assert list(scratch.project.iterdir()) == []
    assert "rejects `hooks.PreToolUse.0" in claude.params("warning")[0]["message"]
