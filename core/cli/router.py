"""Decides whether Claude or the real Codex runs a ``codex`` command.

The decision depends on the arguments, the settings and Codex's sign-in, never on a running daemon.
Every terminal command waits for it, so the shim skips `site` and each check imports what it needs.
"""

import os
import sys

from claude_codex.core.cli.codex_arguments import CodexArguments
from claude_codex.core.shim import PASSTHROUGH_VARIABLES
from claude_codex.core.transport import address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

OWN_ENDPOINT = "unix://"
LOGIN_TIMEOUT_SECONDS = 20

_TUI_COMMANDS = ("", "resume", "fork", "agents")
_AGENT_COMMANDS = (*_TUI_COMMANDS, "exec", "review", "login")
_CLAUDE_MODEL_FAMILIES = ("claude", "fable", "haiku", "opus", "opusplan", "sonnet")
_CREDENTIAL_VARIABLES = (
    "CODEX_ACCESS_TOKEN",
    "CODEX_API_KEY",
    "OPENAI_BASE_URL",
    "OPENAI_FEDERATION_RULE_ID",
    "OPENAI_IDENTITY_TOKEN_FILE",
)
_SYSTEM_CONFIG_PATHS = [
    f"/etc/codex/{name}.toml" for name in ("config", "managed_config", "requirements")
]


def print_route(real_codex: str, *argv: str) -> None:
    """Print the result of `build_command`, quoted for the shim's ``eval``."""
    import shlex

    try:
        command = build_command(os.environ, real_codex, argv)
    except Exception as error:
        from claude_codex.core.errors import SetupError

        if isinstance(error, SetupError | OSError):
            sys.exit(f"claude-codex: {error}")
        raise
    sys.stdout.buffer.write(os.fsencode(shlex.join(command)))


def build_command(variables: Mapping[str, str], real_codex: str, argv: Sequence[str]) -> list[str]:
    """Return the ``codex`` or ``claude-codex`` command that runs `argv`.

    `real_codex` is the path of the real Codex, or empty if there is none.
    """
    arguments = CodexArguments(argv)
    if find_claude_reason(variables, real_codex, arguments) is None:
        # A daemon on Codex's socket would capture the TUI. `--no-daemon` conflicts with these.
        if (
            arguments.command in _TUI_COMMANDS
            and not arguments.has_option("--remote", "--no-daemon", "--cloud")
            and address.is_record_locked(address.get_control_socket_path(variables))
        ):
            return ["codex", "--no-daemon", *argv]
        return ["codex", *argv]
    arguments.remove_options("--remote")
    if arguments.command == "login":
        return ["claude-codex", "login-status"]
    if arguments.command == "exec":
        arguments.items.remove(arguments.operands[0])
    subcommand = "exec" if arguments.command in ("exec", "review") else "tui"
    return ["claude-codex", subcommand, *arguments.to_argv()]


def find_claude_reason(
    variables: Mapping[str, str], real_codex: str, arguments: CodexArguments
) -> str | None:
    """Return why Claude runs the command, or None if the real Codex does."""
    if (endpoint := arguments.get_option_value("--remote")) is not None:
        return f"--remote is {OWN_ENDPOINT}" if endpoint == OWN_ENDPOINT else None
    if arguments.command not in _AGENT_COMMANDS:
        return None
    if variables.get("CLAUDE_CODEX_ROUTE", "").strip().lower() == "claude":
        return "CLAUDE_CODEX_ROUTE is claude"
    if not real_codex:
        return "the real Codex is not installed"
    if (reference := arguments.get_thread_reference()) and _has_thread(variables, reference):
        return f"the thread {reference} is Claude's"
    if arguments.has_option("--oss", "--local-provider", "--cloud") or _selects_provider(
        {key: arguments.get_config_override(key) for key in ("model_provider", "openai_base_url")}
    ):
        return None  # That provider may serve a model with a Claude name.
    model = arguments.get_option_value("--model") or arguments.get_config_override("model")
    if model and _is_claude_model(variables, model):
        return f"{model} is a Claude model"
    if not _is_codex_configured(variables, real_codex, arguments.get_option_value("--profile")):
        return "the real Codex has no sign-in or provider"
    return None


