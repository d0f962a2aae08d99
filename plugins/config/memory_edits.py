"""Refuses to save memory settings that no enabled plugin applies."""

from collections.abc import Sequence

from claude_codex.core.api import App, Edit, create_write_error, get_nested_value, hookspecs

# Each key, with the value that would change a thread's memory.
MEMORY_SETTINGS = {
    ("features", "memories"): True,
    ("memories", "generate_memories"): False,
    ("memories", "use_memories"): False,
}


async def validate_memory_edits(app: App, edits: Sequence[Edit]) -> None:
    """Raise `RpcError` for a memory setting in `edits` unless a plugin offers that feature.

    The TUI shows ``/memories`` whether or not the server lists the feature.
    """
    keys = [
        ".".join(key)
        for edit in edits
        for key, value in MEMORY_SETTINGS.items()
        if get_nested_value(edit.apply_to({}), key) is value
    ]
    if not keys:
        return
    results = await app.hooks.collect(hookspecs.experimental_features)
    if not any(feature["name"] == "memories" for result in results for feature in result):
        raise create_write_error(
            f"{keys[0]} needs CLAUDE_CODEX_MEMORIES=1. "
            "Without it, Claude Code's own settings control its memory"
        )
