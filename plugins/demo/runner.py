"""Runs one turn as a client, and prints what the App would display."""

import re
import tempfile
import textwrap
from pathlib import Path

from websockets.exceptions import WebSocketException

from claude_codex.core.api import Json, RpcError, SetupError
from claude_codex.core.testing import Client, Host, Scratch, ScriptedModel, Text, Thinking, Use

PROMPT = "greet.sh has a typo. Fix it, and check that it works."
SCRIPT = '#!/bin/sh\necho "Helo, world"\n'
MAX_TEMP_PATH_LENGTH = 60  # A Unix socket path is limited to about 100 bytes.


async def run_demo() -> int:
    print("The model is scripted, so no account is used. The shim, the daemon, the proxy and")
    print("Claude Code are real, and work in a scratch directory that is removed afterwards.")
    parent = None if len(tempfile.gettempdir()) <= MAX_TEMP_PATH_LENGTH else "/tmp"
    with (
        tempfile.TemporaryDirectory(prefix="claude-codex-demo-", dir=parent) as root,
        ScriptedModel() as model,
        Host(Scratch(Path(root), model.url)) as host,
    ):
        file = host.scratch.project / "greet.sh"
        file.write_text(SCRIPT)
        _script_model(model, file)
        host.configure(SOCKET_PATH=Path(root, "sock"))
        print(f"\n$ codex --version\n{host.codex('--version').stdout}", end="")
        print("$ codex app-server --listen unix:// &\n$ codex app-server proxy")
        host.start_daemon()
        try:
            async with host.proxy() as client:
                await _run_turn(client, file.parent)
        except (OSError, RpcError, WebSocketException) as error:
            raise SetupError(f"the demo failed: {error}\n{host.log.read_text()}".strip()) from None
        print(f"\n\ngreet.sh on disk is now:\n{_indent_lines(file.read_text())}")
    return 0


def _script_model(model: ScriptedModel, file: Path) -> None:
    def stream_words(text: str) -> Text:
        return Text(re.findall(r"\S+\s*", text), pause=0.04)

    fix = {"file_path": str(file), "old_string": "Helo", "new_string": "Hello"}
    model.script(
        PROMPT,
        [Thinking("Read the file before changing it."), Use("Read", {"file_path": str(file)})],
        [stream_words('"Helo" is missing a letter. I will fix that.'), Use("Edit", fix)],
        Use("Bash", {"command": "sh greet.sh"}),
        stream_words('Fixed: greet.sh now prints "Hello, world".'),
    )


async def _run_turn(client: Client, project: Path) -> None:
    client.watchers.append(_print_message)
    client.decide("accept")
    await client.initialize("claude-codex-demo")
    turn = await client.run(await client.start_thread(cwd=str(project)), PROMPT)
    if turn.status != "completed":
        raise SetupError(f"the demo's turn {turn.status}: {turn.error}")


def _print_message(message: Json) -> None:
    params = message.get("params", {})
    item = params.get("item", {})
    match message.get("method", ""), item.get("type"):
        case "turn/started", _:
            text = f"\nYou: {PROMPT}"
        case "item/started", "reasoning":
            text = "\n\nThinking: "
        case "item/started", "agentMessage":
            text = "\n\nClaude: "
        case "item/agentMessage/delta" | "item/reasoning/summaryTextDelta", _:
            text = params["delta"]
        case "item/fileChange/requestApproval", _:
            text = "\n\nApproval asked: edit a file. The demo accepts."
        case "item/commandExecution/requestApproval", _:
            text = f"\n\nApproval asked: run `{params['command']}`. The demo accepts."
        case "item/completed", "fileChange":
            text = "".join(f"\n{_indent_lines(change['diff'])}" for change in item["changes"])
        case "item/completed", "commandExecution" if item["command"].startswith("sh "):
            text = f"\n{_indent_lines(item['aggregatedOutput'])}"
        case _:
            return
    print(text, end="", flush=True)


def _indent_lines(text: str) -> str:
    return textwrap.indent(text.rstrip(), "    ")
