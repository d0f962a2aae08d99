"""Startup must not define or import what the first responses do not need."""

import json
import subprocess
import sys

from claude_codex.core.testing import Scratch

PROGRAM = """
import json, os, sys
from claude_codex.core.app import App
from claude_codex.core.protocol import types

App(os.environ)
import claude_codex.plugins.backends.claude
print(json.dumps([*sys.modules, *vars(types)]))
"""
DEFERRED_NAMES = {
    "claude_agent_sdk",
    "claude_codex.plugins.backends.claude.session",
    "mcp",
    "psutil",
    "starlark",
    "tree_sitter",
    "ThreadItem",
    "UserInput",
}


def test_loading_the_default_plugins_defers_slow_modules_and_wire_types(tmp_path):
    output = subprocess.check_output(
        [sys.executable, "-P", "-c", PROGRAM], env=Scratch(tmp_path).env
    )

    loaded_names = set(json.loads(output))
    assert "claude_codex.plugins.skills" in loaded_names
    assert loaded_names & DEFERRED_NAMES == set()
