"""Reports what is omitted from an untrusted project, and defines the `trust` command."""

import os
import shlex
from argparse import ArgumentParser, Namespace

import anyio

from claude_codex.core.api import (
    App,
    Command,
    Project,
    RpcError,
    SetupError,
    ThreadKey,
    Turn,
    is_same_file,
    run_git,
)
from claude_codex.plugins.claude_project.selection import SettingsSelection

NOTIFIED_KEY = ThreadKey[bool]("told_untrusted")
COMPONENTS_BY_PATH = {
    ".mcp.json": "MCP servers",
    ".claude/agents": "agents",
    ".claude/skills": "skills",
    ".claude/commands": "commands",
}
GIT_PROGRAM_KEYS_PATTERN = (
    r"^(core\.(fsmonitor|hookspath|sshcommand|alternaterefscommand)|diff\.external|gpg\..*program"
    r"|(diff|filter|merge)\..*\.(command|textconv|clean|smudge|process|driver)|hook\..*)$"
)


def list_omitted_parts(selection: SettingsSelection, app: App) -> list[str]:
    """Return the project's components that are omitted because it is untrusted. Blocking."""
    project = selection.project
    if project.trusted:
        return []
    parts = []
    for file in (file for file in selection.files if not file.trusted):
        parts += ["hooks"] * any(file.iter_hook_groups()) + ["allow rules"] * bool(
            file.get_rules("allow")
        )
    for directory in project.directories:
        if not is_same_file(directory / ".claude", app.trust.claude_home):
            parts += [
                label
                for name, label in COMPONENTS_BY_PATH.items()
                if os.path.exists(directory / name)
            ]
    return list(dict.fromkeys(parts))


def notify_once(turn: Turn, project: Project, parts: list[str]) -> None:
    if not NOTIFIED_KEY.get(turn.thread):
        NOTIFIED_KEY.set(turn.thread, True)
        turn.notice(
            f"This project is not trusted, so its Claude Code {', '.join(parts)} were not loaded. "
            f"To trust it, run: claude-codex trust {shlex.quote(str(project.main))}"
        )


async def git_runs_programs(app: App, project: Project) -> bool:
    query = ("config", "--show-scope", "--name-only", "--get-regexp", GIT_PROGRAM_KEYS_PATTERN)
    output = await run_git(app.env.variables, str(project.root), *query) or b""
    return any(line.startswith((b"local", b"worktree")) for line in output.splitlines())


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dir", nargs="?", default=".", help="any directory of the project")
    parser.add_argument("--revoke", action="store_true", help="revoke the trust")


async def _run_trust_command(app: App, args: Namespace) -> int:
    if not await anyio.to_thread.run_sync(os.path.isdir, args.dir):
        raise SetupError(f"{args.dir} is not a directory")
    try:
        project_root = await app.trust.set_trusted(args.dir, not args.revoke)
    except RpcError as error:
        raise SetupError(str(error)) from None
    print(
        f"{project_root} is {'not ' if args.revoke else ''}trusted, "
        "from each thread's next message on."
    )
    return 0


TRUST_COMMAND = Command(
    "trust",
    "let a project bring its hooks, MCP servers, agents and allow rules",
    _run_trust_command,
    _add_arguments,
)
