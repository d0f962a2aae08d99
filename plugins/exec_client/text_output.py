"""The default output: progress on stderr, and the final message on stdout."""

import os
import re
import sys

from claude_codex.plugins.exec_client.output import (
    WARNING_METHODS,
    Output,
    format_problem,
    to_snake_case,
)
from claude_codex.plugins.exec_client.rpc import Json

BOLD, DIM, RED, GREEN, YELLOW, MAGENTA, CYAN = 1, 2, 31, 32, 33, 35, 36
STEP_MARKERS = {"completed": "✓", "inProgress": "→", "pending": "•"}
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class TextOutput(Output):
    def __init__(self, color: str, hide_reasoning: bool) -> None:
        supports_color = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
        self._use_color = color == "always" or (color == "auto" and supports_color)
        self._hide_reasoning = hide_reasoning
        self._usage: Json | None = None
        self._last_diff = ""
        self._last_message: str | None = None

    def print_thread(self, response: Json, prompt: str) -> None:
        approval = response["approvalPolicy"]
        sandbox = to_snake_case(response["sandbox"]["type"]).replace("_", "-")
        entries = {
            "workdir": response["cwd"],
            "model": response["model"],
            "provider": response["modelProvider"],
            "approval": approval if isinstance(approval, str) else "granular",
            "sandbox": sandbox,
            "reasoning effort": response["reasoningEffort"] or "none",
            "session id": response["thread"]["id"],
        }
        self._print_line("claude-codex\n--------")
        for key, value in entries.items():
            self._print_line(f"{key}:", BOLD, f" {value}")
        self._print_line("--------")
        self._print_line("user", CYAN, f"\n{prompt}")

    def print_notification(self, method: str, params: Json) -> None:
        match method:
            case "item/started":
                self._print_started_item(params["item"])
            case "item/completed":
                self._print_completed_item(params["item"])
            case "turn/plan/updated":
                for step in params["plan"]:
                    self._print_line(f"  {STEP_MARKERS[step['status']]}", CYAN, f" {step['step']}")
            case "turn/diff/updated" if params["diff"] != self._last_diff:
                self._last_diff = params["diff"]
                self._print_line(self._last_diff)
            case "thread/tokenUsage/updated":
                self._usage = params["tokenUsage"]["total"]
            case "error":
                self._print_line("ERROR:", RED, f" {format_problem(params['error'])}")
            case "model/rerouted":
                models = f" {params['fromModel']} -> {params['toModel']}"
                self._print_line("model rerouted:", YELLOW, models)
            case "turn/completed" if params["turn"]["status"] == "interrupted":
                self._print_line("turn interrupted", DIM)
            case _ if method in WARNING_METHODS:
                self._print_line("warning:", YELLOW, f" {format_problem(params)}")

    def print_result(self, final_message: str | None) -> None:
        if usage := self._usage:
            token_count = usage["inputTokens"] - usage["cachedInputTokens"] + usage["outputTokens"]
            self._print_line("tokens used", DIM, f"\n{token_count:,}")
        if final_message is None:
            return
        if not (sys.stdout.isatty() and sys.stderr.isatty()):
            print(final_message, flush=True)
        elif final_message != self._last_message:
            self._print_line("claude", MAGENTA, f"\n{final_message}")

    def _print_started_item(self, item: Json) -> None:
        match item["type"]:
            case "commandExecution":
                self._print_line("exec", MAGENTA, f"\n{item['command']} in {item['cwd']}")
            case "fileChange":
                self._print_line("apply patch", BOLD)
            case "mcpToolCall":
                self._print_line("mcp:", BOLD, f" {item['server']}/{item['tool']} started")
            case "collabAgentToolCall":
                self._print_line("collab:", BOLD, f" {item['tool']}")
            case "dynamicToolCall":
                self._print_line("tool:", BOLD, f" {item['tool']}")

    def _print_completed_item(self, item: Json) -> None:
        match item["type"]:
            case "agentMessage":
                self._last_message = item["text"]
                self._print_line("claude", MAGENTA, f"\n{item['text']}")
            case "reasoning" if not self._hide_reasoning and any(item["summary"]):
                self._print_line("\n".join(item["summary"]), DIM)
            case "commandExecution":
                outcome, color = {
                    "completed": ("succeeded", GREEN),
                    "declined": ("declined", YELLOW),
                }.get(item["status"], (f"exited {item.get('exitCode') or 1}", RED))
                duration = "" if item.get("durationMs") is None else f" in {item['durationMs']}ms"
                output = item.get("aggregatedOutput")
                self._print_line(f" {outcome}{duration}:", color, f"\n{output}" if output else "")
            case "fileChange":
                paths = "".join(f"\n{change['path']}" for change in item["changes"])
                self._print_line("patch:", BOLD, f" {item['status']}{paths}")
            case "mcpToolCall":
                label = f" {item['server']}/{item['tool']} ({item['status']})"
                error = f"\n{item['error']['message']}" if item.get("error") else ""
                self._print_line("mcp:", BOLD, label + error)
            case "webSearch":
                self._print_line("web search:", BOLD, f" {item['query']}")
            case "contextCompaction":
                self._print_line("context compacted", DIM)

    def _print_line(self, label: str, style: int | None = None, text: str = "") -> None:
        """Print `label` in `style`, then `text`. Neither can send escape sequences."""
        label, text = (CONTROL_CHARACTERS.sub("", part) for part in (label, text))
        if style and self._use_color:
            label = f"\x1b[{style}m{label}\x1b[0m"
        print(label + text, file=sys.stderr, flush=True)
