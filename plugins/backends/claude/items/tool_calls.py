"""Converts Claude's tool calls and their results to items."""

import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from claude_codex.core.api import Json, copy_item, format_command_line, wire
from claude_codex.plugins.backends.claude import shell_parser

TOOL_FLAGS = (
    "--include-hook-events",
    # These two tools exist only if a rule names them. Unlike `ls *.py`, they can only read.
    "--allowedTools=Glob(./**),Grep(./**)",
    # Only the user selects the mode: a client without a Plan toggle could never leave it.
    "--disallowedTools=EnterPlanMode",
)
THREAD_TOOLS = frozenset({"Agent", "Task", "SendMessage", "TaskStop"})
HIDDEN_TOOLS = (
    THREAD_TOOLS  # Shown as threads.
    | {"TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"}  # Shown as the to-do list.
    | {"ExitPlanMode", "StructuredOutput", "ToolSearch"}
)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
MAX_OUTPUT_CHARS = 30_000
SERVER_RESULT_FIELDS = ("text", "title", "url", "stdout", "stderr", "error_code")


@dataclass
class ClaudeToolCall:
    id: str
    name: str
    input: Json
    mcp_name: str | None = None
    """The tool's name on its MCP server."""
    started_at: float | None = None
    """In `time.monotonic` seconds. None where the time is unknown, as in a transcript."""
    cwd: str | None = None
    """The cwd of Claude's shell, once known: a `cd` persists after its command."""


class ToolResult(NamedTuple):
    content: list[Json]
    details: Json
    """The tool's structured result, if it is an object."""
    status: Literal["completed", "failed", "declined"]

    @classmethod
    def from_block(cls, block: Json, frame: Json) -> ToolResult:
        content, details = block.get("content") or [], frame.get("tool_use_result")
        metas = [m for m in frame.get("tool_result_meta") or () if m["id"] == block["tool_use_id"]]
        declined = any(meta.get("non_execution_kind") for meta in metas)
        return cls(
            [{"type": "text", "text": content}] if isinstance(content, str) else content,
            details if isinstance(details, dict) else {},
            "declined" if declined else "failed" if block.get("is_error") else "completed",
        )

    @classmethod
    def from_server_block(cls, block: Json) -> ToolResult:
        """Convert the result of a tool that the provider ran. Encrypted content is omitted."""
        content = block.get("content") or []
        parts = content if isinstance(content, list) else [content]
        parts = [part if isinstance(part, dict) else {"text": part} for part in parts]
        texts = [str(part[key]) for part in parts for key in SERVER_RESULT_FIELDS if part.get(key)]
        has_failed = block.get("is_error") or any("error_code" in part for part in parts)
        status: Literal["completed", "failed"] = "failed" if has_failed else "completed"
        return cls([{"type": "text", "text": text} for text in texts], {}, status)

    @property
    def has_failed(self) -> bool:
        return self.status != "completed"

    @property
    def text(self) -> str:
        text = "\n".join(block["text"] for block in self.content if block["type"] == "text")
        return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")


def summarize_call(name: str, arguments: Json) -> str:
    """Return the command, or the tool name and its target."""
    if name == "Bash":
        return str(arguments.get("command", ""))
    keys = ("file_path", "notebook_path", "url", "query", "pattern", "command")
    line = " ".join([name, *(str(arguments[key]) for key in keys if arguments.get(key))])
    search_path = name in ("Grep", "Glob") and arguments.get("path")
    return f"{line} in {search_path}" if search_path else line


def split_mcp_name(name: str, servers: Iterable[str] = ()) -> tuple[str, str]:
    """Return the server and tool names. Claude's built-in tools belong to ``claude-code``."""
    if not name.startswith("mcp__"):
        return "claude-code", name
    for server in sorted(servers, key=len, reverse=True):
        prefix = f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"
        if name.startswith(prefix):
            return server, name.removeprefix(prefix)
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return server, tool


def build_started_item(call: ClaudeToolCall, cwd: str, servers: Iterable[str]) -> wire.ThreadItem:
    match call.name, call.input:
        case "Read", {"file_path": str(path)} if path.lower().endswith(IMAGE_SUFFIXES):
            return {"type": "imageView", "id": call.id, "path": os.path.join(cwd, path)}
        case "Bash" | "Read" | "Grep" | "Glob", _:
            return _build_command_item(call, cwd)
        case "WebSearch", {"query": str(query)}:
            action: wire.WebSearchAction = {"type": "search", "query": query, "queries": None}
            return {"type": "webSearch", "id": call.id, "query": query, "action": action}
        case "WebFetch", {"url": str(url)}:
            action = {"type": "openPage", "url": url}
            return {"type": "webSearch", "id": call.id, "query": url, "action": action}
        case "AskUserQuestion", _:
            return {
                "type": "dynamicToolCall",
                "id": call.id,
                "namespace": "claude",
                "tool": call.name,
                "arguments": call.input,
                "status": "inProgress",
                "contentItems": None,
                "success": None,
                "durationMs": None,
            }
    server, tool = split_mcp_name(call.name, servers)
    return {
        "type": "mcpToolCall",
        "id": call.id,
        "server": server,
        "tool": call.mcp_name or tool,
        "arguments": call.input,
        "status": "inProgress",
        "result": None,
        "error": None,
        "durationMs": None,
    }


