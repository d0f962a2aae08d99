"""``python -m benchmark.wide [PART ...]`` prints a Markdown table of milliseconds."""

import argparse
import asyncio
import signal
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmark.measure import describe_hardware, format_number, format_table
from benchmark.wide import agents, load, requests
from benchmark.wide.inputs import SIZES, Inputs
from benchmark.wide.rig import Harness
from claude_codex.core.testing import Scratch, ScriptedModel

PARTS = {
    part.__name__.removeprefix("measure_"): part
    for part in (
        *(
            requests.measure_chats,
            requests.measure_history,
            requests.measure_settings,
            requests.measure_workspace,
            requests.measure_files,
        ),
        *(
            agents.measure_streams,
            agents.measure_plugins,
            agents.measure_terminal,
            agents.measure_commands,
            load.measure_load,
        ),
    )
}
TRANSPORTS = ("stdio", "proxy")


async def run_benchmarks(args: argparse.Namespace) -> str:
    """Each row covers several requests, and shows the median of the slowest."""
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    columns: list[str] = []
    for size in (size for size in SIZES if args.size in (None, size.name)):
        with tempfile.TemporaryDirectory(prefix="wide-") as root, ScriptedModel() as model:
            scratch = Scratch(Path(root), model.url)
            inputs = Inputs(scratch, size)
            harnesses = {
                f"{size.name.title()}, {transport}": Harness(
                    scratch, model, size, inputs, transport
                )
                for transport in TRANSPORTS
                if args.transport in (None, transport)
            }
            columns += harnesses
            for name in (name for name in PARTS if name in (args.parts or PARTS)):
                for column, harness in harnesses.items():
                    print(f"{column}: {name}", file=sys.stderr)
                    await PARTS[name](harness)
                    for (row, label), samples in harness.samples.items():
                        cells = rows[f"{row}: {label}" if args.each and label else row]
                        cells[column] = max(cells.get(column, 0), statistics.median(samples))
    lines = ([row, *(format_number(cells.get(c)) for c in columns)] for row, cells in rows.items())
    return format_table(["Milliseconds", *columns], lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmark.wide", description=run_benchmarks.__doc__
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {', '.join(PARTS)}")
    parser.add_argument("--size", choices=[size.name for size in SIZES], help="only this one")
    parser.add_argument("--transport", choices=TRANSPORTS, help="only this one")
    parser.add_argument("--each", action="store_true", help="give each request a row of its own")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the inputs are removed.
    print(asyncio.run(run_benchmarks(args)), "", describe_hardware(), sep="\n")


if __name__ == "__main__":
    main()
