"""The `workflow` command's arguments."""

import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

MAX_NUMBER = 10**12


def _parse_text(value: str) -> str:
    if not value.strip() or value.encode(errors="replace").decode() != value:
        raise ArgumentTypeError("must be UTF-8 text, and not blank")
    return value


def _make_integer_parser(minimum: int) -> Callable[[str], int]:
    def whole_number(value: str) -> int:
        if not minimum <= int(value) <= MAX_NUMBER:
            raise ArgumentTypeError(f"must be from {minimum} to {MAX_NUMBER}")
        return int(value)

    return whole_number


def _parse_time(value: str) -> datetime:
    with suppress(ValueError):
        if (time := datetime.fromisoformat(value)).tzinfo and 1970 <= time.year < 9000:
            return time
    raise ArgumentTypeError("must be a time with its zone, such as 2030-01-31T12:00:00Z")


def add_arguments(parser: ArgumentParser) -> None:
    def add_common_arguments(target: ArgumentParser, default: object) -> None:
        help_text = "the state file (default: workflow-state.json in the state directory)"
        target.add_argument("--state", type=Path, metavar="PATH", default=default, help=help_text)
        target.add_argument(
            "--now", type=_parse_time, metavar="ISO", default=default, help="act as of then"
        )

    def add_action(name: str, help_text: str, requires_task: bool = False) -> ArgumentParser:
        subparser = actions.add_parser(
            name, help=help_text, description=f"{help_text.capitalize()}."
        )
        add_common_arguments(subparser, SUPPRESS)
        if requires_task:
            subparser.add_argument("--task", required=True, metavar="ID")
            worker_help = "refuse unless this worker holds the lease"
            subparser.add_argument("--worker", required=name == "heartbeat", help=worker_help)
        return subparser

    add_common_arguments(parser, None)
    actions = parser.add_subparsers(dest="action", metavar="ACTION", title="actions")
    add_action("status", "print every task (the default)")
    health = add_action("health", "report whether a task has failed or a lease has expired")
    health.add_argument("--run-log", type=Path, metavar="PATH", help="the registry to date")
    enqueue = add_action("enqueue", "add a task")
    enqueue.add_argument("--prompt", required=True, type=_parse_text, help="what is to be done")
    enqueue.add_argument("--id", type=_parse_text, help="a new id (default: a random one)")
    enqueue.add_argument(
        "--priority", type=_make_integer_parser(-MAX_NUMBER), default=0, help="highest first"
    )
    enqueue.add_argument(
        "--max-attempts", type=_make_integer_parser(1), default=3, help="default: 3"
    )
    schedule = add_action("schedule", "lease the next task")
    schedule.add_argument(
        "--worker", type=_parse_text, default=f"worker-{os.getpid()}", help="who asks"
    )
    for subparser in (schedule, add_action("heartbeat", "renew a lease", requires_task=True)):
        subparser.add_argument(
            "--ttl-ms", type=_make_integer_parser(1), default=1_800_000, help="default: 30 min"
        )
    add_action("complete", "mark a task as done", requires_task=True)
    fail = add_action(
        "fail", "queue a task again, or fail it after its last attempt", requires_task=True
    )
    fail.add_argument("--error", required=True, type=_parse_text, help="the failure message")
    block = add_action("block", "set a task aside", requires_task=True)
    block.add_argument("--reason", required=True, type=_parse_text, help="what it waits for")
    ingest = add_action(
        "ingest-github", "add a task for each open issue or pull request of an export"
    )
    ingest.add_argument("--github-json", required=True, type=Path, metavar="PATH")
