"""The loader and the hook runner, with plugins installed as a third party would install them."""

import asyncio
import itertools
import os
import sys
import textwrap
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from claude_codex.core.api import App, SetupError
from claude_codex.core.cli import subcommands
from claude_codex.core.hooks.runner import HookRunner
from claude_codex.core.testing import wait_until
from claude_codex.plugins import hooks_bridge

pytestmark = pytest.mark.anyio

HEADER = "import asyncio, time\nfrom claude_codex.core.api import *\n"
FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    site = tmp_path / "site"
    site.mkdir()
    names = []

    def install_plugin(name, source, group="plugins"):
        names.append(name)
        (site / f"{name}.py").write_text(HEADER + textwrap.dedent(source))
        dist_info = site / f"{name}-1.dist-info"
        dist_info.mkdir()
        (dist_info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        entry = f"[claude_codex.{group}]\nCLAUDE_CODEX_{name.upper()} = {name}\n"
        (dist_info / "entry_points.txt").write_text(entry)
        monkeypatch.syspath_prepend(site)

    yield install_plugin
    for name in names:
        sys.modules.pop(name, None)


@pytest.fixture
def timeout_only_for_test_plugin(monkeypatch):
    """Apply the short hook timeout to `heron` only: built-in plugins may exceed it on a
    slow disk.
    """
    original_call, long_timeout_hooks = (
        HookRunner._invoke_implementation,
        SimpleNamespace(_timeout=60),
    )

    def call_with_plugin_timeout(hooks, impl, arguments):
        return original_call(
            hooks if impl.plugin_name == "heron" else long_timeout_hooks, impl, arguments
        )

    monkeypatch.setattr(HookRunner, "_invoke_implementation", call_with_plugin_timeout)


@pytest.mark.parametrize(
    ("group", "value", "loaded"),
    [
        *(
            ("plugins", value, False)
            for value in ("", " ", "0", "False", "NO", " off ", "Disabled")
        ),
        *(("plugins", value, True) for value in ("1", "Yes", "enabled")),
        *(("defaults", value, True) for value in ("", "1")),
        ("defaults", "Off", False),
    ],
)
def test_disabled_plugin_is_never_imported(install_plugin, scratch, group, value, loaded):
    install_plugin("heron", "", group)

    App(scratch.env | {"CLAUDE_CODEX_HERON": value})

    assert ("heron" in sys.modules) == loaded


def test_literal_tilde_expands_to_home_directory(scratch):
    app = App(scratch.env | {"CLAUDE_CODEX_HOME": "~/chats", "CLAUDE_CODEX_RUN_LOG": "~/runs"})

    assert app.env.home == scratch.home / "chats"
    assert app.env.get_switch_path("CLAUDE_CODEX_RUN_LOG", "usual") == scratch.home / "runs"


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("def broken(:", "cannot load"),
        ("raise SystemExit(1)", "cannot load: SystemExit"),
        ("@hookimpl\ndef session_tools(): yield 1 / 0", "raised ZeroDivisionError"),
        ("@hookimpl\ndef thread_instructions(): return ['a']", "must return str | None"),
        ("@hookimpl\ndef session_tools(): return Tool('a', 'b', '', {}, 0)", "Iterable[Tool]"),
        ("@hookimpl\nasync def session_tools(): yield {}", "must return Iterable[Tool]"),
        ("@hookimpl\ndef migrations(): return 'CREATE TABLE fish (id)'", "Sequence[str]"),
        ("@hookimpl\ndef turn_work(): return True", "must return Work"),
        ("@hookimpl\nasync def turn_started(): raise asyncio.CancelledError", "CancelledError"),
        ("def turn_completed(): ...", "turn_completed lacks @hookimpl"),
        ("@hookimpl\ndef turn_complted(): ...", "turn_complted"),
        ("@hookimpl\ndef turn_started(trun): ...", "trun"),
        ("@hookimpl(wrapper=True)\ndef turn_started(): yield", "wrapper"),
        ("@hookimpl\ndef turn_started(): raise KeyError('a prompt')", "raised KeyError"),
        ("@hookimpl\nasync def turn_started(): await asyncio.sleep(60)", "timed out"),
        ("@hookimpl\ndef turn_started(): time.sleep(60)", "timed out"),
    ],
)
@pytest.mark.usefixtures("timeout_only_for_test_plugin")
async def test_broken_plugin_is_reported_and_turns_continue(
    install_plugin, server, caplog, source, problem
):
    install_plugin("heron", source)
    client = await server.start(MOCK=1, HERON=1, HOOK_TIMEOUT_MS=1000)

    turn = await client.run(await client.start_thread(**FULL_ACCESS), "mock: approval")

    assert turn.items("commandExecution")[0]["status"] == "completed"
    warning = await client.next("configWarning", lambda params: "heron" in params["summary"])
    assert problem in warning["params"]["details"]
    assert "a prompt" not in caplog.text
    await server.app.plugins.save_problems()
    command = App(server.app.env.variables)
    command.plugins.load_saved_problems()
    assert problem in next(p.problem for p in command.plugins.installed if p.name == "heron")


async def test_slow_write_does_not_overwrite_newer_failure_record(server, client, monkeypatch):
    plugins, write, writes = server.app.plugins, Path.write_bytes, itertools.count()
    second_write_done, first_write_done = threading.Event(), threading.Event()

    def delay_first_write(path, data):
        if next(writes):
            write(path, data)
            return second_write_done.set()
        second_write_done.wait(0.2)
        write(path, data)
        return first_write_done.set()

    monkeypatch.setattr(Path, "write_bytes", delay_first_write)
    plugins.report_failure("goals", "one")
    await asyncio.sleep(0)
    plugins.report_failure("review", "two")
    await wait_until(lambda: first_write_done.is_set() and second_write_done.is_set())

    command = App(server.app.env.variables)
    command.plugins.load_saved_problems()
    assert {p.problem for p in command.plugins.installed if p.problem} == {"one", "two"}


