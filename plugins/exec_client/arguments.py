"""The command line of `codex exec`. A usage error exits with code 2."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from claude_codex.core.client_api import get_reported_version

SUBCOMMANDS = ("resume", "fork", "review")
USAGE = """\
codex exec [OPTIONS] [PROMPT]
       codex exec [OPTIONS] resume (THREAD | --last) [PROMPT]
       codex exec [OPTIONS] fork THREAD [PROMPT]
       codex exec [OPTIONS] review (--uncommitted | --base BRANCH | --commit SHA | PROMPT)"""
UNSUPPORTED_FLAGS = {
    "it applies only to OpenAI's models and services": (
        *("--cloud", "--env", "--service-tier", "--verbosity", "--cyber-access-program"),
    ),
    "Claude Code takes its provider from its own settings": ("--oss", "--local-provider"),
    "exec runs on this host": ("--remote", "--remote-auth-token-env"),
    "`claude-codex doctor` lists the config keys that have no effect": ("--strict-config",),
    "set CODEX_HOME to a directory without those files": ("--ignore-user-config", "--ignore-rules"),
    "Claude Code does not run Codex's hooks": ("--dangerously-bypass-hook-trust",),
    "create one with `git worktree add`, and pass it to --cd": ("--worktree",),
    "Claude Code's memory has no such switch": ("--read-memories", "--no-read-memories"),
}
# Maps the destination of a flag to the subcommands that accept it. None is a new thread.
FLAG_SUBCOMMANDS = {
    **dict.fromkeys(["last", "all"], ("resume",)),
    **dict.fromkeys(["uncommitted", "base", "commit", "title"], ("review",)),
    **dict.fromkeys(["image", "output_schema"], (None, "resume", "fork")),
}


class _Parser(argparse.ArgumentParser):
    if sys.version_info < (3, 15):

        def _get_validation_formatter(self) -> SimpleNamespace:
            """Skip the formatting of each flag's help, whose imports take a quarter of a call."""
            return SimpleNamespace(_format_args=lambda *_: "", _expand_help=lambda *_: "")