def _enable_site_packages() -> None:
    if "site" not in sys.modules:
        import site

        site.main()


def _get_codex_home(variables: Mapping[str, str]) -> str:
    return os.path.dirname(os.path.dirname(address.get_control_socket_path(variables)))


def _is_claude_model(variables: Mapping[str, str], model: str) -> bool:
    family = model.strip().lower().partition("[")[0].partition("-")[0]
    if family in _CLAUDE_MODEL_FAMILIES or model.startswith("gateway/"):
        return True
    # Only a setting such as CLAUDE_CODEX_MODELS or a model profile gives Claude another id.
    has_model_setting = any(n.startswith("CLAUDE_CODEX_") and "MODEL" in n for n in variables)
    if family == "gpt" or not has_model_setting:
        return False
    _enable_site_packages()
    import asyncio

    from claude_codex.core.app import App
    from claude_codex.core.sessions.routing import DEFAULT_BACKEND

    backends = App(variables).backends
    return backends.get(DEFAULT_BACKEND).supports_model(model) and any(
        entry["id"] == model for entry in asyncio.run(backends.list_models())
    )


def _has_thread(variables: Mapping[str, str], reference: str) -> bool:
    """Return whether a stored thread has `reference` as its id or name."""
    import sqlite3
    from contextlib import closing
    from pathlib import Path

    home = variables.get("CLAUDE_CODEX_HOME", "").strip()
    directory = Path(home or f"{_get_codex_home(variables)}/claude-codex-adapter").expanduser()
    if not (path := directory.absolute() / "threads.sqlite3").exists():
        return False
    query = "SELECT 1 FROM threads WHERE id = lower(?1) OR name = ?1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as database:
            text = reference.encode(errors="replace").decode()
            return database.execute(query, [text]).fetchone() is not None
    except sqlite3.Error as error:
        raise OSError(
            f"cannot look up the thread in {path}: {error}. "
            "Set CLAUDE_CODEX_ROUTE to claude or codex"
        ) from None


def _selects_provider(config: Mapping[str, object]) -> bool:
    provider = config.get("model_provider") or "openai"
    return provider != "openai" or bool(config.get("openai_base_url"))


def _is_codex_configured(
    variables: Mapping[str, str], real_codex: str, profile: str | None
) -> bool:
    """Return False only if real Codex has neither credentials nor a provider that needs none."""
    codex_home = _get_codex_home(variables)
    if os.path.exists(f"{codex_home}/auth.json") or any(
        variables.get(name, "").strip() for name in _CREDENTIAL_VARIABLES
    ):
        return True
    names = ["config", *([f"{profile}.config"] if profile else [])]
    paths = [*(f"{codex_home}/{name}.toml" for name in names), *_SYSTEM_CONFIG_PATHS]
    return any(map(_may_select_provider, paths)) or not _is_signed_out(variables, real_codex)


def _may_select_provider(path: str) -> bool:
    """Also true for an unreadable file, whose error real Codex reports."""
    if not os.path.exists(path):
        return False
    _enable_site_packages()
    import tomli

    try:
        with open(path, encoding="utf-8-sig") as file:
            config = tomli.loads(file.read())
    except OSError, ValueError:
        return True
    return _selects_provider(config) or "profile" in config


def _is_signed_out(variables: Mapping[str, str], real_codex: str) -> bool:
    """Ask real Codex, since its credentials may be in the system keyring."""
    import subprocess

    try:
        result = subprocess.run(
            [real_codex, "login", "status"],
            env={**variables, **PASSTHROUGH_VARIABLES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LOGIN_TIMEOUT_SECONDS,
        )
    except OSError, subprocess.TimeoutExpired:
        return False
    return result.returncode != 0 and b"Not logged in" in result.stderr
