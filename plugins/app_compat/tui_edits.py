"""Shows the TUI a refused or failed edit as a failed call, with its reason.

The TUI draws "Edited" as soon as a `fileChange` starts, whatever its status, and has no field for a
reason.
"""

import os

from claude_codex.core.api import Json, Notification


def adapt_notification(method: str, params: Json) -> list[Notification]:
    if method in ("item/started", "item/completed") and "failureReason" in params["item"]:
        if method == "item/started":
            return []
        params = params | {"item": _build_failed_call(params["item"])}
    return [(method, params)]


def adapt_history(container: Json) -> None:
    """Adapt `container` in place: a response, a thread, a turn or an entry of an item page."""
    for name in ("thread", "initialTurnsPage"):
        if container.get(name):
            adapt_history(container[name])
    if "failureReason" in container.get("item", ()):
        container["item"] = _build_failed_call(container["item"])
    if items := container.get("items"):
        container["items"] = [_build_failed_call(i) if "failureReason" in i else i for i in items]
    for row in container.get("turns") or container.get("data") or ():
        if isinstance(row, dict):
            adapt_history(row)


def _build_failed_call(item: Json) -> Json:
    paths = [change["path"] for change in item["changes"]]
    outcome = "Refused" if item["status"] == "declined" else "Failed"
    return {
        "type": "commandExecution",
        "id": f"{item['id']}:failure",
        "command": " ".join(["Edit", *map(os.path.basename, paths)]),
        "cwd": os.path.dirname(paths[0]),
        "source": "agent",
        "status": "failed",
        "commandActions": [],
        "aggregatedOutput": f"{outcome}: {item['failureReason']}",
        "exitCode": 1,
    }
