"""Finds the subcommands that run without an `App`, whose imports would dominate their latency."""

import importlib
import os
import sys
from collections.abc import Callable, Sequence

ENTRY_POINT_GROUP = "claude_codex.standalone_commands"


def list_standalone_commands() -> dict[str, str]:
    """Map each command's name to its entry point, ``module:function``.

    Importing `importlib.metadata` for this would add a third to the time of `exec resume`.
    """
    commands: dict[str, str] = {}
    for directory in filter(os.path.isdir, sys.path):
        for name in os.listdir(directory):
            path = f"{directory}/{name}/entry_points.txt"
            if name.endswith(".dist-info") and os.path.isfile(path):
                with open(path, encoding="utf-8") as file:
                    section = file.read().partition(f"[{ENTRY_POINT_GROUP}]")[2].partition("\n[")[0]
                for line in section.strip().splitlines():
                    command, _, entry_point = line.partition("=")
                    commands.setdefault(command.strip(), entry_point.strip())
    return commands


def load_standalone_command(entry_point: str) -> Callable[[Sequence[str]], int]:
    """Return the command's ``main(argv)``, whose docstring is its help."""
    module, _, function = entry_point.partition(":")
    main: Callable[[Sequence[str]], int] = getattr(importlib.import_module(module), function)
    return main
