"""The `tui` command, up to the start of the real TUI."""

import pytest

from claude_codex.core.api import App, CodexArguments, SetupError
from claude_codex.plugins.tui import login_status
from claude_codex.plugins.tui.home import prepare_tui_home
from claude_codex.plugins.tui.launcher import build_codex_argv, launch_tui


def test_home_shares_settings_but_not_daemon_or_credentials(scratch):
    for name in ("auth.json", "work.config.toml", "app-server-control/a", "state.sqlite", "old"):
        scratch.write(scratch.codex_home / name)
    prepare_tui_home(scratch.codex_home)
    (scratch.codex_home / "old").unlink()

    home = prepare_tui_home(scratch.codex_home)

    assert (home / "packages").is_file()
    names = sorted(path.name for path in home.iterdir() if path.name != "packages")
    assert names == ["config.toml", "history.jsonl", "work.config.toml", "worktrees"]
    assert [(home / name).resolve() for name in names] == [scratch.codex_home / n for n in names]


@pytest.mark.parametrize("option", ["--oss", "--add-dir=/a", "--no-daemon", "--remote=ws://a"])
def test_unsupported_option_is_rejected_by_name(scratch, option):
    variables = scratch.env | {"CODEX_REAL": "/bin/false"}

    with pytest.raises(SetupError, match=f"does not support {option.partition('=')[0]}:"):
        launch_tui(variables, [option])


def test_last_is_replaced_with_thread_id(mocker):
    daemon = mocker.Mock(spec=["send_request"])
    daemon.send_request.return_value = {"data": [{"id": "id-1"}]}

    argv = build_codex_argv(CodexArguments(["resume", "go on", "--last", "-Cb"]), daemon, "/a")

    assert argv[1:] == ["resume", "id-1", "go on", "-Cb"]
    assert daemon.send_request.call_args.kwargs["params"]["cwd"] == ["/a/b"]
    daemon.send_request.return_value = {"data": []}
    with pytest.raises(SetupError, match="no Claude thread in /a"):
        build_codex_argv(CodexArguments(["fork", "--last"]), daemon, "/a")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("variables", "expected_detail"),
    [
        ({"PATH": "."}, "not the shim"),
        ({}, "The TUI needs the real Codex"),
        ({"CODEX_REAL": "/bin/true"}, "`codex` runs on the real Codex"),
        ({"CODEX_REAL": "/bin/true", "CLAUDE_CODEX_ROUTE": "claude"}, "ROUTE is claude"),
    ],
)
async def test_doctor_reports_route(scratch, variables, expected_detail):
    scratch.write("codex").chmod(0o755)

    [finding] = await login_status.doctor_checks(App(scratch.env | variables))

    assert expected_detail in finding.detail
