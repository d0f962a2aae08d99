"""Converts images, mentions and tool output to message parts. Blocks: use a worker thread."""

import base64
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from claude_codex.core.api import Image, Json, Message, Part, wrap_in_tag
from claude_codex.plugins.inputs.context import extract_text

MAX_IMAGE_BYTES = 32 << 20
# File extensions and URL media types are often wrong, so detect the format from the first bytes.
IMAGE_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)", re.DOTALL
)
TOOL_OUTPUT_PREAMBLE = (
    "This message comes from another thread or from the app. The user did not type it.\n"
)


class AttachmentError(Exception):
    """An attachment cannot be passed to the agent. The message is the reason."""


def add_attachments(message: Message, cwd: str) -> list[str]:
    """Add attachments to `message`. Return the problems, which are also added to its context."""
    problems: list[str] = []

    def add_image(parts: list[Part], label: str, load: Callable[[], Image]) -> None:
        try:
            parts.append(load())
        except AttachmentError as error:
            problems.append(f"{label} was left out: {error}.")

    for part in message.input:
        match dict(part):
            case {"type": "localImage", "path": str(path)}:
                add_image(
                    message.prompt, f"The image {path}", partial(_load_image_file, Path(cwd, path))
                )
            case {"type": "image", "url": str(url)}:
                add_image(message.prompt, "An attached image", partial(_decode_image_url, url))
            case {"type": "mention", "name": str(name), "path": str(path)}:
                _add_mention(message, name, path)
            case {"type": "image" | "audio" | "localAudio"}:
                problems.append("An attachment was left out: only text and image files are read.")
    if tool_output := message.params.get("toolOutput"):  # App rule: tool-output-turns
        output = tool_output["output"]
        block = wrap_in_tag("delivered_message", extract_text(output), source=tool_output["name"])
        message.context.append(TOOL_OUTPUT_PREAMBLE + block)
        for url in _list_image_urls(output):
            add_image(message.context, "A delivered image", partial(_decode_image_url, url))
    message.context += [wrap_in_tag("attachment_problem", problem) for problem in problems]
    return problems


def _add_mention(message: Message, name: str, path: str) -> None:
    if "://" in path or re.search(r'["\n]', path):  # Not a file, or a path that `@` cannot quote.
        message.context.append(wrap_in_tag("mention", path, name=name))
    else:
        message.prompt.append(f'@"{path}"')


def _list_image_urls(output: str | list[Json]) -> list[str]:
    return [] if isinstance(output, str) else [p["image_url"] for p in output if "image_url" in p]


def _load_image_file(path: Path) -> Image:
    try:
        if not path.is_file():
            raise AttachmentError("there is no such file on this host")
        with path.open("rb") as file:
            return _parse_image(file.read(MAX_IMAGE_BYTES + 1))
    except OSError as error:
        raise AttachmentError(error.strerror) from None


def _decode_image_url(url: str) -> Image:
    header, _, data = url.partition(",")
    if not re.fullmatch(r"data:.*;base64", header, re.IGNORECASE):
        raise AttachmentError("images are not fetched from a URL, so attach the file itself")
    try:
        return _parse_image(base64.b64decode(data + "=="))
    except ValueError:
        raise AttachmentError("its data is not valid base64") from None


def _parse_image(data: bytes) -> Image:
    if len(data) > MAX_IMAGE_BYTES:
        raise AttachmentError(f"it is larger than {MAX_IMAGE_BYTES >> 20} MiB")
    if (signature := IMAGE_SIGNATURES.match(data)) is None:
        raise AttachmentError("it is not a PNG, JPEG, GIF or WebP image")
    return Image(f"image/{signature.lastgroup}", base64.b64encode(data).decode())
