"""Benchmark the product against bare Claude Code and real Codex, with zero-latency models."""

import argparse
import asyncio
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmark import chats, exec_command, lookups, rows, script
from benchmark.measure import describe_hardware
from benchmark.subject import Subject, build_opt_in_env, install_shim
from claude_codex.core.testing import Host, Scratch
from claude_codex.core.testing.schema import get_codex_executable

PARTS = ("chats", "exec", "history", "files")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add_argument = parser.add_argument
    add_argument(
        "--peer", type=Path, action="append", default=[], metavar="PATH", help="another `codex`"
    )
    add_argument(
        "--baseline", type=Path, metavar="PATH", help="another installation's `claude-codex`"
    )
    add_argument("--only", choices=PARTS, help="run one part")
    add_argument("--rounds", type=int, default=9, help="default: 9")
    args = parser.parse_args()

    programs: dict[str, Path | None] = {rows.PRODUCT: None, rows.EVERY_PLUGIN: None}
    programs |= {rows.BASELINE: args.baseline.absolute()} if args.baseline else {}
    programs |= {f"{peer.parent.name}/{peer.name}": peer.absolute() for peer in args.peer}
    programs |= {rows.CODEX: get_codex_executable(), rows.FLOOR: None}
    with ExitStack() as stack:
        claude, codex = stack.enter_context(script.serve_models())
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        subjects = []
        for index, (name, program) in enumerate(programs.items()):
            scratch = Scratch(root / str(index), claude.url)
            codex.configure(scratch)  # A peer may run real Codex too.
            scratch.env |= build_opt_in_env(scratch) if name == rows.EVERY_PLUGIN else {}
            if program and name == rows.BASELINE:
                program = install_shim(program, scratch)
            subjects.append(Subject(name, stack.enter_context(Host(scratch, codex=program))))
        try:
            asyncio.run(_run_benchmarks(subjects, args, root))
        finally:  # Print partial results if the run is interrupted.
            print(f"Medians in ms, on {describe_hardware()}.\n")
            print(rows.format_report({subject.name: subject.samples for subject in subjects}))


async def _run_benchmarks(subjects: list[Subject], args: argparse.Namespace, root: Path) -> None:
    if args.only in (None, "chats"):
        await chats.measure_turns(subjects, args.rounds)
    if args.only in (None, "exec"):
        await exec_command.measure_exec(subjects, args.rounds)
    if args.only in (None, "history"):
        await lookups.measure_history(subjects, args.rounds)
    if args.only in (None, "files"):
        await lookups.measure_file_search(subjects, root / "tree", args.rounds)


main()
