"""Runs a dynamic tool call: emits its item, sends the request and converts the response."""

import asyncio
import re
from dataclasses import dataclass

from claude_codex.core.api import (
    Image,
    Json,
    Part,
    RpcError,
    Tool,
    ToolError,
    ToolUse,
    Turn,
    copy_item,
    dumps,
    wire,
)
from claude_codex.plugins.dynamic_tools.specs import DEFAULT_SERVER

CONTENT_FIELDS = {"inputText": "text", "inputImage": "imageUrl", "inputAudio": "audioUrl"}
DATA_URL = re.compile(r"data:([^;,]*)([^,]*),", re.IGNORECASE)
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass(frozen=True)
class ClientToolRunner:
    namespace: str | None
    name: str

    async def __call__(self, use: ToolUse) -> list[Part]:
        # App rule: dynamic-tools. Use the root thread's turn: a subagent's thread may have no
        # subscriber.
        turn = use.turn.app.threads.get_root(use.turn.thread).turn
        if turn is None or turn.stopping:
            refusal = f"{self.name} did not run: the app runs its tools only during a turn."
            use.turn.notice(refusal)
            raise ToolError(refusal)
        # Spawn it in `turn.tasks`, so that interrupting the turn withdraws the request.
        request_task = turn.tasks.spawn(self._call_client(turn, use))
        try:
            await asyncio.wait([request_task])
        finally:
            request_task.cancel()
        contents, success = ([], False) if request_task.cancelled() else request_task.result()
        parts = [_to_message_part(content) for content in contents]
        if not success:
            raise ToolError("\n".join(p for p in parts if isinstance(p, str)) or "The call failed.")
        return parts

    async def _call_client(self, turn: Turn, use: ToolUse) -> tuple[list[Json], bool]:
        start_ms = turn.read_clock_ms()
        item: wire.DynamicToolCallThreadItem = {
            "type": "dynamicToolCall",
            "id": use.id,
            "namespace": self.namespace,
            "tool": self.name,
            "arguments": use.arguments,
            "status": "inProgress",
            "contentItems": None,
            "success": None,
            "durationMs": None,
        }
        turn.start_item(item)
        call = {"namespace": self.namespace, "tool": self.name, "arguments": use.arguments}
        params = {"turnId": turn.id, "callId": use.id, **call}
        contents, success = [_make_text_content("The call was cancelled.")], False
        try:
            response = await turn.app.threads.ask_subscribers(turn.thread, "item/tool/call", params)
            contents, success = parse_response(response)
        except RpcError:
            contents = [_make_text_content("The app could not run the tool.")]
        finally:
            status = "completed" if success else "failed"
            duration_ms = turn.read_clock_ms() - start_ms
            outcome = {"contentItems": contents, "success": success, "durationMs": duration_ms}
            await turn.complete_item(copy_item(item, status=status, **outcome))
        return contents, success


def build_tool(spec: Json) -> Tool:
    return Tool(
        server=spec["namespace"] or DEFAULT_SERVER,
        name=spec["name"],
        description=spec["description"],
        input_schema={"type": "object", **spec["inputSchema"]},
        run=ClientToolRunner(spec["namespace"], spec["name"]),
        kind="internal",  # The client decides whether to run its tool.
        deferred=bool(spec.get("deferLoading")),
        shown=False,
    )


def is_dynamic(tool: Tool) -> bool:
    return isinstance(tool.run, ClientToolRunner)


def parse_response(response: Json) -> tuple[list[Json], bool]:
    """Return the content items and success flag of `response`. A malformed one is a failure."""
    match response:
        case {"errorMessage": str(message)}:
            return [_make_text_content(message)], False
        case {"contentItems": list(contents), "success": bool(success)} if all(
            map(_is_content, contents)
        ):
            urls = [c[CONTENT_FIELDS[c["type"]]] for c in contents if c["type"] != "inputText"]
            if all(map(DATA_URL.match, urls)):
                return contents, success
            return [
                _make_text_content("The tool gave a remote URL; media must be a data URL.")
            ], False
        case {"structuredContent": value}:
            return [_make_text_content(dumps(value).decode())], response.get("success") is not False
    return [_make_text_content("The app's answer was not valid.")], False


def _is_content(content: object) -> bool:
    if not isinstance(content, dict):
        return False
    return isinstance(content.get(CONTENT_FIELDS.get(str(content.get("type")))), str)


def _make_text_content(text: str) -> Json:
    return {"type": "inputText", "text": text}


def _to_message_part(content: Json) -> Part:
    value: str = content[CONTENT_FIELDS[content["type"]]]
    if content["type"] == "inputText" or not (url_header := DATA_URL.match(value)):
        return value
    if (media_type := url_header[1].lower()) in IMAGE_TYPES and url_header[2].lower().endswith(
        ";base64"
    ):
        return Image(media_type, value[url_header.end() :])
    return f"[The tool returned {media_type or 'media'}, which Claude cannot take in.]"
