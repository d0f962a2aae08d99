"""The `/rewind` turn: shows the diff, requests approval, applies it and lists skipped files."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import anyio

from claude_codex.core.api import (
    FileDiff,
    RpcError,
    ThreadKey,
    Turn,
    TurnFailed,
    copy_item,
    now_ms,
    read_file_snapshot,
    stage_replacement,
    uuid7,
    wire,
)
from claude_codex.plugins.undo import journal
from claude_codex.plugins.undo.journal import FileHistory, RestorePoint

UNREPORTED_PATHS_KEY = ThreadKey[list[str]]("undo_untold", copy_on_fork=True)
"""The rewound files not yet reported to Claude."""
MAX_LISTED_ENTRIES = 20
NO_EDITS_MESSAGE = "Claude has edited no file in this thread since undo was switched on."


async def run_rewind_command(turn: Turn, choice: str) -> None:
    points = await journal.list_restore_points(turn.app, turn.thread)
    points_by_number = {str(number): point for number, point in enumerate(points, 1)}
    if not points:
        await turn.say(NO_EDITS_MESSAGE)
    elif choice == "list":
        lines = [
            f"{n}. {_format_inline_code(p.label)}, files: {p.file_count}"
            for n, p in points_by_number.items()
        ]
        intro = "Turns that changed files, newest first. `/rewind 2` goes back to before number 2."
        await turn.say("\n".join([intro, "", *lines]))
    elif point := points_by_number.get(choice or "1"):
        await _rewind_to_point(turn, point)
    else:
        raise TurnFailed(
            f"Use /rewind, /rewind list, or /rewind and a number from 1 to {len(points)}.",
            "badRequest",
        )


async def _rewind_to_point(turn: Turn, point: RestorePoint) -> None:
    histories = await journal.list_file_histories(turn.app, turn.thread, point)
    diffs, conflicting_paths = await anyio.to_thread.run_sync(_plan_restore, histories)
    caveats = _format_section(
        "Left alone, since something else changed them too", conflicting_paths
    )
    calls, edited_paths = await _list_side_effects(turn, point)
    unrecorded_paths = await anyio.to_thread.run_sync(
        _list_unrecorded_paths, edited_paths, histories
    )
    caveats += _format_section("Not restored, since no earlier copy was stored", unrecorded_paths)
    caveats += _format_section("Whatever these did is not undone", calls)
    if not diffs:
        state = (
            "No file can go back to"
            if conflicting_paths or unrecorded_paths
            else "The edited files are as they were"
        )
        await turn.say(f"{state} before {_format_inline_code(point.label)}.{caveats}")
        return
    if caveats:
        await turn.say(caveats.strip())
    changes = await anyio.to_thread.run_sync(lambda: [diff.to_file_change() for diff in diffs])
    item: wire.ThreadItem = {
        "type": "fileChange",
        "id": uuid7(),
        "changes": changes,
        "status": "inProgress",
    }
    turn.start_item(item)
    if not await _request_approval(turn, item["id"], point):
        await turn.decline_item(item["id"])
        await turn.say("No file was changed.")
        return
    failed_paths = [diff.path for diff in diffs if not await _restore_file(turn, diff)]
    applied_changes = [change for change in changes if change["path"] not in failed_paths]
    outcome = (
        {"changes": applied_changes, "status": "completed"}
        if applied_changes
        else {"status": "failed"}
    )
    await turn.complete_item(copy_item(item, **outcome))
    await turn.say(
        f"Files taken back to before {_format_inline_code(point.label)}: {len(applied_changes)}."
        + _format_section("Left alone, since they just changed or cannot be written", failed_paths)
    )


def _plan_restore(histories: list[FileHistory]) -> tuple[list[FileDiff], list[str]]:
    """Return the diffs that are safe to apply, and the paths that were modified externally."""
    diffs, conflicting_paths = [], []
    for history in histories:
        with suppress(OSError):
            diff = FileDiff(
                history.path, _read_current_content(history.path), history.original_content
            )
            if diff.before == diff.after:
                continue
            if history.is_contiguous and journal.compute_digest(diff.before) == history.last_digest:
                diffs.append(diff)
                continue
        conflicting_paths.append(history.path)
    return diffs, conflicting_paths


def _read_current_content(path: str) -> bytes | None:
    if os.path.realpath(path) != path:
        raise OSError(f"{path} now resolves to a different path")
    return read_file_snapshot(path)


def _list_unrecorded_paths(paths: list[str], histories: list[FileHistory]) -> list[str]:
    """Return `paths` without a history: too large, or edited by Codex or a terminal session."""
    return sorted({*map(os.path.realpath, paths)} - {history.path for history in histories})


async def _list_side_effects(turn: Turn, point: RestorePoint) -> tuple[list[str], list[str]]:
    """Return the commands and MCP calls with possible side effects since `point`, and the edited
    paths.
    """
    calls: list[str] = []
    edited_paths: list[str] = []
    for thread in await turn.app.threads.list_thread_tree(turn.thread):
        for record in await turn.app.history.list_item_records(
            thread,
            types=("commandExecution", "mcpToolCall", "fileChange"),
            started_since=point.started_at,
            omit_fields=("aggregatedOutput", "result"),
        ):
            match record.item:
                case {"status": "declined"}:
                    pass
                case {"status": "completed", "changes": changes}:
                    edited_paths += [change["path"] for change in changes]
                case {"commandActions": actions}:
                    calls += [a["command"] for a in actions if a["type"] == "unknown"]
                case {"server": server, "tool": tool}:
                    calls.append(f"{server}.{tool}")
    return list(dict.fromkeys(calls)), edited_paths


async def _request_approval(turn: Turn, item_id: str, point: RestorePoint) -> bool:
    """Request approval under every policy, ignoring cached ones, so the user sees the diff."""
    params = {"turnId": turn.id, "itemId": item_id, "startedAtMs": now_ms(), "grantRoot": None}
    params["reason"] = f'Take these files back to before "{point.label}"?'
    try:
        method = "item/fileChange/requestApproval"
        response = await turn.app.threads.ask_subscribers(
            turn.thread, method, params, "waitingOnApproval"
        )
    except RpcError:
        return False
    return response.get("decision") in ("accept", "acceptForSession")


async def _restore_file(turn: Turn, diff: FileDiff) -> bool:
    try:
        if await anyio.to_thread.run_sync(_read_current_content, diff.path) != diff.before:
            return False
        await journal.record_edit(turn, diff)  # Record first, so that a rewind can be undone.
        await anyio.to_thread.run_sync(_write_atomically, Path(diff.path), diff.after)
    except OSError:
        await journal.record_edit(turn, FileDiff(diff.path, diff.after, diff.before))
        return False
    unreported_paths = UNREPORTED_PATHS_KEY.get(turn.thread, [])
    UNREPORTED_PATHS_KEY.set(turn.thread, sorted({*unreported_paths, diff.path}))
    return True


def _write_atomically(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with stage_replacement(path) as temporary_path:
        temporary_path.touch()
        if path.exists():
            shutil.copymode(path, temporary_path)
        temporary_path.write_bytes(content)


def _format_section(title: str, entries: list[str]) -> str:
    lines = [f"- {_format_inline_code(entry)}" for entry in entries[:MAX_LISTED_ENTRIES]]
    if len(entries) > MAX_LISTED_ENTRIES:
        lines.append(f"- and {len(entries) - MAX_LISTED_ENTRIES} more")
    return "\n".join(["", "", f"{title}:", *lines]) if entries else ""


def _format_inline_code(text: str) -> str:
    """Format arbitrary `text` as one line of Markdown inline code."""
    line = " ".join(text.split()).replace("`", "'")
    return f"`{line[:300]}`"
