"""Switch values, requirements between plugins, and guard plugins that are uninstalled."""

import importlib
import os
import shutil
import sys

import pytest

from claude_codex.core.api import App, SetupError
from claude_codex.core.cli import subcommands
from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
GUARD_SOURCE = """
from claude_codex.core.api import hookimpl

@hookimpl
def tool_decision():
    return None
"""


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """Install the plugin `sample`. Returns a function that uninstalls it."""
    site = tmp_path / "site"

    def uninstall():
        shutil.rmtree(site, ignore_errors=True)
        sys.modules.pop("sample", None)
        importlib.invalidate_caches()

    def install(source, group="plugins"):
        metadata = site / "sample-1.dist-info"
        metadata.mkdir(parents=True)
        (site / "sample.py").write_text(source)
        (metadata / "METADATA").write_text("Name: sample\nVersion: 1\n")
        entry_point = f"[claude_codex.{group}]\nCLAUDE_CODEX_SAMPLE = sample\n"
        (metadata / "entry_points.txt").write_text(entry_point)
        monkeypatch.syspath_prepend(site)
        return uninstall

    yield install
    uninstall()


@pytest.fixture
def run_plugins_command(scratch, mocker):
    mocker.patch.object(os, "environ", scratch.env)
    return lambda *args: subcommands.run_subcommand(["plugins", *args])


def get_problem(app, name):
    return next(plugin.problem for plugin in app.plugins.installed if plugin.name == name)


def test_every_switch_without_a_value_type_rejects_a_misspelled_value(scratch):
    installed = App(scratch.env).plugins.installed
    accepting = set()
    for switch in (s for p in installed if p.kind != "backend" for s in p.switches):
        try:
            App(scratch.env | {switch: "flase"})
        except SetupError as error:
            message = str(error)
        else:
            accepting.add(switch.removeprefix("CLAUDE_CODEX_"))
            continue
        assert switch in message
    assert accepting == {  # Each takes a path, JSON or a list of names.
        *("MODEL_PROFILES", "MODEL_PROFILES_FILE"),
        *("APP_PLUGIN_MCP", "CLAUDE_CONFIG_DIR", "DEBUG_LOG", "RUN_LOG", "WORKTREE_ROOT"),
    }


@pytest.mark.parametrize(
    ("switch", "name", "required_switch", "required_name"),
    [
        ("CLAUDE_PERMISSIONS", "hooks_bridge", "CLAUDE_PROJECT", "claude_project"),
        ("CLAUDE_CONFIG_DIR", "claude_config", "CLAUDE_PROJECT", "claude_project"),
        ("APP_PLUGIN_MCP", "pr_panel", "MCP", "mcp_servers"),
        ("CODEX_AUTO_COMPACT", "codex_auto_compact", "AUTO_COMPACT", "auto_compact"),
    ],
)
def test_disabled_requirement_is_reported(scratch, switch, name, required_switch, required_name):
    env = scratch.env | {f"CLAUDE_CODEX_{switch}": "1"}
    assert get_problem(App(env), name) is None

    app = App(env | {f"CLAUDE_CODEX_{required_switch}": "0"})

    assert f"requires the plugin {required_name}: enable" in get_problem(app, name)
    assert any(name in warning for warning in app.clients.warnings)


def test_uninstalled_requirement_is_reported(scratch, install_plugin):
    install_plugin('REQUIRES = ("mock", "absent")', "defaults")

    assert "requires the plugin absent: install" in get_problem(App(scratch.env), "sample")


async def test_uninstalled_guard_refuses_tools_until_disabled(
    server, scratch, model, install_plugin
):
    async def can_create_file(name, **settings):
        client = await server.start(**settings)
        model.script(name, Use("Bash", {"command": f"touch {name}"}), "Done.")
        await client.run(await client.start_thread(**FULL_ACCESS), name)
        return (scratch.project / name).exists()

    uninstall = install_plugin(GUARD_SOURCE)
    await server.start(SAMPLE=1)
    uninstall()

    assert not await can_create_file("unguarded", SAMPLE=1)
    assert "reinstall it, or set CLAUDE_CODEX_SAMPLE=0" in str(model.requests[-1].body)
    assert await can_create_file("disabled", SAMPLE=0)
    install_plugin(GUARD_SOURCE)
    assert await can_create_file("reinstalled", SAMPLE=1)


@pytest.mark.parametrize(("source", "remains_listed"), [(GUARD_SOURCE, True), ("", False)])
def test_only_an_uninstalled_guard_remains_listed(
    install_plugin, run_plugins_command, capsys, source, remains_listed
):
    def is_listed():
        capsys.readouterr()
        run_plugins_command()
        return "CLAUDE_CODEX_SAMPLE" in capsys.readouterr().out

    uninstall = install_plugin(source)
    run_plugins_command("enable", "sample")
    uninstall()

    assert is_listed() == remains_listed
    if remains_listed:
        run_plugins_command("disable", "sample")
        assert not is_listed()


@pytest.mark.parametrize(
    ("name", "consequence"),
    [
        ("claude_project", "enforces restrictions"),
        ("deny_rules", "enforces restrictions"),
        ("host", "clients cannot start"),
        ("auto_compact", "required by codex_auto_compact"),
    ],
)
def test_disabling_an_essential_plugin_needs_force(
    scratch, run_plugins_command, capsys, name, consequence
):
    scratch.env["CLAUDE_CODEX_CODEX_AUTO_COMPACT"] = "1"

    with pytest.raises(SetupError, match=f"{consequence}.*--force"):
        run_plugins_command("disable", name)
    assert not (scratch.home / ".claude-codex/runtime.env").exists()

    assert run_plugins_command("disable", name, "--force") == 0
    assert f"{name} is off" in capsys.readouterr().out


async def test_project_deny_rules_hold_without_claude_project(server, scratch, model):
    scratch.write(".claude/settings.json", {"permissions": {"deny": ["Bash(touch *)"]}})
    commands = [Use("Bash", {"command": command}) for command in ("touch denied", "mkdir allowed")]
    model.script("create", *commands, "Done.")
    client = await server.start(CLAUDE_PROJECT=0)

    await client.run(await client.start_thread(**FULL_ACCESS), "create")

    assert (scratch.project / "allowed").exists()
    assert not (scratch.project / "denied").exists()
