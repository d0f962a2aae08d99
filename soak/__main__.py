"""Run threads on the real Claude Code under random fault injection, and check their consistency.

It needs no account and no network, and exits with 1 on any fault.
"""

import argparse
import asyncio
import shutil
import sys
import tempfile
import time
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import get_args

from soak.config import Config
from soak.disk import enter_mount_namespace
from soak.faults import FaultKind
from soak.runner import Report, run_soak

MAX_PRINTED_FAULTS_PER_KIND = 20


def parse_arguments() -> tuple[Config, dict[str, str]]:
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    flags = {option: f"--{option.name.replace('_', '-')}" for option in fields(Config)}
    for option, flag in flags.items():
        text = f"{option.metadata['help']} (default: {option.default})"
        parser.add_argument(flag, type=int, default=option.default, metavar="N", help=text)
    text = "set CLAUDE_CODEX_NAME for the daemons, for example to enable a plugin"
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help=text)
    values = vars(parser.parse_args())
    settings = [setting.partition("=") for setting in values.pop("set")]
    for option, flag in flags.items():
        if values[option.name] < (minimum := option.metadata["minimum"]):
            parser.error(f"{flag} must be at least {minimum}")
    if values["disk_fills"] and not shutil.which("unshare"):
        parser.error("filling the disk needs Linux's `unshare`: pass --disk-fills 0")
    return Config(**values), {name: value for name, _, value in settings}


def format_counts(counts: Counter[str]) -> str:
    parts = ", ".join(f"{count} {name}" for name, count in counts.most_common())
    return f"{counts.total()} ({parts})"


def print_report(report: Report) -> None:
    for name in ("turns", "messages", "operations", "commands", "kills"):
        print(f"{name}: {format_counts(getattr(report, name))}")
    print(f"disk fills: {report.disk_fill_count}")
    print(f"checked model requests: {report.checked_request_count}")
    print(f"daemon memory: {report.memory}")
    print(f"faults: {format_counts(Counter(kind for kind, _ in report.faults))}")
    for kind in get_args(FaultKind):
        for description in report.faults.get_descriptions(kind)[:MAX_PRINTED_FAULTS_PER_KIND]:
            print(f"  {kind}: {description}")


def main() -> int:
    config, settings = parse_arguments()
    if config.disk_fills:
        enter_mount_namespace()
    directory, start_time = Path(tempfile.mkdtemp(prefix="soak-")), time.monotonic()
    report = asyncio.run(run_soak(config, directory, settings))
    print(f"time: {time.monotonic() - start_time:.0f} s")
    print_report(report)
    if report.faults:
        print(f"The scratch home and the daemons' logs are kept in {directory}")
        return 1
    shutil.rmtree(directory)
    return 0


if __name__ == "__main__":
    sys.exit(main())
