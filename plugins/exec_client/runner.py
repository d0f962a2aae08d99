"""Runs one call: connects, opens the thread, and follows its turns."""

import os
import signal
import stat
import sys
import threading
from argparse import Namespace
from contextlib import ExitStack, suppress
from typing import BinaryIO

from claude_codex.core.client_api import get_reported_version
from claude_codex.plugins.exec_client import inputs
from claude_codex.plugins.exec_client.arguments import build_config
from claude_codex.plugins.exec_client.errors import ExecError, RequestError
from claude_codex.plugins.exec_client.json_output import JsonOutput
from claude_codex.plugins.exec_client.output import WARNING_METHODS, Output
from claude_codex.plugins.exec_client.rpc import METHOD_NOT_FOUND, Json, RpcClient
from claude_codex.plugins.exec_client.text_output import TextOutput
from claude_codex.plugins.exec_client.threads import open_thread
from claude_codex.plugins.exec_client.transport import connect_to_daemon, start_private_server

INTERRUPT_TIMEOUT_SECONDS = 10
UNUSED_NOTIFICATIONS = (
    *("item/agentMessage/delta", "item/plan/delta", "item/commandExecution/outputDelta"),
    *("item/reasoning/summaryTextDelta", "item/reasoning/textDelta"),
    *("thread/started", "thread/status/changed"),
)


def run_command(args: Namespace) -> int:
    cwd = inputs.resolve_directory(args.cd or ".", "--cd")
    if not args.skip_git_repo_check and not args.yolo:
        inputs.require_git_repository(cwd)
    directories = [
        inputs.resolve_directory(os.path.join(cwd, path), "--add-dir") for path in args.add_dir
    ]
    turn_request = inputs.build_turn_request(args)
    with ExitStack() as stack:
        # Open it before the agent runs, which could replace the path with a symlink.
        message_file = args.output_last_message and _open_file(stack, args.output_last_message)
        client, settings = _connect(stack, args, cwd, directories)
        output = JsonOutput() if args.json else TextOutput(args.color, settings["hideReasoning"])
        response = open_thread(client, args, cwd)
        output.print_thread(response, turn_request[2] if turn_request else "")
        follower = TurnFollower(client, output, response["thread"]["id"])
        is_successful = not turn_request or follower.run_turns(*turn_request[:2])
        if is_successful and message_file and (args.json or not _is_stdout(message_file)):
            _write_final_message(message_file, follower.final_message)
        output.print_result(follower.final_message if is_successful else None)
        client.call_method("exec/finish", {})
    return 0 if is_successful else 1


def _connect(
    stack: ExitStack, args: Namespace, cwd: str, directories: list[str]
) -> tuple[RpcClient, Json]:
    """Return a client of the daemon if it accepts the call, or else of a private server."""
    params = {
        "environment": {k.decode("latin-1"): v.decode("latin-1") for k, v in os.environb.items()},
        "cwd": cwd,
        "additionalDirectories": directories,
        "overrides": args.overrides,
        "config": build_config(args),
        "trust": args.trust,
    }
    # A profile is a config layer of the whole server.
    if not args.profile and (transport := stack.enter_context(connect_to_daemon())):
        client = RpcClient(transport)
        if settings := _configure_server(client, params | {"isSharedServer": True}):
            return client, settings
    flags = [f"--profile={args.profile}"] if args.profile else []
    client = RpcClient(stack.enter_context(start_private_server(flags)))
    if settings := _configure_server(client, params | {"isSharedServer": False}):
        return client, settings
    raise ExecError("the exec plugin is off: run `claude-codex plugins enable exec`")


def _configure_server(client: RpcClient, params: Json) -> Json | None:
    """Return the result of `exec/configure`, or None if the server declines or lacks it."""
    client_info = {"name": "codex_exec", "version": get_reported_version(os.environ)}
    capabilities = {"experimentalApi": True, "optOutNotificationMethods": UNUSED_NOTIFICATIONS}
    client.call_method("initialize", {"clientInfo": client_info, "capabilities": capabilities})
    try:
        result = client.call_method("exec/configure", params)
    except RequestError as error:
        if error.code == METHOD_NOT_FOUND:
            return None
        raise
    return result if result["accepted"] else None


def _open_file(stack: ExitStack, path: str) -> BinaryIO:
    """Open `path` without truncating it, so that a failed turn keeps its content."""
    try:
        return stack.enter_context(open(path, "ab"))
    except OSError as error:
        raise ExecError(f"Failed to open last message file {path}: {error.strerror}") from None


def _is_stdout(file: BinaryIO) -> bool:
    return os.path.sameopenfile(file.fileno(), sys.stdout.fileno())


def _write_final_message(file: BinaryIO, message: str | None) -> None:
    if stat.S_ISREG(os.fstat(file.fileno()).st_mode) and not _is_stdout(file):
        file.truncate(0)
    file.write((message or "").encode())
    file.flush()
    if message is None:
        print(f"Warning: no last agent message; {file.name} is empty", file=sys.stderr)


class TurnFollower:
    """Prints a turn and those that continue it. SIGINT and SIGTERM interrupt them."""

    def __init__(self, client: RpcClient, output: Output, thread_id: str) -> None:
        self._client, self._output, self._thread_id = client, output, thread_id
        self._is_interrupted = self._is_between_turns = False
        self.final_message: str | None = None

    def run_turns(self, method: str, params: Json) -> bool:
        """Start a turn with the request `method`, and return whether every turn completed."""
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, self._handle_signal)
        response = self._client.call_method(method, params | {"threadId": self._thread_id})
        turn_id = response["turn"]["id"]
        while turn_id:
            if self._follow_turn(turn_id) != "completed":
                return False
            self._is_between_turns = True
            if self._is_interrupted:
                return False
            turn_id = self._client.call_method("exec/turn/next", {"turnId": turn_id})["turnId"]
            self._is_between_turns = False
        return not self._is_interrupted

    def _follow_turn(self, turn_id: str) -> str:
        """Print the notifications of `turn_id`, and return its final status."""
        last_warning = None
        while True:
            method, params = self._client.receive_notification()
            if params.get("threadId") not in (None, self._thread_id):
                continue
            if method == "warning":
                last_warning = params["message"]
            elif params.get("willRetry") and params["error"]["message"] == last_warning:
                continue  # The server repeats a notice as an error, for the App to display.
            is_own = turn_id == (params.get("turnId") or params.get("turn", {}).get("id"))
            # The usage of the previous turn is the baseline for this one.
            if is_own or method in (*WARNING_METHODS, "thread/tokenUsage/updated"):
                self._output.print_notification(method, params)
            is_item = is_own and method == "item/completed"
            if is_item and params["item"]["type"] in ("agentMessage", "plan"):
                self.final_message = params["item"]["text"]
            if is_own and method == "turn/completed":
                return str(params["turn"]["status"])

    def _handle_signal(self, *_: object) -> None:
        if self._is_interrupted:  # The server also interrupts the turn on a disconnect.
            os._exit(1)
        self._is_interrupted = True
        # The main thread may hold the send lock, or be blocked on a full stdout.
        threading.Thread(target=self._send_interrupt, daemon=True).start()
        signal.signal(signal.SIGALRM, self._handle_signal)
        signal.alarm(INTERRUPT_TIMEOUT_SECONDS)

    def _send_interrupt(self) -> None:
        with suppress(ExecError, ValueError):  # The connection may have been closed meanwhile.
            self._client.send_request("turn/interrupt", {"threadId": self._thread_id, "turnId": ""})
            if self._is_between_turns:  # Ends the wait for background agents.
                self._client.send_request("exec/finish", {})
