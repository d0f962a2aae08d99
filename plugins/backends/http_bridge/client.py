"""The HTTP and SSE client of both bridges."""

import asyncio
from contextlib import suppress
from typing import Any, NamedTuple

import anyio
import httpx2

from claude_codex.core.api import Json, TurnFailed, dumps, loads, strip_url_credentials


class BridgeMessage(NamedTuple):
    is_agent: bool
    text: str
    time: str


class BridgeClient:
    def __init__(self, http: httpx2.AsyncClient, url: str, label: str) -> None:
        self._http, self.url, self._label = http, url.rstrip("/"), label
        self.changed = asyncio.Event()
        self.errors: list[Json] = []
        """The ``agent_error`` events that `listen_for_events` has received."""

    async def is_stable(self) -> bool:
        payload = await self._send_request("GET", "/status")
        if not isinstance(payload, dict) or payload.get("status") not in ("stable", "running"):
            raise self._build_error("gave no status")
        return bool(payload["status"] == "stable")

    async def fetch_messages(self) -> list[BridgeMessage]:
        payload = await self._send_request("GET", "/messages")
        entries = payload.get("messages") or [] if isinstance(payload, dict) else payload
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise self._build_error("gave no list of messages")
        return [
            BridgeMessage(
                entry.get("role") in ("agent", "assistant"),
                str(entry.get("content") or entry.get("message") or entry.get("text") or ""),
                str(entry.get("time") or entry.get("timestamp")),
            )
            for entry in entries
        ]

    async def post_message(self, content: str, kind: str = "user") -> None:
        await self._send_request("POST", "/message", {"content": content, "type": kind})

    async def listen_for_events(self) -> None:
        """Set `changed` at each event. State is polled, so a dropped stream loses no data."""
        with suppress(httpx2.HTTPError, ValueError):
            async with self._http.sse(f"{self.url}/events") as events:
                async for event in events:
                    if event.event == "agent_error":
                        self.errors.append(loads(event.data))
                    self.changed.set()

    async def wait_for_event(self, timeout_seconds: float) -> None:
        """Wait for an event, for at most `timeout_seconds`."""
        with anyio.move_on_after(timeout_seconds):
            await self.changed.wait()
        self.changed.clear()

    async def _send_request(self, method: str, path: str, body: Json | None = None) -> Any:
        try:
            response = await self._http.request(
                method,
                self.url + path,
                content=dumps(body) if body else None,
                headers={"content-type": "application/json"},
            )
            if not response.is_success:
                raise self._build_error(f"answered {path} with status {response.status_code}")
            return loads(response.content)
        except httpx2.HTTPError, httpx2.InvalidURL:
            raise self._build_error("cannot be reached") from None
        except ValueError:
            raise self._build_error(f"did not answer {path} with JSON") from None

    def _build_error(self, problem: str) -> TurnFailed:
        return TurnFailed(
            f"The {self._label} bridge at {strip_url_credentials(self.url)} {problem}. "
            "Check that it runs, and "
            "that CLAUDE_CODEX_HTTP_BASE_URL names it."
        )
