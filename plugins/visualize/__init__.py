"""Lets Claude show charts and small interactive pages inside the App's conversation."""

import os
from pathlib import Path

import anyio

from claude_codex.core.api import (
    App,
    Message,
    Thread,
    Turn,
    TurnKind,
    find_codex_plugins,
    hookimpl,
    wire,
    wrap_in_tag,
)
from claude_codex.plugins.visualize import directives, rules

INSTRUCTIONS_TEMPLATE = """# Inline visualizations

This app can render an HTML fragment inside your reply. When a chart, a diagram or a small
interactive explainer would serve the user better than text:

1. Read the skill at {skill} and follow it.
2. Write the fragment to a file in {directory}, or in the workspace if you may not write there. Its
   name is lowercase words joined by hyphens, ending in .html, and it is at most 5 MB.
3. Put this on a line of its own in your reply, outside any code fence:
   ::codex-inline-vis{{path="<absolute path of the file>"}}
   Add mode="wide" after the path if it needs the full width."""

REPAIR_PROMPT = (
    "The app cannot show a visualization that your reply names. "
    "Fix the file, then give its line again.\n"
)


def _find_skill(plugins: dict[str, Path]) -> Path | None:
    directories = [directory for id, directory in plugins.items() if id.startswith("visualize@")]
    return next((skill for f in directories for skill in sorted(f.glob("skills/*/SKILL.md"))), None)


@hookimpl
async def thread_instructions(app: App, thread: Thread) -> str | None:
    # App rule: inline-visualizations
    directory = rules.get_thread_directory(app.env.codex_home, thread.id)
    if thread.internal or directory is None or not (plugins := await find_codex_plugins(app)):
        return None
    # The App rejects a path that contains a symbolic link.
    skill, real_directory = await anyio.to_thread.run_sync(
        lambda: (_find_skill(plugins), directory.resolve())
    )
    return INSTRUCTIONS_TEMPLATE.format(skill=skill, directory=real_directory) if skill else None


@hookimpl
def item_completing(turn: Turn, item: wire.ThreadItem) -> None:
    if item["type"] == "agentMessage" and not turn.output_schema:
        item["text"] = directives.add_markers(item["text"])  # App rule: visualize-line


@hookimpl(tryfirst=True)
async def next_turn(app: App, thread: Thread, previous: Turn) -> Turn | None:
    """Start one repair turn for files that the App would silently reject."""
    if previous.status != "completed" or thread.internal or thread.parent_id:
        return None
    replies = [item["text"] for item in previous.items if item["type"] == "agentMessage"]
    if not (
        paths := [path for reply in replies for path in directives.iter_visualization_paths(reply)]
    ):
        return None
    policy = previous.options.policy
    thread_directory = rules.get_thread_directory(app.env.codex_home, thread.id)
    roots = [
        *([str(thread_directory)] if thread_directory else []),
        thread.cwd,
        *policy.list_writable_roots(thread.cwd),
    ]
    if not policy.read_only and not policy.sandbox.get("excludeSlashTmp"):
        roots.append("/tmp")

    def collect_errors() -> list[str]:
        real_roots = [os.path.realpath(root) for root in roots]
        return [
            f"{path}: {error}"
            for path in dict.fromkeys(paths)
            if (error := rules.get_validation_error(path, real_roots))
        ]

    if not (errors := await anyio.to_thread.run_sync(collect_errors)):
        return None
    if previous.kind == TurnKind.VISUALIZE or thread.turn:
        previous.notice(f"A visualization cannot be shown. {errors[0]}")
        return None
    message = Message(context=[REPAIR_PROMPT + wrap_in_tag("problems", "\n".join(errors))])
    return await app.turns.start(thread, message, kind=TurnKind.VISUALIZE)
