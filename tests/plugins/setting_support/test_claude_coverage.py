"""The tables against the schema of the Claude Code version that the SDK bundles."""

import re

import pytest
from claude_agent_sdk._cli_version import __cli_version__

from claude_codex.core.support import claude_restrictions
from claude_codex.plugins.backends.claude.permissions import handler
from claude_codex.plugins.backends.claude.process import launch
from claude_codex.plugins.setting_support.table import UNKNOWN_ROW, load_table

PACKAGE_NAME = "@anthropic-ai/claude-agent-sdk"


@pytest.fixture(scope="module")
def package_directory(npm_install):
    """npm's SDK 0.3.N describes Claude Code 2.1.N."""
    version = f"0.3.{__cli_version__.rpartition('.')[2]}"
    directory = npm_install(PACKAGE_NAME, version, "--omit=optional", "--omit=peer")
    return directory / "node_modules" / PACKAGE_NAME


@pytest.fixture(scope="module")
def schema_paths(package_directory):
    """The key path of each property of the `Settings` interface, from its indentation."""
    text = (package_directory / "sdk.d.ts").read_text()
    body = re.search(r"^export declare interface Settings \{$(.*?)^\}", text, re.M | re.S)[1]
    paths, path = set(), ()
    for indentation, name in re.findall(
        r"""^( +)['"]?([\w$-]+|\[k: string\])['"]?\??: """, body, re.M
    ):
        path = (*path[: len(indentation) // 4 - 1], name)
        if not name.startswith("["):  # An index signature stands for any other key.
            paths.add(path)
    return paths


def test_every_setting_has_a_row(schema_paths):
    values = {}
    for path in sorted(schema_paths):
        table = values
        for segment in path:
            table = table.setdefault(segment, {})

    def replace_leaves(table):
        return {key: replace_leaves(child) or True for key, child in table.items()}

    settings = load_table("claude_settings").classify(replace_leaves(values), "schema")

    assert len(settings) > 200
    assert [setting.key for setting in settings if setting.row is UNKNOWN_ROW] == []


def test_every_row_and_restriction_names_a_setting(schema_paths):
    keys = {
        *load_table("claude_settings").rows,
        *claude_restrictions.SWITCHES,
        *claude_restrictions.DENY_LISTS,
        *claude_restrictions.OVERRIDING_KEYS,
    }

    assert keys - {".".join(path) for path in schema_paths} == {"deny", "ask"}


def test_every_overridden_variable_has_a_row(package_directory):
    names = load_table("claude_variables").rows.keys() - {"*"}
    source = (package_directory / "sdk.mjs").read_text()

    assert {*launch.FIXED_ENV, *handler.ENFORCED_SETTINGS["env"]} <= names
    assert [name for name in names if not re.search(rf"\b{name}\b", source)] == []
