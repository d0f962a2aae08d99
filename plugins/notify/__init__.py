"""Runs the `notify` program of Codex's config when a Claude turn completes."""

import logging
import re
import subprocess

import anyio

from claude_codex.core.api import App, Json, Turn, dumps, hookimpl

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30
MAX_ARGUMENT_BYTES = 120_000  # Linux limits one argument to 128 KiB.
MAX_LOGGED_BYTES = 2000


@hookimpl
def turn_completed(app: App, turn: Turn) -> None:
    thread = turn.thread
    # Codex runs the program itself.
    should_notify = not app.backends.get_capabilities(thread).applies_codex_config
    if (
        should_notify
        and turn.status == "completed"
        and not thread.internal
        and not thread.parent_id
    ):
        app.tasks.spawn(_send_notification(app, turn))


def build_payload(turn: Turn, max_chars: int | None = None) -> Json:
    """Return Codex's notify payload for `turn`, with texts truncated to `max_chars`."""
    texts = [p["text"] for m in turn.messages for p in m.input if p["type"] == "text"]
    return {
        "type": "agent-turn-complete",
        "thread-id": turn.thread.id,
        "turn-id": turn.id,
        "cwd": turn.thread.cwd,
        "client": turn.thread.originator,
        "input-messages": [text[:max_chars] for text in texts],
        "last-assistant-message": answer["text"][:max_chars]
        if (answer := turn.last_agent_message)
        else None,
    }


async def _send_notification(app: App, turn: Turn) -> None:
    # Read only the user's config: neither a project nor a client may choose the program.
    (config,) = await app.config.read_files(app.config.user_file)
    command = config.get("notify")
    if not command:
        return
    if not isinstance(command, list) or not all(isinstance(word, str) for word in command):
        app.clients.warn(f"`notify` in {app.config.user_file} must be a list of strings")
        return
    payload, max_chars = build_payload(turn), MAX_ARGUMENT_BYTES
    while len(dumps(payload)) > MAX_ARGUMENT_BYTES and max_chars:
        payload = build_payload(turn, max_chars := max_chars // 2)
    try:
        stderr = await _run_program([*command, dumps(payload).decode()], app)
    except OSError as error:
        app.clients.warn(f"The notify program {command[0]} cannot run: {error.strerror}")
        return
    if stderr:
        conversation_text = "\n".join(
            [*payload["input-messages"], payload["last-assistant-message"] or ""]
        )
        output = stderr[:MAX_LOGGED_BYTES].decode(errors="replace")
        log.warning("notify wrote: %s", _redact_words(conversation_text, output))


def _redact_words(conversation_text: str, output: str) -> str:
    """Redact each word of `conversation_text` in `output`, which may quote it in any form."""
    words = set(re.findall(r"\w+", conversation_text + dumps(conversation_text).decode()))
    return re.sub(r"\w+", lambda word: "..." if word[0] in words else word[0], output)


async def _run_program(argv: list[str], app: App) -> bytes:
    child = await app.children.spawn(
        argv,
        app.env.variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    try:
        with anyio.fail_after(TIMEOUT_SECONDS):
            return (await child.communicate())[1]
    except TimeoutError:
        await app.children.end(child)
        return b"(nothing: it took too long and was ended)"
