"""The registry, tests and source reference the same rules; every gate is supported."""

import ast
import re
import subprocess
import sys

import pytest
from semver import Version

from claude_codex.core.api import CoreSettings
from claude_codex.plugins.app_compat import builds, registry
from claude_codex.plugins.app_compat.gates import GATED_METHODS
from claude_codex.plugins.app_compat.upgrade.cli import BASELINE_PATH
from claude_codex.plugins.app_compat.upgrade.snapshot import Snapshot

RULE_IDS = {rule.id for rule in registry.load_rules()}


def find_marked_rules(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    marks = (call for call in calls if getattr(call.func, "attr", None) == "app_rule")
    return {ast.literal_eval(name) for mark in marks for name in mark.args}


def find_commented_rules(source):
    tags = re.findall(r"App rules?: ?((?:[\w-]+, )*[\w-]*)", source)
    return {name for tag in tags for name in tag.split(", ")}


def test_registry_entries_are_complete():
    rules = registry.load_rules()
    assert len(rules) == len(RULE_IDS) == 66
    assert all(rule.app and rule.ours and rule.check for rule in rules)


@pytest.mark.parametrize(
    ("directories", "tag_text", "tags"),
    [
        (["tests"], "app_rule", find_marked_rules),
        (["core", "plugins"], "App rule", find_commented_rules),
    ],
    ids=["tests", "source"],
)
def test_tags_match_registry_rules(pytestconfig, directories, tag_text, tags):
    paths = [path for name in directories for path in (pytestconfig.rootpath / name).rglob("*.py")]
    sources = [text for path in paths if tag_text in (text := path.read_text())]
    tagged_ids = set().union(*map(tags, sources))
    assert {"untagged": RULE_IDS - tagged_ids, "unknown": tagged_ids - RULE_IDS} == {
        "untagged": set(),
        "unknown": set(),
    }


@pytest.mark.app_rule("feature-gates")
@pytest.mark.anyio
async def test_all_gates_are_enabled_and_handled_by_default(server, client):
    baseline = Snapshot.load(BASELINE_PATH)
    required_versions = [baseline.minimum, *baseline.gates.values()]

    assert baseline.version == builds.KNOWN_BUILDS[-1]
    assert Version.parse(CoreSettings().compat_version) >= max(
        map(Version.parse, required_versions)
    )
    assert GATED_METHODS.keys() == baseline.gates.keys()
    gated = {name for names in GATED_METHODS.values() for name in names}
    assert gated <= baseline.protocol.requests & server.app.rpc.methods.keys()


def test_server_does_not_import_registry_or_upgrade_check():
    code = "import sys, claude_codex.plugins.app_compat; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    plugin_modules = {name.rpartition(".")[2] for name in loaded if ".app_compat." in name}
    expected_modules = {"builds", "older_apps", "tui_edits", "tui_forks", "tui_version"}
    assert (plugin_modules, "semver" in loaded) == (expected_modules, False)
