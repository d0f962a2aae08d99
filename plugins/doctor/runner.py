"""Runs every check, and prints the findings."""

import asyncio
import dataclasses
import json
import tempfile

import anyio

from claude_codex.core.api import (
    App,
    Finding,
    RpcError,
    SetupError,
    Shim,
    hookspecs,
    require_minimum_sqlite,
)
from claude_codex.plugins.doctor import daemon, login, settings

TURN_PROMPT = "This is a connection test. Answer with the one word: ready"


async def run_checks(app: App, problems: list[str], turn: bool, as_json: bool) -> int:
    login_task = asyncio.create_task(
        anyio.to_thread.run_sync(lambda: [*login.check_login(app.env.variables)])
    )
    findings = [
        *daemon.check_socket_and_state(app),
        *settings.check_variables(app, problems),
        *await _check_backend(app),
    ]
    findings += [
        *_check_sqlite(),
        *await _collect_plugin_findings(app),
        *await settings.check_files(app),
    ]
    findings = [*await login_task, *findings, *settings.check_plugins(app)]
    if turn:
        findings.append(await _check_turn(app, problems))
    if as_json:
        print(json.dumps([dataclasses.asdict(finding) for finding in findings], indent=2))
    else:
        for finding in findings:
            print(f"{finding.level:4} - {finding.check}: {finding.detail}")
            if finding.cure:
                print(f"       {finding.cure}")
    return int(any(finding.level == "fail" for finding in findings))


def _check_sqlite() -> list[Finding]:
    try:
        require_minimum_sqlite()
    except SetupError as error:
        return [Finding("fail", "SQLite", str(error), "No server starts until then.")]
    return []


async def _check_backend(app: App) -> list[Finding]:
    """Load the selected backend, so that its checks run with those of the other plugins."""
    if Shim(app.env.variables).is_passthrough():
        return [Finding("ok", "backend", "none: the shim runs the real Codex")]
    try:
        await app.backends.load_selected()
    except SetupError as error:
        return [Finding("fail", "backend", str(error), "Correct or unset that setting.")]
    return [
        Finding("ok", "backend", app.backends.runtime_type(await app.backends.get_selected_name()))
    ]


async def _collect_plugin_findings(app: App) -> list[Finding]:
    """Return the plugins' findings. A plugin's check overrides a backend's of the same name."""
    backends = {plugin.name for plugin in app.plugins.installed if plugin.kind == "backend"}
    findings_by_plugin = await app.hooks.collect_by_plugin(hookspecs.doctor_checks)
    flagged_findings = [
        (name in backends, finding)
        for name, findings in findings_by_plugin.items()
        for finding in findings
    ]
    overridden_checks = {
        finding.check for is_backend, finding in flagged_findings if not is_backend
    }
    return [
        finding
        for is_backend, finding in flagged_findings
        if not (is_backend and finding.check in overridden_checks)
    ]


async def _check_turn(app: App, problems: list[str]) -> Finding:
    from claude_codex.core.testing import Client

    remedy = "Fix the problems reported here or above, and run it again."
    if problems:
        return Finding("fail", "turn", "not run, since a setting is invalid", remedy)
    server = App(app.env.variables)
    try:
        with tempfile.TemporaryDirectory() as directory:
            async with server.run_services(), Client.in_memory(server) as client:
                client.decide("decline")
                await client.initialize("claude-codex-doctor")
                thread = await client.start_thread(cwd=directory, ephemeral=True)
                turn = await client.run(thread, TURN_PROMPT)
    except TimeoutError:
        return Finding("fail", "turn", "the model did not answer in time", remedy)
    except (RpcError, SetupError) as error:
        return Finding("fail", "turn", str(error), remedy)
    if turn.status != "completed" or not turn.items("agentMessage"):
        return Finding("fail", "turn", turn.error or f"{turn.status} without an answer", remedy)
    return Finding("ok", "turn", f"the model answered {turn.text[:60]!r}")
