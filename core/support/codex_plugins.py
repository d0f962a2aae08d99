"""Locates the Codex App's installed plugins."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.config import PRIVATE_TABLE, get_nested_value
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App

INSTALLED_PLUGINS_KEY = (PRIVATE_TABLE, "plugins")
"""The adapter config key that stores the directories passed to `plugin/install`."""
PLUGIN_ID_PATTERN = re.compile(r"(\w[\w.-]*)@(\w[\w.-]*)")


async def find_codex_plugins(app: App) -> dict[str, Path]:
    """Return the directory of each installed, enabled plugin, keyed by ``name@marketplace``."""
    snapshot = await app.config.load_snapshot(None)
    if snapshot.values["features"].get("plugins") is False:
        return {}
    layers = snapshot.layers
    saved_paths = next(
        get_nested_value(layer.values, INSTALLED_PLUGINS_KEY)
        for layer in layers
        if layer.name == "adapter"
    )
    configured = snapshot.values.get("plugins", {})
    cache = app.env.codex_home / "plugins" / "cache"
    return await anyio.to_thread.run_sync(
        _resolve_directories, saved_paths or {}, configured, cache
    )


def _resolve_directories(saved_paths: Json, configured: Json, cache: Path) -> dict[str, Path]:
    directories = {}
    for plugin_id in saved_paths | configured:
        if get_nested_value(configured, (plugin_id, "enabled")) is False or not (
            match := PLUGIN_ID_PATTERN.fullmatch(plugin_id)
        ):
            continue
        versions = sorted((cache / match[2] / match[1]).glob("*"), key=_parse_version, reverse=True)
        candidates = (
            [Path(saved_paths[plugin_id]), *versions] if plugin_id in saved_paths else versions
        )
        if directory := next(filter(Path.is_dir, candidates), None):
            directories[plugin_id] = directory
    return directories


def _parse_version(version: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version.name)]
