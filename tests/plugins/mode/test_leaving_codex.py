import json

from claude_codex.core.testing.schema import get_codex_executable


def test_switching_to_claude_mode_replaces_codex_default_model(host, scratch):
    scratch.env["CODEX_REAL"] = str(get_codex_executable())

    def run_mode_and_get_model(*args):
        return json.loads(host.claude_codex("mode", *args, "--json").stdout)["model"]

    assert run_mode_and_get_model("set", "codex-proxy", "gpt-5.5") == "gpt-5.5"
    assert run_mode_and_get_model("set", "agent-sdk-sidecar") == "sonnet"
    assert run_mode_and_get_model() == "sonnet"
