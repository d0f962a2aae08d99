"""Parses and runs every command but ``app-server``. Plugins provide them."""

import argparse
import asyncio
import inspect
import os
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from claude_codex.core import hookspecs
from claude_codex.core.app import App
from claude_codex.core.errors import SetupError, format_error_location
from claude_codex.core.settings import PREFIX
from claude_codex.core.shim.runtime_env import RuntimeEnv
from claude_codex.core.standalone import list_standalone_commands, load_standalone_command


def run_subcommand(argv: Sequence[str]) -> int:
    return asyncio.run(_parse_and_run(argv))


async def build_parser(app: App, problems: list[str]) -> argparse.ArgumentParser:
    """Build the parser. Duplicate command names go to `problems`, so repair commands still run."""
    parser = argparse.ArgumentParser(
        prog="claude-codex",
        description="Run Codex threads on Claude Code.",
        epilog="Opt-in plugins add more commands: see `claude-codex plugins`.",
    )
    parser.add_argument("--version", action="version", version=version("claude-codex"))
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    subparsers.add_parser("app-server", help="serve Codex clients, as `codex app-server` does")
    owners = {"app-server": "the core"}
    for name, entry_point in list_standalone_commands().items():
        owners[name] = entry_point
        subparsers.add_parser(name, help=load_standalone_command(entry_point).__doc__)
    for plugin, commands in (await app.hooks.collect_by_plugin(hookspecs.commands)).items():
        for command in commands:
            if (owner := owners.setdefault(command.name, plugin)) != plugin:
                problems.append(f"{owner} and {plugin} both add the command {command.name}")
                continue
            escaped_help = command.help.replace("%", "%%")
            subparser = subparsers.add_parser(
                command.name, help=escaped_help, description=command.help
            )
            try:
                command.add_arguments(subparser)
            except Exception as error:
                failure = f"the arguments of {command.name} raised {format_error_location(error)}"
                app.plugins.report_failure(plugin, failure)
                subparser.set_defaults(_command=None, _failure=f"{plugin}: {failure}")
            else:
                subparser.set_defaults(_command=command)
    return parser


async def _parse_and_run(argv: Sequence[str]) -> int:
    app, problems = _create_app_leniently(os.environ)
    args = (await build_parser(app, problems)).parse_args(argv or ["--help"])
    if args._command is None:
        raise SetupError(args._failure)
    if problems and not args._command.repairs:
        raise SetupError(problems[0])
    args.problems = problems
    result = args._command.run(app, args)
    exit_code: int = await result if inspect.isawaitable(result) else result
    return exit_code


def _create_app_leniently(login_variables: Mapping[str, str]) -> tuple[App, list[str]]:
    """Create an `App` without the invalid settings, and return it with their error messages."""
    problems = []
    try:
        variables = RuntimeEnv(login_variables).load()
    except SetupError as error:
        variables = dict(login_variables)
        problems.append(str(error))
    while True:
        try:
            return App(variables), problems
        except SetupError as error:
            problems.append(str(error))
            setting_names = {name for name in variables if name.startswith(PREFIX)}
            invalid_names = (
                setting_names.intersection(re.findall(r"\w+", str(error))) or setting_names
            )
            if not invalid_names:
                raise
            variables = {name: variables[name] for name in variables.keys() - invalid_names}
