"""Every entry point has tests, loads when it is on, and is not imported when it is off."""

import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from claude_codex import plugins
from claude_codex.core.api import App
from claude_codex.core.hooks.loader import BUILT_IN_PREFIX, ENTRY_POINT_GROUPS
from claude_codex.core.testing import Scratch

ENTRY_POINTS = [
    entry
    for entry in entry_points()
    if entry.group in ENTRY_POINT_GROUPS and entry.value.startswith(BUILT_IN_PREFIX)
]
LIST_MODULES_SCRIPT = """
import os, sys
from claude_codex.core.api import App

App(os.environ)
print(*sys.modules)
"""


@pytest.fixture(scope="module")
def modules_with_all_plugins_off(tmp_path_factory):
    """The modules that one new interpreter imports, shared by all test cases."""
    scratch = Scratch(tmp_path_factory.mktemp("off"))
    switches = [e.name for e in ENTRY_POINTS if ENTRY_POINT_GROUPS[e.group] == "default"]
    command = [sys.executable, "-c", LIST_MODULES_SCRIPT]
    env = scratch.env | dict.fromkeys(switches, "0")
    return subprocess.check_output(command, env=env, cwd=scratch.project, text=True).split()


@pytest.mark.parametrize("entry", ENTRY_POINTS, ids=lambda entry: entry.name)
def test_entry_point_is_tested_and_loaded_only_when_on(
    entry, scratch, opt_in_env, modules_with_all_plugins_off
):
    kind = ENTRY_POINT_GROUPS[entry.group]
    relative_path = Path(*entry.value.removeprefix(BUILT_IN_PREFIX).split("."))
    if not (Path(plugins.__file__).parent / relative_path).is_dir():
        relative_path = relative_path.parent
    test_directory = Path(__file__).parent / relative_path
    pattern = "test_unit.py" if kind == "opt-in" else "test_*.py"
    assert any(test_directory.glob(pattern)), f"{test_directory} has no {pattern}"

    assert entry.value not in modules_with_all_plugins_off

    env = scratch.env
    if kind == "opt-in":
        env = env | {entry.name: opt_in_env[entry.name] or str(scratch.root / "profiles.json")}
    app = App(env)
    if kind == "backend":
        app.backends.get(entry.name)
    (plugin,) = (plugin for plugin in app.plugins.installed if plugin.path == entry.value)
    assert (plugin.module, plugin.problem) == (sys.modules[entry.value], None)
