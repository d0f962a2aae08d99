"""The `plugins` command: lists the plugins, and switches them on and off in `runtime.env`."""

from argparse import ArgumentParser, Namespace

from claude_codex.core.api import App, Command, hookimpl


@hookimpl
def commands() -> list[Command]:
    return [
        Command(
            "plugins",
            "list plugins, or switch one on or off",
            _run_command,
            _add_arguments,
            repairs=True,
        )
    ]


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="list them as JSON")
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    enable = actions.add_parser("enable", help="switch a plugin on in runtime.env")
    disable = actions.add_parser("disable", help="switch a plugin off in runtime.env")
    for action in (enable, disable):
        action.add_argument("name", metavar="NAME", help="the plugin's name, or its switch")
    disable.add_argument(
        "--force", action="store_true", help="even if clients need it or it enforces settings"
    )
    enable.add_argument("value", nargs="?", metavar="VALUE", help="for a switch that takes one")


async def _run_command(app: App, args: Namespace) -> int:
    from claude_codex.plugins.switchboard import listing, switching

    if args.action == "enable":
        await switching.enable_plugin(app, args.name, args.value)
    elif args.action == "disable":
        switching.disable_plugin(app, args.name, args.force)
    else:
        await listing.print_plugins(app, args.json, args.problems)
    return 0
