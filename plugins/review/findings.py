"""The tool that submits review findings, and the text format that clients parse."""

import os
from dataclasses import dataclass

from claude_codex.core.api import Json, Tool, ToolError, ToolUse, TurnKind


@dataclass
class ReviewReport:
    """What the agent has submitted in a review turn."""

    text: str = ""


def format_review(summary: str, findings: list[Json], cwd: str) -> str:
    entries = [
        _format_finding(finding, cwd) for finding in sorted(findings, key=lambda f: f["priority"])
    ]
    heading = ["Review comment:" if len(entries) == 1 else "Full review comments:"] * bool(entries)
    return "\n\n".join(filter(None, [summary.strip(), *heading, *entries]))


def _format_finding(finding: Json, cwd: str) -> str:
    start: int = finding["start_line"]
    first_line, last_line = sorted((start, int(finding.get("end_line") or start)))
    path = os.path.normpath(os.path.join(cwd, finding["file"]))
    title = " ".join(finding["title"].split())
    body = "".join(f"\n  {line}" for line in finding["body"].strip().splitlines())
    return f"- [P{finding['priority']}] {title} — {path}:{first_line}-{last_line}{body}"


async def _submit_review(use: ToolUse) -> str:
    if use.turn.kind != TurnKind.REVIEW:
        raise ToolError("No review is running here. Give your findings in your reply instead.")
    text = format_review(use.arguments["summary"], use.arguments["findings"], use.turn.thread.cwd)
    use.turn.stash[ReviewReport].text = text
    return "The user will be shown this review. End with one short line, and do not repeat it."


_LINE_SCHEMA = {"type": "integer", "minimum": 1}
_FINDING_SCHEMA = {
    "type": "object",
    "properties": {
        "title": {"type": "string", "description": "The problem, in at most 80 characters."},
        "body": {"type": "string", "description": "One paragraph: when it occurs, and its harm."},
        "priority": {"type": "integer", "minimum": 0, "maximum": 3},
        "file": {"type": "string"},
        "start_line": _LINE_SCHEMA,
        "end_line": _LINE_SCHEMA,
    },
    "required": ["title", "body", "priority", "file", "start_line"],
}
SUBMIT_REVIEW_TOOL = Tool(
    "codex_review",
    "submit_review",
    "Submit the result of a code review. Only for a turn whose instructions name this tool.",
    {
        "type": "object",
        "properties": {
            "summary": {"type": "string", "minLength": 1, "description": "The overall verdict."},
            "findings": {"type": "array", "items": _FINDING_SCHEMA},
        },
        "required": ["summary", "findings"],
    },
    _submit_review,
    "internal",
    read_only=True,
    deferred=True,
    shown=False,
)
