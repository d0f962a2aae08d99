"""Codex's ``shell_environment_policy``: which environment variables a command receives."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from claude_codex.core.config import get_value_error, merge_tables
from claude_codex.core.errors import TurnFailed
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App
    from claude_codex.core.sessions.backend import Backend, SessionSpec
    from claude_codex.core.threads.thread import Thread

CONFIG_KEY = "shell_environment_policy"
CORE_VARIABLES = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "USER", "TMPDIR", "TEMP", "TMP"),
    *("LANG", "LC_ALL", "LC_CTYPE"),
)
DEFAULT_EXCLUDES = ("*KEY*", "*SECRET*", "*TOKEN*")
CREDENTIAL_PATTERNS = (
    *(
        f"{prefix}_*{suffix}"
        for prefix in ("ANTHROPIC", "CLAUDE")
        for suffix in ("KEY", "TOKEN", "SECRET", "PASSPHRASE", "HEADERS")
    ),
    "AWS_BEARER_TOKEN_BEDROCK",
    # Codex withholds these from its own commands.
    *("CODEX_EXEC_SERVER_NOISE_AUTH_TOKEN", "CODEX_GUARDIAN_DECISIONS_API_KEY"),
    *("NODE_REPL_AUTH_TOKEN", "OPENAI_FEDERATION_RULE_ID", "OPENAI_IDENTITY_TOKEN_*"),
    *("OPENAI_SPIFFE_*", "OPENAI_WORKLOAD_IDENTITY_CONTEXT"),
)
"""The agent's own credentials."""


@functools.lru_cache(maxsize=64)
def _compile_patterns(patterns: tuple[str, ...]) -> re.Pattern[str]:
    expressions = (re.escape(p).replace(r"\*", ".*").replace(r"\?", ".") for p in patterns)
    return re.compile("|".join(expressions) if patterns else "(?!)", re.IGNORECASE | re.DOTALL)


def matches_variable(name: str, patterns: tuple[str, ...]) -> bool:
    """Match ``name`` ignoring case. As in Codex, ``*`` and ``?`` are the only wildcards."""
    return _compile_patterns(patterns).fullmatch(name) is not None


def is_shell_identifier(name: str) -> bool:
    """Whether a shell can export or unset a variable called ``name``."""
    return name.isascii() and name.isidentifier()


@dataclass(frozen=True)
class EnvironmentPolicy:
    """The default inherits every variable except the agent's credentials."""

    inherit: tuple[str, ...] = ("*",)
    exclude: tuple[str, ...] = ()
    include_only: tuple[str, ...] = ("*",)
    assignments: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The entries of ``set`` that ``include_only`` admits."""

    @classmethod
    def from_tables(cls, tables: Iterable[Json]) -> EnvironmentPolicy:
        """Merge the ``shell_environment_policy`` tables of config layers, lowest priority first."""
        table = functools.reduce(_merge_tables, tables, Json())
        exclude, include_only = [*table.get("exclude", ())], [*table.get("include_only", ())]
        for pattern, action in table.get("filters", {}).items():
            (include_only if action == "include" else exclude).append(pattern)
        if table.get("ignore_default_excludes") is False:
            exclude += DEFAULT_EXCLUDES
        inherit = {"none": (), "core": CORE_VARIABLES}.get(table.get("inherit", "all"), ("*",))
        included = tuple(include_only) or ("*",)
        assignments = {
            name: value
            for name, value in table.get("set", {}).items()
            if matches_variable(name, included)
        }
        return cls(inherit, tuple(exclude), included, assignments)

    @property
    def named_variables(self) -> tuple[str, ...]:
        """The entries of ``include_only`` without a wildcard. Only these can admit a credential."""
        return tuple(name for name in self.include_only if not {"*", "?"} & set(name))

    def inherits_variable(self, name: str) -> bool:
        return (
            matches_variable(name, self.inherit)
            and matches_variable(name, self.include_only)
            and not matches_variable(name, self.exclude)
            and (
                not matches_variable(name, CREDENTIAL_PATTERNS)
                or matches_variable(name, self.named_variables)
            )
        )

    def build_environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        """The environment of a command whose parent process has ``variables``."""
        inherited = {k: v for k, v in variables.items() if self.inherits_variable(k)}
        return inherited | dict(self.assignments)


def _merge_tables(base: Json, overlay: Json) -> Json:
    """As in Codex, ``filters`` and the two lists replace each other, and patterns ignore case."""
    overlay = {key: value for key, value in overlay.items() if value is not None}
    replaced: tuple[str, ...] = ()
    if "filters" in overlay:
        overlay["filters"] = {name.upper(): action for name, action in overlay["filters"].items()}
        replaced = ("exclude", "include_only")
    elif "exclude" in overlay or "include_only" in overlay:
        replaced = ("filters",)
    return merge_tables({key: value for key, value in base.items() if key not in replaced}, overlay)


async def load_environment_policy(app: App, thread: Thread | None = None) -> EnvironmentPolicy:
    """The current policy of ``thread``, or of the server. Raises `TurnFailed` if it is invalid."""
    thread = thread and app.threads.get_root(thread)
    layers = await app.config.load_layers(thread.cwd if thread else None)
    override = thread.config.get(CONFIG_KEY) if thread else None
    if override is not None and (problem := get_value_error(CONFIG_KEY, override)):
        raise TurnFailed(f"Invalid thread `config`: {problem}")
    tables = [*(layer.values.get(CONFIG_KEY) for layer in layers), override]
    return EnvironmentPolicy.from_tables(filter(None, tables))


async def fit_environment(app: App, thread: Thread, backend: Backend, spec: SessionSpec) -> None:
    """Refuse a backend that ignores the policy, and remove variables that no shell can unset."""
    non_identifiers = [name for name in spec.env if not is_shell_identifier(name)]
    if spec.bare or (backend.capabilities.applies_environment_policy and not non_identifiers):
        return
    policy = await load_environment_policy(app, thread)
    if not backend.capabilities.applies_environment_policy and policy != EnvironmentPolicy():
        raise TurnFailed(
            f"The {backend.label} backend cannot enforce `{CONFIG_KEY}`, so nothing was run. "
            "Remove that key from Codex's config, or use the default backend."
        )
    for name in non_identifiers:
        if not policy.inherits_variable(name):
            del spec.env[name]
