"""Tests each `doctor` finding by reproducing its fault in a scratch home."""

import json
import os
import re
import signal
import socket
import sys
from argparse import Namespace

import pytest

from claude_codex.core.api import App, Finding, RuntimeEnv, Shim, hookimpl
from claude_codex.core.installation import CORE_DIRECTORY
from claude_codex.core.testing import ApiError
from claude_codex.plugins import doctor as plugin
from claude_codex.plugins.doctor import daemon, login, settings
from claude_codex.plugins.doctor.obsolete_variables import OBSOLETE_VARIABLES

pytestmark = pytest.mark.anyio


@pytest.fixture
def run_doctor(host, capsys):
    """Return a function that runs `doctor`, by default on the mock backend.

    It returns the text of the warnings and failures, by check.
    """

    async def run(*plugins, turn=False, everything=False, **settings):
        host.configure(**{"MOCK": 1} | settings)
        app = App(RuntimeEnv(host.env).load())
        for extra in plugins:
            app.hooks.register(extra, "extra")
        (command,) = plugin.commands()
        code = await command.run(app, Namespace(problems=[], turn=turn, json=True))
        findings = json.loads(capsys.readouterr().out)
        assert code == any(finding["level"] == "fail" for finding in findings)
        assert all(finding["cure"] for finding in findings if finding["level"] != "ok")
        selected = [finding for finding in findings if everything or finding["level"] != "ok"]
        return {f["check"]: f"{f['level']}: {f['detail']} {f['cure']}" for f in selected}

    return run


def write_profile(host, text):
    host.scratch.write(host.scratch.home / ".profile", text)


def replace_shim_with_other_codex(host):
    host.shim.unlink()
    host.scratch.write(host.shim, "#!/bin/sh\n").chmod(0o755)


def test_healthy_host_passes_with_real_turn_and_hides_api_key(host, model):
    RuntimeEnv(host.env).update({k: v for k, v in host.env.items() if k.startswith("ANTHROPIC")})
    model.script("connection test", "ready")

    result = host.claude_codex("doctor", "--turn")

    assert [line for line in result.stdout.splitlines() if not line.startswith("ok")] == []
    assert "an API key from ANTHROPIC_API_KEY" in result.stdout
    assert "turn: the model answered 'ready'" in result.stdout
    assert host.env["ANTHROPIC_API_KEY"] not in result.stdout + result.stderr
    assert result.returncode == 0


async def test_reports_failed_turn(run_doctor, model):
    model.script("connection test", ApiError(400, "invalid_request_error", "No credit left"))

    assert "No credit left" in (await run_doctor(turn=True, MOCK=0))["turn"]


async def test_reports_missing_shim(run_doctor, host):
    replace_shim_with_other_codex(host)

    assert f"fail: the App would run {host.shim}" in (await run_doctor())["shim"]


async def test_reports_other_codex_earlier_on_path(run_doctor, host):
    replace_shim_with_other_codex(host)
    Shim(host.env, host.scratch.home / "bin").install()
    write_profile(host, 'PATH="$HOME/bin:$PATH"')

    assert f"fail: {host.shim} comes before" in (await run_doctor())["shim"]


async def test_reports_shim_only_on_terminal_path(run_doctor, host):
    host.shim.unlink()
    Shim(host.env, host.scratch.home / "bin").install()
    host.env["PATH"] += f":{host.scratch.home}/bin"

    assert "on this terminal's PATH, not the App's" in (await run_doctor())["shim"]


async def test_reports_shim_from_other_installation(run_doctor, host):
    host.shim.write_text(host.shim.read_text().replace(sys.executable, "/gone"))

    assert "fail" in (await run_doctor())["shim"]


async def test_reports_passthrough_mode(run_doctor, host):
    write_profile(host, "export CLAUDE_CODEX_ROUTE=codex CODEX_REAL=/bin/echo")

    found = await run_doctor(MOCK=0, RUNTIME_TYPE="codex")

    assert "forwards every command to the real Codex" in found["shim"]
    assert "backend" not in found


