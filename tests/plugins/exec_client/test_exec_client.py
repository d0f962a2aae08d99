"""The `exec` command's arguments, inputs and output, without a server."""

import io
import subprocess
import sys
import threading
from contextlib import closing
from importlib.metadata import entry_points

import pytest
from websockets.sync.server import unix_serve

from claude_codex.core.standalone import ENTRY_POINT_GROUP, list_standalone_commands
from claude_codex.plugins.exec_client import main
from claude_codex.plugins.exec_client.arguments import (
    UNSUPPORTED_FLAGS,
    build_config,
    parse_arguments,
)
from claude_codex.plugins.exec_client.errors import ExecError
from claude_codex.plugins.exec_client.inputs import read_prompt
from claude_codex.plugins.exec_client.json_output import JsonOutput, convert_item
from claude_codex.plugins.exec_client.text_output import TextOutput
from claude_codex.plugins.exec_client.websocket import WebSocketTransport


@pytest.fixture
def set_stdin(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def test_command_imports_no_slow_module(scratch):
    code = "import sys; from claude_codex.core.cli.main import main; main(); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", code, "exec", "-C", "missing", "hello"], env=scratch.env, text=True
    ).split()

    assert "claude_codex.plugins.exec_client" in modules
    slow_modules = {"pydantic", "asyncio", "importlib.metadata", "websockets", "inspect"}
    assert not slow_modules & set(modules)


def test_help_lists_flags(capsys):
    with pytest.raises(SystemExit, match="0"):
        parse_arguments(["--help"])

    assert "--output-schema FILE" in capsys.readouterr().out


def test_standalone_commands_equal_the_installed_entry_points():
    entries = entry_points(group=ENTRY_POINT_GROUP)

    assert list_standalone_commands() == {entry.name: entry.value for entry in entries} != {}


def test_websocket_messages_of_every_length_class_are_echoed(scratch):
    def echo_in_fragments(connection):
        for message in connection:
            connection.pong()
            connection.send([message[:1], message[1:]] if len(message) % 2 else message)
            if message == "close":
                return

    path = str(scratch.root / "echo.sock")
    with unix_serve(echo_in_fragments, path) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with closing(WebSocketTransport(path)) as transport:
            for message in [*(b"x" * n for n in (2, 125, 126, 127, 65535, 65536)), b"close"]:
                transport.send(message)
                assert transport.receive() == message
            with pytest.raises(ExecError, match="closed the connection"):
                transport.receive()


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        ("hello", (None, None, "hello", [])),
        ("-- resume", (None, None, "resume", [])),
        ("-i a.png,b.png c.png -- -x", (None, None, "-x", ["a.png", "b.png", "c.png"])),
        ("--json resume name -i a.png hello", ("resume", "name", "hello", ["a.png"])),
        ("resume --last hello", ("resume", None, "hello", [])),
        ("-m review fork name", ("fork", "name", None, [])),
        ("review -", ("review", None, "-", [])),
    ],
)
def test_positionals(argv, expected):
    args = parse_arguments(argv.split())

    assert (args.subcommand, args.thread, args.prompt, args.image) == expected


@pytest.mark.parametrize(
    "argv",
    [
        *(flag for flags in UNSUPPORTED_FLAGS.values() for flag in flags),
        *("--unknown", "--last", "--web-search cached", "--title x review"),
        *("--output-schema x review", "--uncommitted review x", "--approve-for-me --yolo"),
        "--ephemeral resume --last",
    ],
)
def test_usage_error_names_the_flag(argv, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(argv.split())

    assert argv.split()[0] in capsys.readouterr().err.splitlines()[-1]


def test_flags_become_config_keys():
    assert build_config(parse_arguments(["--yolo", "--no-subagents", "--effort", "low"])) == {
        "sandbox_mode": "danger-full-access",
        "approval_policy": "never",
        "agents.enabled": False,
        "model_reasoning_effort": "low",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stdin_encodings_give_the_same_prompt(set_stdin, encoding):
    set_stdin("café\n".encode(encoding))

    assert read_prompt("read", append_stdin=True) == "read\n\n<stdin>\ncafé\n</stdin>"


@pytest.mark.parametrize(
    ("argv", "stdin", "expected"),
    [
        ("", b" \n", "No prompt provided via stdin"),
        ("-", b"ab\xff", "byte offset 2"),
        ("-C missing x", b"", "--cd: missing is not a directory"),
        ("--add-dir missing x", b"", "--add-dir"),
        ("-i missing.png -- x", b"", "missing.png is not a file"),
        ("--output-schema missing.json x", b"", "Failed to read output schema"),
        ("-o missing/last.txt x", b"", "Failed to open last message file"),
        ("review", b"", "Specify --uncommitted"),
        ("-o last.txt fork name", b"", "fork requires a prompt"),
    ],
)
def test_invalid_input_exits_with_1(
    argv, stdin, expected, set_stdin, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    set_stdin(stdin)

    assert main(["--skip-git-repo-check", *argv.split()]) == 1
    assert expected in capsys.readouterr().err


def test_directory_outside_git_is_refused(tmp_path, capsys):
    assert main(["-C", str(tmp_path), "hello"]) == 1
    assert "--skip-git-repo-check" in capsys.readouterr().err


def test_todo_list_keeps_its_id_and_usage_excludes_earlier_turns():
    output = JsonOutput()
    notifications = [
        ("thread/tokenUsage/updated", {"tokenUsage": {"total": {"inputTokens": 100}}}),
        ("turn/started", {}),
        ("turn/plan/updated", {"plan": [{"step": "Read", "status": "pending"}]}),
        ("turn/plan/updated", {"plan": [{"step": "Read", "status": "completed"}]}),
        ("thread/tokenUsage/updated", {"tokenUsage": {"total": {"inputTokens": 130}}}),
        ("turn/completed", {"turn": {"status": "completed"}}),
    ]

    _, *items, completed = [e for n in notifications for e in output.convert_notification(*n)]

    assert [(e["type"], e["item"]["id"], e["item"]["items"][0]["completed"]) for e in items] == [
        ("item.started", "item_0", False),
        ("item.updated", "item_0", True),
        ("item.completed", "item_0", True),
    ]
    assert completed["usage"]["input_tokens"] == 30


def test_nested_fields_of_items_use_snake_case():
    search = {"type": "webSearch", "id": "1", "query": "q", "action": {"type": "openPage"}}
    result = {"content": [], "structuredContent": {"keepCase": 1}}
    call = {"type": "mcpToolCall", "status": "inProgress", "result": result}

    assert convert_item(search)["action"] == {"type": "open_page"}
    assert convert_item(call)["result"] == {"content": [], "structured_content": {"keepCase": 1}}
    assert convert_item(call)["status"] == "in_progress"


def test_progress_has_no_escape_sequences_and_stdout_is_exact(capsys):
    output, text = TextOutput("never", hide_reasoning=False), "a\x1b[2Jb"

    output.print_notification("item/completed", {"item": {"type": "agentMessage", "text": text}})
    output.print_result(text)

    assert capsys.readouterr() == (f"{text}\n", "claude\na[2Jb\n")
