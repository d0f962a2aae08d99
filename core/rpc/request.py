"""A request in progress, and the table of methods that answer requests."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from claude_codex.core.rpc.connection import Connection
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App


@dataclass(eq=False)
class Request:
    app: App
    connection: Connection
    id: int | str
    method: str
    params: Json
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once the response or error has been queued."""
    holds_connection: bool = False

    def respond_first(self) -> None:
        """Deliver the response before any other message sent to this client from now on."""
        if not self.holds_connection:
            self.holds_connection = True
            self.connection.hold_messages()

    def release_notifications(self) -> None:
        """Undo `respond_first`."""
        if self.holds_connection:
            self.holds_connection = False
            self.connection.release_messages()


Handler = Callable[[Request, Any], Awaitable[Any]]


@dataclass(frozen=True)
class Method:
    name: str
    handler: Handler
    params: type | None = None
    """A `TypedDict` to validate against, for a method that Codex's schema lacks."""
    ordered: bool = False
    """Run after earlier ordered requests for the same ``threadId`` have been answered."""
    fallback: bool = False
    """Yield to any other plugin that handles this method. Used for static empty responses."""


class Methods:
    """Collects handlers for the `request_methods` hook::

    methods = Methods()

    @methods.add("thread/goal/get")
    async def get_goal(request: Request, params: wire.ThreadGoalGetParams) -> Json: ...
    """

    def __init__(self, fallback: bool = False) -> None:
        self._methods: list[Method] = []
        self._fallback = fallback

    def add[H: Handler](
        self, name: str, params: type | None = None, ordered: bool = False
    ) -> Callable[[H], H]:
        def register(handler: H) -> H:
            self._methods.append(Method(name, handler, params, ordered, self._fallback))
            return handler

        return register

    def __iter__(self) -> Iterator[Method]:
        return iter(self._methods)