@pytest.mark.parametrize(
    "source",
    [
        "import not_installed\n@hookimpl\ndef tool_decision(): ...",
        "GUARDS = True\nimport not_installed",
        "def tool_decision(): return Verdict('run')",
        "@hookimpl\ndef tool_decison(): return Verdict('allow')",
        "@hookimpl\ndef tool_decision(call=None): return call and Verdict('refuse')",
        "@hookimpl\ndef tool_decision(): raise KeyError",
        "@hookimpl\nasync def tool_decision(): await asyncio.sleep(60)",
        "@hookimpl\ndef tool_decision(): return Verdict('refuse')",
    ],
)
@pytest.mark.usefixtures("timeout_only_for_test_plugin")
async def test_broken_guard_declines_tool_call(install_plugin, server, source):
    install_plugin("heron", source)
    client = await server.start(MOCK=1, HERON=1, HOOK_TIMEOUT_MS=1000)

    turn = await client.run(await client.start_thread(**FULL_ACCESS), "mock: approval")

    assert turn.status == "completed"
    assert turn.items("commandExecution")[0]["status"] == "declined"


async def test_guard_failure_in_session_configure_fails_turn(install_plugin, server):
    install_plugin("heron", "GUARDS = True\n@hookimpl\ndef session_configure(): raise KeyError")
    client = await server.start(MOCK=1, HERON=1)

    turn = await client.run(await client.start_thread(), "hi")

    assert "unguarded: the plugin heron failed" in turn.error


async def test_invalid_result_of_plugin_declared_hook_blames_implementer(install_plugin, server):
    install_plugin("heron", "@hookimpl(optionalhook=True)\ndef menu_commands(): return ['fish']")
    client = await server.start(MOCK=1, HERON=1)

    listing = await client.request("skills/list")

    assert listing["data"]
    problems = {p.name: p.problem for p in server.app.plugins.installed if p.problem}
    assert list(problems) == ["heron"]
    assert problems["heron"].startswith("menu_commands must return")


async def test_duplicate_method_registration_is_rejected(install_plugin, server):
    for name in ("heron", "egret"):
        install_plugin(
            name, "@hookimpl\ndef request_methods(): return [Method('fish/catch', None)]"
        )

    with pytest.raises(SetupError, match="egret and heron both answer fish/catch"):
        await server.start(MOCK=1, HERON=1, EGRET=1)


async def test_duplicate_plugin_name_is_rejected(install_plugin, server):
    install_plugin("goals", "")

    with pytest.raises(SetupError, match=r"goals and (\S+\.)?goals both claim goals"):
        await server.start(MOCK=1, GOALS=1)


async def test_failed_migration_error_names_plugin(install_plugin, server):
    install_plugin("heron", "@hookimpl\ndef migrations(): return ['CREATE TABEL fish (id)']")

    with pytest.raises(SetupError, match="migration 1 of heron failed"):
        await server.start(MOCK=1, HERON=1)


async def test_duplicate_tool_registration_is_rejected(install_plugin, server):
    for name in ("heron", "egret"):
        install_plugin(
            name, "@hookimpl\ndef session_tools(): return [Tool('fish', 'catch', '', {}, 0)]"
        )
    client = await server.start(MOCK=1, HERON=1, EGRET=1)

    turn = await client.run(await client.start_thread(), "hi")

    assert "egret and heron both offer the tool fish.catch" in turn.error


@pytest.mark.parametrize(
    "setting", ["HERON_LEGS=three", "MAX_IDLE_SESSIONS=-1", "RUNTIME_TYPE=x", "MODEL_ALIASES={oops"]
)
async def test_invalid_setting_fails_startup_and_names_variable(install_plugin, server, setting):
    install_plugin("heron", "class Settings(BaseSettings):\n    heron_legs: int = 2")
    name, _, value = setting.partition("=")

    with pytest.raises(SetupError, match=f"^CLAUDE_CODEX_{name}: [^\n]+$"):
        await server.start(HERON=1, **{name: value})


@pytest.mark.parametrize(
    ("command", "expected_error"),
    [
        ("'fish', '100% fresh', print, lambda parser: 1 / 0", "heron: the arguments of fish"),
        ("'fish', '', print), Command('status', '', print", "status and heron both add"),
    ],
)
def test_plugin_with_broken_command_can_be_disabled(
    install_plugin, scratch, mocker, command, expected_error
):
    install_plugin("heron", f"@hookimpl\ndef commands(): return [Command({command})]")
    mocker.patch.dict(os.environ, scratch.env | {"CLAUDE_CODEX_HERON": "1"}, clear=True)
    with pytest.raises(SystemExit, match="0"):
        subcommands.run_subcommand(["--help"])
    with pytest.raises(SetupError, match=expected_error):
        subcommands.run_subcommand(["fish"])

    assert subcommands.run_subcommand(["plugins", "disable", "heron"]) == 0
    assert subcommands.run_subcommand(["status"]) == 3


@pytest.mark.parametrize("value", ["0", "Disabled"])
def test_valued_switch_accepts_standard_off_values(scratch, value):
    app = App(
        scratch.env | {"CLAUDE_CODEX_CLAUDE_PERMISSIONS": "1", "CLAUDE_CODEX_CLAUDE_HOOKS": value}
    )

    assert app.env.of(hooks_bridge.Settings).claude_hooks == "off"
