"""Enables or disables a plugin in ``runtime.env``."""

import sys
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from pydantic.fields import FieldInfo

from claude_codex.core.api import (
    App,
    Daemon,
    Plugin,
    RuntimeEnv,
    SetupError,
    get_settings_model,
    hookspecs,
)
from claude_codex.plugins.switchboard.consequences import get_consequence


async def enable_plugin(app: App, name: str, value: str | None) -> None:
    plugin = _find_plugin(app, name)
    value_switches = _get_value_switches(app, plugin)
    if name.upper() in plugin.switches:
        switches, is_switch_on = [name.upper()], app.env.get_switch(name.upper())
    else:
        candidates = [] if value in (None, "0", "1") else list(value_switches)
        switches = candidates or plugin.switches[:1]
        is_switch_on = app.env.get_switch(switches[0]) is not False
    switch = switches[0]
    if value is None and plugin.enabled and (is_switch_on or plugin.kind == "default"):
        print(f"{plugin.name} is already on.")
        return
    if len(switches) > 1 or (value is None and switch in value_switches):
        usage_lines = (
            f"\n  plugins enable {key} VALUE: {f.description}" for key, f in value_switches.items()
        )
        raise SetupError(f"give a switch and its value:{''.join(usage_lines)}")
    changes = {other: "" for other in plugin.switches if app.env.get_switch(other) is False}
    changes[switch] = value or "1"
    # Validate first: an invalid value would make every later startup fail.
    if not (trial_app := App({**app.env.variables, **changes})).env.get_switch(switch):
        raise SetupError(f"{value!r} would leave {plugin.name} off")
    if switch in value_switches and value_switches[switch].annotation == Path | None:
        # Make the path absolute, since the daemon has another working directory.
        changes[switch] = str(Path(app.env.cwd, app.env.expand_user(changes[switch])))
    await _validate_plugin(trial_app, plugin)
    await trial_app.plugins.record_guards()
    _save_switches(app, changes, f"{plugin.name} is on")


async def _validate_plugin(trial_app: App, plugin: Plugin) -> None:
    """Raise if a `doctor` check of `plugin` fails, and print the client warnings."""
    if problem := _find_plugin(trial_app, plugin.name).problem:
        raise SetupError(f"{plugin.name} {problem}")
    findings = await trial_app.hooks.collect_by_plugin(hookspecs.doctor_checks)
    for finding in findings.get(plugin.name, ()):
        if finding.level == "fail":
            raise SetupError(finding.detail)
    await trial_app.hooks.fire(hookspecs.check_settings)
    for warning in trial_app.clients.warnings:
        print(f"claude-codex: {warning}", file=sys.stderr)


def disable_plugin(app: App, name: str, force: bool) -> None:
    plugin = _find_plugin(app, name)
    if plugin.path == __package__:
        raise SetupError(f"no command could switch it on again: set {plugin.switches[0]}=0 by hand")
    if not force and (consequence := get_consequence(app, plugin)):
        raise SetupError(f"{plugin.name} was not disabled: {consequence}. Add --force to proceed")
    # Always write a line, to override a value from the login environment.
    off_value = "0" if plugin.kind == "default" else ""
    switches = [switch for switch in plugin.switches if app.env.get_switch(switch)]
    if name.upper() in plugin.switches and switches not in ([], [name.upper()]):
        switch = name.upper()  # The plugin's other switches stay on.
        off_value = "" if switch in _get_value_switches(app, plugin) else "0"
        _save_switches(app, {switch: off_value}, f"{switch} is off")
    else:
        _save_switches(
            app, dict.fromkeys(switches or plugin.switches[:1], off_value), f"{plugin.name} is off"
        )


def _find_plugin(app: App, name: str) -> Plugin:
    for plugin in app.plugins.installed:
        spellings = name.lower(), name.lower().replace("-", "_")
        if plugin.name.lower() in spellings or name.upper() in plugin.switches:
            if plugin.kind == "backend":
                raise SetupError(f"{name} is a backend: choose it with `claude-codex mode set`")
            return plugin
    close_matches = get_close_matches(
        name.lower(), [plugin.name for plugin in app.plugins.installed], 1
    )
    hint = (
        f"did you mean {close_matches[0]}?"
        if close_matches
        else "`claude-codex plugins` lists them"
    )
    raise SetupError(f"no plugin is called {name!r}: {hint}")


def _get_value_switches(app: App, plugin: Plugin) -> dict[str, FieldInfo]:
    """Return the opt-in switches that are also non-boolean settings, such as a path."""
    module = app.plugins.import_for_inspection(plugin)
    if plugin.kind != "opt-in" or not module or not (model := get_settings_model(module)):
        return {}
    return {
        variables[0]: field
        for name, variables in model.get_variable_names().items()
        if variables[0] in plugin.switches
        and (field := model.model_fields[name]).annotation is not bool
    }


def _save_switches(app: App, changes: dict[str, str], outcome: str) -> None:
    variables = app.env.variables
    file = RuntimeEnv(variables)
    # Keep a previous non-boolean value, such as a path, in the file as a comment.
    file.update(
        changes,
        keep_as_comments=any(variables.get(name, "") not in ("", "0", "1") for name in changes),
    )
    print(f"{outcome} in {file.path}")
    with suppress(OSError):
        if Daemon(variables).read_record():
            print("To apply it now, run `codex app-server daemon restart`.")
