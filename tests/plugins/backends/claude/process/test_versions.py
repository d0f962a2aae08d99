"""The minimum versions of Claude Code and SQLite, and the reason for an exit at start."""

import json
import sqlite3
from argparse import Namespace

import pytest

from claude_codex.core.api import App, SessionSpec, SetupError
from claude_codex.core.testing import ApiError
from claude_codex.plugins import doctor
from claude_codex.plugins.backends.claude import doctor as claude_doctor
from claude_codex.plugins.backends.claude.process import launch, versions
from claude_codex.plugins.backends.claude.process.exit_reason import (
    MAX_REASON_CHARS,
    extract_exit_reason,
)
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

MINIMUM = versions.format_version(versions.MINIMUM_VERSION)
VERSION_FIELD = '"claude_code_version":"[^"]*"'


@pytest.fixture
def write_wrapper(scratch):
    """Writes a `claude` that reports ``version`` and filters the real one's output through sed."""
    real = launch.find_executable(App(scratch.env), SessionSpec("/", None, {}))

    def write(version, sed_script="", prologue=""):
        lines = [
            "#!/bin/bash",
            f'[ "$1" = --version ] && echo "{version} (Claude Code)" && exit',
            prologue,
            f"""exec "{real}" "$@" > >(sed -u '{sed_script}')""",
        ]
        path = scratch.write(scratch.home / "bin/claude", "\n".join(lines))
        path.chmod(0o700)
        return path

    return write


def create_profiles(executable):
    profile = {"id": "old", "sdkModel": "sonnet", "executable": str(executable)}
    return json.dumps({"models": [profile]})


@pytest.mark.parametrize(
    ("setting", "sed_script", "prologue"),
    [
        ("CLI", f's/{VERSION_FIELD}/"claude_code_version":"2.1.99"/', ""),
        ("MODEL_PROFILES", f's/{VERSION_FIELD}/"other":0/', ""),
        ("CLI", "", "echo \"error: unknown option '--effort'\" >&2; exit 1"),
    ],
    ids=["reported", "unreported", "exited"],
)
async def test_old_claude_code_is_refused_before_any_prompt(
    server, model, scratch, write_wrapper, setting, sed_script, prologue
):
    path = write_wrapper("2.1.99", sed_script, prologue)
    client = await server.start(**{setting: path if setting == "CLI" else create_profiles(path)})

    turn = await client.run(await client.start_thread(), "hello")

    assert f"{path} is version 2.1.99; the minimum is {MINIMUM}" in turn.error
    assert (model.requests, list(server.app.sessions.sessions)) == ([], [])


async def test_result_without_message_ids_ends_its_turn(server, model, write_wrapper):
    model.script("second", ApiError(400, "invalid_request_error", "Invalid request"))
    path = write_wrapper(MINIMUM, 's/"user_message_uuids"/"renamed"/')
    client = await server.start(CLI=path)
    thread = await client.start_thread()

    assert (await client.run(thread, "first")).status == "completed"
    assert "Invalid request" in (await client.run(thread, "second")).error


async def test_supported_version_starts_no_extra_process(scratch, mocker):
    run_command = mocker.patch.object(versions, "run_command", autospec=True)
    app, spec = App(scratch.env), SessionSpec("/", None, scratch.env)

    for version in (MINIMUM, "2.10.0", "3.0.0-beta.1"):
        await versions.require_minimum_version(app, spec, {"claude_code_version": version})

    run_command.assert_not_called()


@pytest.mark.parametrize(
    ("version", "level", "detail"),
    [
        ("2.1.331", "fail", f"is version 2.1.331; the minimum is {MINIMUM}"),
        ("unknown", "fail", "reports no version"),
        ("9.0.0", "ok", "newer than the latest tested version"),
    ],
)
async def test_doctor_checks_claude_code_version(scratch, write_wrapper, version, level, detail):
    path = write_wrapper(version, prologue="echo {}; exit")
    app = App(scratch.env | {"CLAUDE_CODEX_CLI": str(path)})
    await app.backends.load_selected()

    finding, *_ = await claude_doctor.run_checks(app)

    assert (finding.level, detail in finding.detail) == (level, True)


async def test_doctor_checks_profile_executables(scratch, write_wrapper):
    path = write_wrapper("2.1.331")
    app = App(scratch.env | {"CLAUDE_CODEX_MODEL_PROFILES": create_profiles(path)})
    await app.backends.load_selected()

    findings = await claude_doctor.run_checks(app)

    assert [f.level for f in findings if str(path) in f.detail] == ["fail"]


async def test_managed_minimum_version_is_quoted(host):
    namespace = MountNamespace(host)
    settings = {"requiredMinimumVersion": "99.0.0"}
    namespace.write_etc_file("claude-code/managed-settings.json", settings)

    async with namespace.start_server() as client:
        turn = await client.run(await client.start_thread(), "hello")

    assert "99.0.0" in turn.error
    assert "99.0.0" not in (host.scratch.state / "debug.jsonl").read_text()


@pytest.mark.parametrize(
    ("stderr", "expected"),
    [
        ("\x1b[31mUpdate to 9.0.0.\x1b[0m\n    at main (cli.js:1)\n", "Update to 9.0.0."),
        ("cannot reach https://user:p@ss@proxy/", "cannot reach https://[redacted]@proxy/"),
        ("GET https://host/path?sig=abc failed", "GET https://host/path?[redacted] failed"),
        ("rejected hunter2 at /srv/login", "rejected [redacted] at /srv/login"),
        ("rejected sk-ant-abc and Bearer xyz", "rejected [redacted] and [redacted]"),
        ('bad {"apiKey": "abc def"}\nStopping.', 'bad {"apiKey": [redacted] Stopping.'),
        (f"rejected {'a1' * 20}", "rejected [redacted]"),
        ("x " * 1000, "…" + " x" * (MAX_REASON_CHARS // 2)),
    ],
    ids=lambda value: value[:20],
)
def test_exit_reason_is_redacted(stderr, expected):
    env = {"ANTHROPIC_AUTH_TOKEN": "hunter2", "HOME": "/srv/login"}

    assert extract_exit_reason(stderr.encode(), env) == expected


async def test_old_sqlite_fails_start_and_doctor(server, host, monkeypatch, capsys):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    expected = "SQLite 3.34.1, and the minimum is 3.35"

    with pytest.raises(SetupError, match=expected):
        await server.start(MOCK=1)
    (command,) = doctor.commands()
    await command.run(server.app, Namespace(problems=[], turn=False, json=False))

    assert f"fail - SQLite: this Python uses {expected}" in capsys.readouterr().out
