"""Codex's permission profiles: the three built-in ones, and those under ``[permissions]``."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from glob import escape
from pathlib import PurePath
from typing import NamedTuple

from claude_codex.core.config.tables import get_nested_value, merge_tables
from claude_codex.core.errors import RpcError
from claude_codex.core.permissions.path_rules import PathRules, has_wildcard, unescape_glob
from claude_codex.core.protocol import types as wire
from claude_codex.core.util.jsonio import Json

PROFILES = {
    ":read-only": "read-only",
    ":workspace": "workspace-write",
    ":danger-full-access": "danger-full-access",
}
WORKSPACE_KEYS = (":workspace_roots", ":project_roots")
TEMPORARY_KEYS = (":tmpdir", ":slash_tmp")
BUILT_IN_PARENTS: dict[str, Json] = {
    ":read-only": {"filesystem": {":root": "read"}},
    ":workspace": {
        "filesystem": {":root": "read", ":workspace_roots": {".": "write"}}
        | dict.fromkeys(TEMPORARY_KEYS, "write")
    },
}
ACCESS_LEVELS = ("deny", "read", "write")


def build_sandbox_policy(mode: str, config: Json) -> wire.SandboxPolicy:
    """Return the sandbox policy for `mode` under `config`."""
    if mode == "danger-full-access":
        return {"type": "dangerFullAccess"}
    if mode == "read-only":
        return {"type": "readOnly", "networkAccess": False}
    if mode != "workspace-write":
        raise RpcError(f"unknown sandbox_mode `{mode}`: use {', '.join(PROFILES.values())}")
    table = config.get("sandbox_workspace_write") or {}
    return {
        "type": "workspaceWrite",
        "writableRoots": [root for root in table.get("writable_roots", []) if os.path.isabs(root)],
        "networkAccess": table.get("network_access") is True,
        "excludeTmpdirEnvVar": table.get("exclude_tmpdir_env_var") is True,
        "excludeSlashTmp": table.get("exclude_slash_tmp") is True,
    }


@dataclass(frozen=True)
class PermissionProfile:
    """A profile, resolved for one set of workspace roots."""

    sandbox: wire.SandboxPolicy
    path_rules: PathRules = field(default_factory=PathRules)
    """What the profile forbids although `sandbox` allows it."""
    unenforceable: dict[str, str] = field(default_factory=dict)
    """Maps each profile key that `sandbox` and the path rules cannot express to the reason."""
    values: Json = field(default_factory=dict)
    """The profile's table, merged over those that it extends."""


class _Entry(NamedTuple):
    key: str
    path: PurePath
    """A glob pattern, in which the literal parts are escaped."""
    access: str


def resolve_profile(
    name: str, config: Json, workspace_roots: Sequence[str], expand_user: Callable[[str], str]
) -> PermissionProfile:
    """Resolve the profile ``name``. An undefined or invalid one raises `RpcError`."""
    if name in PROFILES:
        return PermissionProfile(build_sandbox_policy(PROFILES[name], config))
    values = _merge_parents(name, config.get("permissions", {}))
    filesystem = values.get("filesystem", {})
    extra_roots = [
        os.path.normpath(os.path.join(workspace_roots[0], expand_user(root)))
        for root, enabled in values.get("workspace_roots", {}).items()
        if enabled
    ]
    roots = [*workspace_roots, *extra_roots]
    entries = list(_iterate_entries(name, filesystem, roots, expand_user))
    writable = [entry.path for entry in entries if entry.access == "write"]
    if writable:  # A workspaceWrite sandbox always includes the workspace roots.
        entries += [
            _Entry(WORKSPACE_KEYS[0], path, "read")
            for path in (PurePath(escape(root)) for root in workspace_roots)
            if not any(path.is_relative_to(granted) for granted in writable)
        ]
    open_paths = [*writable, *(PurePath(escape(root)) for root in workspace_roots if writable)]
    restrictions = [
        entry
        for entry in entries
        if entry.access == "deny"
        or (entry.access == "read" and any(map(entry.path.is_relative_to, open_paths)))
    ]
    network_access = get_nested_value(values, ("network", "enabled")) is True
    sandbox: wire.SandboxPolicy = {"type": "readOnly", "networkAccess": network_access}
    if writable:
        writable_roots = dict.fromkeys(unescape_glob(str(path)) for path in writable)
        sandbox = {
            "type": "workspaceWrite",
            "writableRoots": [root for root in writable_roots if root not in workspace_roots],
            "networkAccess": network_access,
            "excludeTmpdirEnvVar": filesystem.get(":tmpdir") != "write",
            "excludeSlashTmp": filesystem.get(":slash_tmp") != "write",
        }
    path_rules = PathRules(
        denied=tuple(str(entry.path) for entry in restrictions if entry.access == "deny"),
        read_only=tuple(str(entry.path) for entry in restrictions if entry.access == "read"),
    )
    unenforceable = dict(_find_unenforceable(filesystem, entries, restrictions))
    if network_access:
        unenforceable |= {
            f"network.{key}": "The sandbox allows either all network access or none."
            for key in ("domains", "mitm", "mode")
            if values["network"].get(key) not in (None, {}, "full")
        }
    if values.get("credentials"):
        unenforceable["credentials"] = "There is no credential broker."
    return PermissionProfile(sandbox, path_rules, unenforceable, values)


