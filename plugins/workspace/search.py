"""`fuzzyFileSearch` and its sessions: the file picker behind ``@``."""

import asyncio
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.api import App, Connection, Json, Methods, Request, RpcError, wire

if TYPE_CHECKING:
    from claude_codex.plugins.workspace.tree import FileTree

MAX_QUERY_CHARS = 512
CACHE_TTL_SECONDS = 600
PROGRESS_INTERVAL_SECONDS = 0.1
SLOW_REFRESH_SECONDS = 0.02
MAX_STALENESS_SECONDS = 1

methods = Methods()


@dataclass
class _CacheEntry:
    tree: FileTree
    refresh_task: asyncio.Task[None] | None = None
    fresh_until: float = 0
    expiry_timer: asyncio.TimerHandle | None = None


class FileTreeCache:
    """The file trees of recently searched roots, shared by all clients."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._entries: dict[str, _CacheEntry] = {}

    def has_indexed(self, roots: list[str]) -> bool:
        return all(root in self._entries and self._entries[root].tree.shards for root in roots)

    def refresh(self, root: str) -> asyncio.Task[None]:
        """Return the task that refreshes `root`, starting one if it is due."""
        from claude_codex.plugins.workspace.tree import FileTree

        entry = self._entries[root] = self._entries.get(root) or _CacheEntry(FileTree(root))
        if entry.expiry_timer:
            entry.expiry_timer.cancel()
        entry.expiry_timer = asyncio.get_running_loop().call_later(
            CACHE_TTL_SECONDS, self._evict_root, root
        )
        if not entry.refresh_task or (
            entry.refresh_task.done() and time.monotonic() >= entry.fresh_until
        ):
            entry.refresh_task = self._app.tasks.spawn(self._refresh_entry(entry))
        return entry.refresh_task

    async def rank_matches(self, query: str, roots: list[str]) -> list[wire.FuzzyFileSearchResult]:
        """Return the best matches among the paths indexed so far."""
        from claude_codex.plugins.workspace.ranking import rank_paths

        cached_roots = [root for root in dict.fromkeys(roots) if root in self._entries]
        shards = [
            (root, shard) for root in cached_roots for shard in self._entries[root].tree.shards
        ]
        return await anyio.to_thread.run_sync(rank_paths, query, shards)

    def close(self) -> None:
        for root in list(self._entries):
            self._evict_root(root)

    async def _refresh_entry(self, entry: _CacheEntry) -> None:
        started_at, is_first_scan = time.monotonic(), not entry.tree.shards
        await anyio.to_thread.run_sync(entry.tree.refresh)
        # A huge tree is not checked on every keystroke.
        if (
            not is_first_scan
            and (elapsed_seconds := time.monotonic() - started_at) > SLOW_REFRESH_SECONDS
        ):
            entry.fresh_until = time.monotonic() + min(10 * elapsed_seconds, MAX_STALENESS_SECONDS)

    def _evict_root(self, root: str) -> None:
        entry = self._entries.pop(root)
        entry.tree.cancelled.set()
        if entry.expiry_timer:
            entry.expiry_timer.cancel()


@dataclass
class SearchSession:
    app: App
    connection: Connection
    id: str
    roots: list[str]
    task: asyncio.Task[None] | None = None

    def start_query(self, query: str) -> None:
        self.stop()
        self.task = self.app.tasks.spawn(self._stream_results(query))

    def stop(self) -> None:
        if self.task:
            self.task.cancel()

    async def _stream_results(self, query: str) -> None:
        """Send cached results immediately, then updates as the scan progresses."""
        trees, sent = self.app.service(FileTreeCache), None

        async def send_results() -> None:
            nonlocal sent
            if (files := await trees.rank_matches(query, self.roots)) != sent:
                sent = files
                update = {"sessionId": self.id, "query": query, "files": files}
                self.connection.notify("fuzzyFileSearch/sessionUpdated", update)

        if not query or trees.has_indexed(self.roots):
            await send_results()
        pending = {trees.refresh(root) for root in self.roots}
        interval_seconds = PROGRESS_INTERVAL_SECONDS
        while pending:
            _, pending = await asyncio.wait(pending, timeout=interval_seconds)
            await send_results()
            interval_seconds = min(2 * interval_seconds, 1)  # Each update has more paths to rank.
        self.connection.notify("fuzzyFileSearch/sessionCompleted", {"sessionId": self.id})


class ClientSearches:
    def __init__(self) -> None:
        self.sessions: dict[str, SearchSession] = {}
        self.latest_requests: dict[str | None, Request] = {}
        """The newest unanswered search for each cancellation token."""

    def stop(self) -> None:
        for session in self.sessions.values():
            session.stop()


def _validate_roots(roots: list[str]) -> list[str]:
    if any("\0" in root for root in roots):
        raise RpcError("a root must not contain a NUL byte")
    return roots


def _validate_query(query: str) -> str:
    if len(query) > MAX_QUERY_CHARS:
        raise RpcError(f"query is longer than {MAX_QUERY_CHARS} characters")
    return query


@methods.add("fuzzyFileSearch")
async def search_files(request: Request, params: wire.FuzzyFileSearchParams) -> Json:
    query, roots = _validate_query(params["query"]), _validate_roots(params["roots"])
    token = params.get("cancellationToken")
    trees, latest_requests = (
        request.app.service(FileTreeCache),
        request.connection.stash[ClientSearches].latest_requests,
    )
    refreshes = [trees.refresh(root) for root in roots]  # An empty query warms the index.
    if not query or not roots:
        return {"files": []}
    latest_requests[token] = request
    # Other searches share these tasks, so a task group must not own them.
    await asyncio.gather(*map(asyncio.shield, refreshes))  # noqa: TID251
    if token is not None and latest_requests.get(token) is not request:
        return {"files": []}
    latest_requests.pop(token, None)
    return {"files": await trees.rank_matches(query, roots)}


@methods.add("fuzzyFileSearch/sessionStart")
async def start_session(request: Request, params: wire.FuzzyFileSearchSessionStartParams) -> Json:
    if not (session_id := params["sessionId"]):
        raise RpcError("sessionId must not be empty")
    await stop_session(request, {"sessionId": session_id})
    session = SearchSession(
        request.app, request.connection, session_id, _validate_roots(params["roots"])
    )
    request.connection.stash[ClientSearches].sessions[session_id] = session
    request.respond_first()
    session.start_query("")
    return {}


@methods.add("fuzzyFileSearch/sessionUpdate")
async def update_session(request: Request, params: wire.FuzzyFileSearchSessionUpdateParams) -> Json:
    session = request.connection.stash[ClientSearches].sessions.get(params["sessionId"])
    if session is None:
        raise RpcError(f"fuzzy file search session not found: {params['sessionId']}")
    request.respond_first()
    session.start_query(_validate_query(params["query"]))
    return {}


@methods.add("fuzzyFileSearch/sessionStop")
async def stop_session(request: Request, params: wire.FuzzyFileSearchSessionStopParams) -> Json:
    if session := request.connection.stash[ClientSearches].sessions.pop(params["sessionId"], None):
        session.stop()
    return {}
