import json

import pytest

from claude_codex.core.api import RuntimeEnv


def list_plugins(host):
    return {p["name"]: p for p in json.loads(host.claude_codex("plugins", "--json").stdout)}


def test_listing_shows_switches_and_settings_but_never_values(host):
    host.configure(LEADER_TOOLS=1, LEADER_MAX_RUNNING="hunter2")

    result, plugins = host.claude_codex("plugins"), list_plugins(host)

    assert result.returncode == 0
    assert "CLAUDE_CODEX_LEADER_MAX_RUNNING" in result.stderr
    assert "hunter2" not in result.stdout + result.stderr
    assert "CLAUDE_CODEX_RUNTIME_TYPE=agent-sdk-sidecar\n" in result.stdout
    assert plugins["leader"]["switches"] == ["CLAUDE_CODEX_LEADER_TOOLS"]
    assert plugins["leader"]["settings"][0]["default"] == 4
    states = {
        name: plugins[name]["on"] for name in ("leader", "notify", "agent-sdk-sidecar", "mock")
    }
    assert states == {"leader": True, "notify": False, "agent-sdk-sidecar": True, "mock": False}


def test_saved_switch_overrides_login_environment(host):
    host.configure(CODEX_NOTIFY=1)

    for arguments in ("enable leader", "disable notify", "disable CLAUDE_CODEX_GOALS"):
        assert host.claude_codex("plugins", *arguments.split()).returncode == 0

    plugins = list_plugins(host)
    assert [plugins[name]["on"] for name in ("leader", "notify", "goals")] == [True, False, False]
    assert RuntimeEnv(host.env).path.stat().st_mode & 0o777 == 0o600


def test_disabling_keeps_previous_value_as_comment(host):
    host.claude_codex("plugins", "enable", "debug-log", "/var/my.log")

    host.claude_codex("plugins", "disable", "debug_log")

    assert RuntimeEnv(host.env).path.read_text().splitlines() == [
        "# export CLAUDE_CODEX_DEBUG_LOG=/var/my.log",
        "export CLAUDE_CODEX_DEBUG_LOG=0",
    ]


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        ("enable leeder", "did you mean leader?"),
        ("disable mock", "is a backend"),
        ("enable leader off", "would leave leader off"),
        ("enable model_profiles", "plugins enable CLAUDE_CODEX_MODEL_PROFILES_FILE VALUE"),
        (
            "enable model_profiles mine.json",
            "plugins enable CLAUDE_CODEX_MODEL_PROFILES_FILE VALUE",
        ),
        ("enable CLAUDE_CODEX_MODEL_PROFILES_FILE mine.json", "project/mine.json"),
        ("disable switchboard", "no command could switch it on again"),
    ],
)
def test_invalid_command_changes_nothing(host, arguments, expected_error):
    result = host.claude_codex("plugins", *arguments.split())

    assert result.returncode == 1
    assert expected_error in result.stderr
    assert not RuntimeEnv(host.env).path.exists()


def test_plugin_switches_are_set_independently(host, scratch):
    def run_plugins_command(*arguments):
        result = host.claude_codex("plugins", *arguments)
        saved = RuntimeEnv(host.env).load()
        return result.stderr, {k[13:]: v for k, v in saved.items() if k.startswith("CLAUDE_CODEX_")}

    assert "does nothing until" in run_plugins_command("enable", "hooks_bridge", "user")[0]
    expected_switches = {"CLAUDE_HOOKS": "user", "CLAUDE_PERMISSIONS": "1"}
    assert run_plugins_command("enable", "CLAUDE_CODEX_CLAUDE_PERMISSIONS")[1] == expected_switches
    expected_switches["CLAUDE_PERMISSIONS"] = "0"
    assert run_plugins_command("disable", "CLAUDE_CODEX_CLAUDE_PERMISSIONS")[1] == expected_switches
    root = str(scratch.project / "trees")
    assert run_plugins_command("enable", "worktrees", "trees")[1] == expected_switches | {
        "WORKTREE_ROOT": root
    }
