"""One input to a turn: the item that clients show, and the content that the agent gets."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

import re
from dataclasses import dataclass, field
from html import escape

from claude_codex.core.errors import INVALID_PARAMS, RpcError
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.connection import Connection
from claude_codex.core.util.ids import uuid7
from claude_codex.core.util.jsonio import Json

MAX_TEXT_CHARS = 1 << 20
# The App and the IDE extension send generated text as user input: selections, comments and file
# lists before this heading, and whole messages with one of the prefixes below.
_PREAMBLE = re.compile(r".*\n## My request(?: for Codex)?:\s*", re.DOTALL)
_CLIENT_MESSAGE_PREFIXES = (
    "PLEASE IMPLEMENT THIS PLAN:",
    "An MCP app initiated this message.",
    "<codex_delegation",
)


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str


Part = str | Image


def wrap_in_tag(tag: str, text: str, /, *, limit: int | None = None, **attributes: str) -> str:
    """Wrap `text` in an XML element, escaped so that it cannot close the element or open one."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "\n[truncated]"
    formatted_attributes = "".join(
        f' {name}="{escape(value)}"' for name, value in attributes.items()
    )
    return f"<{tag}{formatted_attributes}>\n{escape(text, quote=False)}\n</{tag}>"


@dataclass(eq=False)
class Message:
    prompt: list[Part] = field(default_factory=list)
    """What the user typed. Only this may trigger the agent's ``@file`` reads and commands."""
    context: list[Part] = field(default_factory=list)
    """Extra content that precedes the prompt. It never triggers file reads or commands."""
    item: wire.ThreadItem | None = None
    """How the thread shows the message; None hides it."""
    params: Json = field(default_factory=dict)
    """The params of the originating request."""
    sender: Connection | None = None
    id: str = field(default_factory=uuid7)

    @classmethod
    def from_params(cls, params: Json, sender: Connection | None = None, id: str = "") -> Message:
        """Build the message of a `turn/start` or `turn/steer`. Plugins add the non-text input."""
        message = cls(params=params, sender=sender, id=id or uuid7())
        texts = [part["text"] for part in message.input if part["type"] == "text"]
        if (size := sum(map(len, texts))) > MAX_TEXT_CHARS:
            raise RpcError(
                f"Input exceeds the maximum length of {MAX_TEXT_CHARS} characters.",
                INVALID_PARAMS,
                {
                    "input_error_code": "input_too_large",
                    "max_chars": MAX_TEXT_CHARS,
                    "actual_chars": size,
                },
            )
        message.prompt += texts
        if message.input:
            for part in message.input:
                if part["type"] == "text":
                    part.setdefault("text_elements", [])
            message.item = {
                "type": "userMessage",
                "id": message.id,
                "clientId": params.get("clientUserMessageId"),
                "content": message.input,
            }
        elif tool_output := params.get("toolOutput"):
            message.item = {
                "type": "functionCallOutput",
                "id": message.id,
                "name": tool_output["name"],
                "namespace": tool_output.get("namespace"),
                "output": tool_output["output"],
            }
        return message

    @property
    def input(self) -> list[wire.UserInput]:
        return self.params.get("input") or []

    @property
    def text(self) -> str:
        """The text of the prompt."""
        return "\n".join(part for part in self.prompt if isinstance(part, str))

    @property
    def is_blank(self) -> bool:
        """Whether a client sent nothing but white space."""
        blanks = {part["type"] == "text" and not part["text"].strip() for part in self.input}
        return blanks == {True} and not self.params.get("additionalContext")

    @property
    def typed_text(self) -> str:
        """The part of `text` that the user typed, without the client's preamble."""
        text = self.text
        typed = text[preamble.end() :] if (preamble := _PREAMBLE.match(text)) else text
        return (
            ""
            if text.startswith(_CLIENT_MESSAGE_PREFIXES)
            or typed.startswith(_CLIENT_MESSAGE_PREFIXES)
            else typed
        )

    def get_command_arguments(self, command: str) -> str | None:
        """Return the text after ``/command``, or None if the message is not that command."""
        name, *rest = self.typed_text.split(maxsplit=1) or [""]
        return "".join(rest).strip() if name == f"/{command}" else None

    def replace_typed_text(self, text: str) -> None:
        """Replace `typed_text` with `text`. The client's preamble becomes context."""
        if client_text := self.text.removesuffix(self.typed_text):
            self.context.append(client_text)
        self.prompt = [*(part for part in self.prompt if isinstance(part, Image)), text]
