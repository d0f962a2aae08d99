"""Stores the tokens and estimated cost that Claude Code reports after each response."""

import sqlite3
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from claude_codex.core.api import App, Json, Thread, wire

MIGRATIONS = [
    """
    CREATE TABLE usage_tokens (
        day TEXT NOT NULL,
        thread_id TEXT NOT NULL,
        model TEXT NOT NULL,
        project TEXT NOT NULL,
        payer TEXT NOT NULL,
        input INTEGER NOT NULL,
        cache_read INTEGER NOT NULL,
        cache_write INTEGER NOT NULL,
        output INTEGER NOT NULL,
        cost_usd REAL NOT NULL,
        PRIMARY KEY (day, thread_id, model, project, payer)
    );
    CREATE TABLE usage_limits (id INTEGER PRIMARY KEY CHECK (id = 1), info TEXT NOT NULL);
    CREATE TABLE usage_waits (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
        turn_id TEXT NOT NULL,
        until INTEGER NOT NULL
    );
    """
]
COLUMNS = {
    "input": "inputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_write": "cacheCreationInputTokens",
    "output": "outputTokens",
    "cost_usd": "costUSD",
}
_UPSERT_SQL = (
    "INSERT INTO usage_tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
    + ", ".join(f"{column} = {column} + excluded.{column}" for column in COLUMNS)
)
_DELETE_IF_EMPTY_SQL = (
    "DELETE FROM usage_tokens WHERE (day, thread_id, model, project, payer) = (?, ?, ?, ?, ?)"
    f" AND abs({' + '.join(COLUMNS)}) < 1e-9"  # Subtracting costs leaves a rounding error.
)
_API_TOKEN_FIELDS = (
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "output_tokens",
)
_COST_ENTRY_KEY = "cost"
_SUMS_SQL = ", ".join(f"sum({column}) AS {column}" for column in COLUMNS)


UsageEntry = tuple[tuple[str, ...], list[float]]
"""A row's primary key, and the amounts to add to its `COLUMNS`."""


class ProvisionalUsage(dict[Hashable, UsageEntry]):
    """The entries recorded since a process's last `result` frame. In ``thread.stash``."""

    request_count = 0
    """The main agent's model requests so far."""


@dataclass
class Payer:
    """Who pays for a thread's session. In ``thread.stash``."""

    name: str = "unknown"


def get_payer_name(account: Json) -> str:
    if (provider := account.get("apiProvider", "firstParty")) != "firstParty":
        return str(provider)
    token = account.get("tokenSource", "none")
    if account.get("apiKeySource") or token in ("ANTHROPIC_AUTH_TOKEN", "apiKeyHelper"):
        return "API key"
    return "subscription" if token != "none" or account.get("subscriptionType") else "unknown"


def record_call(app: App, thread: Thread, frame: Json) -> None:
    """Record a model call immediately, since a killed run sends no `result` frame."""
    calls, response, agent_id = (
        thread.stash[ProvisionalUsage],
        frame["message"],
        frame.get("agent_id"),
    )
    counts = _get_amounts(response.get("usage") or {}, _API_TOKEN_FIELDS)
    # Each block of a response has its own frame, and a gateway may repeat or omit response ids.
    call_key = agent_id or calls.request_count, response.get("id"), *counts[:-1]
    if any(counts) and call_key not in calls:
        calls[call_key] = _build_row_key(thread, response.get("model") or "unknown"), [*counts, 0]
        _add_entries(app, [calls[call_key]])


def record_cost(app: App, thread: Thread, cost_usd: float) -> None:
    """Store the cost of the run so far, under the model of its first call."""
    calls = thread.stash[ProvisionalUsage]
    first_key, _ = next(iter(calls.values()), (_build_row_key(thread, thread.options.model), []))
    key, amounts = calls.get(_COST_ENTRY_KEY, (first_key, [0]))
    calls[_COST_ENTRY_KEY] = key, [0, 0, 0, 0, cost_usd]
    _add_entries(app, [(key, [0, 0, 0, 0, cost_usd - amounts[-1]])])


