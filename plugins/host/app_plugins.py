"""Records the plugins that the App installs from its bundle, without running them."""

from pathlib import Path

import anyio

from claude_codex.core.api import (
    INSTALLED_PLUGINS_KEY,
    PLUGIN_ID_PATTERN,
    Edit,
    Json,
    Methods,
    Request,
    RpcError,
    get_nested_value,
    parse_json,
    wire,
)

methods = Methods(fallback=True)


@methods.add("plugin/install")
async def record_installed_plugin(request: Request, params: wire.PluginInstallParams) -> Json:
    # App rule: inline-visualizations. The App installs its plugins on every start.
    app, name, path = request.app, params["pluginName"], params.get("marketplacePath")
    if not path:
        raise RpcError("plugin/install is not available for remote marketplaces")
    marketplace = await anyio.to_thread.run_sync(app.files.read, Path(path), parse_json)
    if marketplace is None:
        raise RpcError(f"marketplace file `{path}` does not exist")
    id, directory = (
        f"{name}@{marketplace.get('name')}",
        _find_plugin_directory(Path(path), marketplace, name),
    )
    if (
        not directory
        or not PLUGIN_ID_PATTERN.fullmatch(id)
        or not await anyio.to_thread.run_sync(directory.is_dir)
    ):
        raise RpcError(f"no local plugin `{name}` was found in marketplace `{path}`")
    enable_edit = Edit(("plugins", id, "enabled"), True)
    await app.config.save(Edit((*INSTALLED_PLUGINS_KEY, id), str(directory)), enable_edit)
    return {"authPolicy": "ON_USE", "appsNeedingAuth": []}


@methods.add("plugin/uninstall")
async def uninstall_plugin(request: Request, params: wire.PluginUninstallParams) -> Json:
    id = params["pluginId"]
    await request.app.config.save(
        Edit((*INSTALLED_PLUGINS_KEY, id), None), Edit(("plugins", id), None)
    )
    return {}


@methods.add("app/read")
async def read_apps(request: Request, params: wire.AppsReadParams) -> Json:
    """Report every requested id as missing: this server has no apps."""
    return {"apps": [], "missingAppIds": list(dict.fromkeys(params["appIds"]))}


def _find_plugin_directory(file: Path, marketplace: Json, name: str) -> Path | None:
    """Resolve the source of `name` relative to the directory with ``.agents/plugins``."""
    root = file.parent.parent.parent if file.parent.name == "plugins" else file.parent.parent
    entries = marketplace.get("plugins")
    for entry in entries if isinstance(entries, list) else ():
        source = get_nested_value(entry, ("source", "path")) or get_nested_value(entry, ("source",))
        if get_nested_value(entry, ("name",)) == name and isinstance(source, str):
            return root / source if source.startswith("./") and ".." not in source else None
    return None
