"""The config layers and requirements that apply to one thread or command."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from claude_codex.core.config.requirements import Requirements
from claude_codex.core.config.tables import get_nested_value, merge_tables
from claude_codex.core.errors import RpcError
from claude_codex.core.permissions.path_rules import (
    UNSUPPORTED_CHARACTERS,
    PathRules,
    unescape_glob,
)
from claude_codex.core.permissions.permission_profiles import (
    PROFILES,
    PermissionProfile,
    resolve_profile,
)
from claude_codex.core.util.jsonio import Json

LEGACY_FEATURE_NAMES = {"codex_hooks": "hooks", "collab": "multi_agent", "memory_tool": "memories"}
"""The aliases that Codex accepts for the features that are applied here."""


@dataclass(frozen=True)
class Layer:
    """``adapter`` is the file that holds what clients save; ``flags`` is ``-c``.

    Only a `ConfigSnapshot` has a ``thread`` layer, the ``config`` of a request.
    """

    name: Literal["system", "user", "adapter", "profile", "project", "flags", "thread", "managed"]
    path: Path | None
    values: Json
    errors: tuple[str, ...] = ()
    """The file and line of each error that may have removed a restriction from `values`."""

    @property
    def source(self) -> str:
        """The layer's name in error messages."""
        return str(self.path or ("-c" if self.name == "flags" else "the thread's `config`"))


def merge_layers(layers: Sequence[Layer]) -> Json:
    values: Json = {}
    for layer in layers:
        values = merge_tables(values, layer.values)
        # Both keys select the sandbox, so either one in a higher layer overrides the other.
        if profile := layer.values.get("default_permissions"):
            values["sandbox_mode"] = PROFILES.get(profile)  # None for a custom profile.
        elif "sandbox_mode" in layer.values:
            values.pop("default_permissions", None)
    return values


def _resolve_feature_aliases(features: Json) -> Json:
    """Add the current name of each legacy one, unless ``features`` sets it too."""
    aliases = LEGACY_FEATURE_NAMES.items()
    return {name: features[alias] for alias, name in aliases if alias in features} | features


@dataclass(frozen=True)
class ConfigSnapshot:
    layers: list[Layer]
    requirements: Requirements
    errors: list[str]
    """The errors of the layers and of the requirements file."""
    expand_user: Callable[[str], str]

    @cached_property
    def values(self) -> Json:
        """The merged layers, overridden by the requirements' profiles and features."""
        values = merge_layers(self.layers)
        return values | {
            "permissions": values.get("permissions", {}) | self.requirements.profiles,
            "features": _resolve_feature_aliases(values.get("features", {}))
            | _resolve_feature_aliases(self.requirements.values.get("features", {})),
        }

    @property
    def signature(self) -> list[object]:
        """Equal for equal snapshots. Unchanged files compare by identity, which is quick."""
        return [self.errors, self.requirements.values, *(layer.values for layer in self.layers)]

    def raise_errors(self) -> None:
        """Raise `RpcError` if there are `errors`."""
        if self.errors:
            raise RpcError(f"failed to load configuration: {'; '.join(self.errors)}")

    def find_source(self, key: Sequence[str]) -> str:
        """Return the source of the highest layer that sets `key`, else the requirements' path."""
        layers = (
            layer
            for layer in reversed(self.layers)
            if get_nested_value(layer.values, key) is not None
        )
        return next((layer.source for layer in layers), str(self.requirements.path))

    def resolve_profile(self, name: str, workspace_roots: Sequence[str]) -> PermissionProfile:
        try:
            return resolve_profile(name, self.values, workspace_roots, self.expand_user)
        except RpcError as error:
            is_defined = name in self.values["permissions"]
            if not is_defined and name != self.values.get("default_permissions"):
                raise
            key = ("permissions", name) if is_defined else ("default_permissions",)
            raise RpcError(f"{self.find_source(key)}: {error}") from None

    def get_path_rules(self, profile: PermissionProfile | None) -> PathRules:
        """Return the rules of `profile` plus the required `deny_read`, or raise `RpcError`."""
        rules = profile.path_rules if profile else PathRules()
        denied = (*rules.denied, *self.requirements.get_denied_paths(self.expand_user))
        for pattern in (*denied, *rules.read_only):
            if UNSUPPORTED_CHARACTERS & {*pattern}:
                raise RpcError(
                    f"The restriction of `{unescape_glob(pattern)}`, from the permission profile "
                    f"or {self.requirements.path}, cannot be enforced. Use a path without `[`, "
                    "`{` and backslashes, in which `*` and `?` occur only as wildcards."
                )
        return replace(rules, denied=tuple(dict.fromkeys(denied)))