class _UnsupportedFlag(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        parser.error(f"{self.option_strings[0]} is not supported on Claude Code: {self.const}")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Return the flags, with ``subcommand``, ``thread`` and ``prompt`` for the positionals."""
    end = argv.index("--") if "--" in argv else len(argv)
    parser = _build_parser(image_count=1)
    args = parser.parse_intermixed_args(argv[:end])
    if args.words[:1] == ["help"]:
        parser.parse_args(["--help"])
    subcommand = args.words.pop(0) if args.words and args.words[0] in SUBCOMMANDS else None
    if args.image and not subcommand:  # As in Codex, `-i` then takes several files.
        args = _build_parser(image_count="+").parse_intermixed_args(argv[:end])
    args.subcommand, words = subcommand, [*args.words, *argv[end + 1 :]]
    args.thread = None
    if subcommand == "fork" or (subcommand == "resume" and not args.last):
        if not words:
            parser.error(f"{subcommand} requires a thread id or name")
        args.thread = words.pop(0)
    if len(words) > 1:
        parser.error(f"unexpected argument {words[1]!r}: quote the prompt")
    args.prompt = words[0] if words else None
    args.image = [path for paths in args.image for path in paths.split(",")]
    if problem := _find_conflict(args):
        parser.error(problem)
    return args


def build_config(args: argparse.Namespace) -> dict[str, Any]:
    """Return the config keys that the dedicated flags set."""
    config = {
        "model": args.model,
        "model_reasoning_effort": args.effort,
        "model_reasoning_summary": args.reasoning_summary,
        "sandbox_mode": args.sandbox,
        "approvals_reviewer": args.approvals_reviewer and args.approvals_reviewer.replace("-", "_"),
        "web_search": args.web_search,
        "agents.enabled": args.subagents,
    }
    if args.approve_for_me:
        config |= {"approvals_reviewer": "auto_review", "approval_policy": "on-request"}
        config["sandbox_mode"] = "workspace-write"
    if args.yolo:
        config |= {"approval_policy": "never", "sandbox_mode": "danger-full-access"}
    return {key: value for key, value in config.items() if value is not None}


def _find_conflict(args: argparse.Namespace) -> str | None:
    for name, subcommands in FLAG_SUBCOMMANDS.items():
        if getattr(args, name) and args.subcommand not in subcommands:
            command = " ".join(filter(None, ["codex exec", args.subcommand]))
            return f"--{name.replace('_', '-')} cannot be used with `{command}`"
    if args.web_search in ("cached", "indexed"):
        return f"--web-search {args.web_search} is not supported on Claude Code: its search is live"
    if args.approve_for_me and (args.sandbox or args.yolo or args.approvals_reviewer):
        return "--approve-for-me cannot be used with --sandbox, --yolo or --approvals-reviewer"
    if sum(map(bool, (args.uncommitted, args.base, args.commit, args.prompt))) > 1:
        return "review takes only one of --uncommitted, --base, --commit and PROMPT"
    if args.title and not args.commit:
        return "--title requires --commit"
    if args.subcommand == "resume" and args.ephemeral:
        return "--ephemeral cannot be used with `resume`, which stores its turn: use `fork`"
    return None


def _build_parser(image_count: int | str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="codex exec",
        usage=USAGE,
        description="Run one prompt on Claude Code. Without PROMPT, or with `-`, read stdin.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add_switch = partial(add, action="store_true")
    add("words", nargs="*", help=argparse.SUPPRESS)
    version = f"codex-cli-exec {get_reported_version(os.environ)} (claude-codex)"
    add("-V", "--version", action="version", version=version)
    override: dict[str, Any] = {"action": "append", "dest": "overrides", "default": []}
    add("-c", "--config", **override, metavar="KEY=VALUE", help="override a config.toml value")
    for flag, value in (("--enable", "true"), ("--disable", "false")):
        feature = f"features.{{}}={value}"
        add(flag, **override, type=feature.format, metavar="NAME", help=feature.format("NAME"))
    add("-p", "--profile", metavar="NAME", help="add the layer $CODEX_HOME/NAME.config.toml")
    add("-m", "--model", help="the model, such as sonnet or opus")
    add("--effort", metavar="LEVEL", help="the reasoning effort, such as high")
    add("--reasoning-summary", choices=["auto", "concise", "detailed", "none"])
    add("--web-search", choices=["disabled", "cached", "indexed", "live"], metavar="live|disabled")
    add("--subagents", action=argparse.BooleanOptionalAction, help="offer subagent tools")
    images: dict[str, Any] = {"action": "extend", "nargs": image_count, "default": []}
    add("-i", "--image", **images, metavar="FILE", help="attach images to the prompt")
    add("-C", "--cd", metavar="DIR", help="the working directory")
    add("--add-dir", action="append", default=[], metavar="DIR", help="another writable directory")
    add("-s", "--sandbox", choices=["read-only", "workspace-write", "danger-full-access"])
    add("--approvals-reviewer", choices=["user", "auto-review", "auto_review"])
    add_switch("--approve-for-me", "--not-so-yolo", help="workspace-write with automatic review")
    add_switch("--yolo", "--dangerously-bypass-approvals-and-sandbox", help="no sandbox at all")
    add_switch("--trust", help="save trust for this project")
    add_switch("--skip-git-repo-check", help="allow running outside a git repository")
    add_switch("--ephemeral", help="do not store the thread")
    add("--thread-source", metavar="SOURCE", help="the source label of a new thread")
    add("--output-schema", metavar="FILE", help="the JSON Schema of the final message")
    add("-o", "--output-last-message", metavar="FILE", help="write the final message to FILE")
    add_switch("--json", "--experimental-json", help="print events to stdout as JSON Lines")
    add("--color", choices=["always", "never", "auto"], default="auto")
    add_switch("--last", help="resume: the most recent thread of this directory")
    add_switch("--all", help="resume: also find the threads of other directories")
    add_switch("--uncommitted", help="review: staged, unstaged and untracked changes")
    add("--base", metavar="BRANCH", help="review: the changes since BRANCH")
    add("--commit", metavar="SHA", help="review: the changes of one commit")
    add("--title", help="review: the title of --commit")
    for reason, flags in UNSUPPORTED_FLAGS.items():
        for flag in flags:
            add(flag, action=_UnsupportedFlag, nargs="?", const=reason, help=argparse.SUPPRESS)
    return parser
