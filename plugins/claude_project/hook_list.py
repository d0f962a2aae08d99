"""`hooks/list`: the Claude Code hooks that a thread in a directory would run."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from claude_codex.core.api import App, FileError, Json, Methods, Request, dumps, parse_json, wire
from claude_codex.plugins.claude_project.selection import (
    SettingsFile,
    SettingsSelection,
    select_settings,
)

methods = Methods()

SOURCES = {"user": "user", "project": "project", "local": "project", "plugin": "plugin"}
# For each hook type that clients support: its wire name, fields, and default timeout in seconds.
HANDLER_TYPES = {
    "command": ("command", ("command",), 600),
    "mcp_tool": ("mcpTool", ("server", "tool"), 600),
    "prompt": ("prompt", (), 30),
    "agent": ("agent", (), 60),
}


@methods.add("hooks/list")
async def list_hooks(request: Request, params: wire.HooksListParams) -> Json:
    app = request.app
    return {
        "data": [await _build_cwd_entry(app, cwd) for cwd in params.get("cwds") or [app.env.cwd]]
    }


async def _build_cwd_entry(app: App, cwd: str) -> Json:
    selection = await select_settings(app, cwd)
    files, errors = await app.files.batch(lambda _: _load_active_hook_files(app, selection))
    hooks: list[Json] = []
    warnings = [
        f"The hooks in {file.path} do not run: the file is not trusted."
        for file in selection.files
        if not file.trusted and any(file.iter_hook_groups())
    ]
    for file in files:
        for group_index, (event, group) in enumerate(file.iter_hook_groups()):
            for hook_index, hook in enumerate(group["hooks"]):
                if description := _describe_hook(file, event, group, hook):
                    key = f"{file.path}:{event}:{group_index}:{hook_index}"
                    hooks.append(description | {"key": key, "displayOrder": len(hooks)})
                else:
                    warnings.append(f"{file.path} has a {event} hook that cannot be listed here.")
    return {"cwd": cwd, "hooks": hooks, "warnings": warnings, "errors": errors}


def _load_active_hook_files(
    app: App, selection: SettingsSelection
) -> tuple[list[SettingsFile], list[Json]]:
    errors: list[Json] = []

    def load_file(source: str, path: Path) -> SettingsFile:
        try:
            return SettingsFile(source, path, app.files.read(path, parse_json) or {})
        except FileError as error:
            errors.append({"path": str(path), "message": str(error)})
            return SettingsFile(source, path, {})

    home = app.trust.claude_home
    for path in selection.settings.unread_paths:
        load_file("user", path)  # Only to collect a parse error.
    managed = [SettingsFile(**vars(f)) for f in selection.settings.files if f.source == "managed"]
    if selection.settings.managed_values.get("disableAllHooks"):
        return [], errors
    if selection.settings.managed_values.get("allowManagedHooksOnly") or selection.hooks_disabled:
        return managed, errors
    installed = load_file("plugin", home / "plugins" / "installed_plugins.json").values.get(
        "plugins"
    )
    plugins = [load_file("plugin", path) for path in _iter_plugin_hook_paths(selection, installed)]
    return [*managed, *selection.hook_files, *plugins], errors


def _iter_plugin_hook_paths(selection: SettingsSelection, installed: object) -> Iterator[Path]:
    enabled: Json = {}
    for file in selection.files:
        if file.is_native and isinstance(table := file.values.get("enabledPlugins"), dict):
            enabled |= table
    for name, is_enabled in enabled.items():
        match installed.get(name) if isinstance(installed, dict) else None:
            case [{"installPath": str(directory)}, *_] if is_enabled:
                yield Path(directory, "hooks", "hooks.json")


def _describe_hook(file: SettingsFile, event: str, group: Json, hook: Json) -> Json | None:
    """Return `hook` in wire format, or None if Codex lacks its event or type."""
    name = event[:1].lower() + event[1:]
    if name not in get_args(wire.HookEventName) or str(hook.get("type")) not in HANDLER_TYPES:
        return None
    kind, fields, timeout = HANDLER_TYPES[hook["type"]]
    if isinstance(hook.get("timeout"), int | float) and hook["timeout"] > 0:
        timeout = round(hook["timeout"])
    managed = file.source == "managed"
    return {
        "eventName": name,
        "handlerType": kind,
        **{field: str(hook.get(field, "")) for field in fields},
        **({"async": hook.get("async") is True} if kind == "command" else {}),
        "matcher": str(group.get("matcher") or "") or None,
        "timeoutSec": timeout,
        "statusMessage": str(hook.get("statusMessage") or "") or None,
        "source": SOURCES.get(file.source, "system"),
        "sourcePath": str(file.path),
        "enabled": True,
        "isManaged": managed,
        "trustStatus": "managed" if managed else "trusted",
        "currentHash": f"sha256:{hashlib.sha256(dumps(hook)).hexdigest()}",
    }
