"""`thread/list`, and the query that plugins extend or reuse."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from claude_codex.core import hookspecs
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.request import Methods, Request
from claude_codex.core.threads.database import Database, casefold
from claude_codex.core.threads.options import MODEL_PROVIDER
from claude_codex.core.threads.paging import Page, clamp_page_size, read_page
from claude_codex.core.threads.serialization import read_detached_thread
from claude_codex.core.util.jsonio import Json, dumps

if TYPE_CHECKING:
    from claude_codex.core.app import App

methods = Methods()

_DESCENDANTS = """threads.id IN (WITH RECURSIVE family(id) AS (
    SELECT id FROM threads WHERE parent_id = ?
    UNION SELECT child.id FROM threads child JOIN family ON child.parent_id = family.id
) SELECT id FROM family)"""
_SOURCE_KIND = "iif(parent_id IS NULL, json_extract(record, '$.source'), 'subAgentThreadSpawn')"
# SQLite folds ASCII itself, many times faster than it calls Python.
_CONTAINS_TERM = (
    "instr(iif(length({0}) != length(CAST({0} AS BLOB)), casefold({0}), lower({0})), ?)"
)


@dataclass
class ThreadQuery:
    """A query on the ``threads`` table. Pass values as arguments, never in the SQL text."""

    TITLE_CONTAINS: ClassVar = (
        f"({_CONTAINS_TERM.format('name')} OR {_CONTAINS_TERM.format('preview')})"
    )
    """A condition that takes a `casefold`ed term twice."""

    order: str = "threads.created_at"
    descending: bool = True
    show_empty: bool = False
    """Clients start threads ahead of their first message; these are normally hidden."""
    conditions: list[str] = field(default_factory=list)
    args: list[Any] = field(default_factory=list)

    def where(self, condition: str, *args: Any) -> None:
        self.conditions.append(f"({condition})")
        self.args += args

    def where_in(self, expression: str, values: list[str]) -> None:
        self.where(f"{expression} IN (SELECT value FROM json_each(?))", dumps(values).decode())

    @classmethod
    async def build(cls, app: App, params: Json) -> ThreadQuery:
        """Build the query for the filters and order of `thread/list`, except ``searchTerm``."""
        query = cls(descending=params.get("sortDirection") != "asc")
        if params.get("sortKey") in ("updated_at", "recency_at"):
            query.order = f"threads.{params['sortKey']}"
        query.where("archived = ?", bool(params.get("archived")))
        if cwd := params.get("cwd"):
            query.where_in("cwd", [*map(os.path.normpath, [cwd] if isinstance(cwd, str) else cwd)])
        if excluded := params.get("excludedThreadIds"):
            query.where_in("threads.id NOT", excluded)
        if isinstance(included := params.get("includedThreadIds"), list):  # From Codex 0.177.
            query.where_in("threads.id", included)
        if originators := params.get("originators"):
            query.where_in("originator", originators)
        if providers := params.get("modelProviders"):
            query.where("?", MODEL_PROVIDER in providers)
        if parent := params.get("parentThreadId"):
            query.where("parent_id = ?", parent)
        if ancestor := params.get("ancestorThreadId"):
            query.where(_DESCENDANTS, ancestor)
        if kinds := params.get("sourceKinds"):
            if all(kind.startswith("subAgent") for kind in kinds):
                # Uses an index, so the records are not parsed.
                query.where("parent_id IS NOT NULL")
            query.where_in(_SOURCE_KIND, kinds + ["subAgentThreadSpawn"] * ("subAgent" in kinds))
        elif not parent and not ancestor:
            query.where("parent_id IS NULL")
        query.show_empty = bool(params.get("archived") or parent or ancestor)
        await app.hooks.fire(hookspecs.thread_query, params=params, query=query)
        return query

    async def fetch_page(
        self, app: App, cursor: str | None, limit: int | None, db: Database | None = None
    ) -> Page:
        """Run the query. Pass a separate `db` for a slow one. `ThreadService.from_row` reads the
        rows.
        """
        non_empty = [] if self.show_empty else ["(last_turn_id IS NOT NULL OR preview != '')"]
        return await (db or app.db).read(
            lambda db: read_page(
                db,
                "threads.*",
                f"threads WHERE {' AND '.join(self.conditions + non_empty)}",
                self.args,
                keys=[self.order, "threads.id"],
                descending=self.descending,
                cursor=cursor,
                limit=clamp_page_size(limit, 25, 200),
            )
        )

    @staticmethod
    async def describe_page(app: App, page: Page) -> list[wire.Thread]:
        """Return the page's threads in wire format."""
        loaded = app.threads.loaded
        return await app.threads.describe_all(
            loaded.get(r["id"]) or read_detached_thread(r) for r in page.rows
        )


@methods.add("thread/list")
async def list_threads(request: Request, params: wire.ThreadListParams) -> Json:
    app = request.app
    query = await ThreadQuery.build(app, request.params)
    if term := casefold(params.get("searchTerm") or ""):
        query.where(query.TITLE_CONTAINS, term, term)
    page = await query.fetch_page(app, params.get("cursor"), params.get("limit"))
    return page.to_wire(await query.describe_page(app, page))


@methods.add("thread/loaded/list")
async def list_loaded_threads(request: Request, params: wire.ThreadLoadedListParams) -> Json:
    ids = sorted(id for id in request.app.threads.loaded if id > (params.get("cursor") or ""))
    page = ids[: clamp_page_size(params.get("limit"), len(ids), len(ids))]
    return {"data": page, "nextCursor": page[-1] if len(page) < len(ids) else None}
