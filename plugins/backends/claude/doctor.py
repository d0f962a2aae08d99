"""The `claude-codex doctor` checks of this backend: executable, sign-in and sandbox."""

import shlex
import subprocess
import tempfile
from dataclasses import replace
from itertools import chain

import anyio

from claude_codex.core.api import App, Finding, Json, Options, SessionSpec, TurnFailed, loads
from claude_codex.plugins.backends.claude import hookspecs
from claude_codex.plugins.backends.claude.permissions import sandbox, sandbox_probe
from claude_codex.plugins.backends.claude.process import launch, versions

REINSTALL_REMEDY = "Unset CLAUDE_CODEX_CLI to use the bundled one, or reinstall claude-codex."


async def run_checks(app: App) -> list[Finding]:
    executables = await app.hooks.collect(hookspecs.claude_executables)
    return await anyio.to_thread.run_sync(_run_checks, app, sorted(set(chain(*executables))))


def _run_checks(app: App, other_executables: list[str]) -> list[Finding]:
    # An empty directory, so that no project settings apply.
    with tempfile.TemporaryDirectory() as directory:
        spec = SessionSpec(directory, Options(), dict(app.env.variables))
        findings = [_check_version(app, spec)]
        if findings[0].level == "ok":
            findings.append(_check_sign_in(launch.find_executable(app, spec), spec))
        findings += [_check_version(app, replace(spec, executable=e)) for e in other_executables]
        return [*dict.fromkeys(findings), _check_sandbox(spec)]


def _check_version(app: App, spec: SessionSpec) -> Finding:
    try:
        executable = launch.find_executable(app, spec)
        version = versions.parse_version(versions.run_command(executable, spec, "--version"))
    except TurnFailed as failure:
        return Finding("fail", "Claude Code", "not found", str(failure))
    except OSError, subprocess.TimeoutExpired:
        return Finding(
            "fail", "Claude Code", f"{executable} does not answer `--version`", REINSTALL_REMEDY
        )
    if not version or version < versions.MINIMUM_VERSION:
        problem = versions.describe_unsupported(executable, version)
        return Finding("fail", "Claude Code", problem, versions.UPDATE_INSTRUCTION)
    detail = f"{versions.format_version(version)} at {executable}"
    if version > versions.LATEST_TESTED_VERSION:
        tested = versions.format_version(versions.LATEST_TESTED_VERSION)
        detail += f", newer than the latest tested version, {tested}"
    return Finding("ok", "Claude Code", detail)


def _check_sign_in(executable: str, spec: SessionSpec) -> Finding:
    try:
        return _describe_sign_in(
            loads(versions.run_command(executable, spec, "auth", "status")), executable, spec
        )
    except OSError, ValueError, subprocess.TimeoutExpired:
        return Finding(
            "fail", "Claude Code", f"{executable} does not answer `auth status`", REINSTALL_REMEDY
        )


def _describe_sign_in(status: Json, executable: str, spec: SessionSpec) -> Finding:
    provider, method = status.get("apiProvider", "firstParty"), status.get("authMethod")
    if provider != "firstParty":
        payer = f"through {provider}, so that cloud account pays"
    elif not status.get("loggedIn"):
        remedy = (
            f"Run `{shlex.quote(executable)} auth login`, or set ANTHROPIC_API_KEY in runtime.env."
        )
        return Finding("fail", "sign-in", "Claude Code is signed out", remedy)
    elif source := status.get("apiKeySource"):
        payer = f"an API key from {source}, so that key's account pays for each token"
        payer += ", whatever subscription is signed in"
    elif method == "claude.ai":
        payer = f"a Claude {status.get('subscriptionType') or ''} subscription, whose limits apply"
    else:
        payer = f"a token ({method}), so whoever issued it pays"
    gateway = "; requests go to ANTHROPIC_BASE_URL" if spec.env.get("ANTHROPIC_BASE_URL") else ""
    return Finding("ok", "sign-in", payer + gateway)


def _check_sandbox(spec: SessionSpec) -> Finding:
    if sandbox_probe.is_sandbox_usable(spec.env, spec.cwd):
        return Finding("ok", "sandbox", "commands can be confined")
    detail = "commands that need it, as in Plan mode or a thread that never asks, are refused"
    return Finding("warn", "sandbox", detail, sandbox.UNAVAILABLE_MESSAGE)
