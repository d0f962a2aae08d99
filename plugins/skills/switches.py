"""Enables and disables skills through Codex's ``[[skills.config]]`` entries."""

from collections.abc import Callable
from pathlib import Path

from claude_codex.core.api import (
    INVALID_PARAMS,
    App,
    Edit,
    Json,
    Layer,
    RpcError,
    is_same_file,
    wire,
)


async def load_enabled_predicate(app: App) -> Callable[[str, Path], bool]:
    """Return a blocking predicate for whether a skill is enabled. The last match wins."""
    entries = [entry for layer in await app.config.load_layers() for entry in _list_entries(layer)]

    def matches_path(entry: Json, path: Path) -> bool:
        """Compare resolved paths: Codex stores those, and skills are often symbolic links."""
        configured_path = app.env.expand_user(str(entry.get("path", "")))
        return any(
            configured_path == str(candidate) or is_same_file(configured_path, candidate)
            for candidate in (path, path.parent)
        )

    def is_enabled(name: str, path: Path) -> bool:
        matching_entries = (
            e for e in reversed(entries) if e.get("name") == name or matches_path(e, path)
        )
        return next(matching_entries, {}).get("enabled") is not False

    return is_enabled


async def save_enabled_state(app: App, params: wire.SkillsConfigWriteParams) -> None:
    selector = {key: value for key in ("name", "path") if (value := params.get(key))}
    if len(selector) != 1:
        raise RpcError("skills/config/write requires exactly one of path or name", INVALID_PARAMS)
    adapter_layer = next(
        layer for layer in await app.config.load_layers() if layer.name == "adapter"
    )
    others = [
        entry for entry in _list_entries(adapter_layer) if not selector.items() <= entry.items()
    ]
    entries = [*others, {**selector, "enabled": params["enabled"]}]
    await app.config.save(Edit(("skills", "config"), entries))


def _list_entries(layer: Layer) -> list[Json]:
    match layer.values:
        case {"skills": {"config": list(entries)}}:
            return [entry for entry in entries if isinstance(entry, dict)]
    return []
