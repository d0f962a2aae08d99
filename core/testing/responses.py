"""A scripted Responses API on loopback, for real Codex."""

import itertools
import json
import time
import uuid
from collections.abc import Iterator

import tomli_w

from claude_codex.core.testing.model import (
    Block,
    Hold,
    ModelRequest,
    ScriptedModel,
    Text,
    Thinking,
    Use,
)
from claude_codex.core.testing.scratch import Scratch
from claude_codex.core.util.jsonio import Json

USAGE = {
    "input_tokens": 120,
    "input_tokens_details": {"cached_tokens": 20},
    "output_tokens": 10,
    "total_tokens": 130,
}


class ResponsesRequest(ModelRequest):
    @property
    def system(self) -> str:
        return str(self.body.get("instructions", ""))

    @property
    def messages(self) -> list[Json]:
        """The input as the Messages API would hold it: one message for each model response."""
        messages: list[Json] = []
        for by_model, items in itertools.groupby(self.body["input"], _is_by_model):
            contents = [item.get("content") or item.get("output") or "" for item in items]
            messages.append({"role": "assistant" if by_model else "user", "content": contents})
        return messages

    @property
    def tools(self) -> list[str]:
        return [tool.get("name", tool["type"]) for tool in self.body.get("tools", [])]


class ScriptedResponses(ScriptedModel):
    """Scripted as `ScriptedModel` is. Codex runs a command for ``Use("exec_command", {"cmd": …})``
    and edits files for ``Use("apply_patch", {"input": patch})``.
    """

    path = "/v1/responses"
    request_type = ResponsesRequest

    def configure(self, scratch: Scratch, **settings: object) -> None:
        """Write a ``config.toml`` that points real Codex at this server, with no other traffic."""
        provider = {
            "name": "Scripted",
            "base_url": f"{self.url}/v1",
            "wire_api": "responses",
            "request_max_retries": 0,
            "stream_max_retries": 0,
        }
        config = {
            "model_provider": "scripted",
            "model_providers": {"scripted": provider},
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            # Each of these would fetch a catalog.
            "features": {"apps": False, "plugins": False, "remote_plugin": False},
        }
        (scratch.codex_home / "config.toml").write_text(tomli_w.dumps(config | settings))

    def generate_events(self, request: ModelRequest, blocks: list[Block]) -> Iterator[Json | None]:
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        for block in blocks:
            if isinstance(block, Hold):
                yield None
                block.wait(self._closed)
            elif isinstance(block, Use):
                yield {"type": "response.output_item.done", "item": _build_tool_call(block)}
            else:
                yield from _generate_text_events(Text(block) if isinstance(block, str) else block)
        yield {"type": "response.completed", "response": response | {"usage": USAGE}}
        yield None


def _is_by_model(item: Json) -> bool:
    kind = item.get("type", "")
    return item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")


def _build_tool_call(use: Use) -> Json:
    call = {"call_id": use.id or f"call_{uuid.uuid4().hex}", "name": use.name}
    if use.name == "apply_patch":
        return call | {"type": "custom_tool_call", "input": use.input["input"]}
    return call | {"type": "function_call", "arguments": json.dumps(use.input)}


def _generate_text_events(block: Text) -> Iterator[Json | None]:
    text = "".join(block.deltas)
    item: Json
    delta: Json
    if isinstance(block, Thinking):
        item = {"type": "reasoning", "id": f"rs_{uuid.uuid4().hex}", "summary": []}
        final_fields = {"summary": [{"type": "summary_text", "text": text}]}
        delta = {"type": "response.reasoning_summary_text.delta", "summary_index": 0}
    else:
        item = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant"}
        item["content"] = []
        final_fields = {"content": [{"type": "output_text", "text": text}]}
        delta = {"type": "response.output_text.delta"}
    yield {"type": "response.output_item.added", "item": item}
    for chunk in block.deltas:
        yield delta | {"delta": chunk}
        if block.pause:
            yield None
            time.sleep(block.pause)
    yield {"type": "response.output_item.done", "item": item | final_fields}