def build_completed_item(
    item: wire.ThreadItem, call: ClaudeToolCall, result: ToolResult, cwd: str
) -> wire.ThreadItem:
    if "status" not in item:
        if not result.has_failed:
            return item
        item = build_failed_item(call, cwd)
    if item["type"] == "commandExecution" and result.status == "declined":
        return copy_item(item, status="declined")  # App rule: declined-tool-items
    item = copy_item(
        item,
        status="failed" if result.has_failed else "completed",
        durationMs=call.started_at and int((time.monotonic() - call.started_at) * 1000),
    )
    if item["type"] == "commandExecution":
        return copy_item(item, **_extract_command_result(call, result))
    if item["type"] == "dynamicToolCall":
        answers = [
            f"{question} {response}"
            for question, response in result.details.get("answers", {}).items()
        ]
        content_items = [{"type": "inputText", "text": text} for text in answers or [result.text]]
        return copy_item(item, success=not result.has_failed, contentItems=content_items)
    if result.has_failed:
        return copy_item(item, error={"message": result.text})
    answer = {key: result.details.get(key) for key in ("structuredContent", "_meta")}
    return copy_item(item, result={"content": list(map(_to_mcp_content, result.content)), **answer})


def build_failed_item(call: ClaudeToolCall, cwd: str) -> wire.ThreadItem:
    """Build the replacement for a failed call's item that has no ``status`` field."""
    # App rule: item-completed-replaces
    return copy_item(_build_command_item(call, cwd), status="failed")


def _build_command_item(call: ClaudeToolCall, cwd: str) -> wire.CommandExecutionThreadItem:
    cwd = call.cwd or cwd
    command = summarize_call(call.name, call.input)
    return {
        "type": "commandExecution",
        "id": call.id,
        "command": format_command_line(command) if call.name == "Bash" else command,
        "cwd": cwd,
        "processId": f"claude:{call.id}",  # Without one the App hides the output.
        # Codex's source for a command that may outlive its call.
        "source": "unifiedExecStartup" if call.input.get("run_in_background") else "agent",
        "status": "inProgress",
        "commandActions": _list_actions(call, command, cwd),
        "aggregatedOutput": None,
        "exitCode": None,
        "durationMs": None,
    }


def _list_actions(call: ClaudeToolCall, command: str, cwd: str) -> list[wire.CommandAction]:
    # App rule: explored-commands
    match call.name, call.input:
        case "Bash", _:
            return shell_parser.list_command_actions(command, cwd)
        case "Read", {"file_path": str(path)}:
            name, path = os.path.basename(path), os.path.join(cwd, path)
            return [{"type": "read", "command": command, "name": name, "path": path}]
        case "Grep" | "Glob", {"pattern": str(query)}:
            directory = str(call.input.get("path") or "") or None
            return [{"type": "search", "command": command, "query": query, "path": directory}]
    return [{"type": "unknown", "command": command}]


def _extract_command_result(call: ClaudeToolCall, result: ToolResult) -> Json:
    """Return a command's output and exit code, without the text added for the model."""
    details, output, exit_code = result.details, result.text, int(result.has_failed)
    if details.get("backgroundTaskId"):
        return {}  # It is still running.
    if result.has_failed and (exited := re.match(r"Exit code (\d+)\n?", output)):
        exit_code, output = int(exited[1]), output[exited.end() :]
    elif "stdout" in details:
        output = "\n".join(filter(None, (details["stdout"], details.get("stderr"))))
        # Claude Code reports exit code 1 as a success for commands such as grep and diff.
        exit_code = int("returnCodeInterpretation" in details)
    elif call.name == "Read":
        output = details.get("file", {}).get("content", output)
    output_path = details.get("persistedOutputPath")
    if output_path or len(output) > MAX_OUTPUT_CHARS:
        location = f"; all of it is in {output_path}" if output_path else ""
        output = f"{output[:MAX_OUTPUT_CHARS]}\n[output truncated{location}]"
    status = "failed" if exit_code else "completed"
    return {"status": status, "aggregatedOutput": output, "exitCode": exit_code}


def _to_mcp_content(block: Json) -> Json:
    """Convert a Messages API block to MCP content."""
    match block:
        case {"type": "image", "source": {"data": data, "media_type": media_type}}:
            return {"type": "image", "data": data, "mimeType": media_type}
    return block
