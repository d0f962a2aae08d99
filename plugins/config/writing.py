"""`config/value/write` and `config/batchWrite`."""

import os
from collections.abc import Sequence
from dataclasses import replace

import anyio

from claude_codex.core.api import (
    App,
    Edit,
    Json,
    Layer,
    Methods,
    Request,
    compute_config_version,
    create_write_error,
    get_nested_value,
    merge_user_layers,
    split_key,
)
from claude_codex.plugins.config.keys import get_unsupported_reason, get_writable_roots_error
from claude_codex.plugins.config.memory_edits import validate_memory_edits
from claude_codex.plugins.config.reading import build_layer_metadata, create_config_lock

methods = Methods()

MAX_EDITS = 1000
OVERRIDING_LAYERS = {
    "profile": "the profile",
    "flags": "session flags",
    "managed": "managed config",
}
# App rule: desktop-mcp-servers. They serve Codex's threads and hold the App's own environment.
DESKTOP_SERVERS = [("mcp_servers", "node_repl"), ("mcp_servers", "cua_repl")]


@methods.add("config/value/write")
@methods.add("config/batchWrite")
async def write_config(request: Request, params: Json) -> Json:
    async with request.app.service(create_config_lock):
        return await _apply_edits(request, params)


async def _apply_edits(request: Request, params: Json) -> Json:
    config, path = request.app.config, params.get("filePath")
    if path and not await anyio.to_thread.run_sync(_is_user_config_file, request.app, path):
        raise create_write_error(
            "Only writes to the user config are allowed", "configLayerReadonly"
        )
    raw_edits = params["edits"] if request.method == "config/batchWrite" else [params]
    if len(raw_edits) > MAX_EDITS:
        raise create_write_error(f"a batch must not have more than {MAX_EDITS} edits")
    edits = [
        _remove_desktop_servers(e)
        for e in map(_parse_edit, raw_edits)
        if e.key[:2] not in DESKTOP_SERVERS
    ]
    await _validate_model(request.app, edits)
    await validate_memory_edits(request.app, edits)
    await config.save(*edits, expected=params.get("expectedVersion"))
    layers = await config.load_layers()
    overridden = _find_override(layers, edits)
    return {
        "status": "okOverridden" if overridden else "ok",
        "version": compute_config_version(merge_user_layers(layers)),
        "filePath": str(config.adapter_file),
        "overriddenMetadata": overridden,
    }


def _is_user_config_file(app: App, path: str) -> bool:
    user_paths = map(os.path.realpath, (app.config.user_file, app.config.adapter_file))
    return "\0" not in path and os.path.realpath(path) in user_paths


def _parse_edit(raw_edit: Json) -> Edit:
    try:
        key = split_key(raw_edit["keyPath"])
    except ValueError as error:
        raise create_write_error(str(error)) from None
    if reason := get_unsupported_reason(key[0], raw_edit["value"]):
        raise create_write_error(
            f"{raw_edit['keyPath']} is not supported for Claude threads: {reason}"
        )
    edit = Edit(key, raw_edit["value"], raw_edit["mergeStrategy"] == "upsert")
    if problem := get_writable_roots_error(edit.apply_to({})):
        raise create_write_error(f"Invalid configuration: {problem}")
    return edit


def _remove_desktop_servers(edit: Edit) -> Edit:
    """Remove the desktop App's servers from an `edit` that replaces the whole table."""
    if edit.key != ("mcp_servers",) or not isinstance(edit.value, dict):
        return edit
    servers = {k: v for k, v in edit.value.items() if (*edit.key, k) not in DESKTOP_SERVERS}
    return replace(edit, value=servers)


async def _validate_model(app: App, edits: Sequence[Edit]) -> None:
    for model in (e.value for e in edits if e.key == ("model",) and isinstance(e.value, str)):
        if await app.backends.get_default_model(model, chosen=True) != model:
            raise create_write_error(f"model {model} cannot be the default: pick a listed model")


def _find_override(layers: Sequence[Layer], edits: Sequence[Edit]) -> Json | None:
    saved = merge_user_layers(layers)
    for layer in reversed(layers):
        if layer.name not in OVERRIDING_LAYERS:
            continue
        for edit in edits:
            if (value := get_nested_value(layer.values, edit.key)) not in (
                None,
                get_nested_value(saved, edit.key),
            ):
                return {
                    "message": f"Overridden by {OVERRIDING_LAYERS[layer.name]}",
                    "overridingLayer": build_layer_metadata(layer),
                    "effectiveValue": value,
                }
    return None
