"""Applies the thread's `EnvironmentPolicy` to Claude's commands.

Claude Code copies the text of ``CLAUDE_ENV_FILE`` into the command line of each shell, where any
local user can read it. That file therefore only sources a private script, which is regenerated
before a command whenever the policy has changed.
"""

import shlex
from collections.abc import Iterable
from pathlib import Path

import anyio

from claude_codex.core.api import (
    CHILD_ID_VARIABLE,
    CORE_VARIABLES,
    CREDENTIAL_PATTERNS,
    EnvironmentPolicy,
    Json,
    TurnFailed,
    get_nested_value,
    is_shell_identifier,
    load_environment_policy,
    matches_variable,
    replace_file,
)
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.context import SessionContext

ENV_FILE_VARIABLE = "CLAUDE_ENV_FILE"
SCRIPT_VARIABLE = "CLAUDE_CODEX_ENVIRONMENT_SCRIPT"
LOADER_PATH = str(Path(__file__).with_name("load_environment.sh"))
SETTINGS: Json = {"env": {ENV_FILE_VARIABLE: LOADER_PATH}}
"""As a setting, the variable also overrides the ``env`` of the user's settings files."""
RUNTIME_VARIABLES = (
    *("_", "PWD", "OLDPWD", "SHLVL", CHILD_ID_VARIABLE),
    *("__CLAUDE_*", "CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_EXECPATH", "GIT_EDITOR"),
)
"""What the shell, process cleanup and Claude Code's shell functions depend on."""
SANDBOX_VARIABLES = (
    *(f"{scheme}_PROXY" for scheme in ("HTTP", "HTTPS", "ALL", "NO", "FTP", "GRPC", "RSYNC")),
    *("DOCKER_HTTP*_PROXY", "CLOUDSDK_PROXY_*", "SRT_*", "SANDBOX_RUNTIME", "TMPDIR", "TMPPREFIX"),
    *("GIT_SSH_COMMAND", "GIT_CONFIG_PARAMETERS"),
)
"""What the OS sandbox sets, so that a command finds its proxy and temporary directory."""
GIT_CONFIG_VARIABLES = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*")
"""The sandbox and `sandbox_mounts` set these. They are filtered only if the user also sets them."""
DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin"

_SCRIPT_TEMPLATE = r"""
\builtin unset -v {script_variable} {env_file_variable}
{restore_env_file}
for __variable in $(
    if [ -n "${{ZSH_VERSION-}}" ]; then \builtin eval 'print -l ${{(k)parameters[(R)*export*]}}'
    else \builtin compgen -e; fi
); do
    case $__variable in {runtime}) continue;; esac
    case ${{SANDBOX_RUNTIME:+$__variable}} in {sandbox}) continue;; esac
    case $__variable in {inherit}) case $__variable in {include_only})
        case $__variable in {exclude}) ;; {named}) continue;; {credentials}) ;; *) continue;; esac
    esac;; esac
    \builtin unset -v "$__variable" 2>/dev/null || \builtin typeset +x "$__variable"
done
\builtin unset -v __variable
PATH=${{PATH-{default_path}}}
{assignments}
{source_env_file}
\builtin true
"""


def _format_case_patterns(patterns: Iterable[str]) -> str:
    """Translate ``patterns`` for ``case``. One that no shell identifier can match is omitted."""
    translated = [
        "".join(f"[{char.upper()}{char.lower()}]" if char.isalpha() else char for char in pattern)
        for pattern in patterns
        if pattern and is_shell_identifier("_" + pattern.replace("*", "").replace("?", ""))
    ]
    return "|".join(translated) or "-"


