"""Builds the report that `/usage` and `claude-codex usage` print."""

from datetime import date, timedelta

from claude_codex.core.api import App, Json
from claude_codex.plugins.usage import limits, store

DEFAULT_DAYS = 30
MAX_DAYS = 36_500
NAME_COLUMN_WIDTH = 32
GROUP_TITLES = {"payer": "Paid by", "day": "Day", "model": "Model", "project": "Project"}
COST_NOTE = "Cost is Claude Code's estimate at API prices. A subscription does not pay it."


async def build_report(app: App, days: int, thread_id: str | None = None) -> Json:
    since = (date.today() - timedelta(days - 1)).isoformat()
    report = {"days": days, "limits": limits.parse_windows(await limits.load_limits(app))}
    if thread_id:
        report["chat"] = await store.query_totals(app, "payer", thread_id=thread_id)
    return report | {group: await store.query_totals(app, group, since) for group in GROUP_TITLES}


def format_report(report: Json) -> str:
    windows = "\n".join(limits.format_window(*entry) for entry in report["limits"].items())
    heading = f"Claude through claude-codex on this host, last {report['days']} days"
    titles = {"chat": "This thread"} | GROUP_TITLES
    tables = [_format_table(title, report[key]) for key, title in titles.items() if report.get(key)]
    parts = [heading, windows, *tables, COST_NOTE if tables else "Nothing has been used."]
    return "\n\n".join(filter(None, parts))


def _format_table(title: str, rows: list[Json]) -> str:
    lines = [_format_row(title, "Input", "Cache hits", "Output", "Cost")]
    for row in rows:
        input_tokens = row["tokens"] - row["output"]
        cache_hit_rate = f"{row['cache_read'] / (input_tokens or 1):.0%}"
        cost = f"${row['cost_usd']:,.2f}"
        lines.append(
            _format_row(
                row["name"], f"{input_tokens:,}", cache_hit_rate, f"{row['output']:,}", cost
            )
        )
    return "\n".join(lines)


def _format_row(name: str, input_tokens: str, cache_hit_rate: str, output: str, cost: str) -> str:
    name = " ".join(name.split())
    name = name if len(name) <= NAME_COLUMN_WIDTH else f"...{name[3 - NAME_COLUMN_WIDTH :]}"
    return (
        f"{name:{NAME_COLUMN_WIDTH}} {input_tokens:>13} {cache_hit_rate:>10} {output:>10} {cost:>8}"
    )