def _merge_parents(name: str, profiles: Json, descendants: tuple[str, ...] = ()) -> Json:
    if name in BUILT_IN_PARENTS:
        return BUILT_IN_PARENTS[name]
    if name in descendants:
        raise RpcError(f"permission profile `{name}` extends itself")
    if name.startswith(":") and descendants:
        raise RpcError(f"permission profile `{descendants[-1]}` cannot extend `{name}`")
    if name not in profiles:
        known_names = ", ".join([*PROFILES, *profiles])
        raise RpcError(f"unknown permission profile `{name}`: use {known_names}")
    parent = profiles[name].get("extends")
    inherited = _merge_parents(parent, profiles, (*descendants, name)) if parent else {}
    return merge_tables(inherited, profiles[name])


def _iterate_entries(
    name: str, filesystem: Json, roots: Sequence[str], expand_user: Callable[[str], str]
) -> Iterator[_Entry]:
    """Yield one entry per path. Of two for the same path, `resolve_profile` applies both."""
    for key, value in filesystem.items():
        if key in WORKSPACE_KEYS:
            bases = [escape(root) for root in roots]
        elif key == ":root":
            bases = ["/"]
        elif key.startswith(":") or key == "glob_scan_max_depth":
            continue
        elif os.path.isabs(expand_user(key)):
            bases = [expand_user(key)]
        else:
            raise RpcError(
                f"permission profile `{name}`: filesystem path `{key}` must be absolute, "
                "or start with `~/` or `:`"
            )
        for subpath, access in (value if isinstance(value, dict) else {".": value}).items():
            entry_key = key if subpath == "." else f"{key}.{subpath}"
            access = "deny" if access == "none" else access
            if access not in ACCESS_LEVELS or subpath[:1] == "/" or ".." in subpath.split("/"):
                raise RpcError(
                    f"permission profile `{name}`: `{entry_key}` must be a descendant path "
                    f"with one of {', '.join(ACCESS_LEVELS)}"
                )
            for base in bases:
                pattern = os.path.normpath(os.path.join(base, subpath)).removesuffix("/**")
                if access != "deny" and has_wildcard(pattern):
                    raise RpcError(
                        f"permission profile `{name}`: the glob `{entry_key}` supports only deny"
                    )
                yield _Entry(entry_key, PurePath(pattern or "/"), access)


def _find_unenforceable(
    filesystem: Json, entries: Sequence[_Entry], restrictions: Sequence[_Entry]
) -> Iterator[tuple[str, str]]:
    if {entry.access for entry in entries if entry.path == PurePath("/")} != {"read"}:
        yield "filesystem.:root", "The sandbox needs `:root` to be `read`."
    for key, access in filesystem.items():
        is_special = key.startswith(":") and key not in (*WORKSPACE_KEYS, ":root")
        if is_special and access not in ("read", "write"):
            yield f"filesystem.{key}", "The sandbox cannot deny this special path."
    for outer in restrictions:
        for inner in entries:
            is_wider = ACCESS_LEVELS.index(inner.access) > ACCESS_LEVELS.index(outer.access)
            if is_wider and outer.path in inner.path.parents:
                reason = f"The sandbox cannot grant {inner.access} access inside `{outer.key}`."
                yield f"filesystem.{inner.key}", reason
