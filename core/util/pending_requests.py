"""Matches responses to the requests that await them."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from claude_codex.core.util.jsonio import Json


class PendingRequests:
    """The unanswered requests that were sent to one peer, by request id."""

    def __init__(self) -> None:
        self._futures: dict[Hashable, asyncio.Future[Json]] = {}

    @contextmanager
    def track(self, request_id: Hashable) -> Iterator[asyncio.Future[Json]]:
        """Yield the future of the response to `request_id`. Send the request inside the block."""
        future = self._futures[request_id] = asyncio.Future()
        try:
            yield future
        finally:
            del self._futures[request_id]

    def resolve(self, request_id: Hashable, response: Json) -> None:
        """Deliver `response`. A late, repeated or unknown response is ignored."""
        if (future := self._futures.get(request_id)) and not future.done():
            future.set_result(response)

    def resolve_all(self, response: Json) -> None:
        """Deliver `response` to every pending request, as when the peer exits."""
        for request_id in self._futures:
            self.resolve(request_id, response)