def render_script(
    policy: EnvironmentPolicy, user_env_file: str | None, sandbox_variables: Iterable[str]
) -> str:
    """A bash and zsh script that applies ``policy`` and then sources ``user_env_file``."""
    for name, value in policy.assignments.items():
        if not is_shell_identifier(name) or "\0" in value:
            raise TurnFailed(
                f"A shell cannot export `shell_environment_policy.set` entry {name!r}: the name "
                "must be an identifier, and the value must not contain NUL."
            )
    env_file = shlex.quote(user_env_file) if user_env_file else None
    return _SCRIPT_TEMPLATE.format(
        script_variable=SCRIPT_VARIABLE,
        env_file_variable=ENV_FILE_VARIABLE,
        restore_env_file=rf"\builtin export {ENV_FILE_VARIABLE}={env_file}" if env_file else "",
        runtime=_format_case_patterns(RUNTIME_VARIABLES),
        sandbox=_format_case_patterns(sandbox_variables),
        inherit=_format_case_patterns(policy.inherit),
        include_only=_format_case_patterns(policy.include_only),
        exclude=_format_case_patterns(policy.exclude),
        named=_format_case_patterns(policy.named_variables),
        credentials=_format_case_patterns(CREDENTIAL_PATTERNS),
        default_path=DEFAULT_PATH,
        assignments="\n".join(
            rf"\builtin export {shlex.quote(f'{name}={value}')}"
            for name, value in policy.assignments.items()
        ),
        source_env_file=rf"[ ! -f {env_file} ] || \builtin . {env_file}" if env_file else "",
    )


class CommandEnvironment:
    def __init__(self, context: SessionContext) -> None:
        self._context = context
        self._lock = anyio.Lock(fast_acquire=True)
        self._policy: EnvironmentPolicy | None = None
        self._settings_sources: list[Json] | None = None

    def get_launch_variables(self) -> dict[str, str]:
        """The variables to add to Claude Code's environment."""
        return {ENV_FILE_VARIABLE: LOADER_PATH, SCRIPT_VARIABLE: str(self.script_path)}

    async def update_script(self) -> None:
        """Prepare for a command. Raises `TurnFailed` if the policy cannot be enforced."""
        context = self._context
        async with self._lock:
            policy = await load_environment_policy(context.app, context.thread)
            if policy == self._policy:
                return
            sandbox_variables: tuple[str, ...] = SANDBOX_VARIABLES
            if "GIT_CONFIG_COUNT" not in context.spec.env:
                sandbox_variables += GIT_CONFIG_VARIABLES
            script = render_script(policy, await self._find_user_env_file(), sandbox_variables)
            await anyio.to_thread.run_sync(replace_file, self.script_path, script, 0o600)
            self._policy = policy

    async def list_withheld_variables(self) -> list[str]:
        """The names to remove before the sandbox starts, since ``/proc`` shows a shell's initial
        environment. The script removes the others, which the sandbox itself needs."""
        context = self._context
        policy = await load_environment_policy(context.app, context.thread)
        names = {*context.spec.env}
        for source in await self._load_settings_sources():
            names.update(get_nested_value(source, ("settings", "env")) or ())
        required = (*CORE_VARIABLES, *RUNTIME_VARIABLES, *SANDBOX_VARIABLES, *GIT_CONFIG_VARIABLES)
        return sorted(
            name
            for name in filter(is_shell_identifier, names - {SCRIPT_VARIABLE})
            if not policy.inherits_variable(name) and not matches_variable(name, required)
        )

    @property
    def script_path(self) -> Path:
        assert self._context.config_directory
        return self._context.config_directory / "environment.sh"

    async def _load_settings_sources(self) -> list[Json]:
        """Claude Code's settings by source, lowest priority first."""
        if self._settings_sources is None:
            self._settings_sources = (await controls.get_settings(self._context.process))["sources"]
        return self._settings_sources

    async def _find_user_env_file(self) -> str | None:
        """The ``CLAUDE_ENV_FILE`` that Claude Code would have used without this module."""
        spec, key = self._context.spec, ("env", ENV_FILE_VARIABLE)
        paths = {
            source["source"]: get_nested_value(source["settings"], key)
            for source in await self._load_settings_sources()
        }
        if paths.get("policySettings") is not None:
            raise TurnFailed(
                f"Claude Code's managed settings set `env.{ENV_FILE_VARIABLE}`, so credentials and "
                "`shell_environment_policy` cannot be filtered and no command runs. Ask the "
                "administrator to export those variables from a SessionStart hook instead."
            )
        paths["flagSettings"] = get_nested_value(spec.settings, key)
        path = next(
            filter(None, reversed([spec.env.get(ENV_FILE_VARIABLE), *paths.values()])), None
        )
        return str(Path(spec.cwd, path)) if path else None
