"""Computes the diff of an edit tool call: predicted from its input, or read from its result."""

import json
import os

from claude_codex.core.api import FileDiff, Json, read_file_snapshot, wire

EDIT_TOOLS = ("Edit", "Write", "NotebookEdit")


def get_edited_path(arguments: Json, cwd: str) -> str | None:
    path = arguments.get("file_path") or arguments.get("notebook_path")
    return os.path.join(cwd, path) if isinstance(path, str) else None


def predict_diff(
    path: str, name: str, arguments: Json
) -> tuple[FileDiff | None, wire.FileUpdateChange]:
    """Return the predicted diff, or None if `path` is unreadable, and the change entry.
    Blocking.
    """
    try:
        before = read_file_snapshot(path)
    except OSError, ValueError:
        return None, approximate_change(path, name, arguments, exists=True)
    try:
        text = _apply_edit(FileDiff.decode_text(before), name, arguments)
    except LookupError, TypeError, ValueError:  # Claude Code will most likely reject the call.
        return FileDiff(path, before, before), approximate_change(
            path, name, arguments, before is not None
        )
    diff = FileDiff(path, before, text.encode(FileDiff.detect_encoding(before)))
    return diff, diff.to_file_change()


def approximate_change(
    path: str, name: str, arguments: Json, exists: bool = False
) -> wire.FileUpdateChange:
    """Build a change from the call's `arguments` alone, which may be incomplete."""
    old = str(arguments.get("old_string", ""))
    new = str(
        arguments.get("content") or arguments.get("new_string") or arguments.get("new_source", "")
    )
    if name == "Write" and not exists:
        return FileDiff(path, None, new.encode()).to_file_change()
    before, after = ((text and text.removesuffix("\n") + "\n").encode() for text in (old, new))
    return FileDiff(path, before, after).to_file_change()


def build_change_from_result(
    path: str, name: str, arguments: Json, details: Json
) -> wire.FileUpdateChange:
    """Build a change from Claude Code's result, for a file that was not read before the edit."""
    change = approximate_change(path, name, arguments, exists=details.get("type") == "update")
    if patch := details.get("structuredPatch"):
        header = "@@ -{oldStart},{oldLines} +{newStart},{newLines} @@"
        lines = (line for hunk in patch for line in (header.format(**hunk), *hunk["lines"]))
        change["diff"] = "\n".join(lines) + "\n"
    return change


def read_actual_diff(predicted: FileDiff, details: Json) -> FileDiff:
    """Return the diff of a finished edit. Blocking; raises `OSError` if the file is unreadable."""
    before, reported_original = (
        predicted.before,
        details.get("originalFile") or details.get("original_file"),
    )
    text = FileDiff.decode_text(before)
    # The file changed during the approval.
    if reported_original and reported_original not in (text, text.replace("\r\n", "\n")):
        before = _match_line_endings(text, reported_original).encode(
            FileDiff.detect_encoding(before)
        )
    diff = FileDiff(predicted.path, before, read_file_snapshot(predicted.path))
    return predicted if diff == predicted else diff  # The predicted diff has its hunks cached.


def _apply_edit(text: str, name: str, arguments: Json) -> str:
    if name == "Write":
        return str(arguments["content"])
    if name == "NotebookEdit":
        return _apply_notebook_edit(text, arguments)
    old, new = arguments["old_string"], _match_line_endings(text, arguments["new_string"])
    if not old and not text.strip():
        return new
    count = -1 if arguments.get("replace_all") else 1
    # Deleting text also removes the line break after it.
    for target in [f"{old}\n", old] if not new and not old.endswith("\n") else [old]:
        for candidate in (_match_line_endings(text, target), target):
            if old and candidate in text:
                return text.replace(candidate, new, count)
    raise LookupError("old_string")


def _match_line_endings(reference: str, text: str) -> str:
    crlf = reference.count("\r\n") * 2 > reference.count("\n")
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if crlf else text


def _apply_notebook_edit(text: str, arguments: Json) -> str:
    notebook = json.loads(text)
    cells, cell_id = notebook["cells"], arguments.get("cell_id")
    indexes = {f"cell-{n}": n for n in range(len(cells))}
    indexes |= {cell["id"]: n for n, cell in enumerate(cells) if "id" in cell}
    index, mode = indexes[cell_id] if cell_id else -1, arguments.get("edit_mode")
    if mode == "delete":
        del cells[index]
    else:
        if mode == "insert":
            index += 1
            cells.insert(index, {"cell_type": "code", "source": "", "metadata": {}})
        cell = cells[index]
        cell["source"] = arguments["new_source"]
        cell["cell_type"] = arguments.get("cell_type") or cell["cell_type"]
        if cell["cell_type"] == "code":
            cell |= {"execution_count": None, "outputs": []}
    serialized = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n" * text.endswith("\n")
    return _match_line_endings(text, serialized)
