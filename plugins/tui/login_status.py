"""The `login-status` command, and the `doctor` check of which agent runs `codex`."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path

import anyio

from claude_codex.core.api import (
    App,
    CodexArguments,
    Command,
    Finding,
    Shim,
    find_claude_reason,
    hookimpl,
    hookspecs,
)


@hookimpl
def commands() -> list[Command]:
    return [Command("login-status", "print Claude's sign-in", print_login_status)]


async def print_login_status(app: App, args: Namespace) -> int:
    """Report as ``codex login status`` does: on stderr, with exit code 1 if signed out."""
    await app.backends.load_selected()
    checks = await app.hooks.collect(hookspecs.doctor_checks)
    findings = [f for group in checks for f in group if f.check in ("Claude Code", "sign-in")]
    if failure := next((finding for finding in findings if finding.level == "fail"), None):
        print(f"Not logged in: {failure.detail}. {failure.cure}", file=sys.stderr)
        return 1
    if not (details := [finding.detail for finding in findings if finding.check == "sign-in"]):
        backend_name = await app.backends.get_selected_name()
        print(f"The backend {backend_name} does not report a sign-in", file=sys.stderr)
        return 1
    print(f"Logged in to Claude: {'; '.join(details)}", file=sys.stderr)
    return 0


@hookimpl
async def doctor_checks(app: App) -> list[Finding]:
    return await anyio.to_thread.run_sync(_check_terminal_route, app)


def _check_terminal_route(app: App) -> list[Finding]:
    shim = Shim(app.env.variables)
    if shim.is_passthrough():
        return []
    program = shutil.which("codex", path=app.env.variables.get("PATH"))
    if program and not Shim(app.env.variables, Path(program).resolve().parent).is_installed:
        detail = f"`codex` is {program}, not the shim, so only `claude-codex tui` runs on Claude"
    elif (real_codex := shim.find_real_codex()) is None:
        detail = "`codex exec` runs on Claude. The TUI needs the real Codex, which was not found"
    elif reason := find_claude_reason(app.env.variables, str(real_codex), CodexArguments([])):
        detail = f"`codex` runs on Claude, because {reason}"
    else:
        detail = "`codex` runs on the real Codex, and `claude-codex tui` on Claude"
    return [Finding("ok", "terminal", detail)]
