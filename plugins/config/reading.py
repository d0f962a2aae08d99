"""`config/read`: the effective values for Claude threads, and the origin of each."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from claude_codex.core.api import (
    MODEL_PROVIDER,
    PRIVATE_TABLE,
    App,
    ConfigSnapshot,
    Json,
    Layer,
    Methods,
    Request,
    compute_config_version,
    get_value_error,
    merge_user_layers,
    wire,
)
from claude_codex.plugins.config.keys import VISIBLE_KEYS
from claude_codex.plugins.config.web_search import is_web_search_enabled

methods = Methods()

# App rule: permission-presets
DEFAULTS: Json = {
    "approval_policy": "on-request",
    "approvals_reviewer": "user",
    "sandbox_mode": "workspace-write",
    "sandbox_workspace_write": None,
    **{table: {} for table in ("features", "mcp_servers", "plugins", "profiles")},
}
# The App compares each of these, and Codex returns them all if the table exists.
SANDBOX_DEFAULTS: Json = {"writable_roots": []} | dict.fromkeys(
    ("network_access", "exclude_tmpdir_env_var", "exclude_slash_tmp"), False
)
PROVIDER_CONFIG: Json = {
    "model_provider": MODEL_PROVIDER,
    "model_providers": {MODEL_PROVIDER: {"name": "Claude Code", "requires_openai_auth": False}},
}


def create_config_lock(app: App) -> asyncio.Lock:
    """Create the service that orders reads after writes, since clients may pipeline them."""
    return asyncio.Lock()


def get_reported_layers(layers: Sequence[Layer]) -> list[Layer]:
    """Merge the adapter layer into the user layer, since clients support only one."""
    return [
        Layer("user", layer.path, merge_user_layers(layers)) if layer.name == "user" else layer
        for layer in layers
        if layer.name != "adapter" and (layer.values or layer.name != "flags")
    ]


def build_layer_metadata(layer: Layer) -> Json:
    source: Json = {"type": layer.name, "file": str(layer.path)}
    if layer.path is None:
        source = {"type": "sessionFlags"}
    elif layer.name == "profile":
        source |= {"type": "user", "profile": layer.path.name.removesuffix(".config.toml")}
    elif layer.name == "managed":
        source["type"] = "legacyManagedConfigTomlFromFile"
    elif layer.name == "project":
        source = {"type": "project", "dotCodexFolder": str(layer.path.parent)}
    return {"name": source, "version": compute_config_version(layer.values)}


@methods.add("config/read")
async def read_config(request: Request, params: wire.ConfigReadParams) -> Json:
    app = request.app
    cwd = params.get("cwd")
    async with app.service(create_config_lock):
        snapshot = await app.config.load_snapshot(cwd)
    config, reported_layers = (
        await _build_effective_config(app, snapshot),
        get_reported_layers(snapshot.layers),
    )
    result: Json = {"config": config, "origins": _build_origins(reported_layers, config)}
    if params.get("includeLayers"):
        layer_entries = [
            build_layer_metadata(layer) | {"config": layer.values} for layer in reported_layers
        ]
        insert_index = len(layer_entries) - sum(
            layer.name in ("flags", "managed") for layer in reported_layers
        )
        layer_entries[insert_index:insert_index] = (
            await _list_untrusted_layers(app, cwd) if cwd else []
        )
        result["layers"] = layer_entries[::-1]
    return result


@methods.add("configRequirements/read")
async def read_requirements(request: Request, params: Json) -> Json:
    return await request.app.config.describe_requirements()


async def _build_effective_config(app: App, snapshot: ConfigSnapshot) -> Json:
    layers = snapshot.layers
    saved = next(layer.values for layer in layers if layer.name == "adapter")
    config = DEFAULTS | {
        key: value
        for key, value in app.config.merge_layers(layers).items()
        if (key in VISIBLE_KEYS or key in saved)
        and key != PRIVATE_TABLE
        and not get_value_error(key, value)
    }
    model = config["model"] = await app.backends.get_default_model(config.get("model"))
    supported_efforts = [
        effort["reasoningEffort"]
        for entry in await app.backends.list_models()
        if entry["id"] == model
        for effort in entry["supportedReasoningEfforts"]
    ]
    effort = config.get("model_reasoning_effort")
    if effort not in supported_efforts and effort != saved.get("model_reasoning_effort"):
        config["model_reasoning_effort"] = None  # It was set for a Codex model.
    if (sandbox := config["sandbox_workspace_write"]) is not None:
        config["sandbox_workspace_write"] = SANDBOX_DEFAULTS | sandbox
    config["mcp_servers"] = {
        name: {"enabled": True} | ({"args": []} if "command" in server else {}) | server
        for name, server in config["mcp_servers"].items()
    }
    if config["approval_policy"] == "on-failure":  # Clients no longer support it.
        config["approval_policy"] = "on-request"
    return (
        config
        | PROVIDER_CONFIG
        | {"web_search": "live" if is_web_search_enabled(app, snapshot) else "disabled"}
    )


def _build_origins(layers: Sequence[Layer], config: Json) -> Json:
    origins: Json = {}
    for layer in layers:
        origin = build_layer_metadata(layer)
        visible_values = {
            key: value
            for key, value in layer.values.items()
            if key in config.keys() - PROVIDER_CONFIG
        }
        origins |= dict.fromkeys(_iter_leaf_paths(visible_values), origin)
        # App rule: mcp-settings. It saves a server to the file that these origins name.
        origins |= {f"mcp_servers.{name}": origin for name in visible_values.get("mcp_servers", ())}
        if layer.name == "user":
            origins["mcp_servers"] = origin
    return origins


def _iter_leaf_paths(value: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _iter_leaf_paths(child, (*path, str(key)))
    else:
        yield ".".join(path)


async def _list_untrusted_layers(app: App, cwd: str) -> list[Json]:
    """Return an untrusted project's layers. They are empty, since its files are not read."""
    files, trusted = await app.config.find_project_files(cwd)
    reason = "To load this project's config, trust it with `claude-codex trust`."
    return [
        build_layer_metadata(Layer("project", file, {})) | {"config": {}, "disabledReason": reason}
        for file in files
        if not trusted
    ]
