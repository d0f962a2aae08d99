"""``--json``: converts notifications to Codex's JSON Lines events."""

import itertools
import json
from collections.abc import Iterator

from claude_codex.plugins.exec_client.output import (
    WARNING_METHODS,
    Output,
    format_problem,
    to_snake_case,
)
from claude_codex.plugins.exec_client.rpc import Json

USAGE_FIELDS = (
    *("inputTokens", "cachedInputTokens", "cacheWriteInputTokens"),
    *("outputTokens", "reasoningOutputTokens"),
)


class JsonOutput(Output):
    def __init__(self) -> None:
        self._item_ids = map("item_{}".format, itertools.count())
        self._open_item_ids: dict[str, str] = {}
        self._todo_list: Json | None = None
        self._total_usage = dict.fromkeys(USAGE_FIELDS, 0)
        self._turn_usage = dict.fromkeys(USAGE_FIELDS, 0)

    def print_thread(self, response: Json, prompt: str) -> None:
        _print_event({"type": "thread.started", "thread_id": response["thread"]["id"]})

    def print_notification(self, method: str, params: Json) -> None:
        for event in self.convert_notification(method, params):
            _print_event(event)

    def print_result(self, final_message: str | None) -> None:
        """The final message has already been printed as an item."""

    def convert_notification(self, method: str, params: Json) -> Iterator[Json]:
        match method:
            case "turn/started":
                self._turn_usage = dict.fromkeys(USAGE_FIELDS, 0)
                yield {"type": "turn.started"}
            case "item/started" if params["item"]["type"] not in ("agentMessage", "reasoning"):
                if item := convert_item(params["item"]):
                    item_id = self._open_item_ids[params["item"]["id"]] = next(self._item_ids)
                    yield {"type": "item.started", "item": {"id": item_id, **item}}
            case "item/completed" if item := convert_item(params["item"]):
                item_id = self._open_item_ids.pop(params["item"]["id"], "") or next(self._item_ids)
                yield {"type": "item.completed", "item": {"id": item_id, **item}}
            case "turn/plan/updated":
                yield self._update_todo_list(params["plan"])
            case "thread/tokenUsage/updated":
                self._update_usage(params["tokenUsage"]["total"])
            case "error":
                yield {"type": "error", "message": format_problem(params["error"])}
            case "turn/completed":
                yield from self._complete_turn(params["turn"])
            case "model/rerouted":
                yield self._create_error_item(
                    message=f"model rerouted: {params['fromModel']} -> {params['toModel']}"
                )
            case _ if method in WARNING_METHODS:
                yield self._create_error_item(message=format_problem(params), severity="warning")

    def _create_error_item(self, **fields: str) -> Json:
        item = {"id": next(self._item_ids), "type": "error", **fields}
        return {"type": "item.completed", "item": item}

    def _update_todo_list(self, plan: list[Json]) -> Json:
        previous = self._todo_list
        self._todo_list = {
            "id": previous["id"] if previous else next(self._item_ids),
            "type": "todo_list",
            "items": [{"text": s["step"], "completed": s["status"] == "completed"} for s in plan],
        }
        return {"type": "item.updated" if previous else "item.started", "item": self._todo_list}

    def _update_usage(self, total: Json) -> None:
        """Add the growth of the thread's `total`, which a compaction may reset."""
        for field in USAGE_FIELDS:
            token_count = total.get(field) or 0
            self._turn_usage[field] += max(0, token_count - self._total_usage[field])
            self._total_usage[field] = token_count

    def _complete_turn(self, turn: Json) -> Iterator[Json]:
        if self._todo_list:
            yield {"type": "item.completed", "item": self._todo_list}
            self._todo_list = None
        if turn["status"] == "completed":
            usage = {to_snake_case(field): count for field, count in self._turn_usage.items()}
            yield {"type": "turn.completed", "usage": usage}
        elif turn["status"] == "failed":
            yield {"type": "turn.failed", "error": {"message": format_problem(turn["error"])}}


def convert_item(item: Json) -> Json | None:
    """Return the event form of a thread item without its id, or None if it has none."""
    status = to_snake_case(item.get("status") or "")
    match item["type"]:
        case "agentMessage":
            phase = {"phase": item["phase"]} if item.get("phase") else {}
            return {"type": "agent_message", "text": item["text"], **phase}
        case "reasoning" if (text := "\n".join(item["summary"])).strip():
            return {"type": "reasoning", "text": text}
        case "commandExecution":
            return {
                "type": "command_execution",
                "command": item["command"],
                "aggregated_output": item.get("aggregatedOutput") or "",
                "exit_code": item.get("exitCode"),
                "status": status,
            }
        case "fileChange":
            changes = [*map(_convert_change, item["changes"])]
            status = "failed" if status == "declined" else status
            return {"type": "file_change", "changes": changes, "status": status}
        case "mcpToolCall":
            result = item.get("result")
            return {
                "type": "mcp_tool_call",
                **{key: item.get(key) for key in ("server", "tool", "arguments", "error")},
                "result": result
                and {
                    "content": result["content"],
                    "structured_content": result.get("structuredContent"),
                },
                "status": status,
            }
        case "collabAgentToolCall":
            return {
                "type": "collab_tool_call",
                "tool": "wait" if item["tool"] == "resumeAgent" else to_snake_case(item["tool"]),
                "sender_thread_id": item["senderThreadId"],
                "receiver_thread_ids": item["receiverThreadIds"],
                "prompt": item.get("prompt"),
                "agents_states": {
                    thread_id: {
                        "status": to_snake_case(state["status"]),
                        "message": state.get("message"),
                    }
                    for thread_id, state in item["agentsStates"].items()
                },
                "status": status,
            }
        case "webSearch":
            action = item.get("action") or {"type": "other"}
            return {
                "type": "web_search",
                "call_id": item["id"],
                "query": item["query"],
                "action": {key: value for key, value in action.items() if value is not None}
                | {"type": to_snake_case(action["type"])},
            }
        case "subAgentActivity" if item["kind"] != "started":
            return {"type": "sub_agent_activity", "kind": item["kind"]}
        case "dynamicToolCall":
            return {"type": "tool_call", "tool": item["tool"]}
        case "imageView":
            return {"type": "tool_call", "tool": "view_image"}
    return None


def _convert_change(change: Json) -> Json:
    from urllib.parse import quote

    uri = f"env://local{quote(change['path'], safe="/!$&'()*+,:;=@")}"
    return {"path": change["path"], "path_uri": uri, "kind": change["kind"]["type"]}


def _print_event(event: Json) -> None:
    # ASCII only: line readers also split at the Unicode line separators.
    print(json.dumps(event, separators=(",", ":")), flush=True)
