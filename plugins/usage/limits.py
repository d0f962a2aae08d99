"""A subscription's usage windows, as Claude Code last reported them. An API key has none."""

import time
from datetime import datetime

from claude_codex.core.api import App, Json, Thread, dumps, loads, wire

LIMIT_ID = "claude-code"
WINDOW_MINUTES = {"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}
_NOTIFY_ON_CHANGE_FIELDS = ("status", "rateLimitType", "resetsAt", "surpassedThreshold")


async def load_limits(app: App) -> Json:
    row = await app.db.fetch_row("SELECT info FROM usage_limits")
    return loads(row["info"]) if row else {}


async def record_limits(app: App, thread: Thread, info: Json) -> None:
    previous = await load_limits(app)
    await app.db.execute("INSERT OR REPLACE INTO usage_limits VALUES (1, ?)", dumps(info).decode())
    # App rule: rate-limit-banner
    if info["status"] != "allowed" and any(
        info.get(key) != previous.get(key) for key in _NOTIFY_ON_CHANGE_FIELDS
    ):
        app.clients.broadcast("account/rateLimits/updated", {"rateLimits": build_snapshot(info)})
        if window := parse_windows(info).get(info.get("rateLimitType", "")):
            thread.notify(
                "warning", message=f"Claude's {format_window(info['rateLimitType'], window)}"
            )


def parse_windows(info: Json) -> dict[str, wire.RateLimitWindow]:
    """Return the windows by Claude's name. One whose reset time has passed counts as unused."""
    reported = dict(info.get("unifiedWindows") or {})
    if (name := info.get("rateLimitType")) and ("utilization" in info or _is_limit_reached(info)):
        reported.setdefault(name, {"utilization": 1} | info)
    windows_by_name: dict[str, wire.RateLimitWindow] = {}
    for name, window in reported.items():
        has_reset = _has_reset(window)
        windows_by_name[name] = {
            "usedPercent": 0 if has_reset else round(window.get("utilization", 0) * 100),
            "resetsAt": None if has_reset else window.get("resetsAt"),
            "windowDurationMins": next(
                (m for k, m in WINDOW_MINUTES.items() if name.startswith(k)), None
            ),
        }
    return windows_by_name


def build_snapshot(info: Json) -> wire.RateLimitSnapshot:
    """Fill Codex's two windows with the five-hour one and the most used of the others."""
    windows_by_name = parse_windows(info)
    return {
        "limitId": LIMIT_ID,
        "limitName": "Claude Code",
        "primary": windows_by_name.pop("five_hour", None),
        "secondary": max(
            windows_by_name.values(), key=lambda window: window["usedPercent"], default=None
        ),
        "credits": None,
        "planType": None,
        "rateLimitReachedType": "rate_limit_reached" if _is_limit_reached(info) else None,
    }


def format_window(name: str, window: wire.RateLimitWindow) -> str:
    label = name.replace("five_hour", "5-hour").replace("seven_day", "weekly").replace("_", " ")
    resets = (
        f", resets {format_local_time(resets_at)}" if (resets_at := window.get("resetsAt")) else ""
    )
    return f"{label} limit: {window['usedPercent']}% used{resets}"


def format_local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime("%a %d %b %H:%M %Z")


def _is_limit_reached(info: Json) -> bool:
    is_rejected = info.get("status") == "rejected" and not info.get("isUsingOverage")
    return is_rejected and not _has_reset(info)


def _has_reset(window: Json) -> bool:
    return bool(0 < (window.get("resetsAt") or 0) <= time.time())
