"""OpenAI's Python SDK, through the installed shim, on the real Claude Code."""

import os

from openai_codex import Codex, CodexConfig, Sandbox

from claude_codex.core.testing import Text, Use


def test_sdk_runs_command_and_resumes_thread_on_new_server(host, model, schema_checker, mocker):
    scratch = host.scratch
    sent, received = scratch.root / "sent", scratch.root / "received"
    recording_shim = scratch.write(
        scratch.root / "tapped", f'#!/bin/sh\ntee -a {sent} | {host.shim} "$@" | tee -a {received}'
    )
    recording_shim.chmod(0o755)
    mocker.patch.dict(os.environ, host.env, clear=True)  # The SDK passes on its environment.
    config = CodexConfig(str(recording_shim), config_overrides=("features.x=true",))
    model.script("make it", Use("Bash", {"command": "touch made"}), Text(["It is ", "made."]))

    with Codex(config) as codex:
        assert any(entry.is_default for entry in codex.models().data)
        thread = codex.thread_start(cwd=str(scratch.project), sandbox=Sandbox.workspace_write)
        assert thread.run("make it").final_response == "It is made."
    with Codex(config) as codex:
        assert [listed.id for listed in codex.thread_list().data] == [thread.id]
        assert codex.thread_resume(thread.id).run("and now?").final_response == "Scripted reply."

    assert (scratch.project / "made").exists()
    assert "It is made." in model.requests[-1].text
    for line in sent.read_bytes().splitlines():
        schema_checker.record_client_message(line)
    for line in received.read_bytes().splitlines():
        schema_checker.check_server_message(line)
