"""Passes a message's images, mentions and context to the agent."""

from dataclasses import dataclass

import anyio

from claude_codex.core.api import (
    App,
    Json,
    Message,
    Methods,
    Request,
    RpcError,
    ThreadKey,
    Turn,
    hookimpl,
    wire,
)
from claude_codex.plugins.inputs import attachments, context

methods = Methods()

INJECTED_CONTEXT_KEY = ThreadKey[list[str]]("injected_context")
CONTINUE_PROMPT = (
    "<codex_internal_context>\nThe user asks you to carry on. Answer any message of theirs that "
    "has had no answer, and pick up unfinished work where it stopped, after checking what was "
    "already done.\n</codex_internal_context>"
)
ANSWER_NOW_PROMPT = "Give your answer now, in the required structure."


@dataclass
class _SentInjections:
    """The number of injected entries sent with a turn, and the checkpoint before that turn."""

    count: int = 0
    checkpoint: Json | None = None


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("thread/inject_items", ordered=True)
async def inject_items(request: Request, params: wire.ThreadInjectItemsParams) -> Json:
    # App rule: injected-context
    thread = request.app.threads.get_loaded(params["threadId"])
    if not params["items"]:
        raise RpcError("items must not be empty")
    INJECTED_CONTEXT_KEY.set(
        thread,
        [
            *INJECTED_CONTEXT_KEY.get(thread, []),
            *context.format_injected_items(params["items"]),
        ],
    )
    await request.app.threads.save(thread)
    return {}


@hookimpl(tryfirst=True)
async def turn_input(app: App, turn: Turn, message: Message) -> None:
    if "input" not in message.params:  # The message is not from a client.
        return
    params, thread = message.params, turn.thread
    if message in turn.messages[:1] and not thread.internal and INJECTED_CONTEXT_KEY.get(thread):
        sent = turn.stash[_SentInjections]
        sent.count, sent.checkpoint = len(INJECTED_CONTEXT_KEY.require(thread)), thread.checkpoint
        message.context += INJECTED_CONTEXT_KEY.require(thread)
    message.context += context.format_additional_context(params.get("additionalContext") or {})
    if message.typed_text != message.text:
        message.replace_typed_text(message.typed_text)
    if params.get("toolOutput") or any(part["type"] != "text" for part in message.input):
        for problem in await anyio.to_thread.run_sync(
            attachments.add_attachments, message, thread.cwd
        ):
            turn.notice(problem)
    elif not message.input:  # App rule: continue-turns
        message.context.append(CONTINUE_PROMPT if turn.output_schema is None else ANSWER_NOW_PROMPT)


@hookimpl
def turn_completing(turn: Turn) -> None:
    """Remove the sent injected entries, unless the message never reached the agent."""
    if _SentInjections not in turn.stash:
        return
    sent, thread = turn.stash[_SentInjections], turn.thread
    if turn.status == "completed" or turn.checkpoint != sent.checkpoint:
        INJECTED_CONTEXT_KEY.set(thread, INJECTED_CONTEXT_KEY.require(thread)[sent.count :])
