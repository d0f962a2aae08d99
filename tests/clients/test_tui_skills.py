"""Skills, a Claude plugin's command and a multi-select question in the newest real TUI."""

from importlib.resources import files

import pytest

from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio

SKILL = """---
description: Deploys the project
model: haiku
---
Deploy to $ARGUMENTS from ${CLAUDE_SKILL_DIR}: !`echo inline-$((6*7))`
"""
QUESTION = {
    "question": "Which fruit?",
    "header": "Fruit",
    "multiSelect": True,
    "options": [{"label": label, "description": ""} for label in ("Apple", "Pear", "Plum")],
}


def install_claude_plugin(host):
    """Install the plugin `power` from a local marketplace, with Claude Code's own commands."""
    scratch = host.scratch
    root = scratch.root / "marketplace"
    plugins = [{"name": "power", "source": "./power"}]
    manifest = {"name": "local", "owner": {"name": "test"}, "plugins": plugins}
    scratch.write(root / ".claude-plugin/marketplace.json", manifest)
    scratch.write(root / "power/.claude-plugin/plugin.json", {"name": "power"})
    command = "---\ndescription: Collects ideas\n---\nBrainstorm about $ARGUMENTS"
    scratch.write(root / "power/commands/brainstorm.md", command)
    executable = files("claude_agent_sdk") / "_bundled" / "claude"
    host.run(executable, "plugin", "marketplace", "add", root, check=True)
    host.run(executable, "plugin", "install", "power@local", check=True)


async def test_skill_plugin_command_and_multi_select(signed_out_codex, shell, host, model):
    skill_path = host.scratch.write(host.scratch.claude_home / "skills/deploy/SKILL.md", SKILL)
    install_claude_plugin(host)
    model.script(
        f"Deploy to staging from {skill_path.parent}: inline-42",
        lambda request: f"Deployed by {request.body['model']}",
    )
    model.script(
        "Brainstorm about idea",
        Use("AskUserQuestion", {"questions": [QUESTION]}),
        lambda request: f"Both received: {'Pear, Plum' in str(request.messages)}",
    )
    await shell.run_command("codex", "Sonnet")

    await shell.submit_text("$deploy staging")
    await shell.wait_for_text("Deployed by claude-haiku")
    await shell.wait_for_text("Worked for")

    shell.run_tmux("send-keys", "-l", "$power")
    await shell.wait_for_text("Collects ideas")
    shell.run_tmux("send-keys", "Enter")
    await shell.wait_for_text("› $power:brainstorm")
    shell.run_tmux("send-keys", "-l", "idea")
    await shell.wait_for_text("› $power:brainstorm idea")
    shell.run_tmux("send-keys", "Enter")

    await shell.wait_for_text("Which fruit? (Several may apply")
    shell.run_tmux("send-keys", "Down", "Tab")
    await shell.wait_for_text("› Add notes")
    await shell.submit_text("Plum")
    await shell.wait_for_text("Both received: True")
    await shell.quit_tui()
