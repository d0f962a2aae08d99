"""Requires approval to read the files that hold the agent's and the server's credentials."""

import os
import re
from pathlib import Path

import anyio

from claude_codex.core.api import (
    CREDENTIAL_PATTERNS,
    App,
    FileError,
    RuntimeEnv,
    SessionSpec,
    ToolCall,
    TransportSettings,
    Verdict,
    get_nested_value,
    is_inside,
    matches_variable,
    parse_json,
)
from claude_codex.plugins.backends.claude import shell_parser

PROCESS_ENVIRONMENT_PATH = re.compile(r"/proc(/\d+(/task(/\d+)?)?)?(/environ)?")
"""A process's environment, or a directory that contains one."""


def list_credential_files(app: App, spec: SessionSpec) -> list[str]:
    """Return the real paths of the credential files that exist. Blocking."""
    transport = app.env.of(TransportSettings)
    claude_homes = {spec.claude_home, app.trust.claude_home}
    settings_paths = (home / "settings.json" for home in claude_homes)
    paths = (
        RuntimeEnv(app.env.variables).path,
        *spec.credential_paths,
        *(home / name for home in claude_homes for name in (".credentials.json", ".claude.json")),
        app.trust.claude_state_file,  # It holds the API key that `/login` creates.
        *(path for path in settings_paths if _sets_credential(app, path)),
        app.env.codex_home / "auth.json",
        transport.ws_token_file or app.env.home / "ws-token",
        transport.ws_shared_secret_file,
    )
    return sorted({os.path.realpath(path) for path in paths if path and os.path.isfile(path)})


def _sets_credential(app: App, settings_path: Path) -> bool:
    """Blocks. Whether the ``env`` of a settings file has one of Claude Code's credentials."""
    try:
        variables = get_nested_value(app.files.read(settings_path, parse_json), ["env"])
    except FileError:
        return True
    names = variables if isinstance(variables, dict) else ()
    return any(matches_variable(name, CREDENTIAL_PATTERNS) for name in names)


async def check_read(app: App, spec: SessionSpec, call: ToolCall) -> Verdict | None:
    """Ask before a read of credentials. Other commands are sandboxed or need approval."""
    cwd = call.cwd or spec.cwd
    if call.kind == "read" and call.name != "Glob":
        requested_path = str(call.input.get("file_path") or call.input.get("path") or "").strip()
        paths = [*call.paths, os.path.join(cwd, app.env.expand_user(requested_path))]
        if not requested_path and call.name != "Grep":
            return None
    elif call.kind == "command" and call.read_only and not call.confined:
        paths = shell_parser.list_read_paths(call.command, cwd)
    else:
        return None

    def find_credential_path() -> str | None:
        files = list_credential_files(app, spec)
        for path in map(os.path.realpath, paths):
            if PROCESS_ENVIRONMENT_PATH.fullmatch(path) or any(is_inside(f, [path]) for f in files):
                return path
        return None

    if paths and (path := await anyio.to_thread.run_sync(find_credential_path)):
        return Verdict("ask", f"Reading {path} would send credentials to the model.")
    return None
