"""Converts a spec to a command line, an environment and an `initialize` request.

Any local user can read a command line, so prompts, settings and servers are passed on stdin or in
private files.
"""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from claude_codex.core.api import App, Json, SessionSpec, TurnFailed, merge_tables
from claude_codex.plugins.backends.claude.items import tool_calls
from claude_codex.plugins.backends.claude.models import ModelCatalog
from claude_codex.plugins.backends.claude.permissions import handler
from claude_codex.plugins.backends.claude.permissions.managed_policy import ALL_MCP_TOOLS
from claude_codex.plugins.backends.claude.process import command_environment, config_directory
from claude_codex.plugins.backends.claude.settings import Settings, is_thinking_shown

FIXED_FLAGS = (
    "--output-format=stream-json",
    "--input-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--permission-prompt-tool=stdio",
)
DEFAULT_ENV = {
    "CLAUDE_CODE_STARTUP_FAILURE_RESULTS": "1",
    "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",  # Saves a model call: clients generate titles.
    "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
}
FIXED_ENV = {
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
    "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
    "CLAUDE_CODE_SIMPLE": "0",  # With 1, Claude Code skips the policy callback.
}
MAX_TMPDIR_BYTES = 72
"""The sandbox creates sockets in TMPDIR, and fails to start if their paths are too long."""


def find_executable(app: App, spec: SessionSpec) -> str:
    """Find Claude Code without importing the SDK that ships it."""
    configured = app.env.of(Settings).cli if spec.executable is None else spec.executable
    sdk = find_spec("claude_agent_sdk")
    bundled = str(Path(sdk.origin).parent / "_bundled" / "claude") if sdk and sdk.origin else ""
    for candidate in [configured] if configured else [bundled, "claude"]:
        if path := shutil.which(candidate, path=spec.env.get("PATH")):
            return os.path.abspath(path)
    raise TurnFailed(
        f"Claude Code was not found{f' at {configured}' if configured else ''}. "
        "Point CLAUDE_CODEX_CLI at "
        "a `claude` executable, or unset it to use the one that claude-agent-sdk ships."
    )


def build_environment(spec: SessionSpec) -> dict[str, str]:
    env = DEFAULT_ENV | spec.env | FIXED_ENV | {"PWD": spec.cwd}
    env.pop("CLAUDECODE", None)  # Otherwise Claude Code assumes a nested session.
    if len(os.fsencode(env.get("TMPDIR", ""))) > MAX_TMPDIR_BYTES:
        env["TMPDIR"] = "/tmp"
    return env


def write_config_files(app: App, spec: SessionSpec) -> Path:
    """Write a session's settings and MCP servers to a new private directory."""
    settings = merge_tables(
        merge_tables(spec.settings, handler.ENFORCED_SETTINGS), command_environment.SETTINGS
    )
    servers = spec.mcp_servers | {t.server: {"type": "sdk", "name": t.server} for t in spec.tools}
    files: Json = {
        "settings.json": settings | ({"disableAllHooks": True} if spec.bare else {}),
        "mcp.json": {"mcpServers": {} if spec.bare else servers},
    }
    return config_directory.create_config_directory(app, files)


def build_flags(app: App, spec: SessionSpec, directory: Path) -> list[str]:
    catalog = app.service(ModelCatalog)
    arguments = [
        *FIXED_FLAGS,
        *tool_calls.TOOL_FLAGS,
        f"--model={catalog.resolve_model(spec)}",
        f"--permission-mode={handler.get_permission_mode(spec)}",
        f"--setting-sources={','.join(spec.setting_sources)}",
        f"--settings={directory / 'settings.json'}",
        f"--mcp-config={directory / 'mcp.json'}",
        *(f"--add-dir={path}" for path in spec.add_dirs),
        *(f"--plugin-dir={path}" for path in spec.plugin_dirs),
    ]
    if effort := catalog.resolve_effort(spec):
        arguments.append(f"--effort={effort}")
    if is_thinking_shown(app, spec):
        arguments.append("--thinking-display=summarized")
    if spec.disallowed_tools:
        arguments.append(f"--disallowedTools={','.join(spec.disallowed_tools)}")
    if spec.bare:
        arguments += ["--tools=", "--no-session-persistence"]
    if spec.strict_mcp_config or (spec.bare and ALL_MCP_TOOLS not in spec.disallowed_tools):
        arguments.append("--strict-mcp-config")
    return arguments


def build_initialize_fields(spec: SessionSpec) -> Json:
    fields: Json = {
        "hooks": handler.HOOKS,
        "forwardSubagentText": True,
        "perTaskStopAffordance": True,  # Otherwise an interrupt also stops earlier turns' agents.
        "systemPromptSnapshot": False,  # Otherwise a resumed session keeps its first instructions.
    }
    if spec.instructions:
        fields["appendSystemPrompt"] = spec.instructions
    if spec.base_instructions:
        fields["systemPrompt"] = [spec.base_instructions]
    if spec.agents and not spec.bare:
        fields["agents"] = spec.agents
    if spec.output_schema:  # Claude Code cannot start with a draft 2020-12 `$schema`.
        fields["jsonSchema"] = {k: v for k, v in spec.output_schema.items() if k != "$schema"}
    return fields