def _get_amounts(usage: Json, names: Iterable[str]) -> list[float]:
    """Claude Code passes on null and string values from a gateway, which count as zero."""
    return [value if isinstance(value := usage.get(name), int | float) else 0 for name in names]


def record_result(app: App, thread: Thread, by_model: dict[str, Json]) -> None:
    """Replace the provisional entries of a run with its final counts, `by_model`."""
    if by_model:
        calls = thread.stash[ProvisionalUsage]
        reversals = [(key, [-n for n in amounts]) for key, amounts in calls.values()]
        calls.clear()
        final_entries = [
            (_build_row_key(thread, model), _get_amounts(model_usage, COLUMNS.values()))
            for model, model_usage in by_model.items()
        ]
        _add_entries(app, final_entries + reversals)


def _build_row_key(thread: Thread, model: str) -> tuple[str, ...]:
    return date.today().isoformat(), thread.id, model, thread.cwd, thread.stash[Payer].name


def _add_entries(app: App, entries: list[UsageEntry]) -> None:
    """Queue a write of `entries`. A thread's usage is retained when it is deleted."""

    def write_rows(db: sqlite3.Connection) -> None:
        db.executemany(_UPSERT_SQL, [(*key, *amounts) for key, amounts in entries])
        db.executemany(_DELETE_IF_EMPTY_SQL, {key for key, _ in entries})

    app.db.write(write_rows)


async def query_totals(
    app: App, group_column: str, since: str = "", thread_id: str | None = None
) -> list[Json]:
    """Return the sums for each value of `group_column`, which is returned as ``name``."""
    rows = await app.db.rows(
        (
            f"SELECT {group_column} AS name, {_SUMS_SQL}, "
            "sum(input + cache_read + cache_write + output) AS tokens"
            " FROM usage_tokens WHERE day >= ? AND thread_id = coalesce(?, thread_id)"
            f" GROUP BY 1 ORDER BY {'day' if group_column == 'day' else 'cost_usd'} DESC"
        ),
        *(since, thread_id),
    )
    return list(map(dict, rows))


async def get_account_usage(app: App, thread_id: str | None) -> wire.GetAccountTokenUsageResponse:
    tokens_by_day = {row["name"]: row["tokens"] for row in reversed(await query_totals(app, "day"))}
    streaks: dict[date, int] = {}
    one_day, today = timedelta(1), date.today()
    for day in map(date.fromisoformat, tokens_by_day):
        streaks[day] = streaks.get(day - one_day, 0) + 1
    return {
        "summary": {
            "lifetimeTokens": sum(tokens_by_day.values()),
            "peakDailyTokens": max(tokens_by_day.values(), default=0),
            "currentStreakDays": streaks.get(today) or streaks.get(today - one_day, 0),
            "longestStreakDays": max(streaks.values(), default=0),
            "longestRunningTurnSec": None,
        },
        "dailyUsageBuckets": [
            {"startDate": day, "tokens": count} for day, count in tokens_by_day.items()
        ],
        "threadUsage": await _get_thread_usage(app, thread_id) if thread_id else None,
    }


async def _get_thread_usage(app: App, thread_id: str) -> wire.ThreadUsage:
    models = await query_totals(app, "model", thread_id=thread_id)
    return {
        "threadId": thread_id,
        "estimatedUsageCreditsMicros": 0,  # Credits are OpenAI's, and Claude spends none.
        "estimatedUsageUsdMicros": round(sum(row["cost_usd"] for row in models) * 1e6),
        "groups": [
            {
                "model": row["name"],
                "estimatedUsageCreditsMicros": 0,
                "inputTokens": row["tokens"] - row["output"],
                "cachedInputTokens": row["cache_read"],
                "netNewInputTokens": row["input"] + row["cache_write"],
                "outputTokens": row["output"],
                "totalTokens": row["tokens"],
            }
            for row in models
        ],
    }
