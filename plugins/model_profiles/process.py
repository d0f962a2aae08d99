"""Resolves a profile to an executable, a complete environment and their fingerprint."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from claude_codex.core.api import FileError, dumps
from claude_codex.plugins.model_profiles.document import (
    VARIABLE_REFERENCE,
    Profile,
    Profiles,
    is_secret,
)
from claude_codex.plugins.model_profiles.env_file import Assignment, parse_env_file
from claude_codex.plugins.model_profiles.private_file import OTHERS_ANY, read_private_file

INHERITED_VARIABLES = (
    *("HOME", "PATH", "SHELL", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE"),
    *("TERM", "COLORTERM", "NO_COLOR", "FORCE_COLOR", "TMPDIR", "TMP", "TEMP", "SSH_AUTH_SOCK"),
    *(
        "XDG_CONFIG_HOME",
        "XDG_CACHE_HOME",
        "XDG_DATA_HOME",
        "GIT_CONFIG_GLOBAL",
        "GIT_CONFIG_SYSTEM",
    ),
)
# Variables with these prefixes select the adapter's provider or account, and are never inherited.
PROVIDER_PREFIXES = (
    *("ANTHROPIC_", "AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_"),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    *("CLAUDE_CODE_SUBAGENT_MODEL", "CLAUDE_CODE_EFFORT_LEVEL"),
)


@dataclass(frozen=True)
class ProcessSpec:
    id: str
    model: str
    executable: str
    """Empty for the bundled Claude Code."""
    env: dict[str, str] = field(repr=False)
    fingerprint: str
    credential_paths: list[str]
    """The profiles file and the `envFile` of every profile."""


class _Expander:
    """Expands ``${NAME}``, and keeps a copy of each result with its secrets redacted."""

    def __init__(self, source: Path, profile: Profile, variables: Mapping[str, str]) -> None:
        self._source, self._profile = source, profile
        self.values = dict(variables)
        self._redacted_values: dict[str, str] = {}
        self.secrets: set[str] = set()

    def expand(self, assignment: Assignment) -> tuple[str, str]:
        name, text, expands = assignment
        references = VARIABLE_REFERENCE.findall(text) if expands else []
        if missing := next((n for n in references if n not in self.values), None):
            reason = f"the profile {self._profile.id} refers to {missing[:80]}, which is not set"
            raise FileError(self._source, reason)
        self.secrets |= {n for n in references if is_secret(name) or is_secret(n)}
        value = VARIABLE_REFERENCE.sub(lambda m: self.values[m[1]], text) if references else text
        redacted = (
            VARIABLE_REFERENCE.sub(lambda m: self._get_redacted_value(m[1]), text)
            if references
            else text
        )
        return value, "<secret>" if is_secret(name) else redacted

    def assign(self, name: str, value: str, redacted: str) -> None:
        self.values[name], self._redacted_values[name] = value, redacted

    def resolve_path(self, text: str | None) -> str:
        if not text:
            return ""
        text = "${HOME}" + text[1:] if text.startswith("~/") else text
        return os.path.abspath(self._source.parent / self.expand(Assignment("", text))[0])

    def _get_redacted_value(self, name: str) -> str:
        return "<secret>" if is_secret(name) else self._redacted_values.get(name, self.values[name])


def build_process_spec(profiles: Profiles, id: str, variables: Mapping[str, str]) -> ProcessSpec:
    """Resolve the profile `id`. Blocks, and may raise `FileError`."""
    profile = profiles.by_id[id]
    expander = _Expander(profiles.source, profile, variables)
    executable, env_file = (
        expander.resolve_path(profile.executable),
        expander.resolve_path(profile.env_file),
    )
    assigned: dict[str, tuple[str, str]] = {}
    for line in read_private_file(Path(env_file), OTHERS_ANY, parse_env_file) if env_file else ():
        assigned[line.name] = expander.expand(line)
        expander.assign(line.name, *assigned[line.name])
    assigned |= {name: expander.expand(Assignment(name, v)) for name, v in profile.env.items()}

    env = _get_inherited_env(profiles, profile, variables, expander.secrets)
    env |= {name: value for name, (value, _) in assigned.items()}
    # Hash redacted values, so that threads can continue after a credential is rotated.
    redacted_assignments = sorted((name, redacted) for name, (_, redacted) in assigned.items())
    inherited_names = None if profile.inherit_env is None else sorted(profile.inherit_env)
    identity = dumps(
        [id, profile.model, executable, env_file, inherited_names, redacted_assignments]
    )
    fingerprint = hashlib.sha256(identity).hexdigest()
    credential_paths = _list_credential_paths(profiles, variables)
    return ProcessSpec(id, profile.model, executable, env, fingerprint, credential_paths)


def _list_credential_paths(profiles: Profiles, variables: Mapping[str, str]) -> list[str]:
    paths = {str(profiles.source)}
    for profile in profiles.by_id.values():
        with suppress(FileError):  # The error is reported when that profile is used.
            paths.add(_Expander(profiles.source, profile, variables).resolve_path(profile.env_file))
    return sorted(filter(os.path.isabs, paths))


def _get_inherited_env(
    profiles: Profiles, profile: Profile, variables: Mapping[str, str], secrets: set[str]
) -> dict[str, str]:
    names = set(INHERITED_VARIABLES if profile.inherit_env is None else profile.inherit_env)
    if "*" in names:
        names = set(variables) - {
            reference
            for other in profiles.by_id.values()
            for name, value in other.env.items()
            for reference in VARIABLE_REFERENCE.findall(value)
            if is_secret(name) or is_secret(reference)
        }
    return {
        name: variables[name]
        for name in (names & variables.keys()) - secrets
        if not name.startswith(PROVIDER_PREFIXES)
    }
