"""`claude-codex exec` as a process, on the real Claude Code."""

import base64
import json
import signal
import subprocess

import psutil
import pytest

from claude_codex.core.installation import PYTHON_COMMAND
from claude_codex.core.testing import ApiError, Hold, Use, wait_until
from tests.clients.exec_helpers import create_repository, list_items, parse_events, run_json

pytestmark = pytest.mark.anyio

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


@pytest.fixture(autouse=True)
def repository(host):
    create_repository(host)


def list_claude_pids(daemon):
    children = psutil.Process(daemon.pid).children(recursive=True)
    return {child.pid for child in children if child.name() == "claude"}


def test_final_message_goes_to_stdout_and_default_sandbox_is_read_only(host, model, scratch):
    model.script(
        "try writing",
        Use("Bash", {"command": "echo ran-$((1 + 1)); touch by-command"}),
        Use("Write", {"file_path": str(scratch.project / "by-tool"), "content": "x"}),
        "Finished.",
    )
    message_file = scratch.write(scratch.root / "last.txt", "a longer, earlier message")

    result = host.claude_codex("exec", "-o", str(message_file), "try writing", input="piped text")

    assert (result.returncode, result.stdout) == (0, "Finished.\n"), result.stderr
    assert message_file.read_text() == "Finished."
    assert "sandbox: read-only" in result.stderr
    assert "ran-2" in result.stderr
    assert "try writing\n\n<stdin>\npiped text\n</stdin>" in model.requests[0].text
    assert not list(scratch.project.glob("by-*"))
    assert host.daemon.read_record() is None


def test_flags_reach_claude(host, model, scratch):
    (scratch.project / "image.png").write_bytes(PNG)
    scratch.write(scratch.codex_home / "ci.config.toml", 'developer_instructions = "From profile"')
    extra_directory = scratch.home / "extra"
    extra_directory.mkdir()
    command = f"touch inside {extra_directory}/added {scratch.home}/outside; echo $FROM_FLAG"
    model.script("write files", Use("Bash", {"command": command}), "Done.")

    events = run_json(
        host,
        *("-m", "opus", "--effort", "low", "-s", "workspace-write", "-p", "ci", "--no-subagents"),
        *("-C", str(scratch.project), "--add-dir", str(extra_directory)),
        *("-c", "sandbox_workspace_write.exclude_slash_tmp=true"),
        *("-c", "shell_environment_policy.set.FROM_FLAG=flag-value"),
        *("-i", "../project/image.png", "--", "write files"),
        cwd=scratch.home,
    )

    request = model.requests[0]
    assert "opus" in request.body["model"]
    assert request.body["output_config"]["effort"] == "low"
    assert "From profile" in request.system
    assert '"type": "image"' in json.dumps(request.messages)
    assert "flag-value" in list_items(events, "command_execution")[0]["aggregated_output"]
    assert (scratch.project / "inside").exists()
    assert (extra_directory / "added").exists()
    assert not (scratch.home / "outside").exists()


async def test_each_client_of_the_daemon_gets_its_own_environment(host, model, scratch):
    model.script("print it", Use("Bash", {"command": 'echo "[$OWNER/$DAEMON_ONLY]"'}), "Done.")
    base_env = dict(host.env)
    host.env |= {"OWNER": "daemon", "DAEMON_ONLY": "set"}
    daemon = host.start_daemon()
    first_env = base_env | {"OWNER": "first-secret", "NOT_UTF8": "\udcff"}

    events = run_json(host, "print it", env=first_env)
    thread_id, claude_pids = events[0]["thread_id"], list_claude_pids(daemon)
    assert list_items(events, "command_execution")[0]["aggregated_output"].strip() == (
        "[first-secret/]"
    )
    assert run_json(host, "resume", "--last", "hello", env=first_env)[0]["thread_id"] == thread_id
    assert list_claude_pids(daemon) == claude_pids != set()

    second_env = base_env | {"OWNER": "second", "UNPRINTED": "unprinted-secret"}
    events = run_json(host, "resume", thread_id, "print it", env=second_env)
    assert "[second/]" in list_items(events, "command_execution")[0]["aggregated_output"]
    files = [path for path in scratch.root.rglob("*") if path.is_file()]
    assert [path for path in files if b"unprinted-secret" in path.read_bytes()] == []

    async with host.proxy() as client:
        await client.initialize("codex_desktop")
        assert [t["id"] for t in (await client.request("thread/list"))["data"]] == [thread_id]
        response = await client.request("thread/resume", threadId=thread_id)
        assert len(response["thread"]["turns"]) == 3
        await client.run(thread_id, "print it", approvalPolicy="never")
    assert "[daemon/set]" in model.requests[-1].text


