"""Pages through a child thread's history as truncated entries."""

from claude_codex.core.api import Json, wire

MAX_ITEM_CHARS = 4000
MAX_PAGE_CHARS = 16_000


def summarize_item(item: wire.ThreadItem) -> Json | None:
    if item["type"] == "userMessage":
        kind, text = "user", "\n".join(p["text"] for p in item["content"] if p["type"] == "text")
    elif item["type"] == "agentMessage":
        kind, text = "agent", item["text"]
    elif item["type"] == "plan":
        kind, text = "plan", item["text"]
    elif item["type"] == "fileChange":
        kind, text = "tool", "edit " + ", ".join(change["path"] for change in item["changes"])
    elif target := item.get("command") or item.get("tool") or item.get("query"):
        kind, text = "tool", str(target)
    else:
        return None
    status = {"status": item.get("status")} if kind == "tool" else {}
    return {"type": kind, "text": text[:MAX_ITEM_CHARS], **status}


def read_page(turns: list[wire.Turn], cursor: str | None, open_item_ids: set[str]) -> Json:
    """Return the page after `cursor` (``<turn id>:<item index>``), up to the first open item."""
    turn_id, _, index = (cursor or "").rpartition(":")
    ids = [turn["id"] for turn in turns]
    is_valid_cursor = turn_id in ids and index.isdecimal()
    first_turn_index, first_item_index = (
        (ids.index(turn_id), int(index)) if is_valid_cursor else (0, 0)
    )
    result: Json = {"turns": [], "cursor": cursor if is_valid_cursor else None, "hasMore": False}
    if cursor and not is_valid_cursor:
        result["cursorReset"] = True
    remaining_chars = MAX_PAGE_CHARS
    for turn in turns[first_turn_index:]:
        items: list[Json] = []
        result["turns"].append({"turnId": turn["id"], "status": turn["status"], "items": items})
        for position, item in enumerate(turn["items"][first_item_index:], first_item_index):
            if item["id"] in open_item_ids:
                return result
            if entry := summarize_item(item):
                # A fixed overhead limits the number of short entries.
                remaining_chars -= len(entry["text"]) + 40
                if remaining_chars < 0:
                    return result | {"hasMore": True}
                items.append(entry)
            result["cursor"] = f"{turn['id']}:{position + 1}"
        first_item_index = 0
    return result
