"""All opt-in plugins enabled, and none enabled, through the shim on the real Claude Code."""

import json
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio

OPT_IN_MODULES = {entry.value for entry in entry_points(group="claude_codex.plugins")}
APP_TOOL = {
    "type": "function",
    "name": "ping",
    "description": "",
    "inputSchema": {"type": "object"},
}


async def test_turn_completes_with_all_plugins_enabled(host, scratch, model, opt_in_env):
    hook_marker, notify_marker = scratch.root / "hooked", scratch.root / "notified"
    hook = {"hooks": [{"type": "command", "command": f"echo ran >> {hook_marker}"}]}
    (scratch.claude_home / "settings.json").write_text(json.dumps({"hooks": {"Stop": [hook]}}))
    (scratch.claude_home / "CLAUDE.md").write_text("Speak like a heron.")
    notify = json.dumps(["sh", "-c", f"touch {notify_marker}"])
    (scratch.codex_home / "config.toml").write_text(f"notify = {notify}")
    host.run("git", "init")
    host.run(
        "git",
        *[
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.com",
            "commit",
            "--allow-empty",
            "-m",
            "a",
        ],
    )
    host.env |= opt_in_env
    host.start_daemon()

    async with host.proxy() as client:
        await client.initialize()
        client.decide("accept")
        client.answers["item/tool/call"] = {"success": True, "contentItems": []}
        started = await client.request("thread/start", dynamicTools=[APP_TOOL])
        thread, note = started["thread"]["id"], Path(started["cwd"], "note.txt")
        model.script(
            "do it all",
            Use("Write", {"file_path": str(note), "content": "hello"}),
            Use("mcp__codex_leader__thread_list"),
            Use("mcp__dynamic_tools__ping"),
            "Done.",
        )

        turn = await client.run(thread, "do it all")

        assert (turn.status, turn.text) == ("completed", "Done.")
        assert [item["status"] for item in turn.items() if "status" in item] == ["completed"] * 3
        assert note.is_relative_to(scratch.root / "worktrees")
        assert note.read_text() == "hello"
        assert "Speak like a heron." in model.requests[-1].system + model.requests[-1].text
        assert hook_marker.read_text() == "ran\n"
        await wait_until(notify_marker.exists)
        await client.run(thread, "/rewind")
        assert not note.exists()
        assert client.params("configWarning") == []

    plugins = json.loads(host.claude_codex("plugins", "--json").stdout)
    assert [p["name"] for p in plugins if p["kind"] != "backend" and not p["on"]] == []
    assert [p["problem"] for p in plugins if p["problem"]] == []


async def test_defaults_import_no_opt_in_plugin_or_heavy_library(scratch, model):
    script = """if True:
        import asyncio, os, sys
        from claude_codex.core.api import App
        from claude_codex.core.testing import Client

        async def run_turn():
            app = App(os.environ)
            async with app.run_services(), Client.in_memory(app) as client:
                await client.initialize()
                print((await client.run(await client.start_thread(), "hi")).status, *sys.modules)

        asyncio.run(run_turn())
    """
    result = subprocess.run([sys.executable, "-c", script], env=scratch.env, capture_output=True)

    status, *imported = result.stdout.decode().split()
    assert status == "completed"
    assert len(OPT_IN_MODULES) > 15
    assert {*OPT_IN_MODULES, "claude_agent_sdk", "mcp"} & set(imported) == set()