async def test_reports_failing_runtime_env_line_without_quoting_it(run_doctor, host):
    (file := RuntimeEnv(host.env)).update({})
    file.path.write_text("CLAUDE_CODEX_ADD_DIRS=/my hunter2\n")

    found = (await run_doctor())["shim"]

    assert "needs quotes" in found
    assert "hunter2" not in found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("echo Welcome", "warn: the start-up files of /bin/bash print 8 bytes"),
        ("exec /bin/sh", "never ran the App's command"),
    ],
)
async def test_reports_startup_files_that_print_or_exec(run_doctor, host, text, found):
    write_profile(host, text)

    assert found in (await run_doctor())["login"]


def test_c_shell_is_started_without_login_flag(host):
    shell = host.scratch.write("tcsh", '#!/bin/sh\n[ "$1" = -l ] || eval "${3##*; }"\n')
    shell.chmod(0o755)

    assert next(login.check_login(host.env | {"SHELL": str(shell)})).level == "ok"


async def test_reports_login_timeout(run_doctor, host, monkeypatch):
    monkeypatch.setattr(login, "LOGIN_TIMEOUT_SECONDS", 0.2)
    write_profile(host, "exec sleep 60")

    assert "still starting" in (await run_doctor())["login"]


def test_reports_version_timeout(host, monkeypatch):
    monkeypatch.setattr(login, "VERSION_TIMEOUT_SECONDS", 0.2)
    (file := RuntimeEnv(host.env)).update({})
    file.path.write_text("exec sleep 60\n")

    finding = next(each for each in login.check_login(host.env) if "--version" in each.detail)

    assert (finding.level, "did not finish" in finding.detail) == ("fail", True)


async def test_reports_api_key_set_only_in_terminal(run_doctor):
    assert "ANTHROPIC_API_KEY" in (await run_doctor())["environment"]


async def test_reports_unresponsive_or_outdated_daemon(run_doctor, host, monkeypatch):
    host.configure(MOCK=1)
    pid = host.start_daemon().pid
    host.daemon.send_request()
    monkeypatch.setattr(daemon, "RESPONSE_TIMEOUT_SECONDS", 60)
    assert "daemon" not in await run_doctor()

    monkeypatch.setattr(daemon, "RESPONSE_TIMEOUT_SECONDS", 0.2)
    os.kill(pid, signal.SIGSTOP)
    try:
        assert "does not answer" in (await run_doctor())["daemon"]
    finally:
        os.kill(pid, signal.SIGCONT)

    monkeypatch.setattr("claude_codex.core.transport.daemon.compute_build_id", lambda: "newer")
    assert "from before the last install" in (await run_doctor())["daemon"]


async def test_reports_socket_and_state_directory_problems(run_doctor, host):
    root = host.scratch.root
    with socket.create_server(str(root / "s"), family=socket.AF_UNIX):
        assert (
            "another server owns the socket" in (await run_doctor(SOCKET_PATH=root / "s"))["daemon"]
        )
    assert "bytes long" in (await run_doctor(SOCKET_PATH=root / ("s" * 110)))["socket"]

    host.scratch.state.mkdir()
    host.scratch.state.chmod(0o777)
    found = await run_doctor(SOCKET_PATH=host.scratch.state / "s")

    assert "other users can write" in found["socket"]
    assert "chmod 700" in found["state"]


async def test_unknown_variable_suggests_closest_name(run_doctor):
    found = await run_doctor(LEADER_MAX_RUNING=2)

    assert "Did you mean CLAUDE_CODEX_LEADER_MAX_RUNNING?" in found["settings"]


def test_documented_variables_are_known_or_have_documented_obsolete_reason(scratch):
    pages = ("configuration", "plugins", "backends", "commands", "getting-started", "migrating")
    manual = "".join(
        (CORE_DIRECTORY.with_name("docs") / f"{page}.md").read_text() for page in pages
    )
    names = re.findall(r"CLAUDE_CODEX_\w+", manual)

    found = settings.check_variables(App(scratch.env | dict.fromkeys(names, "")), [])

    assert {finding.detail: (finding.level, finding.cure) for finding in found} == {
        f"CLAUDE_CODEX_{name} is not needed": ("warn", f"{reason}. Remove it.")
        for name, reason in OBSOLETE_VARIABLES.items()
    }
    for name, reason in OBSOLETE_VARIABLES.items():
        assert re.search(rf"`CLAUDE_CODEX_{name}`.* \| {re.escape(reason)} \|", manual)


async def test_reports_unknown_backend(run_doctor):
    assert "no backend is called 'x'" in (await run_doctor(MOCK=0, RUNTIME_TYPE="x"))["backend"]


