"""A scripted Messages API on loopback, for the real Claude Code."""

import json
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from claude_codex.core.util.jsonio import Json

DEFAULT_REPLY = "Scripted reply."
USAGE = {"input_tokens": 100, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 5}


@dataclass
class Text:
    """Text, in one delta or in several with ``pause`` seconds after each."""

    chunks: str | Sequence[str]
    pause: float = 0

    @property
    def deltas(self) -> Sequence[str]:
        return [self.chunks] if isinstance(self.chunks, str) else self.chunks


@dataclass
class Thinking(Text):
    pass


@dataclass
class Use:
    """A tool call. Its input is streamed in ``pieces``, with ``pause`` seconds after each."""

    name: str
    input: Json = field(default_factory=dict)
    id: str | None = None
    pieces: int = 1
    pause: float = 0


@dataclass
class Hold:
    """Stops the stream here until `release` is called."""

    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self) -> None:
        self.released.set()

    def wait(self, closed: threading.Event) -> None:
        self.reached.set()
        while not self.released.wait(0.02) and not closed.is_set():
            pass


@dataclass
class ApiError:
    status: int
    type: str = "api_error"
    message: str = "Scripted failure"


@dataclass
class ModelRequest:
    body: Json
    headers: dict[str, str]

    @property
    def system(self) -> str:
        return _extract_text(self.body.get("system", ""))

    @property
    def messages(self) -> list[Json]:
        return list(self.body["messages"])

    @property
    def text(self) -> str:
        """All the text of the conversation so far, tool results included."""
        return _extract_text(self.messages)

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", [])]


type Block = str | Text | Use | Hold
type Reply = Block | list[Block] | ApiError
type Step = Reply | Callable[[ModelRequest], Reply]


class ScriptedModel:
    """Responds with the script whose ``cue`` substring occurs last in the conversation.

    Each step is one model response::

        model.script("tidy up", [Text("On it."), Use("Bash", {"command": "make clean"})], "Done.")

    With no cue, or past the last step, the answer is `DEFAULT_REPLY`.
    """

    path = "/v1/messages"
    request_type = ModelRequest

    def __init__(self) -> None:
        self.requests: list[ModelRequest] = []
        self.token_counts = 0
        """How many requests only asked for a count of tokens."""
        self.headers: dict[str, str] = {}
        """Sent with every response."""
        self.edit_event: Callable[[Json], object] = lambda event: None
        """Changes each stream event, or a whole non-streamed response, before it is sent."""
        self._scripts: dict[str, Sequence[Step]] = {}
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self  # type: ignore[attr-defined]
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        self._accept_thread = threading.Thread(target=self._accept_connections, daemon=True)
        self._accept_thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        with socket.socket() as connection:  # Unblocks `handle_request`.
            connection.setblocking(False)
            connection.connect_ex(("127.0.0.1", self._server.server_port))
            self._accept_thread.join()
        self._server.server_close()

    def _accept_connections(self) -> None:
        """Unlike `serve_forever`, this does not poll, so it stops without a delay."""
        while not self._closed.is_set():
            self._server.handle_request()

    def script(self, cue: str, *steps: Step) -> None:
        self._scripts = {**self._scripts, cue: steps}

    def select_reply(self, request: ModelRequest) -> Reply:
        self.requests.append(request)
        reply_count = 0
        for message in reversed(request.messages):
            if message["role"] == "assistant":
                reply_count += 1
                continue
            text = _extract_text(message)
            if cues := [cue for cue in self._scripts if cue in text]:
                steps = self._scripts[max(cues, key=lambda cue: (text.rfind(cue), len(cue)))]
                step = steps[reply_count] if reply_count < len(steps) else DEFAULT_REPLY
                return step(request) if callable(step) else step
        return DEFAULT_REPLY

    def generate_events(self, request: ModelRequest, blocks: list[Block]) -> Iterator[Json | None]:
        """Yield a response's stream events. None requests a flush."""
        yield {"type": "message_start", "message": _build_message(request, [])}
        index = 0
        for block in blocks:
            if isinstance(block, Hold):
                yield None
                block.wait(self._closed)
                continue
            content = Text(block) if isinstance(block, str) else block
            start, deltas = _build_deltas(content)
            yield {"type": "content_block_start", "index": index, "content_block": start}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
                if content.pause:
                    yield None
                    time.sleep(content.pause)
            yield {"type": "content_block_stop", "index": index}
            index += 1
        stop = "tool_use" if any(isinstance(block, Use) for block in blocks) else "end_turn"
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": stop},
            "usage": {"output_tokens": 10},
        }
        yield {"type": "message_stop"}
        yield None


def _extract_text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_extract_text, value))
    if isinstance(value, dict):
        return _extract_text(value.get("text") or value.get("content") or "")
    return str(value)


def _build_message(request: ModelRequest, content: list[Json]) -> Json:
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": "end_turn" if content else None,
        "usage": USAGE | {"output_tokens": 1},
    }


def _build_deltas(block: Text | Use) -> tuple[Json, list[Json]]:
    if isinstance(block, Use):
        text, call_id = json.dumps(block.input), block.id or f"toolu_{uuid.uuid4().hex}"
        size = -(-len(text) // block.pieces)
        return {"type": "tool_use", "id": call_id, "name": block.name, "input": {}}, [
            {"type": "input_json_delta", "partial_json": text[offset : offset + size]}
            for offset in range(0, len(text), size)
        ]
    kind = "thinking" if isinstance(block, Thinking) else "text"
    deltas = [{"type": f"{kind}_delta", kind: chunk} for chunk in block.deltas]
    signature = [{"type": "signature_delta", "signature": "scripted"}] * (kind == "thinking")
    return {"type": kind, kind: ""}, deltas + signature


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Keep test output clean."""

    def handle(self) -> None:
        with suppress(ConnectionError):  # Claude Code closes the connection when it is interrupted.
            super().handle()

    @property
    def model(self) -> ScriptedModel:
        model: ScriptedModel = self.server.model  # type: ignore[attr-defined]
        return model

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = self.model.request_type(body, headers)
        if path.endswith("/count_tokens"):
            self.model.token_counts += 1
            return self._send_json(200, {"input_tokens": USAGE["input_tokens"]})
        reply = (
            self.model.select_reply(request) if path.endswith(self.model.path) else ApiError(404)
        )
        if isinstance(reply, ApiError):
            error = {"type": reply.type, "message": reply.message}
            return self._send_json(reply.status, {"type": "error", "error": error})
        if not body.get("stream"):
            message = _build_message(request, [{"type": "text", "text": DEFAULT_REPLY}])
            self.model.edit_event(message)
            return self._send_json(200, message)
        return self._send_stream(request, reply if isinstance(reply, list) else [reply])

    def _send_headers(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (self.model.headers | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _send_json(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self._send_headers(
            status, {"content-type": "application/json", "content-length": str(len(data))}
        )
        self.wfile.write(data)

    def _send_stream(self, request: ModelRequest, blocks: list[Block]) -> None:
        self._send_headers(
            200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
        )
        pending: list[str] = []
        for event in self.model.generate_events(request, blocks):
            if event:
                self.model.edit_event(event)
                pending.append(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n")
            if pending and (event is None or len(pending) == 256):
                data = "".join(pending).encode()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
                pending.clear()
        self.wfile.write(b"0\r\n\r\n")
