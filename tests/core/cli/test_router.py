"""Which agent runs a `codex` command."""

import shlex

import pytest

from claude_codex.core.cli.router import build_command
from claude_codex.core.transport.address import get_control_socket_path
from claude_codex.core.transport.daemon import Daemon

CLAUDE_COMMANDS = {
    "": "tui",
    "'fix it'": "tui 'fix it'",
    "-- exec": "tui -- exec",
    "-C exec": "tui -C exec",
    "resume --last": "tui resume --last",
    "fork": "tui fork",
    "agents": "tui agents",
    "exec exec": "exec exec",
    "-s read-only e --json -": "exec -s read-only --json -",
    "-c a=b review --base main": "exec -c a=b review --base main",
    "login status": "login-status",
}


@pytest.fixture
def real_codex(scratch):
    """A stand-in that is signed out, unless the file `keyring` is in its home."""
    path = scratch.write(
        scratch.root / "codex",
        """#!/bin/sh
[ "$*" = "login status" ] || exec printf '%s\\0' "$@"
[ -e "$CODEX_HOME/keyring" ] || { echo Not logged in >&2; exit 1; }
""",
    )
    path.chmod(0o755)
    return path


@pytest.fixture
def signed_in(scratch):
    scratch.write(scratch.codex_home / "auth.json", {})


@pytest.fixture
def route(scratch, real_codex):
    def route_line(line, codex=real_codex):
        return shlex.join(build_command(scratch.env, str(codex), shlex.split(line)))

    return route_line


@pytest.mark.parametrize(("line", "expected"), CLAUDE_COMMANDS.items())
def test_sign_in_and_route_setting_select_agent(scratch, route, line, expected):
    assert route(line) == route(line, codex="") == f"claude-codex {expected}"
    scratch.write(scratch.codex_home / "auth.json", {})
    assert route(line) == f"codex {line}".strip()
    scratch.env["CLAUDE_CODEX_ROUTE"] = " Claude "
    assert route(line) == f"claude-codex {expected}"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-m sonnet", "claude-codex tui -m sonnet"),
        ("-mOpus", "claude-codex tui -mOpus"),
        ("exec --model=claude-opus-5 x", "claude-codex exec --model=claude-opus-5 x"),
        ("-m 'sonnet[1m]' exec", "claude-codex exec -m 'sonnet[1m]'"),
        ("""review -c 'model = "haiku"'""", """claude-codex exec review -c 'model = "haiku"'"""),
        ("resume --remote unix:// --last", "claude-codex tui resume --last"),
        ("--remote=unix:// archive x", "claude-codex tui archive x"),
        ("exec --remote unix:// x", "claude-codex exec x"),
        ("-m gpt-5.5 sonnet", None),
        ("-m sonnet --remote unix:///other", None),
        ("exec -- -m sonnet", None),
        ("exec -o -msonnet", None),
        ("-m gpt-5.5 -c model=sonnet", None),
        ("-m claude-opus-5 -c model_provider=gateway", None),
        ("-m sonnet --oss", None),
        ("archive x", None),
    ],
)
def test_arguments_select_agent(signed_in, route, line, expected):
    assert route(line) == (expected or f"codex {line}")


def test_configured_model_id_selects_claude(scratch, signed_in, route):
    scratch.env["CLAUDE_CODEX_MODELS"] = '[{"id": "work", "sdkModel": "opus"}]'

    assert route("exec -m work") == "claude-codex exec -m work"
    assert route("exec -m llama") == "codex exec -m llama"


@pytest.mark.parametrize(
    ("name", "text", "expected_program"),
    [
        ("keyring", "", "codex"),
        ("config.toml", '\ufeffmodel_provider = "azure"\r\n', "codex"),
        ("config.toml", 'openai_base_url = "http://127.0.0.1:9"', "codex"),
        ("config.toml", "not toml", "codex"),
        ("work.config.toml", 'model_provider = "azure"', "codex"),
        ("other.config.toml", 'model_provider = "azure"', "claude-codex"),
        ("config.toml", 'model_provider = "openai"', "claude-codex"),
        ("config.toml", '[model_providers.azure]\nname = "Azure"', "claude-codex"),
    ],
)
def test_provider_or_keyring_selects_codex(scratch, route, name, text, expected_program):
    scratch.write(scratch.codex_home / name, text)

    assert route("-p work").split()[0] == expected_program


def test_api_key_variable_selects_codex(scratch, route):
    scratch.env["CODEX_API_KEY"] = "dummy"

    assert route("exec x") == "codex exec x"


@pytest.mark.anyio
async def test_stored_thread_selects_claude(signed_in, route, server):
    client = await server.start(MOCK=1, ROUTE="claude")
    thread = await client.start_thread()
    await client.run(thread, "hello")
    await client.request("thread/name/set", threadId=thread, name="cart")

    for line in (f"resume {thread}", "fork cart", f"exec --cd . resume {thread.upper()} x"):
        assert route(line).startswith("claude-codex ")
    for line in ("resume other", "exec resume --last cart", "exec cart", "-- resume cart"):
        assert route(line) == f"codex {line}"


def test_unreadable_store_is_reported(scratch, signed_in, route):
    scratch.write(scratch.state / "threads.sqlite3", "not a database")

    with pytest.raises(OSError, match="Set CLAUDE_CODEX_ROUTE"):
        route("resume cart")


@pytest.mark.parametrize("uses_control_socket", [False, True])
def test_running_daemon_does_not_capture_codex(scratch, signed_in, route, uses_control_socket):
    path = get_control_socket_path(scratch.env) if uses_control_socket else None
    lease = Daemon(scratch.env, path).acquire_socket()
    with lease.listener:
        try:
            assert route("x") == ("codex --no-daemon x" if uses_control_socket else "codex x")
        finally:
            lease.release()


def test_shim_preserves_arguments(host, signed_in, real_codex):
    host.env["CODEX_REAL"] = str(real_codex)
    argv = ["exec", "", "$(touch ran) `touch ran` '\"\\ *", "é\udcff", "two\nlines\n\n"]

    assert host.codex(*argv, errors="surrogateescape").stdout.split("\0")[:-1] == argv


def test_shim_reads_config_and_picker(host, real_codex):
    host.env["CODEX_REAL"] = str(real_codex)
    host.scratch.write(host.scratch.codex_home / "config.toml", 'model_provider = "azure"')
    host.configure(MODELS="work")

    assert host.codex("-m", "llama").stdout == "-m\0llama\0"
    assert "TUI on Claude does not support" in host.codex("-m", "work", "--worktree").stderr


@pytest.mark.parametrize("argv", [[], ["update the docs"], ["resume"]])
def test_shim_without_codex_says_how_to_install_it(host, argv):
    result = host.codex(*argv)

    assert result.returncode == 127
    assert "npm install -g @openai/codex" in result.stderr
    assert not host.daemon.is_listening()
