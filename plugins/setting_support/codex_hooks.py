"""Identifies the hooks in Codex's config that would not block an action in Codex either."""

from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_snake

from claude_codex.core.api import Layer, get_nested_value

ADMINISTRATOR_LAYERS = ("system", "managed")
STATE_LAYERS = ("user", "adapter", "profile", "flags", "thread")
"""The layers whose ``hooks.state`` can disable a hook."""


def remove_inactive_hooks(layers: list[Layer]) -> list[Layer]:
    """Remove each event of ``layers`` whose handlers are all asynchronous or disabled."""
    enabled_by_key = {
        key: enabled
        for layer in layers
        if layer.name in STATE_LAYERS
        and isinstance(states := get_nested_value(layer.values, ("hooks", "state")), dict)
        for key, state in states.items()
        if (enabled := get_nested_value(state, ("enabled",))) is not None
    }
    disabled_keys = {key for key, enabled in enabled_by_key.items() if enabled is False}
    return [
        _filter_layer(layer, set() if layer.name in ADMINISTRATOR_LAYERS else disabled_keys)
        for layer in layers
    ]


def _filter_layer(layer: Layer, disabled_keys: set[str]) -> Layer:
    if not isinstance(events := layer.values.get("hooks"), dict):
        return layer
    hooks = {
        event: groups
        for event, groups in events.items()
        if _may_block(groups, f"{layer.path}:{to_snake(event)}", disabled_keys)
    }
    return replace(layer, values=layer.values | {"hooks": hooks})


def _may_block(groups: Any, key_prefix: str, disabled_keys: set[str]) -> bool:
    """Whether a handler in ``groups`` is synchronous and enabled. An unknown shape may block."""
    try:
        return any(
            handler.get("async") is not True
            and f"{key_prefix}:{group_index}:{handler_index}" not in disabled_keys
            for group_index, group in enumerate(groups)
            for handler_index, handler in enumerate(group["hooks"])
        )
    except AttributeError, KeyError, TypeError:
        return True
