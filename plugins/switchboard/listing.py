"""Describes each plugin. A setting's value is never shown, since it may be a secret."""

import json
import sys

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    Plugin,
    SetupError,
    Shim,
    get_settings_model,
)


async def print_plugins(app: App, as_json: bool, problems: list[str]) -> None:
    try:
        if not Shim(app.env.variables).is_passthrough():
            await app.backends.load_selected()  # Only the selected backend is marked as enabled.
    except SetupError as error:
        problems = [*problems, str(error)]
    for problem in problems:
        print(f"claude-codex: {problem}", file=sys.stderr)
    app.plugins.load_saved_problems()
    plugins = [describe_plugin(app, plugin) for plugin in app.plugins.installed]
    if as_json:
        print(json.dumps(plugins, indent=2, default=str))
        return
    for plugin in plugins:
        switch = " or ".join(plugin["switches"])
        if plugin["kind"] == "backend":
            switch = f"CLAUDE_CODEX_RUNTIME_TYPE={app.backends.runtime_type(plugin['name'])}"
        print(f"{'on' if plugin['on'] else 'off':4}{plugin['name']:24}{plugin['kind']:9}{switch}")
        print(f"      {plugin['summary']}")
        if plugin["problem"]:
            print(f"      NOT WORKING: {plugin['problem']}")
        for setting in plugin["settings"]:
            print(f"      {setting['variable']}{' (set)' if setting['set'] else ''}")


def describe_plugin(app: App, plugin: Plugin) -> Json:
    module = app.plugins.import_for_inspection(plugin)
    model = get_settings_model(module) if module else None
    return {
        "name": plugin.name,
        "kind": plugin.kind,
        "switches": plugin.switches,
        "on": plugin.enabled,
        "summary": ((module and module.__doc__) or "").strip().partition("\n")[0],
        "problem": plugin.problem,
        "settings": _describe_settings(app, model) if model else [],
    }


def _describe_settings(app: App, model: type[BaseSettings]) -> list[Json]:
    descriptions = []
    for name, variables in model.get_variable_names().items():
        field = model.model_fields[name]
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        descriptions.append(
            {
                "variable": variables[0],
                "description": field.description,
                "default": default,
                "set": any(app.env.get_switch(variable) is not None for variable in variables),
            }
        )
    return descriptions
