"""A subcommand of ``claude-codex``."""

from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from claude_codex.core.app import App


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    run: Callable[[App, Namespace], Awaitable[int] | int]
    """Returns the exit code. `SetupError` prints its message and exits 1."""
    add_arguments: Callable[[ArgumentParser], object] = lambda parser: None
    repairs: bool = False
    """Also run when settings are invalid, ignoring those. ``args.problems`` lists the errors."""


@dataclass(frozen=True)
class Finding:
    """The result of one check of ``claude-codex doctor``."""

    level: Literal["ok", "warn", "fail"]
    check: str
    detail: str
    cure: str = ""
