"""The official `@openai/codex-sdk`, through the shim, on the real Claude Code."""

import json
import shutil
from pathlib import Path

import pytest

from claude_codex.core.testing import Hold, Use
from tests.clients.exec_helpers import create_repository, list_items

SDK_VERSION = "0.169.0"


@pytest.mark.anyio
async def test_sdk_runs_streams_resumes_and_aborts(host, model, scratch, npm_install):
    def hold_until_aborted(request):
        abort_file.touch()
        return [Hold(), "Too late."]

    abort_file = scratch.root / "abort"
    directory = npm_install("@openai/codex-sdk", SDK_VERSION, "--omit=optional")
    create_repository(host)
    model.script("remember apricot", "Noted.")
    model.script("make the marker", Use("Bash", {"command": "echo made > file; cat file"}), "Ran.")
    model.script("which fruit", lambda request: str("remember apricot" in request.text))
    model.script("count files", Use("StructuredOutput", {"count": 3}))
    model.script("please wait", hold_until_aborted)
    host.configure(ROUTE="claude")
    host.start_daemon()

    result = host.run(
        shutil.which("node"),
        Path(__file__).with_name("run_typescript_sdk.mjs"),
        directory / "node_modules/@openai/codex-sdk/dist/index.js",
        host.shim,
        abort_file,
    )

    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["run"]["finalResponse"] == "Noted."
    assert report["run"]["usage"] == report["resumed"]["usage"]
    assert report["run"]["usage"]["output_tokens"] > 0
    assert [event["type"] for event in report["stream"]] == [
        *("thread.started", "turn.started", "item.started"),
        *("item.completed", "item.completed", "turn.completed"),
    ]
    (command,) = list_items(report["stream"], "command_execution")
    assert (command["aggregated_output"].strip(), command["exit_code"]) == ("made", 0)
    assert report["resumed"]["finalResponse"] == "True"
    assert json.loads(report["structured"]["finalResponse"]) == {"count": 3}
    assert report["abortError"] == "AbortError"
    async with host.socket() as client:
        await client.initialize()
        turns = await client.history(report["threadId"])
    assert [turn["status"] for turn in turns] == [*["completed"] * 4, "interrupted"]