def test_invalid_settings_and_unsafe_file_are_reported_as_findings(host):
    host.configure(MOCK=1, HOOK_TIMEOUT_MS="soon", IDLE_EXIT_MS=-1)
    RuntimeEnv(host.env).update({"A": "1"})
    RuntimeEnv(host.env).path.chmod(0o666)

    result = host.claude_codex("doctor")

    assert result.returncode == 1
    for expected in (
        "other users can change",
        "CLAUDE_CODEX_HOOK_TIMEOUT_MS",
        "CLAUDE_CODEX_IDLE_EXIT_MS",
    ):
        assert f"fail - settings: {expected}" in result.stdout
    assert "fail - shim: `codex --version` fails" in result.stdout


async def test_reports_plugin_failure_from_last_server(run_doctor, host):
    host.scratch.write(host.scratch.state / "plugin-problems.json", {"goals": "startup timed out"})

    assert "goals: startup timed out" in (await run_doctor())["plugins"]


async def test_plugin_can_add_check(run_doctor):
    class PrinterPlugin:
        @hookimpl
        def doctor_checks(self):
            return [Finding("fail", "printer", "out of paper.", "Add some.")]

    assert (await run_doctor(PrinterPlugin()))["printer"] == "fail: out of paper. Add some."


async def test_reports_missing_or_broken_claude_code(run_doctor):
    assert "not found at /gone" in (await run_doctor(MOCK=0, CLI="/gone"))["Claude Code"]
    assert "reports no version" in (await run_doctor(MOCK=0, CLI="/bin/echo"))["Claude Code"]


async def test_reports_sign_in_status_and_subscription(run_doctor, host):
    del host.env["ANTHROPIC_API_KEY"]
    assert "signed out" in (await run_doctor(MOCK=0))["sign-in"]

    login = {"accessToken": "x", "expiresAt": 10**13, "scopes": ["user:inference"]}
    credentials = {"claudeAiOauth": login | {"subscriptionType": "max"}}
    host.scratch.write(host.scratch.claude_home / ".credentials.json", credentials)

    assert "a Claude max subscription" in (await run_doctor(MOCK=0, everything=True))["sign-in"]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has its sandbox built in")
async def test_reports_sandbox_startup_failure(run_doctor, host):
    host.scratch.write(host.shim.with_name("bwrap"), "#!/bin/sh\nexit 1\n").chmod(0o755)

    assert "Install bubblewrap" in (await run_doctor(MOCK=0))["sandbox"]


async def test_shim_in_symlinked_home_is_recognized(run_doctor, host, scratch):
    (scratch.root / "link").symlink_to(scratch.home)
    host.env["HOME"] = str(scratch.root / "link")
    Shim(host.env).install()

    assert "shim" not in await run_doctor()


async def test_reports_invalid_profiles_and_mcp_config(run_doctor, scratch):
    profiles = '[{"id": "work", "env": {"ANTHROPIC_AUTH_TOKEN": "${GONE}"}}]'

    found = await run_doctor(
        MODEL_PROFILES=profiles, MCP_SERVERS=scratch.write("mcp.json", "{\n,}")
    )

    assert re.match("fail: .*refers to GONE, which is not set", found["model profiles"])
    assert re.match(r"fail: .*mcp\.json:2: not valid JSON", found["MCP servers"])


@pytest.mark.parametrize(
    ("file", "settings", "warning"),
    [
        (".codex/config.toml", {}, "config.toml:1: not valid TOML"),
        (".claude/settings.json", {}, "settings.json:1: not valid JSON"),
        ("other", {"CLAUDE_AGENTS": 1}, "CLAUDE_AGENTS does nothing until"),
        ("other", {"CLAUDE_MCP_SERVERS": 1}, "CLAUDE_MCP_SERVERS does nothing until"),
        ("other", {"CLAUDE_CONFIG_DIR": "~/other"}, "other is not a directory"),
    ],
)
async def test_reports_config_warnings(run_doctor, scratch, file, settings, warning):
    scratch.write(scratch.home / file, "oops")

    assert warning in (await run_doctor(**settings))["config"]


async def test_profiles_override_server_sign_in_check(run_doctor, host):
    del host.env["ANTHROPIC_API_KEY"]

    found = await run_doctor(MOCK=0, MODEL_PROFILES='[{"id": "work"}]')

    assert "sign-in" not in found
