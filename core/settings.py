"""Settings: the environment, read once, and the models that validate it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from claude_codex.core.errors import SetupError
from claude_codex.core.installation import COMPAT_VERSION

PREFIX = "CLAUDE_CODEX_"
TRUE_VALUES = ("1", "true", "t", "yes", "y", "on", "enable", "enabled")
FALSE_VALUES = ("0", "false", "f", "no", "n", "off", "disable", "disabled")
# Removed name: its replacement. Ignoring one could send prompts to another backend or address.
REMOVED_VARIABLES = {
    "AGENTAPI_URL": "HTTP_BASE_URL",
    "AGENT_HTTP_URL": "HTTP_BASE_URL",
    "BACKEND": "RUNTIME_TYPE",
    "EFFORT": "DEFAULT_EFFORT",
    "RUNTIME": "RUNTIME_TYPE",
    "TITLE_MODEL": "SUMMARY_MODEL",
}


class BaseSettings(BaseModel):
    """Base of every settings model: the field ``notice_rows`` is ``CLAUDE_CODEX_NOTICE_ROWS``.

    A blank variable counts as unset. Give other spellings with ``validation_alias=AliasChoices``.
    """

    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())

    @classmethod
    def get_variable_names(cls) -> dict[str, list[str]]:
        """The variables behind each field, the main one first."""
        return {
            name: [PREFIX + str(choice).upper() for choice in alias.choices]
            if isinstance(alias := field.validation_alias, AliasChoices)
            else [PREFIX + name.upper()]
            for name, field in cls.model_fields.items()
        }


class CoreSettings(BaseSettings):
    home: Path | None = Field(
        None, description="State directory. Default: `$CODEX_HOME/claude-codex-adapter`."
    )
    compat_version: str = Field(
        COMPAT_VERSION,
        pattern=r"^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$",
        description="The Codex version to report. The App turns features on by it.",
    )
    runtime_type: str | None = Field(
        None,
        description="The backend that runs threads. Default: `agent-sdk-sidecar`, Claude Code.",
    )
    mock: bool = Field(False, description="Run threads on the mock backend, whatever else is set.")
    max_idle_sessions: int = Field(
        4, ge=0, description="How many idle agent processes to keep started."
    )
    session_idle_ms: int = Field(
        600_000, gt=0, description="How long an idle agent process is kept."
    )
    sdk_launch_gate: bool = Field(
        True, description="Start agent processes one at a time, which protects `~/.claude.json`."
    )
    sdk_launch_gate_timeout_ms: int = Field(
        30_000, gt=0, description="How long one slow start may hold up the next."
    )
    hook_timeout_ms: int = Field(
        10_000, gt=0, description="How long a plugin's hook may take before it is skipped."
    )
    state_db_timeout_ms: int = Field(
        5000, ge=0, description="How long to wait for another process's lock on the store."
    )
    notice_rows: bool = Field(True, description="Also show notices as rows under their turn.")


class Environment:
    """The variables that the process started with, and the settings read from them."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables: Mapping[str, str] = dict(variables)
        self.user_home = Path(variables.get("HOME") or Path.home())
        self._settings_variables = {
            name: self.expand_user(value.strip())  # The shell does not expand a quoted `~`.
            for name, value in variables.items()
            if name.startswith(PREFIX) and value.strip()
        }
        for removed, replacement in REMOVED_VARIABLES.items():
            if PREFIX + removed in self._settings_variables:
                raise SetupError(f"{PREFIX}{removed} was removed: set {PREFIX}{replacement}")
        self.cwd = str(self.user_home)
        """The initial working directory, which may be deleted while a daemon runs."""
        with suppress(FileNotFoundError):
            self.cwd = os.getcwd()
        self._models: dict[type, Any] = {}
        self.core = self.of(CoreSettings)
        self.codex_home = Path(variables.get("CODEX_HOME") or self.user_home / ".codex").absolute()
        self.home = (self.core.home or self.codex_home / "claude-codex-adapter").absolute()

    def expand_user(self, path: str) -> str:
        """Expand a leading ``~`` in `path` to this environment's home directory."""
        return str(self.user_home) + path[1:] if path.partition("/")[0] == "~" else path

    def get_switch(self, name: str) -> bool | None:
        """Return whether a switch is on, or None if it is unset or blank."""
        return (
            self._settings_variables[name].lower() not in FALSE_VALUES
            if name in self._settings_variables
            else None
        )

    def validate_switch(self, name: str) -> None:
        """Raise `SetupError` if an on/off switch has any other value."""
        if (
            name in self._settings_variables
            and self._settings_variables[name].lower() not in TRUE_VALUES + FALSE_VALUES
        ):
            raise SetupError(f"{name} is an on/off switch: set it to 1, true, on, 0, false or off")

    def get_switch_path(self, switch: str, default_name: str) -> Path:
        """Return the path that `switch` is set to, or `default_name` in `home` if it is a
        boolean.
        """
        configured = self._settings_variables.get(switch, "1")
        if configured.lower() in TRUE_VALUES + FALSE_VALUES:
            return self.home / default_name
        return Path(configured).absolute()

    def of[S: BaseSettings](self, model: type[S]) -> S:
        """Return the values of `model`, or raise a `SetupError` that names the invalid variable."""
        if model not in self._models:
            self._models[model] = self._parse_settings(model)
        settings: S = self._models[model]
        return settings

    def _parse_settings[S: BaseSettings](self, model: type[S]) -> S:
        values = {
            name.removeprefix(PREFIX).lower(): self._settings_variables[name]
            for names in model.get_variable_names().values()
            for name in names
            if name in self._settings_variables
        }
        if not values and not any(field.is_required() for field in model.model_fields.values()):
            return model.model_construct()  # Building a validator would slow every start.
        try:
            return model.model_validate(values)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]  # The value may be a secret.
            name, *nested_path = [str(part) for part in problem["loc"]] or [""]
            location = " at ".join(
                filter(None, (name and PREFIX + name.upper(), ".".join(nested_path)))
            )
            reason = problem["msg"].removeprefix("Value error, ")
            raise SetupError(f"{location}: {reason}" if location else reason) from None
