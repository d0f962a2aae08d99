"""The `doctor` command: finds problems that would keep the App from working, with remedies."""

from argparse import ArgumentParser, Namespace

from claude_codex.core.api import App, Command, hookimpl


@hookimpl
def commands() -> list[Command]:
    return [
        Command(
            "doctor",
            "check this host as the App would use it",
            _run_command,
            _add_arguments,
            repairs=True,
        )
    ]


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--turn", action="store_true", help="also run one turn on the real model")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


async def _run_command(app: App, args: Namespace) -> int:
    from claude_codex.plugins.doctor.runner import run_checks

    return await run_checks(app, args.problems, args.turn, args.json)
