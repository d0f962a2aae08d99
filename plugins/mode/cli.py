"""The `mode` command's arguments and output."""

import json
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Mapping

from claude_codex.core.api import (
    PASSTHROUGH,
    App,
    Daemon,
    Edit,
    Json,
    RuntimeEnv,
    SetupError,
    Shim,
)
from claude_codex.plugins.mode import LIST_BRIDGES_METHOD, STOP_BRIDGES_METHOD

DEFAULT_MODEL_VARIABLE = "CLAUDE_CODEX_DEFAULT_MODEL"
MANAGE_BRIDGES_HELP = (
    "start a bridge for each thread. Both bridges listen on every network interface with no "
    "password, so use this only behind a firewall"
)


def _list_modes(app: App) -> list[str]:
    backends = [plugin for plugin in app.plugins.installed if plugin.kind == "backend"]
    return [PASSTHROUGH, *sorted(app.backends.runtime_type(plugin.name) for plugin in backends)]


def add_arguments(app: App, parser: ArgumentParser) -> None:
    def add_action(name: str, description: str | None = None, *aliases: str) -> ArgumentParser:
        help_options: Json = {"help": description} if description else {}
        subparser = actions.add_parser(
            name, aliases=aliases, description=description, **help_options
        )
        subparser.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")
        subparser.set_defaults(action=name)
        return subparser

    def add_mode_arguments(subparser: ArgumentParser) -> None:
        subparser.add_argument("model", nargs="?", help="the default model of new threads")
        subparser.add_argument("--manage-bridges", action="store_true", help=MANAGE_BRIDGES_HELP)

    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(action="status")
    actions = parser.add_subparsers(metavar="ACTION", title="actions")
    add_action(
        "status", "print the mode, the model, the daemon and its bridges (the default)", "show"
    )
    add_action("list", "print the modes, with * at the current one")
    set_parser = add_action("set", "change the mode; `mode MODE` does the same")
    set_parser.add_argument("mode", help=f"one of {', '.join(_list_modes(app))}")
    add_mode_arguments(set_parser)
    for mode in _list_modes(app):
        add_mode_arguments(shorthand := add_action(mode))
        shorthand.set_defaults(action="set", mode=mode)
    add_action("model", "print or change the default model").add_argument("model", nargs="?")
    add_action("bridges", "print the bridges that the daemon has started")
    add_action("stop-bridges", "end those of them that are idle")


async def run_command(app: App, args: Namespace) -> int:
    daemon, notes = Daemon(app.env.variables), []
    if args.action == "set" or getattr(args, "model", None):
        app = await _apply_changes(app, args)
        notes = [_request_daemon_shutdown(daemon)]
    status = await _get_status(
        app, daemon, STOP_BRIDGES_METHOD if args.action == "stop-bridges" else LIST_BRIDGES_METHOD
    )
    bridges = [f"{b['mode']} {b['url']} {b['model']} {b['cwd']}" for b in status["bridges"]]
    output: object
    if args.action == "list":
        output = {"mode": status["mode"], "modes": _list_modes(app)}
        lines = [f"{'*' if mode == status['mode'] else ' '} {mode}" for mode in _list_modes(app)]
    elif args.action in ("bridges", "stop-bridges"):
        output, lines = status["bridges"], bridges or ["No bridge that the daemon started runs."]
    elif args.action == "model" and not args.model:
        output, lines = {"model": status["model"]}, [status["model"] or "chosen by Codex"]
    else:
        output, lines = status, [f"mode: {status['mode']}"]
        lines += [f"model: {status['model'] or 'chosen by Codex'}", f"settings: {status['file']}"]
        lines += notes or [f"daemon: {status['daemonPid'] or 'not running'}"]
        lines += [f"bridge: {bridge}" for bridge in bridges]
    print(json.dumps(output, indent=2) if args.json else "\n".join(filter(None, lines)))
    return 0


async def _get_status(app: App, daemon: Daemon, method: str) -> Json:
    mode, record = await _get_mode(app), daemon.read_record()
    configured = (await app.config.values()).get("model")
    return {
        "mode": mode,
        "model": configured
        if mode == PASSTHROUGH
        else await app.backends.get_default_model(configured),
        "file": str(RuntimeEnv(app.env.variables).path),
        "daemonPid": record and record.pid,
        "bridges": daemon.send_request(method)["bridges"] if record else [],
    }


async def _get_mode(app: App) -> str:
    if Shim(app.env.variables).is_passthrough():
        return PASSTHROUGH
    return app.backends.runtime_type(await app.backends.get_selected_name())


async def _apply_changes(app: App, args: Namespace) -> App:
    """Validate and save the settings, and return an `App` that uses them."""
    changes: dict[str, str] = {}
    if args.action == "set":
        name = args.mode.strip().lower()
        mode = PASSTHROUGH if name == PASSTHROUGH else app.backends.runtime_type(name)
        changes["CLAUDE_CODEX_RUNTIME_TYPE"] = mode
        changes["CLAUDE_CODEX_HTTP_MANAGE_BRIDGE"] = str(int(args.manage_bridges))
    if args.model:
        changes[DEFAULT_MODEL_VARIABLE] = args.model
    updated_app = App({**app.env.variables, **changes})
    await _validate_changes(updated_app, changes)
    configured, model = (await app.config.values()).get("model"), args.model
    if not model and await _get_mode(updated_app) != PASSTHROUGH:
        model = await _get_replacement_model(updated_app, configured)
    if model:
        changes[DEFAULT_MODEL_VARIABLE] = model
        updated_app = App({**app.env.variables, **changes})
    RuntimeEnv(app.env.variables).update(changes)
    if model and await updated_app.backends.get_default_model(configured) != model:
        # A model saved by a client would take precedence.
        await app.config.save(Edit(("model",), None))
    return updated_app


async def _get_replacement_model(app: App, configured: object) -> str | None:
    """Return the backend's default model if it does not serve the current default."""
    backend = app.backends.get(await app.backends.get_selected_name())
    if backend.supports_model(await app.backends.get_default_model(configured)):
        return None
    return max(await backend.models(), key=lambda model: model["isDefault"])["id"]


async def _validate_changes(app: App, changes: Mapping[str, str]) -> None:
    mode = await _get_mode(app)
    if changes.get("CLAUDE_CODEX_RUNTIME_TYPE", mode) != mode:
        raise SetupError("CLAUDE_CODEX_MOCK or CLAUDE_CODEX_ROUTE overrides the mode: unset it")
    if mode in (PASSTHROUGH, "codex-proxy") and not Shim(app.env.variables).find_real_codex():
        raise SetupError(f"{mode} needs a real Codex: install it, or set CODEX_REAL to its path")
    if model := changes.get(DEFAULT_MODEL_VARIABLE):
        if mode == PASSTHROUGH:
            raise SetupError("real Codex takes its model from its own config.toml")
        if model not in (model_ids := [entry["id"] for entry in await app.backends.list_models()]):
            raise SetupError(f"{mode} has no model {model}: use {', '.join(model_ids)}")


def _request_daemon_shutdown(daemon: Daemon) -> str:
    if daemon.request_idle_shutdown():
        return "The daemon exits once its turns have ended, and the App then starts a new one."
    if daemon.is_listening():
        return "Another program's server is running and was left alone: restart it from the App."
    return ""
