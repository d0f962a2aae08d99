"""Search across threads and within one thread."""

import re
import sqlite3
from collections.abc import Iterator
from itertools import islice

from claude_codex.core.api import (
    Json,
    Methods,
    Request,
    RpcError,
    ThreadQuery,
    casefold,
    clamp_page_size,
    encode_cursor,
    wire,
)
from claude_codex.plugins.sidebar.index import MATCHING_TURNS_SQL, SearchIndex
from claude_codex.plugins.sidebar.text import build_snippet, iter_matches, iter_messages
from claude_codex.plugins.sidebar.timeline import read_history

methods = Methods()

MAX_TERM_CHARS = 10_000


@methods.add("thread/search")
@methods.add("thread/search/stream")
async def search_threads(request: Request, params: Json) -> Json:
    app, term = request.app, _parse_term(request, params["searchTerm"].strip())
    index = app.service(SearchIndex)
    for thread in app.threads.loaded.values():
        thread.flush()  # Store the items of a running turn, so that they are searched too.
    query = await ThreadQuery.build(app, params)
    await index.filter_query(query, term)
    page = await query.fetch_page(app, params.get("cursor"), params.get("limit"), index.reader)
    snippets = await index.reader.read(
        lambda db: [_find_first_snippet(db, row, term) for row in page.rows]
    )
    threads = await query.describe_page(app, page)
    results = zip(threads, snippets, strict=True)
    return page.to_wire([{"thread": thread, "snippet": text} for thread, text in results if text])


@methods.add("thread/search/cancel")
@methods.add("thread/search/stream/cancel")
async def cancel_search(request: Request, params: Json) -> Json:
    """Do nothing: the protocol lets a cancelled search finish, which takes milliseconds."""
    return {}


@methods.add("thread/searchOccurrences")
async def search_occurrences(request: Request, params: wire.ThreadSearchOccurrencesParams) -> Json:
    index, term = request.app.service(SearchIndex), _parse_term(request, params["searchTerm"])
    limit, cursor = clamp_page_size(params.get("limit"), 250, 1000), params.get("cursor") or "0:0"
    if not (start := re.fullmatch("([0-9]{1,18}):([0-9]{1,9})", cursor)):
        raise RpcError(f"invalid cursor: {cursor}")
    await read_history(request, lambda db: None)  # Flushes a running turn's items.
    await index.update()

    def read_occurrences(db: sqlite3.Connection) -> list[tuple[str, Json]]:
        found = _iter_occurrences(db, params["threadId"], term, int(start[1]), int(start[2]))
        return list(islice(found, limit + 1))

    found = await index.reader.read(read_occurrences)
    return {
        "data": [occurrence for _, occurrence in found[:limit]],
        "nextCursor": found[limit][0] if len(found) > limit else None,
    }


def _parse_term(request: Request, text: str) -> str:
    if not text.strip():
        raise RpcError(f"{request.method} requires a non-empty searchTerm")
    if len(text) > MAX_TERM_CHARS:
        raise RpcError(f"searchTerm must not exceed {MAX_TERM_CHARS} characters")
    return casefold(text)


def _find_first_snippet(db: sqlite3.Connection, thread: sqlite3.Row, term: str) -> str | None:
    """Return a one-line snippet of the first message that contains `term`, else of the title."""
    for (seq,) in db.execute(
        f"SELECT seq FROM {MATCHING_TURNS_SQL} ? ORDER BY seq", (term, thread["id"])
    ):
        for line in (
            _collapse_whitespace(text)
            for _, text in iter_messages(db, seq)
            if term in casefold(text)
        ):
            return build_snippet(line, *next(iter_matches(line, _collapse_whitespace(term))))[0]
    titles = (thread["name"] or "", thread["preview"])
    return next((_collapse_whitespace(title) for title in titles if term in casefold(title)), None)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _iter_occurrences(
    db: sqlite3.Connection, thread_id: str, term: str, first_seq: int, skip_count: int
) -> Iterator[tuple[str, Json]]:
    """Yield (cursor, occurrence) from turn `first_seq` on, skipping `skip_count` in that turn."""
    turns_sql = f"SELECT seq, id FROM {MATCHING_TURNS_SQL} ? AND seq >= ? ORDER BY seq"
    for seq, turn_id in db.execute(turns_sql, (term, thread_id, first_seq)):
        found = (
            (id, text, span)
            for id, text in iter_messages(db, seq)
            for span in iter_matches(text, term)
        )
        for match_index, (item_id, text, span) in enumerate(found):
            if seq > first_seq or match_index >= skip_count:
                snippet_text, start, end = build_snippet(text, *span)
                yield (
                    f"{seq}:{match_index}",
                    {
                        "turnId": turn_id,
                        "itemId": item_id,
                        "snippet": snippet_text,
                        "snippetMatchRange": {"start": start, "end": end},
                        "turnCursor": encode_cursor([seq], True),
                    },
                )
