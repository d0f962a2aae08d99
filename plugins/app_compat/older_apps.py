"""Adapts subagent items for clients that lack the ``completed`` activity kind.

Such a client would show an agent as running forever after a ``started`` activity. It therefore
receives only the agent states in tool call items, plus a ``closeAgent`` call for a failed agent.
Stored items are unchanged.
"""

from claude_codex.core.api import Json, Notification

CLOSE_ID_SUFFIX = ":close"


def adapt_item(item: Json) -> list[Json]:
    """Return the items to send in place of `item`."""
    match item:
        case {"type": "subAgentActivity", "kind": kind} if kind != "interrupted":
            return []
        case {"type": "collabAgentToolCall", "tool": "wait", "agentsStates": states} if any(
            state["status"] == "errored" for state in states.values()
        ):
            # App rule: subagent-close-hides. An agent that succeeded must stay in the panel.
            close = {
                "id": item["id"] + CLOSE_ID_SUFFIX,
                "tool": "closeAgent",
                "status": "completed",
            }
            return [item, item | close]
    return [item]


def adapt_notification(method: str, params: Json) -> list[Notification]:
    if method not in ("item/started", "item/completed"):
        return [(method, params)]
    items = adapt_item(params["item"])
    notifications = [(method, params)] if items else []
    for synthetic_item in items[1:] if method == "item/completed" else ():
        started = {name: params[name] for name in ("threadId", "turnId")}
        started |= {"item": synthetic_item | {"status": "inProgress"}}
        notifications.append(("item/started", started | {"startedAtMs": params["completedAtMs"]}))
        notifications.append((method, params | {"item": synthetic_item}))
    return notifications


def adapt_history(container: Json, descending: bool = False) -> None:
    """Adapt `container` in place: a thread, a turn, or a page of turns, entries or items."""
    for name in ("thread", "initialTurnsPage"):
        if container.get(name):
            adapt_history(container[name])
    for name in ("turns", "items", "data"):
        if isinstance(rows := container.get(name), list):
            step = -1 if descending else 1
            container[name] = [
                adapted_row for row in rows for adapted_row in _adapt_row(row)[::step]
            ]


def _adapt_row(row: Json | str) -> list[Json] | list[str]:
    if isinstance(row, str):  # A page of ids.
        return [row]
    if "item" in row:
        return [row | {"item": item} for item in adapt_item(row["item"])]
    if "type" not in row:
        adapt_history(row)
    return adapt_item(row)


def normalize_cursor(params: Json) -> None:
    """Point a cursor at a synthetic item, which is not stored, to the item before it."""
    if isinstance(cursor := params.get("cursor"), dict):
        cursor["itemId"] = cursor["itemId"].removesuffix(CLOSE_ID_SUFFIX)