def test_fork_copies_context_and_ephemeral_thread_is_not_stored(host, model):
    host.start_daemon()
    thread_id = run_json(host, "remember apricot")[0]["thread_id"]

    (started,) = run_json(host, "fork", thread_id)
    assert started["thread_id"] != thread_id
    events = run_json(host, "--ephemeral", "fork", started["thread_id"], "which fruit")
    assert "remember apricot" in model.requests[-1].text

    result = host.claude_codex("exec", "resume", events[0]["thread_id"], "again")
    assert (result.returncode, result.stdout) == (1, "")
    assert "no rollout found" in result.stderr


def test_review_prints_its_result(host, model, scratch):
    scratch.write("cart.py", "total = 1\n")

    # It is loaded once: a second load would select an unknown model.
    runtime_env = (
        "export CLAUDE_CODEX_ROUTE=claude CLAUDE_CODEX_DEFAULT_MODEL=$LOADED'opus' LOADED=1"
    )
    scratch.write(scratch.home / ".claude-codex/runtime.env", runtime_env)

    result = host.codex("review", "--uncommitted", "-o", "/dev/stdout")

    assert (result.returncode, result.stdout) == (0, "Scripted reply.\n"), result.stderr
    assert "model: opus\n" in result.stderr
    assert "review" in model.requests[0].text.lower()


def test_plugin_can_be_switched_off_and_on(host):
    host.claude_codex("plugins", "disable", "exec").check_returncode()
    host.configure(MOCK=1)
    result = host.claude_codex("exec", "hello")
    assert result.returncode == 1
    assert "plugins enable exec" in result.stderr

    host.claude_codex("plugins", "enable", "exec").check_returncode()
    assert run_json(host, "hello")[-1]["type"] == "turn.completed"


async def test_resume_by_name_follows_an_active_goal(host, model):
    host.start_daemon()
    thread_id = run_json(host, "hello")[0]["thread_id"]
    model.script(
        "plan a goal",
        Use("mcp__codex_goal__create_goal", {"objective": "tidy the garden"}),
        "Planned.",
    )
    model.script(
        "<objective>", Use("mcp__codex_goal__update_goal", {"status": "complete"}), "Tidy."
    )
    async with host.socket() as client:
        await client.initialize()
        await client.request("thread/name/set", threadId=thread_id, name="Garden")

    events = run_json(host, "resume", "Garden", "plan a goal")

    assert events[0]["thread_id"] == thread_id
    assert [event["type"] for event in events].count("turn.completed") == 2
    assert list_items(events, "agent_message")[-1]["text"] == "Tidy."


def test_failed_turn_exits_with_1_and_keeps_the_message_file(host, model, scratch):
    model.script("fail", ApiError(400, "invalid_request_error"))
    message_file = scratch.write("last.txt", "earlier")

    result = host.claude_codex("exec", "-o", "last.txt", "fail")

    assert (result.returncode, result.stdout, message_file.read_text()) == (1, "", "earlier")
    assert "Scripted failure" in result.stderr


def test_report_of_background_agent_is_the_final_message(host, model):
    agent_input = {"description": "Count", "prompt": "count files", "run_in_background": True}
    hold = Hold()
    model.script("delegate", Use("Agent", agent_input), "Started.")
    model.script("count files", [hold, "Seven."])
    model.script("task-notification", "There are seven.")
    streams = {"stdout": subprocess.PIPE, "text": True}
    process = host.spawn(*PYTHON_COMMAND, "exec", "--json", "delegate", **streams)

    while json.loads(process.stdout.readline())["type"] != "turn.completed":
        pass
    hold.release()

    events = parse_events(process.stdout.read())
    assert process.wait() == 0
    assert list_items(events, "agent_message")[-1]["text"] == "There are seven."


def test_background_command_ends_with_the_call(host, model):
    model.script("serve", Use("Bash", {"command": "sleep 600", "run_in_background": True}), "Up.")
    daemon = host.start_daemon()

    run_json(host, "--yolo", "serve")

    assert "sleep" not in [p.name() for p in psutil.Process(daemon.pid).children(recursive=True)]


@pytest.mark.parametrize(
    ("signal_number", "exit_code"), [(signal.SIGINT, 1), (signal.SIGKILL, -signal.SIGKILL)]
)
async def test_signal_interrupts_the_turn_in_the_daemon(host, model, signal_number, exit_code):
    model.script("wait", [hold := Hold(), "Too late."])
    host.start_daemon()
    process = host.spawn(*PYTHON_COMMAND, "exec", "--json", "wait", stdout=subprocess.PIPE)
    thread_id = json.loads(process.stdout.readline())["thread_id"]
    await wait_until(hold.reached.is_set)

    async with host.socket() as client:
        await client.initialize()
        await client.request("thread/resume", threadId=thread_id)
        process.send_signal(signal_number)
        assert process.wait() == exit_code
        assert (await client.finish(thread_id)).status == "interrupted"
