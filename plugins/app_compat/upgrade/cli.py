"""The command's options. Exit codes: 0 for no problems, 1 for problems, 2 for an error."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from claude_codex.core.api import App, SetupError

BASELINE_PATH = Path(__file__).parent.with_name("baseline.json")


def add_arguments(parser: ArgumentParser) -> None:
    add_option, add_source_option = (
        parser.add_argument,
        parser.add_mutually_exclusive_group().add_argument,
    )
    add_option(
        "--app", type=Path, required=True, help="the App, its app.asar, or an extracted copy"
    )
    add_option(
        "--old", type=Path, metavar="APP", help="compare with this App, not with the baseline"
    )
    add_source_option("--codex", type=Path, help="the codex to run; default: the App's own")
    add_source_option(
        "--protocol-source", type=Path, metavar="DIR", help="read a Codex checkout instead"
    )
    add_source_option(
        "--bundle-only", action="store_true", help="use the baseline's protocol instead"
    )
    add_option(
        "--baseline",
        type=Path,
        default=BASELINE_PATH,
        metavar="FILE",
        help="default: the shipped one",
    )
    add_option(
        "--write-baseline", action="store_true", help="make a clean, listed build the baseline"
    )


async def run_command(app: App, args: Namespace) -> int:
    from claude_codex.plugins.app_compat.upgrade import check  # Only this command needs it.

    try:
        if args.problems:
            raise SetupError(args.problems[0])
        await app.install_methods()
        return check.run_check(app, args)
    except BrokenPipeError:
        raise
    except (SetupError, OSError) as error:
        print(f"claude-codex: {error}", file=sys.stderr)
        return 2
