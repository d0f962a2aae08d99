"""Converts a message to the user frames that Claude Code reads."""

import uuid
from collections.abc import Sequence

from claude_codex.core.api import Image, Json, Message, Part, TurnFailed


def build_user_frames(message: Message) -> list[Json]:
    """Return the frames to write, in order. The last has the message's id and starts a run.

    ``client_composed`` disables ``@file`` reads and slash commands for a whole frame, so the
    context is sent in a separate frame.
    """
    # A slash command runs only from the last block, so the text goes there in one piece.
    images = [part for part in message.prompt if isinstance(part, Image)]
    prompt, context = (
        _build_content_blocks([*images, message.text]),
        _build_content_blocks(message.context),
    )
    if not prompt and not context:
        raise TurnFailed("The message is empty.", "badRequest")
    if not prompt:
        return [_build_frame(message.id, context, client_composed=True)]
    prompt_frame = _build_frame(message.id, prompt, origin={"kind": "human"})
    context_frame = _build_frame(
        str(uuid.uuid4()), context, client_composed=True, shouldQuery=False
    )
    return [context_frame, prompt_frame] if context else [prompt_frame]


def _build_frame(id: str, content: list[Json], **fields: object) -> Json:
    message = {"role": "user", "content": content}
    return {"type": "user", "uuid": id, "message": message, "parent_tool_use_id": None, **fields}


def _build_content_blocks(parts: Sequence[Part]) -> list[Json]:
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {
            "type": "image",
            "source": {"type": "base64", "media_type": part.media_type, "data": part.base64},
        }
        for part in parts
        if not isinstance(part, str) or part.strip()
    ]
