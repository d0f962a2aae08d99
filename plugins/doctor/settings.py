"""Checks the settings and the plugins."""

from collections.abc import Iterator
from difflib import get_close_matches

from claude_codex.core.api import (
    App,
    BaseSettings,
    CoreSettings,
    Finding,
    RuntimeEnv,
    SetupError,
    TransportSettings,
    get_settings_model,
    hookspecs,
    parse_json,
)
from claude_codex.plugins.doctor.obsolete_variables import OBSOLETE_VARIABLES

PREFIX = "CLAUDE_CODEX_"
INTERNAL_VARIABLES = {"CHILD_ID"}


def check_variables(app: App, problems: list[str]) -> list[Finding]:
    path = RuntimeEnv(app.env.variables).path
    try:
        app.env.of(TransportSettings)
    except SetupError as error:
        problems = [*problems, str(error)]
    remedy = f"No server starts until this is fixed, in {path} or in your environment."
    findings = [Finding("fail", "settings", problem, remedy) for problem in problems]
    findings += _check_unknown_variables(app)
    return findings or [Finding("ok", "settings", str(path) if path.exists() else "all valid")]


def _check_unknown_variables(app: App) -> Iterator[Finding]:
    plugins = app.plugins.installed
    modules = filter(None, map(app.plugins.import_for_inspection, plugins))
    models: list[type[BaseSettings]] = [CoreSettings, TransportSettings]
    models += [model for module in modules if (model := get_settings_model(module))]
    names = [
        name for model in models for names in model.get_variable_names().values() for name in names
    ]
    names += [
        switch for plugin in plugins if plugin.kind != "backend" for switch in plugin.switches
    ]
    known = {name.removeprefix(PREFIX) for name in names} | INTERNAL_VARIABLES
    for variable in sorted(app.env.variables):
        name = variable[len(PREFIX) :]
        if not variable.upper().startswith(PREFIX) or (variable.isupper() and name in known):
            continue
        detail = f"nothing reads {variable}"
        if reason := OBSOLETE_VARIABLES.get(name):
            yield Finding("warn", "settings", f"{variable} is not needed", f"{reason}. Remove it.")
        elif matches := get_close_matches(name.upper(), known, 1, 0.75):
            yield Finding("fail", "settings", detail, f"Did you mean {PREFIX}{matches[0]}?")
        else:
            yield Finding("warn", "settings", detail, "Remove it, or install its plugin.")


async def check_files(app: App) -> list[Finding]:
    """Return the warnings that a client would receive, except those `check_plugins` reports."""
    await app.hooks.fire(hookspecs.check_settings)
    await app.config.load_layers()
    await app.files.load(app.trust.claude_home / "settings.json", parse_json)
    return [
        Finding("warn", "config", warning, "Fix the reported problem.")
        for warning in app.clients.warnings
        if not warning.startswith("The plugin ")
    ]


def check_plugins(app: App) -> list[Finding]:
    app.plugins.load_saved_problems()
    loaded = [plugin for plugin in app.plugins.installed if plugin.enabled]
    return [
        Finding(
            "fail",
            "plugins",
            f"{plugin.name}: {plugin.problem}",
            f"Fix or reinstall it, or run `claude-codex plugins disable {plugin.name}`.",
        )
        for plugin in loaded
        if plugin.problem
    ] or [Finding("ok", "plugins", f"{len(loaded)} are on")]
